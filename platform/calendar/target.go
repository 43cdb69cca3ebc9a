package calendar

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	api "google.golang.org/api/calendar/v3"

	"errand/platform/google"
	"errand/skills"
)

const cancelled = "cancelled"

var eventID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w-]+$`) })

type eventArgs struct {
	ID       string `json:"id"`
	Calendar string `json:"calendar,omitempty"`
}

type targetArgs struct {
	eventArgs
	Series bool `json:"series,omitempty" jsonschema:"every occurrence, not just this one"`
}

func missing(err error) bool {
	return google.Status(err) == http.StatusNotFound || google.Status(err) == http.StatusGone
}

// event returns deleted events too, as cancelled.
func (s *session) event(ctx context.Context, calendarID, id string) (*api.Event, error) {
	const fix = "Take the id, and any calendar beside it, from calendar_list_events."
	if !eventID().MatchString(id) || len(id) > 2*maxLine {
		return nil, problem(fix, "%.80q is not an event id.", id)
	}
	event, err := s.api.Events.Get(calendarID, id).Context(ctx).Do()
	if missing(err) {
		return nil, &skills.Problem{What: fmt.Sprintf("The calendar %s has no event %.80s.", calendarID, id), Fix: fix, Cause: err}
	} else if err != nil {
		return nil, google.Explain(err)
	}
	return event, nil
}

func (s *session) liveEvent(ctx context.Context, calendarID, id string) (*api.Event, error) {
	event, err := s.event(ctx, calendarID, id)
	if err == nil && event.Status == cancelled {
		return nil, problem("calendar_list_events shows what is there now.", "The event %.80s has been deleted.", id)
	}
	return event, err
}

// A target is the event that a call changes.
type target struct {
	calendar calendar
	event    *api.Event
	named    *api.Event // the occurrence by which a series was named, or else the event again
	// people is everyone else on the event, or on any occurrence of a series.
	people []string
}

func (s *session) target(ctx context.Context, in targetArgs) (t target, err error) {
	if t.calendar, err = s.openToWrite(ctx, in.Calendar); err != nil {
		return t, err
	}
	if t.named, err = s.liveEvent(ctx, t.calendar.id, in.ID); err != nil {
		return t, err
	}
	if t.event = t.named; in.Series && t.named.RecurringEventId != "" {
		if t.event, err = s.liveEvent(ctx, t.calendar.id, t.named.RecurringEventId); err != nil {
			return t, err
		}
	}
	t.people = s.others(t.event)
	if len(t.event.Recurrence) == 0 {
		return t, nil
	}
	if !in.Series {
		return t, problem("Set series to mean every occurrence, or take the id of one from calendar_list_events.", "%s is the id of a whole series.", in.ID)
	}
	// One occurrence may have guests that the series does not, and they see its changes too.
	err = s.api.Events.List(t.calendar.id).ICalUID(t.event.ICalUID).Pages(ctx, func(page *api.Events) error {
		live := slices.DeleteFunc(page.Items, func(event *api.Event) bool { return event.Status == cancelled })
		t.people = sortedSet(t.people, s.others(live...))
		return nil
	})
	if err != nil {
		return t, google.Explain(err)
	}
	return t, nil
}

// scope says how much of which calendar a plan is about.
func (s *session) scope(t target) []skills.Detail {
	extent := ""
	if len(t.event.Recurrence) > 0 {
		extent = "every occurrence, past and future"
	} else if t.event.RecurringEventId != "" {
		extent = "this occurrence only"
	}
	regular := s.others(t.event)
	occasional := slices.DeleteFunc(slices.Clone(t.people), func(address string) bool { return slices.Contains(regular, address) })
	return filled(
		skills.Detail{Label: "Calendar", Value: t.calendar.label()},
		skills.Detail{Label: "Applies to", Value: extent},
		skills.Detail{Label: "Guests of single occurrences", Value: strings.Join(occasional, ", ")},
	)
}

// An attempt is saved before a change is sent. Every repeat of the call sends the version that the
// first one saw, so Google lets at most one of them through, and none after someone else's change.
type attempt struct {
	Calendar, Event, Etag string
	Receipt               string
}

func (s *session) save(note any) error {
	encoded, err := json.Marshal(note)
	if err != nil {
		return err
	}
	return s.call.Checkpoint.Save(string(encoded))
}

// saved returns the call's checkpoint, or nil if it has none.
func saved[Note any](s *session) (note *Note, err error) {
	encoded, err := s.call.Checkpoint.Load()
	if err != nil || encoded == "" {
		return nil, err
	}
	return note, json.Unmarshal([]byte(encoded), &note)
}

// begin returns the version on which to make the change.
func (s *session) begin(t target, receipt string) (etag string, err error) {
	earlier, err := saved[attempt](s)
	if err != nil {
		return "", err
	} else if earlier != nil {
		return earlier.Etag, nil
	}
	return t.event.Etag, s.save(attempt{Calendar: t.calendar.id, Event: t.event.Id, Etag: t.event.Etag, Receipt: receipt})
}

// proven returns the receipt of an earlier attempt if the event shows that it took effect.
func (s *session) proven(ctx context.Context, shows func(*api.Event) bool) (string, error) {
	earlier, err := saved[attempt](s)
	if earlier == nil || err != nil {
		return "", err
	}
	event, err := s.event(ctx, earlier.Calendar, earlier.Event)
	if missing(err) {
		event = &api.Event{Status: cancelled}
	} else if err != nil {
		return "", err
	}
	switch {
	case !shows(event):
		return "", nil
	case event.Status == cancelled:
		return earlier.Receipt, nil
	}
	return s.receipt(ctx, earlier.Calendar, event, earlier.Receipt), nil
}

func (s *session) patch(ctx context.Context, t target, patch *api.Event, sendUpdates, done string) (skills.Result, error) {
	etag, err := s.begin(t, done)
	if err != nil {
		return skills.Result{}, err
	}
	request := s.api.Events.Patch(t.calendar.id, t.event.Id, patch).ConferenceDataVersion(1).SendUpdates(sendUpdates).Context(ctx)
	request.Header().Set("If-Match", etag)
	event, err := request.Do()
	if err != nil {
		return skills.Result{}, explainChange(err)
	}
	return lines(s.receipt(ctx, t.calendar.id, event, done)), nil
}

func explainChange(err error) error {
	if google.Status(err) == http.StatusPreconditionFailed {
		return &skills.Problem{What: "Someone changed the event just now, so it was left as they made it.", Fix: "Call again if the change still makes sense.", Cause: err}
	}
	return google.Explain(err)
}
