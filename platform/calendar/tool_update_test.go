package calendar

import (
	"reflect"
	"testing"

	api "google.golang.org/api/calendar/v3"

	emulated "errand/internal/emulator/google/calendar"
	"errand/skills"
)

func TestRescheduleKeepsTheLengthAndTellsTheGuests(t *testing.T) {
	w := newWorld(t)
	w.meeting(ana, ben)
	plan, result := w.do("update_event", `{"id":"review","start":"2047-03-05T14:00"}`)
	equal(t, []any{plan.Effect, plan.Destinations}, []any{skills.Send, []string{ben}})
	contains(t, card(plan), "When (new): Tue 2047-03-05 14:00–15:30 CET\nWhen (old): Mon 2047-03-04 10:00–11:30 CET")
	equal(t, firstLine(result), "Changed “Review”, Tue 2047-03-05 14:00–15:30 CET: when. Google mails the guests.")
	event := w.only(ben)
	equal(t, []string{event.Start, event.End, event.Description}, []string{"2047-03-05T14:00:00+01:00", "2047-03-05T15:30:00+01:00", "The numbers"})
	equal(t, w.mails(), []string{"update to " + ben})
}

func TestUpdateTimes(t *testing.T) {
	w := newWorld(t)
	w.meeting(ana)
	for _, c := range []struct{ args, start, end string }{
		{`"end":"2047-03-04T12:00"`, "2047-03-04T10:00:00+01:00", "2047-03-04T12:00:00+01:00"},
		{`"start":"2047-03-06"`, "2047-03-06", "2047-03-07"},
		{`"end":"2047-03-08"`, "2047-03-06", "2047-03-09"},
		{`"start":"2047-03-30"`, "2047-03-30", "2047-04-02"},
		{`"start":"2047-03-06T09:00","zone":"Asia/Tokyo"`, "2047-03-06T01:00:00+01:00", "2047-03-06T02:00:00+01:00"},
	} {
		w.do("update_event", `{"id":"review",`+c.args+`}`)
		event := w.only(ana)
		equal(t, []string{event.Start, event.End}, []string{c.start, c.end})
	}
	equal(t, w.only(ana).Zone, "Asia/Tokyo")
}

func TestAddingAGuestDropsNobodyAndShowsAllThatTheyGet(t *testing.T) {
	w := newWorld(t)
	w.meeting(ana, ben, cy)
	w.doAs(ben, "respond", `{"id":"review","answer":"accepted","comment":"gladly"}`)
	plan, _ := w.do("update_event", `{"id":"review","add_guests":["EVE@outside.test","ben@example.com"],"remove_guests":["cy@example.com"],"meet":true}`)
	equal(t, plan.Destinations, []string{ben, cy, eve})
	contains(t, card(plan), "Add guests: "+eve+"\n", "Remove guests: "+cy, "Description: The numbers", "Location: Room 2", "Video (new): a new Google Meet link")
	event := w.only(ana)
	equal(t, event.Answers, map[string]string{ben: "accepted: gladly", eve: "needsAction"})
	contains(t, event.Meet, "https://meet.google.com/")
	equal(t, w.cal.Events(cy), nil)
	equal(t, w.mails()[1:], []string{"update to " + ben, "cancellation to " + cy, "invitation to " + eve})

	w.do("update_event", `{"id":"review","meet":true,"remove_guests":["ben@example.com","eve@outside.test"]}`)
	equal(t, w.only(ana).Guests, nil)
	equal(t, w.only(ana).Meet, event.Meet)
}

func TestRemindersAreOnesOwn(t *testing.T) {
	w := newWorld(t)
	w.meeting(ben, ana, eve)
	plan, _ := w.do("update_event", `{"id":"review","reminders":[30]}`)
	equal(t, []any{plan.Effect, plan.Quiet, plan.Destinations}, []any{skills.Write, false, []string(nil)})
	equal(t, w.only(ana).Reminders, []string{"popup 30"})
	equal(t, w.only(ben).Reminders, []string{"default"})
	equal(t, w.cal.Outward(), nil)
}

func TestOnlyClearEmptiesAField(t *testing.T) {
	w := newWorld(t)
	w.meeting(ana)
	w.do("update_event", `{"id":"review","title":"New","description":"","reminders":[5],"recurrence":[],"add_guests":[]}`)
	equal(t, w.only(ana).Description, "The numbers")
	plan, _ := w.do("update_event", `{"id":"review","clear":["description","location","reminders"]}`)
	contains(t, card(plan), "Description (new): (none)\nDescription (old): The numbers")
	event := w.only(ana)
	equal(t, []any{event.Title, event.Description, event.Location, event.Reminders}, []any{"New", "", "", []string(nil)})
}

func TestUpdateOneOccurrence(t *testing.T) {
	w := newWorld(t)
	w.series(ana, ben)
	plan, _ := w.do("update_event", `{"id":"`+secondStandup+`","start":"2047-03-26T11:00"}`)
	contains(t, card(plan), "Applies to: this occurrence only")
	equal(t, w.starts(ben), []string{"03-18T09:00:00+01:00", "03-26T11:00:00+01:00", "04-01T09:00:00+02:00"})
}

func TestMovingASeriesByALaterOccurrenceKeepsItsPast(t *testing.T) {
	for args, want := range map[string][]string{
		`"start":"2047-04-01T10:30"`: {"03-18T10:30:00+01:00", "03-25T10:30:00+01:00", "04-01T10:30:00+02:00"},
		`"start":"2047-04-01"`:       {"03-18", "03-25", "04-01"},
		`"start":"2047-04-02T09:00","recurrence":["RRULE:FREQ=WEEKLY;BYDAY=TU;COUNT=2"]`: {"03-19T09:00:00+01:00", "03-26T09:00:00+01:00"},
		`"start":"2047-04-01T09:00","zone":"America/New_York"`:                           {"03-18T14:00:00+01:00", "03-25T14:00:00+01:00", "04-01T15:00:00+02:00"},
	} {
		w := newWorld(t)
		w.series(ana)
		plan, _ := w.do("update_event", `{"id":"`+thirdStandup+`","series":true,`+args+`}`)
		contains(t, card(plan), "Applies to: every occurrence")
		equal(t, w.starts(ana), want)
	}

	w := newWorld(t)
	w.series(ana)
	w.do("update_event", `{"id":"`+thirdStandup+`","series":true,"end":"2047-04-01T09:45"}`)
	equal(t, w.only(ana).End, "2047-03-18T09:45:00+01:00")
}

func TestANewRuleCountsAsDeleting(t *testing.T) {
	w := newWorld(t)
	w.series(ana)
	plan, _ := w.do("update_event", `{"id":"standup","series":true,"recurrence":["RRULE:FREQ=WEEKLY;UNTIL=20470324T000000Z"]}`)
	equal(t, plan.Effect, skills.Destroy)
	contains(t, card(plan), "Repeats (new): every week, until 2047-03-24", "Repeats (old): every week on Mon, 3 times")
	equal(t, w.starts(ana), []string{"03-18T09:00:00+01:00"})
}

func TestASingleEventBecomesASeries(t *testing.T) {
	w := newWorld(t)
	w.meeting(ana)
	w.cal.Edit(ana, "review", func(e *api.Event) { e.Start.TimeZone, e.End.TimeZone = "", "" })
	w.do("update_event", `{"id":"review","recurrence":["RRULE:FREQ=MONTHLY;COUNT=2"]}`)
	equal(t, w.starts(ana), []string{"03-04T10:00:00+01:00", "04-04T10:00:00+02:00"})
}

func TestAGuestOfOneOccurrenceIsInThePlanForTheSeries(t *testing.T) {
	w := newWorld(t)
	w.series(ana)
	w.do("update_event", `{"id":"`+secondStandup+`","add_guests":["eve@outside.test"]}`)
	w.cal.ShortPages(1)
	equal(t, w.plan("delete_event", `{"id":"standup","series":true}`).Destinations, []string{eve})
	plan, _ := w.do("update_event", `{"id":"standup","series":true,"description":"secret"}`)
	equal(t, []any{plan.Effect, plan.Destinations}, []any{skills.Send, []string{eve}})
	contains(t, card(plan), "Guests of single occurrences: "+eve)
	equal(t, w.only(eve).Description, "secret")
}

func TestAPublicEventShowsToThoseWhoSeeBusyTimes(t *testing.T) {
	w := newWorld(t)
	w.meeting(ana)
	w.cal.Share(ana, emulated.Public, emulated.FreeBusyReader)
	equal(t, w.plan("update_event", `{"id":"review","title":"x"}`).Public, false)
	w.cal.Edit(ana, "review", func(e *api.Event) { e.Visibility = "public" })
	equal(t, w.plan("update_event", `{"id":"review","title":"x"}`).Public, true)
}

func TestWhatAGuestMayChange(t *testing.T) {
	w := newWorld(t)
	w.meeting(eve, ana)
	const retitle, inviteCy = `{"id":"review","title":"x"}`, `{"id":"review","add_guests":["cy@example.com"]}`
	w.refuses("update_event", retitle, "Only the organizer, "+eve)
	plan, _ := w.do("update_event", `{"id":"review","add_guests":["ben@example.com"]}`)
	equal(t, plan.Destinations, []string{ben, eve})
	equal(t, w.only(eve).Guests, []string{ana, ben})

	w.cal.Edit(eve, "review", func(e *api.Event) { e.GuestsCanInviteOthers = new(false) })
	w.refuses("update_event", inviteCy, "Only the organizer")
	w.cal.Edit(eve, "review", func(e *api.Event) { e.GuestsCanInviteOthers, e.GuestsCanSeeOtherGuests = nil, new(false) })
	w.refuses("update_event", inviteCy, "hidden")
	w.cal.Edit(eve, "review", func(e *api.Event) { e.GuestsCanSeeOtherGuests, e.GuestsCanModify = nil, true })
	plan, _ = w.do("update_event", retitle)
	equal(t, plan.Destinations, []string{ben, eve})
	equal(t, w.only(eve).Title, "x")
}

func TestUpdateRefusesBadInput(t *testing.T) {
	w := newWorld(t)
	w.meeting(ana, ben)
	w.series(ana)
	for args, words := range map[string]string{
		`"id":"review"`:                                                         "already like that",
		`"id":"review","title":"Review"`:                                        "already like that",
		`"id":"review","remove_guests":["cy@example.com"]`:                      "not a guest",
		`"id":"review","clear":["title"]`:                                       "cannot be cleared",
		`"id":"review","end":"2047-03-04T09:00"`:                                "would not end after it starts",
		`"id":"nothing","title":"x"`:                                            "has no event nothing",
		`"id":"..","title":"x"`:                                                 "not an event id",
		`"id":"","title":"x"`:                                                   "not an event id",
		`"id":"standup","title":"x"`:                                            "id of a whole series",
		`"id":"` + secondStandup + `","recurrence":["RRULE:FREQ=DAILY"]`:        "Set series",
		`"id":"` + secondStandup + `","series":true,"start":"2047-03-26T09:00"`: "Give recurrence too",
	} {
		w.refuses("update_event", "{"+args+"}", words)
	}
	equal(t, w.Server.Calls("calendar.events.patch"), 0)
}

func TestAPlanChangesOnlyWithWhatWouldGoOut(t *testing.T) {
	w := newWorld(t)
	w.meeting(ana, ana, ben, cy)
	calls := map[string]string{
		"create_event": `{"title":"x","start":"2047-03-04","guests":["ben@example.com"],"meet":true}`,
		"update_event": `{"id":"review","title":"x","meet":true}`,
		"delete_event": `{"id":"review"}`,
		"respond":      `{"id":"review","answer":"declined"}`,
	}
	plans := map[string]skills.Plan{}
	for action, args := range calls {
		plans[action] = w.plan(action, args)
	}
	equal(t, w.cal.Outward(), nil)
	w.doAs(ben, "respond", `{"id":"review","answer":"accepted"}`)
	for action, args := range calls {
		equal(t, w.plan(action, args), plans[action])
	}
	w.cal.Edit(ana, "review", func(e *api.Event) { e.Attendees = append(e.Attendees, &api.EventAttendee{Email: eve}) })
	for action, args := range calls {
		equal(t, reflect.DeepEqual(w.plan(action, args), plans[action]), action == "create_event")
	}
}
