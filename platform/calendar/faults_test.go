package calendar

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	api "google.golang.org/api/calendar/v3"

	"errand/internal/emulator"
	emulated "errand/internal/emulator/google/calendar"
	"errand/skills"
)

var changes = []struct{ action, args, method, receipt string }{
	{"create_event", `{"title":"New","start":"2047-03-05T10:00","guests":["ben@example.com"],"meet":true}`, "insert", "Created “New”"},
	{"quick_add", `{"text":"Dentist on 2047-03-05 at 3pm"}`, "quickAdd", "Created “Dentist”"},
	{"update_event", `{"id":"` + thirdStandup + `","series":true,"start":"2047-04-01T10:00","remove_guests":["ben@example.com"]}`, "patch", "Changed the series “Standup”"},
	{"respond", `{"id":"review","answer":"accepted"}`, "patch", "Answered “accepted”"},
	{"delete_event", `{"id":"` + thirdStandup + `","series":true}`, "delete", "Deleted the series “Standup”"},
}

// changeWorld has a reader on the calendar, so that every change leaves one line in Outward.
func changeWorld(t *testing.T) *world {
	w := newWorld(t)
	w.cal.Share(ana, cy, emulated.Reader)
	w.meeting(ben, ana)
	w.series(ana, ben)
	return w
}

// settle does what the gate does after an unclear outcome. It returns "" if that stays unknown.
func (w *world) settle(call *skills.Call, action, args string) string {
	bound := w.bind(call, action, args)
	if w.tool(action).Repeatable {
		if result, err := bound.Run(w.t.Context()); err == nil {
			return result.Text
		}
	}
	if result, done, err := bound.Lookup(w.t.Context()); done && err == nil {
		return result.Text
	}
	return ""
}

// wantOnce checks that the person learns of a change exactly if it was made, and that it was not made twice.
func (w *world) wantOnce(action, got, receipt string) {
	w.t.Helper()
	if got == "" && !w.tool(action).Repeatable {
		equal(w.t, w.cal.Outward(), nil)
		return
	}
	contains(w.t, firstLine(got), receipt)
	equal(w.t, len(w.cal.Outward()), 1)
	equal(w.t, w.mails(), slices.Compact(w.mails()))
}

func TestAFaultNeverRepeatsAChange(t *testing.T) {
	faults := map[string]emulator.Fault{"5xx": emulator.ServerError, "lost request": emulator.DropRequest, "lost response": emulator.DropResponse}
	for _, c := range changes {
		for name, fault := range faults {
			t.Run(c.action+"/"+name, func(t *testing.T) {
				w := changeWorld(t)
				call := w.Call(ana)
				w.Server.Fail("calendar.events."+c.method, fault)
				if _, err := w.bind(call, c.action, c.args).Run(t.Context()); !errors.Is(err, skills.ErrUnclear) {
					t.Fatalf("got %v, want an unclear outcome", err)
				}
				_, done, err := w.bind(call, c.action, c.args).Lookup(t.Context())
				equal(t, []any{done, err}, []any{fault == emulator.DropResponse, nil})
				w.wantOnce(c.action, w.settle(call, c.action, c.args), c.receipt)
			})
		}
	}
}

func TestACrashAtAnyStepNeverRepeatsAChange(t *testing.T) {
	for _, c := range changes {
		for crashAt, crashed := int32(1), true; crashed; crashAt++ {
			t.Run(fmt.Sprint(c.action, "/", crashAt), func(t *testing.T) {
				w := changeWorld(t)
				call := w.Call(ana)
				ctx, crash := context.WithCancel(t.Context())
				defer crash()
				var steps atomic.Int32
				served := make(chan struct{})
				w.Server.Intercept(func(method string, after bool) {
					if method == "oauth2.token" {
						return
					}
					step := steps.Add(1)
					if step == crashAt {
						crash()
					}
					if step == crashAt+crashAt%2 {
						close(served)
					}
				})
				_, _ = w.bind(call, c.action, c.args).Run(ctx)
				if crashed = ctx.Err() != nil; crashed {
					<-served
				}
				w.wantOnce(c.action, w.settle(call, c.action, c.args), c.receipt)
			})
		}
	}
}

// The first attempt is held up on its way, and arrives just before the repeat's request.
func TestALateFirstAttemptIsNotDoubled(t *testing.T) {
	for _, c := range changes {
		if c.action == "quick_add" {
			continue // it is never repeated
		}
		t.Run(c.action, func(t *testing.T) {
			w := changeWorld(t)
			call := w.Call(ana)
			var arrivals atomic.Int32
			held, release := make(chan struct{}), make(chan struct{})
			var first sync.WaitGroup
			w.Server.Intercept(func(method string, after bool) {
				switch {
				case after || method != "calendar.events."+c.method:
				case arrivals.Add(1) == 1:
					close(held)
					<-release
				default:
					close(release)
					first.Wait()
				}
			})
			bound := w.bind(call, c.action, c.args)
			first.Go(func() { _, _ = bound.Run(t.Context()) })
			<-held
			w.wantOnce(c.action, w.settle(call, c.action, c.args), c.receipt)
			equal(t, arrivals.Load(), 2)
		})
	}
}

func addEve(e *api.Event) { e.Attendees = append(e.Attendees, &api.EventAttendee{Email: eve}) }

func TestAGuestAddedMeanwhileIsNotDropped(t *testing.T) {
	w := newWorld(t)
	w.meeting(ana, ben)
	w.Server.Intercept(func(method string, after bool) {
		if method == "calendar.events.patch" && !after {
			w.cal.Edit(ana, "review", addEve)
		}
	})
	w.refuses("update_event", `{"id":"review","add_guests":["cy@example.com"]}`, "Someone changed the event just now")
	equal(t, w.only(ana).Guests, []string{ben, eve})
}

func TestARepeatDoesNotReachAGuestWhoJoinedSince(t *testing.T) {
	w := newWorld(t)
	w.meeting(ana)
	call := w.Call(ana)
	const args = `{"id":"review","description":"secret"}`
	w.Server.Fail("calendar.events.patch", emulator.DropRequest)
	_, _ = w.bind(call, "update_event", args).Run(t.Context())
	w.cal.Edit(ana, "review", addEve)
	equal(t, w.settle(call, "update_event", args), "")
	equal(t, w.only(eve).Description, "The numbers")
}

func TestARepeatDoesNotBringBackADeletedEvent(t *testing.T) {
	w := newWorld(t)
	call, c := w.Call(ana), changes[0]
	w.Server.Fail("calendar.events.insert", emulator.DropResponse)
	_, _ = w.bind(call, c.action, c.args).Run(t.Context())
	w.do("delete_event", `{"id":"`+call.Key+`"}`)
	contains(t, w.settle(call, c.action, c.args), "deleted since")
	equal(t, w.cal.Events(ana), nil)
}

func TestAnEarlierQuickAddIsNoProofOfALaterOne(t *testing.T) {
	w := newWorld(t)
	call, c := w.Call(ana), changes[1]
	w.do(c.action, c.args)
	w.Server.Fail("calendar.events.quickAdd", emulator.DropRequest)
	_, _ = w.bind(call, c.action, c.args).Run(t.Context())
	w.do(c.action, `{"text":"Something else"}`)
	equal(t, w.settle(call, c.action, c.args), "")
}
