package calendar

import (
	"reflect"
	"strings"
	"testing"

	emulated "errand/internal/emulator/google/calendar"
	"errand/platform/google/googletest"
	"errand/skills"
)

// Ana asks. The tests' dates lie in 2047, when 4 March is a Monday, America's clocks go forward
// on 10 March, and Europe's go forward on 31 March and back on 27 October.
const (
	ana = "ana@example.com"
	ben = "ben@example.com"
	cy  = "cy@example.com"
	eve = "eve@outside.test"
)

type world struct {
	*googletest.World
	t     *testing.T
	cal   *emulated.Server
	skill skills.Skill
}

func newWorld(t *testing.T) *world {
	t.Helper()
	base := googletest.New(t)
	w := &world{World: base, t: t, cal: emulated.New(base.Server), skill: Skill(base.Client)}
	w.cal.AddPerson(ana, "Europe/Berlin")
	w.cal.AddPerson(ben, "Europe/Berlin")
	w.cal.AddPerson(cy, "America/New_York")
	return w
}

func (w *world) tool(action string) skills.Tool {
	w.t.Helper()
	for _, tool := range w.skill.Tools {
		if tool.Name == "calendar_"+action {
			return tool
		}
	}
	w.t.Fatalf("there is no tool calendar_%s", action)
	return skills.Tool{}
}

func (w *world) bind(call *skills.Call, action, args string) skills.Bound {
	w.t.Helper()
	bound, err := w.tool(action).Bind(call, []byte(args))
	if err != nil {
		w.t.Fatal(err)
	}
	return bound
}

func (w *world) plan(action, args string) skills.Plan {
	w.t.Helper()
	plan, err := w.bind(w.Call(ana), action, args).Prepare(w.t.Context())
	if err != nil {
		w.t.Fatalf("planning %s %s: %v", action, args, err)
	}
	return plan
}

func (w *world) doAs(email, action, args string) (skills.Plan, string) {
	w.t.Helper()
	plan, result, err := w.Run(w.tool(action), w.Call(email), args)
	if err != nil {
		w.t.Fatalf("%s %s: %v", action, args, err)
	}
	return plan, result.Text
}

func (w *world) do(action, args string) (skills.Plan, string) {
	w.t.Helper()
	return w.doAs(ana, action, args)
}

func (w *world) read(action, args string) string {
	w.t.Helper()
	_, text := w.do(action, args)
	return text
}

func (w *world) refuses(action, args string, words ...string) {
	w.t.Helper()
	_, result, err := w.Run(w.tool(action), w.Call(ana), args)
	if err == nil {
		w.t.Fatalf("%s %s gave %q, want a refusal", action, args, result.Text)
	}
	contains(w.t, err.Error(), words...)
}

func (w *world) only(calendarID string) emulated.Event {
	w.t.Helper()
	events := w.cal.Events(calendarID)
	if len(events) != 1 {
		w.t.Fatalf("%s has %+v, want one event", calendarID, events)
	}
	return events[0]
}

// starts lists the occurrences of March and April 2047.
func (w *world) starts(calendarID string) (starts []string) {
	for _, event := range w.cal.Agenda(calendarID, "2047-03-01T00:00:00Z", "2047-05-01T00:00:00Z") {
		starts = append(starts, strings.TrimPrefix(event.Start, "2047-"))
	}
	return starts
}

func (w *world) mails() (sent []string) {
	for _, n := range w.cal.Notifications() {
		sent = append(sent, n.Kind+" to "+n.To)
	}
	return sent
}

// meeting seeds the event "review" on Monday 4 March from 10:00 to 11:30, Berlin time.
func (w *world) meeting(organizer string, guests ...string) {
	w.cal.Add(organizer, emulated.Event{
		ID: "review", Title: "Review", Description: "The numbers", Location: "Room 2",
		Start: "2047-03-04T10:00:00+01:00", End: "2047-03-04T11:30:00+01:00", Guests: guests,
	})
}

// series seeds "standup" at 09:00, Berlin time, on the three Mondays from 18 March.
func (w *world) series(organizer string, guests ...string) {
	w.cal.Add(organizer, emulated.Event{
		ID: "standup", Title: "Standup", Start: "2047-03-18T09:00:00+01:00", End: "2047-03-18T09:15:00+01:00",
		Zone: "Europe/Berlin", Recurrence: []string{"RRULE:FREQ=WEEKLY;BYDAY=MO;COUNT=3"}, Guests: guests,
	})
}

const (
	secondStandup = "standup_20470325T080000Z"
	thirdStandup  = "standup_20470401T070000Z"
)

func card(plan skills.Plan) string {
	rows := []string{plan.Summary}
	for _, detail := range plan.Details {
		rows = append(rows, detail.Label+": "+detail.Value)
	}
	return strings.Join(rows, "\n")
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got:\n%+v\nwant:\n%+v", got, want)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func lacks(t *testing.T, text, part string) {
	t.Helper()
	if strings.Contains(text, part) {
		t.Errorf("%q is in:\n%s", part, text)
	}
}
