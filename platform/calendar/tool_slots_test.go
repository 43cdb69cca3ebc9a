package calendar

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"errand/internal/emulator"
	emulated "errand/internal/emulator/google/calendar"
)

func offered(text string) (starts, ends []string) {
	for _, found := range regexp.MustCompile(`start (\S+) end (\S+)`).FindAllStringSubmatch(text, -1) {
		starts, ends = append(starts, found[1]), append(ends, found[2])
	}
	return starts, ends
}

func TestFindASlotAndInvite(t *testing.T) {
	w := newWorld(t)
	w.cal.Add(ana, emulated.Event{Start: "2047-03-08T15:00:00+01:00", End: "2047-03-08T15:20:00+01:00"})
	w.cal.Add(ben, emulated.Event{Start: "2047-03-08T16:00:00+01:00", End: "2047-03-08T16:45:00+01:00"})
	const search = `{"people":["ben@example.com","cy@example.com"],"minutes":30,"from":"2047-03-08","to":"2047-03-11"}`
	text := w.read("find_slots", search)
	// New York's clocks go forward over that weekend, and Berlin's do not.
	equal(t, text, `Slots of 30 minutes from Fri 2047-03-08 00:00 CET to Tue 2047-03-12 00:00 CET, free in 3 of 3 calendars:
Fri 2047-03-08 15:30–16:00 CET | start 2047-03-08T15:30:00+01:00 end 2047-03-08T16:00:00+01:00 | Fri 09:30 in America/New_York
Mon 2047-03-11 14:00–14:30 CET | start 2047-03-11T14:00:00+01:00 end 2047-03-11T14:30:00+01:00 | Mon 09:00 in America/New_York | may end as late as Mon 17:00
Working hours used:
ana@example.com, ben@example.com: 09:00-17:00 (assumed) mon-fri (assumed) in Europe/Berlin (the calendar's zone)
cy@example.com: 09:00-17:00 (assumed) mon-fri (assumed) in America/New_York (the calendar's zone)`)

	starts, ends := offered(text)
	w.do("create_event", fmt.Sprintf(`{"title":"Sync","start":%q,"end":%q,"guests":[%q,%q]}`, starts[0], ends[0], ben, cy))
	equal(t, w.only(cy).Start, "2047-03-08T09:30:00-05:00")
	left, _ := offered(w.read("find_slots", search))
	equal(t, left, starts[1:])
}

func TestGivenZonesAndHoursWin(t *testing.T) {
	w := newWorld(t)
	text := w.read("find_slots", `{"minutes":60,"from":"2047-03-08","to":"2047-03-11","hours":"8:00–18:00","days":"fri-mon",
		"schedules":[{"email":"Cy@example.com","zone":"Asia/Kolkata","hours":"20:00-04:00","days":"Sunday,tue"}]}`)
	starts, _ := offered(text)
	equal(t, starts, []string{"2047-03-10T15:30:00+01:00"})
	contains(t, text, "cy@example.com: 20:00-04:00 Sunday,tue in Asia/Kolkata (as given)")
}

func TestAnUnreadableCalendarIsUnknown(t *testing.T) {
	w := newWorld(t)
	w.cal.AddPerson(eve, "Asia/Tokyo")
	const search = `{"people":["eve@outside.test"],"minutes":30,"from":"2047-03-04"}`
	contains(t, w.read("find_slots", search), "free in 1 of 2 calendars:\neve@outside.test: UNKNOWN, not free",
		"eve@outside.test: 09:00-17:00 (assumed) mon-fri (assumed) in Europe/Berlin (assumed: the asker's zone")

	w.Server.Fail("calendar.freebusy.query", emulator.ServerError)
	w.refuses("find_slots", search, "Google")
}

func TestSlotsForMoreThanFiftyCalendars(t *testing.T) {
	w := newWorld(t)
	var people []string
	for i := range 119 {
		people = append(people, fmt.Sprintf("p%03d@example.com", i))
		w.cal.AddPerson(people[i], "Europe/Berlin")
		start := time.Date(2047, 3, 4, 8, 3*i, 0, 0, time.UTC)
		w.cal.Add(people[i], emulated.Event{Start: start.Format(time.RFC3339), End: start.Add(3 * time.Minute).Format(time.RFC3339)})
	}
	list, _ := json.Marshal(people)
	text := w.read("find_slots", fmt.Sprintf(`{"people":%s,"minutes":3,"from":"2047-03-04","to":"2047-03-04"}`, list))
	starts, _ := offered(text)
	equal(t, starts, []string{"2047-03-04T15:00:00+01:00"})
	contains(t, text, "free in 120 of 120 calendars")
	equal(t, w.Server.Calls("calendar.freebusy.query"), 3)
}

func TestNoSlotIsInThePast(t *testing.T) {
	w := newWorld(t)
	now := time.Now()
	starts, _ := offered(w.read("find_slots", fmt.Sprintf(`{"minutes":30,"from":%q,"hours":"00:00-24:00","days":"mon-sun"}`, now.AddDate(0, 0, -2).Format(time.DateOnly))))
	equal(t, len(starts), 1)
	if start, _ := time.Parse(time.RFC3339, starts[0]); start.Before(now) || start.After(time.Now().Add(grid)) {
		t.Errorf("the slot starts at %s, want the next quarter of an hour after %s", start, now)
	}
	w.refuses("find_slots", `{"minutes":30,"from":"2020-01-06"}`, "in the past")
}

func TestSlotsPageOrRunOut(t *testing.T) {
	w := newWorld(t)
	const march = `"from":"2047-03-04","to":"2047-03-20"`
	contains(t, w.read("find_slots", `{"minutes":30,`+march+`}`), "call again with page 2")
	starts, _ := offered(w.read("find_slots", `{"minutes":30,"page":2,`+march+`}`))
	equal(t, starts, []string{"2047-03-20T09:00:00+01:00"})
	contains(t, w.read("find_slots", `{"minutes":481,`+march+`}`), "No slots.\nTry a wider range")
}

func TestFindSlotsRefusesBadInput(t *testing.T) {
	w := newWorld(t)
	for args, words := range map[string]string{
		`"minutes":0`:                        "cannot last 0 minutes",
		`"minutes":30,"hours":"9-5"`:         "not working hours",
		`"minutes":30,"hours":"09:00-09:00"`: "not working hours",
		`"minutes":30,"days":"weekdays"`:     "not days of the week",
		`"minutes":30,"people":["Ben"]`:      "not a mail address",
		`"minutes":30,"schedules":[{"email":"ben@example.com","zone":"PST"}]`:    "not an IANA time zone",
		`"minutes":30,"people":[` + strings.Repeat(`"a@b.c",`, 200) + `"a@b.c"]`: "the limit is 200",
	} {
		w.refuses("find_slots", "{"+args+"}", words)
	}
}
