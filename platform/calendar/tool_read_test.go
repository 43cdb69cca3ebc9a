package calendar

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	api "google.golang.org/api/calendar/v3"

	emulated "errand/internal/emulator/google/calendar"
)

func TestListEventsOfSeveralCalendars(t *testing.T) {
	w := newWorld(t)
	team := w.cal.AddCalendar(ana, "Team", "America/Los_Angeles")
	w.cal.Add(team, emulated.Event{ID: "before", Title: "The day before", Start: "2047-03-03", End: "2047-03-04"})
	w.cal.Add(team, emulated.Event{ID: "offsite", Title: "Off\nsite", Start: "2047-03-19", End: "2047-03-21"})
	w.meeting(cy, ana, ben)
	w.series(ana)
	w.do("delete_event", `{"id":"`+secondStandup+`"}`)
	equal(t, w.read("list_events", `{"from":"2047-03-04","to":"2047-04-01","calendars":["primary","team","ana@example.com","eve@outside.test"]}`),
		`Events from Mon 2047-03-04 00:00 CET to Tue 2047-04-02 00:00 CEST:
Not included, as it could not be read: "eve@outside.test". This account can see no calendar "eve@outside.test". calendar_list_calendars shows its calendars; calendar_free_busy may still show when a person is busy.
Mon 2047-03-04 10:00–11:30 CET | Review | at Room 2 | 2 guests | not answered | id review
Mon 2047-03-18 09:00–09:15 CET | Standup | repeats | id standup_20470318T080000Z
Tue 2047-03-19 to Wed 2047-03-20, all day | Off site | id offsite calendar `+team+`
Mon 2047-04-01 09:00–09:15 CEST | Standup | repeats | id `+thirdStandup)

	found := w.read("list_events", `{"from":"2047-01-01","query":"numbers"}`)
	contains(t, found, "id review")
	lacks(t, found, "Standup")
	contains(t, w.read("list_events", `{"from":"2047-03-04","calendars":["ben@example.com"]}`), "10:00–11:30 CET | (private) |")
	contains(t, w.read("list_events", `{"from":"2047-06-01"}`), "No events.")
	w.refuses("list_events", `{"calendars":["eve@outside.test"]}`, "can see no calendar")
	w.refuses("list_events", `{"to":"2001-01-01"}`, "from is today if left out")
}

func TestListStartsToday(t *testing.T) {
	w := newWorld(t)
	for title, days := range map[string]int{"Past": -3, "Soon": 2, "Far": 10} {
		at := time.Now().AddDate(0, 0, days)
		w.cal.Add(ana, emulated.Event{Title: title, Start: at.Format(time.RFC3339), End: at.Add(time.Hour).Format(time.RFC3339)})
	}
	equal(t, regexp.MustCompile(`Past|Soon|Far`).FindAllString(w.read("list_events", `{}`), -1), []string{"Soon"})
}

func TestPagesShowEachEventOnce(t *testing.T) {
	w := newWorld(t)
	w.cal.ShortPages(17)
	team := w.cal.AddCalendar(ana, "Team", "UTC")
	var want, got []string
	for i := range 90 {
		start := time.Date(2047, 3, 4, i, 0, 0, 0, time.UTC)
		want = append(want, fmt.Sprintf("#%d", i))
		w.cal.Add([]string{ana, ana, team}[i%3], emulated.Event{Title: want[i], Start: start.Format(time.RFC3339), End: start.Add(time.Hour).Format(time.RFC3339)})
	}
	for page := 1; page <= 3; page++ {
		text := w.read("list_events", fmt.Sprintf(`{"from":"2047-03-04","calendars":["primary","Team"],"page":%d}`, page))
		got = append(got, regexp.MustCompile(`#\d+`).FindAllString(text, -1)...)
		equal(t, strings.HasSuffix(text, fmt.Sprintf("call again with page %d.", page+1)), page < 3)
	}
	equal(t, got, want)
}

func TestGetEvent(t *testing.T) {
	w := newWorld(t)
	w.series(cy, ana, ben)
	w.cal.Edit(cy, "standup", func(e *api.Event) {
		e.HangoutLink, e.Description = "https://meet.google.com/abc", `Read <a href="https://example.com/notes">the notes</a><br>first &amp; last`
		*e.Attendees[1] = api.EventAttendee{Email: ben, DisplayName: "Ben", Optional: true, ResponseStatus: "declined", Comment: "away"}
	})
	equal(t, w.read("get_event", `{"id":"`+thirdStandup+`"}`), `id `+thirdStandup+`
One occurrence of the series standup
Link: https://www.google.com/calendar/event?eid=`+thirdStandup+`
Title: Standup
When: Mon 2047-04-01 09:00–09:15 CEST
Repeats: every week on Mon, 3 times (RRULE:FREQ=WEEKLY;BYDAY=MO;COUNT=3)
Organizer: cy@example.com
Guests: ana@example.com (not answered); Ben ben@example.com (declined, optional, "away")
Video: https://meet.google.com/abc
Description: Read [the notes](https://example.com/notes)
first & last`)
	w.refuses("get_event", `{"id":"standup_20470402T070000Z"}`, "calendar_list_events")
}

func TestAPlainDescriptionKeepsLinksInAngleBrackets(t *testing.T) {
	const description = "Join<https://example.com/?a=1&copy=2>\nAsk <ben@example.com>"
	equal(t, fromHTML(description), description)
}

func TestListCalendars(t *testing.T) {
	w := newWorld(t)
	w.cal.ShortPages(20)
	w.cal.Share(cy, ana, emulated.Reader)
	for i := range 49 {
		w.cal.AddCalendar(ana, fmt.Sprintf("Room %02d", i), "UTC")
	}
	contains(t, w.read("list_calendars", `{}`),
		"ana@example.com | Europe/Berlin | owner | id ana@example.com | primary\ncy@example.com | America/New_York | reader | id cy@example.com\nRoom 00",
		"call again with page 2")
	equal(t, w.read("list_calendars", `{"page":2}`), "Room 48 | UTC | owner | id c49@group.calendar.google.com")
	contains(t, w.read("list_calendars", `{"page":3}`), "page 2 was the last")
}

func TestFreeBusy(t *testing.T) {
	w := newWorld(t)
	w.meeting(ana, ben, cy)
	w.doAs(ben, "respond", `{"id":"review","answer":"declined"}`)
	w.cal.Add(ana, emulated.Event{Start: "2047-03-04", End: "2047-03-05", Free: true})
	w.cal.AddGroup("all@example.com", ben, cy)
	equal(t, w.read("free_busy", `{"calendars":["primary","BEN@example.com","cy@example.com","eve@outside.test","all@example.com"],"from":"2047-03-04","to":"2047-03-04"}`),
		`From Mon 2047-03-04 00:00 CET to Tue 2047-03-05 00:00 CET:
eve@outside.test: UNKNOWN, not free: the calendar is not shared with this account, or there is none.
all@example.com: UNKNOWN, not free: it is a group, so name its members: ben@example.com, cy@example.com.
ana@example.com is busy Mon 2047-03-04 10:00–11:30 CET
BEN@example.com is free throughout
cy@example.com is busy Mon 2047-03-04 10:00–11:30 CET`)
	w.refuses("free_busy", `{"from":"2047-01-01","to":"2047-12-31"}`, "longer than 62 days")
}

func TestADayStartsAfterASkippedMidnight(t *testing.T) {
	zone, _ := time.LoadLocation("America/Santiago")
	within, err := parseRange("2024-09-08", "2024-09-08", 1, zone)
	equal(t, err, nil)
	equal(t, within.start.Format(time.RFC3339), "2024-09-08T01:00:00-03:00")
	equal(t, within.end.Sub(within.start), 23*time.Hour)
}
