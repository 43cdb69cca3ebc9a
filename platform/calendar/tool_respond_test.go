package calendar

import (
	"testing"

	"errand/skills"
)

func TestRespond(t *testing.T) {
	w := newWorld(t)
	w.meeting(eve, ana, ben)
	const args = `{"id":"review","answer":"tentative","comment":"If the train is on time"}`
	plan, result := w.do("respond", args)
	equal(t, []any{plan.Effect, plan.Destinations}, []any{skills.Send, []string{ben, eve}})
	contains(t, card(plan), "Answer: tentative\nComment: If the train is on time\nOrganizer: "+eve)
	equal(t, firstLine(result), "Answered “tentative” to “Review”, Mon 2047-03-04 10:00–11:30 CET.")
	equal(t, w.only(eve).Answers, map[string]string{ana: "tentative: If the train is on time", ben: "needsAction"})

	w.do("respond", args)
	w.do("respond", `{"id":"review","answer":"accepted"}`)
	equal(t, w.only(eve).Answers[ana], "accepted")
	equal(t, w.mails(), []string{"tentative to " + eve, "accepted to " + eve})
	w.refuses("respond", `{"id":"review","answer":"sure"}`, "accepted, declined or tentative")
}

func TestRespondToASeriesAndToOneOccurrence(t *testing.T) {
	w := newWorld(t)
	w.series(ben, ana)
	w.do("respond", `{"id":"`+secondStandup+`","series":true,"answer":"accepted"}`)
	w.do("respond", `{"id":"`+secondStandup+`","answer":"declined"}`)
	var answers []string
	for _, event := range w.cal.Agenda(ben, "2047-03-01T00:00:00Z", "2047-05-01T00:00:00Z") {
		answers = append(answers, event.Answers[ana])
	}
	equal(t, answers, []string{"accepted", "declined", "accepted"})
}

func TestRespondNeedsAnInvitation(t *testing.T) {
	w := newWorld(t)
	w.meeting(ana)
	w.refuses("respond", `{"id":"review","answer":"declined"}`, "not on the guest list")
}
