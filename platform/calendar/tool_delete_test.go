package calendar

import (
	"testing"

	"errand/skills"
)

func TestDeleteControlsNotifications(t *testing.T) {
	for notify, want := range map[string][]string{
		"":         {"cancellation to " + ben, "cancellation to " + eve},
		"external": {"cancellation to " + eve},
		"none":     nil,
	} {
		w := newWorld(t)
		w.meeting(ana, ben, eve)
		plan, result := w.do("delete_event", `{"id":"review","notify":"`+notify+`"}`)
		equal(t, []any{plan.Effect, plan.Destinations}, []any{skills.Destroy, []string{ben, eve}})
		contains(t, result, "Deleted “Review”, Mon 2047-03-04 10:00–11:30 CET.")
		equal(t, w.mails(), want)
		equal(t, append(w.cal.Events(ana), w.cal.Events(ben)...), nil)
		w.refuses("delete_event", `{"id":"review"}`, "has been deleted")
	}
}

func TestDeleteOneOccurrenceOrTheSeries(t *testing.T) {
	w := newWorld(t)
	w.series(ana, ben)
	w.refuses("delete_event", `{"id":"standup"}`, "id of a whole series")
	w.do("delete_event", `{"id":"`+secondStandup+`"}`)
	equal(t, w.starts(ben), []string{"03-18T09:00:00+01:00", "04-01T09:00:00+02:00"})
	plan, _ := w.do("delete_event", `{"id":"`+thirdStandup+`","series":true}`)
	contains(t, card(plan), "Delete the series “Standup”", "Applies to: every occurrence")
	equal(t, w.starts(ben), nil)
}

func TestAGuestDeletesOnlyTheirCopy(t *testing.T) {
	w := newWorld(t)
	w.meeting(ben, ana)
	plan, _ := w.do("delete_event", `{"id":"review"}`)
	contains(t, card(plan), "goes on for the others, and ben@example.com may see it as declined and get a mail")
	equal(t, w.cal.Events(ana), nil)
	equal(t, w.only(ben).Answers[ana], "declined")
}
