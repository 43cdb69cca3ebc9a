package calendar

import (
	"fmt"
	"strings"
	"testing"
	"time"

	emulated "errand/internal/emulator/google/calendar"
	"errand/skills"
)

func TestCreateInvitesGuests(t *testing.T) {
	w := newWorld(t)
	w.cal.SlowMeet()
	call := w.Call(ana)
	plan, result, err := w.Run(w.tool("create_event"), call, `{"title":"Kickoff","start":"2047-03-04T10:00","end":"2047-03-04 10:30",
		"guests":["Eve <EVE@outside.test>","ben@example.com","Ben@example.com","ana@example.com"],"meet":true,
		"location":"Room 2","description":"Agenda\nmore","reminders":[0,10],"email_reminders":[1440]}`)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, plan.Effect, skills.Send)
	equal(t, plan.Destinations, []string{ben, eve})
	equal(t, card(plan), `Send an invitation to “Kickoff”, Mon 2047-03-04 10:00–10:30 CET
Title: Kickoff
When: Mon 2047-03-04 10:00–10:30 CET
Guests: ben@example.com, eve@outside.test
Location: Room 2
Video: a new Google Meet link
Reminders: email 1440 min before, popup 0 min before, popup 10 min before
Description: Agenda
more
Calendar: ana@example.com
Notifications: Google mails the guests`)

	event := w.only(ana)
	equal(t, event, emulated.Event{
		ID: call.Key, Title: "Kickoff", Description: "Agenda\nmore", Location: "Room 2",
		Start: "2047-03-04T10:00:00+01:00", End: "2047-03-04T10:30:00+01:00", Zone: "Europe/Berlin",
		Guests: []string{ben, eve}, Organizer: ana, Answers: map[string]string{ana: "accepted", ben: "needsAction", eve: "needsAction"},
		Meet: event.Meet, Reminders: []string{"popup 0", "popup 10", "email 1440"},
	})
	equal(t, firstLine(result.Text), "Created “Kickoff”, Mon 2047-03-04 10:00–10:30 CET. Invited ben@example.com, eve@outside.test. Google mails the guests.")
	contains(t, result.Text, "id "+call.Key, "Video: https://meet.google.com/", event.Meet)
	equal(t, w.only(ben).Reminders, []string{"default"})
	equal(t, w.mails(), []string{"invitation to " + ben, "invitation to " + eve})
}

func TestGuestsMakeItASendEvenWithoutMail(t *testing.T) {
	for notify, want := range map[string][]string{"none": nil, "external": {"invitation to " + eve}} {
		w := newWorld(t)
		plan, _ := w.do("create_event", fmt.Sprintf(`{"title":"x","start":"2047-03-04T10:00","guests":[%q,%q],"notify":%q}`, ben, eve, notify))
		equal(t, plan.Effect, skills.Send)
		equal(t, w.mails(), want)
		equal(t, w.only(ben).Title, "x")
		equal(t, w.cal.Outward(), []string{`ana@example.com created the event "x", seen by ben@example.com, eve@outside.test`})
	}
}

func TestCreateReadsTimes(t *testing.T) {
	for _, c := range []struct{ args, start, end, when string }{
		{`"start":"2047-03-04T10:00"`, "2047-03-04T10:00:00+01:00", "2047-03-04T11:00:00+01:00", "Mon 2047-03-04 10:00–11:00 CET"},
		{`"start":"2047-03-04T10:00:59Z"`, "2047-03-04T11:00:00+01:00", "2047-03-04T12:00:00+01:00", "Mon 2047-03-04 11:00–12:00 CET"},
		{
			`"start":"2047-03-11T10:00","zone":"America/New_York"`, "2047-03-11T15:00:00+01:00", "2047-03-11T16:00:00+01:00",
			"Mon 2047-03-11 15:00–16:00 CET (Mon 10:00 in America/New_York)",
		},
		{`"start":"2047-03-31T01:30"`, "2047-03-31T01:30:00+01:00", "2047-03-31T03:30:00+02:00", "Sun 2047-03-31 01:30 CET–03:30 CEST"},
		{`"start":"2047-10-27T02:30+01:00"`, "2047-10-27T02:30:00+01:00", "2047-10-27T03:30:00+01:00", "Sun 2047-10-27 02:30–03:30 CET"},
		{`"start":"2047-03-04"`, "2047-03-04", "2047-03-05", "Mon 2047-03-04, all day"},
		{`"start":"2047-03-04","end":"2047-03-04"`, "2047-03-04", "2047-03-05", "Mon 2047-03-04, all day"},
		{`"start":"2047-03-29","end":"2047-03-31"`, "2047-03-29", "2047-04-01", "Fri 2047-03-29 to Sun 2047-03-31, all day"},
	} {
		w := newWorld(t)
		plan, _ := w.do("create_event", `{"title":"x",`+c.args+`}`)
		event := w.only(ana)
		equal(t, []string{event.Start, event.End}, []string{c.start, c.end})
		contains(t, card(plan), "When: "+c.when+"\n")
	}
}

func TestCreateRefusesBadInput(t *testing.T) {
	w := newWorld(t)
	const at = `"start":"2047-03-04T10:00",`
	for args, words := range map[string]string{
		`"start":"2047-03-31T02:30"`:                                   "02:30 does not exist in Europe/Berlin: the clocks go forward",
		`"start":"2047-03-10T02:30","zone":"America/New_York"`:         "does not exist in America/New_York",
		`"start":"2047-10-27T02:30"`:                                   "2047-10-27T02:30:00+02:00 for the first or 2047-10-27T02:30:00+01:00 for the second",
		`"start":"tomorrow"`:                                           "not a date or a time",
		`"start":"2047-02-30"`:                                         "not a date or a time",
		`"start":""`:                                                   "needs a title and a start",
		`"start":"2047-03-04","end":"2047-03-03"`:                      "would not end after it starts",
		at + `"end":"2047-03-04T10:00"`:                                "would not end after it starts",
		at + `"end":"2047-03-05"`:                                      "a date and the other a time",
		at + `"zone":"EST"`:                                            "not an IANA time zone",
		at + `"guests":["Ben"]`:                                        "people_find",
		at + `"guests":["ben@example.com, eve@outside.test"]`:          "not a mail address",
		at + `"guests":["\"eve@outside.test\"@example.com"]`:           "not a mail address",
		at + `"guests":["ben@exаmple.com"]`:                            "not a mail address",
		at + `"notify":"some"`:                                         "all, external or none",
		at + `"reminders":[1,2,3],"email_reminders":[1,2,3]`:           "Google allows 5",
		at + `"reminders":[40321]`:                                     "four weeks",
		at + `"recurrence":["weekly"]`:                                 "not a recurrence line",
		at + `"recurrence":["RRULE:COUNT=2"]`:                          "not a recurrence line",
		at + `"recurrence":["RRULE:FREQ=DAILY\nATTENDEE:` + eve + `"]`: "not a recurrence line",
		at + `"description":"` + strings.Repeat("x", 8193) + `"`:       "longer than 8192",
		at + `"calendar":"Nowhere"`:                                    "calendar_list_calendars",
		at + `"calendar":"ben@example.com"`:                            "cannot change the calendar ben@example.com",
	} {
		w.refuses("create_event", `{"title":"x",`+args+`}`, words)
	}
	equal(t, w.Server.Calls("calendar.events.insert"), 0)
}

func TestASeriesKeepsItsTimeWhenTheClocksChange(t *testing.T) {
	w := newWorld(t)
	call := w.Call(ana)
	// A machine's local zone has no IANA name.
	call.Asker.Zone = time.FixedZone("Local", 3600)
	plan, _, err := w.Run(w.tool("create_event"), call, `{"title":"x","start":"2047-03-18T09:00",
		"recurrence":["FREQ=WEEKLY;BYDAY=MO;COUNT=3","EXDATE;TZID=Europe/Berlin:20470325T090000"]}`)
	if err != nil {
		t.Fatal(err)
	}
	contains(t, card(plan), "Repeats: every week on Mon, 3 times (RRULE:FREQ=WEEKLY;BYDAY=MO;COUNT=3), EXDATE;")
	equal(t, w.starts(ana), []string{"03-18T09:00:00+01:00", "04-01T09:00:00+02:00"})
}

func TestRulesInWords(t *testing.T) {
	for rule, want := range map[string]string{
		"RRULE:FREQ=DAILY;INTERVAL=1":                        "every day",
		"RRULE:FREQ=WEEKLY;INTERVAL=2;BYDAY=TU,TH":           "every 2 weeks on Tue, Thu",
		"RRULE:FREQ=YEARLY;UNTIL=20501231":                   "every year, until 2050-12-31",
		"RRULE:FREQ=MONTHLY;UNTIL=20471231T235959Z":          "every month, until 2048-01-01",
		"RRULE:FREQ=MONTHLY;BYDAY=1MO":                       "",
		"RRULE:FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=1": "",
	} {
		equal(t, ruleInWords(rule, time.FixedZone("", 3600)), want)
	}
}

func TestADescriptionStaysText(t *testing.T) {
	w := newWorld(t)
	const description = `<a href="https://outside.test">here</a> & 1 < 2 &lt;`
	plan, _ := w.do("create_event", fmt.Sprintf(`{"title":"x","start":"2047-03-04","description":%q}`, description))
	event := w.only(ana)
	equal(t, event.Description, `&lt;a href="https://outside.test"&gt;here&lt;/a&gt; &amp; 1 &lt; 2 &amp;lt;`)
	contains(t, card(plan), "Description: "+description)
	contains(t, w.read("get_event", `{"id":"`+event.ID+`"}`), "Description: "+description)
}

func TestWhoCanReadTheCalendarDecidesTheEffect(t *testing.T) {
	for _, c := range []struct {
		with    string
		role    emulated.Role
		want    skills.Plan
		visible string
	}{
		{"example.com", emulated.FreeBusyReader, skills.Plan{Effect: skills.Write, Quiet: true}, ""},
		{eve, emulated.FreeBusyReader, skills.Plan{Effect: skills.Write}, ""},
		{ben, emulated.Reader, skills.Plan{Effect: skills.Write}, ben},
		{"example.com", emulated.Reader, skills.Plan{Effect: skills.Write}, "everyone at example.com"},
		{eve, emulated.Reader, skills.Plan{Effect: skills.Send, Destinations: []string{eve}}, eve},
		{"outside.test", emulated.Reader, skills.Plan{Effect: skills.Send}, "everyone at outside.test"},
		{emulated.Public, emulated.Reader, skills.Plan{Effect: skills.Send, Public: true}, "anyone on the internet"},
	} {
		w := newWorld(t)
		w.cal.ShortPages(1)
		w.cal.Share(ana, c.with, c.role)
		w.meeting(ana)
		for action, args := range map[string]string{
			"create_event": `{"title":"x","start":"2047-03-04"}`,
			"quick_add":    `{"text":"x tomorrow"}`,
			"update_event": `{"id":"review","title":"x"}`,
		} {
			plan, want := w.plan(action, args), c.want
			_, visible, _ := strings.Cut(card(plan), "Also visible to: ")
			equal(t, visible, c.visible)
			plan.Summary, plan.Details, want.Quiet = "", nil, want.Quiet && action != "update_event"
			equal(t, plan, want)
		}
	}
}

func TestCalendarsOfOthers(t *testing.T) {
	w := newWorld(t)
	const args = `{"title":"x","start":"2047-03-04","calendar":"plans"}`
	own := w.cal.AddCalendar(ana, "Plans for later", "UTC")
	equal(t, w.plan("create_event", args).Quiet, true)

	planted := w.cal.AddCalendar(eve, "Plans", "UTC")
	w.cal.Share(planted, ana, emulated.Writer)
	plan := w.plan("create_event", args)
	equal(t, plan.Destinations, []string{eve})
	contains(t, card(plan), "Calendar: Plans ("+planted+")")

	w.cal.Share(planted, ana, emulated.LimitedWriter)
	plan, result := w.do("create_event", args)
	equal(t, []any{plan.Effect, plan.Destinations}, []any{skills.Send, []string(nil)})
	contains(t, result, "calendar "+planted)
	equal(t, w.only(planted).Title, "x")

	w.refuses("create_event", `{"title":"x","start":"2047-03-04","calendar":"plan"}`, "several calendars", own, planted)
}

func TestGmailIsNotATeam(t *testing.T) {
	w := newWorld(t)
	w.cal.Share("ana@gmail.com", "eve@gmail.com", emulated.Reader)
	plan, _ := w.doAs("ana@gmail.com", "create_event", `{"title":"x","start":"2047-03-04"}`)
	equal(t, plan.Destinations, []string{"eve@gmail.com"})
}

func TestAnAccountWithoutAnAddressForAName(t *testing.T) {
	w := newWorld(t)
	call := w.Call(ana)
	call.Account.Name = "configured"
	plan, _, err := w.Run(w.tool("create_event"), call, `{"title":"x","start":"2047-03-04","guests":["ben@example.com"]}`)
	equal(t, err, nil)
	equal(t, plan.Destinations, []string{ben})
	equal(t, w.only(ana).Answers, map[string]string{ana: "accepted", ben: "needsAction"})
}

func TestQuickAdd(t *testing.T) {
	w := newWorld(t)
	_, result := w.do("quick_add", `{"text":"Dentist & co on 2047-03-04 at 3pm"}`)
	equal(t, firstLine(result), "Created “Dentist & co”, Mon 2047-03-04 15:00–16:00 CET.")
	equal(t, w.only(ana).Start, "2047-03-04T15:00:00+01:00")

	w.refuses("quick_add", `{"text":"Lunch with eve@outside.test tomorrow"}`, "calendar_create_event")
	w.refuses("quick_add", `{"text":"Lunch with eve＠outside.test"}`, "calendar_create_event")
	w.refuses("quick_add", `{"text":" "}`, "empty")
	equal(t, w.cal.Outward(), nil)
}
