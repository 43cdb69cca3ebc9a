package calendar

import (
	"fmt"
	"strings"
	"testing"
	"time"

	api "google.golang.org/api/calendar/v3"

	"errand/internal/emulator"
	emulated "errand/internal/emulator/google/calendar"
)

var reviewStart = time.Date(2047, 3, 4, 9, 0, 0, 0, time.UTC)

// upcoming returns Ana's meetings between two times, counted from the review's start.
func (w *world) upcoming(from, to time.Duration) []Meeting {
	w.t.Helper()
	found, err := Meetings(w.t.Context(), w.Client, w.Call(ana), reviewStart.Add(from), reviewStart.Add(to))
	if err != nil {
		w.t.Fatal(err)
	}
	return found
}

func TestMeetingsStartAfterFromAndUpToTo(t *testing.T) {
	w := newWorld(t)
	w.meeting(ana, ben)
	for _, c := range []struct {
		from, to time.Duration
		want     int
	}{
		{-time.Minute, 0, 1}, {-time.Millisecond, time.Millisecond, 1},
		{0, time.Hour, 0}, {time.Minute, time.Hour, 0}, {-time.Minute, -time.Millisecond, 0}, {time.Hour, -time.Hour, 0},
	} {
		if got := len(w.upcoming(c.from, c.to)); got != c.want {
			t.Errorf("(%s, %s] has %d meetings, want %d", c.from, c.to, got, c.want)
		}
	}
}

func TestEachOccurrenceIsAMeetingOverAllPages(t *testing.T) {
	w := newWorld(t)
	w.meeting(ana, ben)
	w.series(ben, ana)
	w.doAs(ben, "delete_event", `{"id":"`+secondStandup+`"}`)
	w.cal.ShortPages(1)
	var got []string
	for _, m := range w.upcoming(-time.Hour, 60*day) {
		got = append(got, m.ID+m.Start.UTC().Format(" 2 Jan 15:04"))
		equal(t, m.Summary, w.read("get_event", `{"id":"`+m.ID+`"}`))
	}
	equal(t, got, []string{"review 4 Mar 09:00", "standup_20470318T080000Z 18 Mar 08:00", thirdStandup + " 1 Apr 07:00"})
}

func TestWhatIsNoMeeting(t *testing.T) {
	edited := func(edit func(*api.Event)) func(*world) {
		return func(w *world) {
			w.meeting(ana, ben)
			w.cal.Edit(ana, "review", edit)
		}
	}
	for name, seed := range map[string]func(*world){
		"alone":            func(w *world) { w.meeting(ana) },
		"only oneself":     func(w *world) { w.meeting(ana, ana) },
		"only a room":      edited(func(e *api.Event) { e.Attendees = []*api.EventAttendee{{Email: "room@example.com", Resource: true}} }),
		"cancelled":        edited(func(e *api.Event) { e.Status = cancelled }),
		"focus":            edited(func(e *api.Event) { e.EventType = "focusTime" }),
		"out of office":    edited(func(e *api.Event) { e.EventType = "outOfOffice" }),
		"working location": edited(func(e *api.Event) { e.EventType = "workingLocation" }),
		"all day": func(w *world) {
			w.cal.Add(ana, emulated.Event{Start: "2047-03-04", End: "2047-03-05", Guests: []string{ben}})
		},
		"declined": func(w *world) {
			w.meeting(ben, ana)
			w.do("respond", `{"id":"review","answer":"declined"}`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			seed(w)
			equal(t, w.upcoming(-2*day, 2*day), nil)
		})
	}
}

func TestAMeetingsSummaryIsCut(t *testing.T) {
	w := newWorld(t)
	w.meeting(ana, ben)
	w.cal.Edit(ana, "review", func(e *api.Event) { e.Description = strings.Repeat("agenda ", 1000) })
	summary := w.upcoming(-time.Hour, 0)[0].Summary
	contains(t, summary, "Title: Review", ben, "Description: agenda", "…")
	equal(t, len(summary), 2000)
}

func TestMeetingsReportAnOutageAndOutlastAFault(t *testing.T) {
	w := newWorld(t)
	w.meeting(ana, ben)
	w.Server.Fail("calendar.events.list", emulator.Throttle, emulator.ServerError, emulator.ServerError, emulator.ServerError, emulator.DropResponse)
	_, err := Meetings(t.Context(), w.Client, w.Call(ana), reviewStart.Add(-time.Hour), reviewStart)
	contains(t, fmt.Sprint(err), "Google cannot be reached")
	equal(t, len(w.upcoming(-time.Hour, 0)), 1)
}
