package calendar

import (
	"encoding/json"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"

	api "google.golang.org/api/calendar/v3"

	"errand/internal/emulator/google"
)

// merge applies patch semantics: objects merge, null clears, and anything else, arrays too, replaces.
func merge(into, patch map[string]any) {
	for key, value := range patch {
		inner, isObject := value.(map[string]any)
		old, wasObject := into[key].(map[string]any)
		switch {
		case value == nil:
			delete(into, key)
		case isObject && wasObject:
			merge(old, inner)
		default:
			into[key] = value
		}
	}
}

func patched(event *api.Event, body []byte) (*api.Event, error) {
	var fields, patch map[string]any
	if json.Unmarshal(must(json.Marshal(event)), &fields) != nil || json.Unmarshal(body, &patch) != nil {
		return nil, invalid("Parse Error")
	}
	for _, readOnly := range []string{"id", "iCalUID", "organizer", "creator", "created", "recurringEventId", "originalStartTime", "hangoutLink", "attendeesOmitted"} {
		delete(patch, readOnly)
	}
	merge(fields, patch)
	result := new(api.Event)
	if err := json.Unmarshal(must(json.Marshal(fields)), result); err != nil {
		return nil, invalid("Parse Error")
	}
	for _, a := range result.Attendees {
		a.Self, a.Organizer = false, false
	}
	awaitAnswers(result)
	return result, validate(result)
}

func (s *Server) patch(r *google.Request) (any, error) {
	c, rec, err := s.openEvent(r, LimitedWriter)
	if err != nil {
		return nil, err
	}
	if !rec.liveOn(c) {
		return nil, refuse(http.StatusForbidden, "forbidden", "Forbidden")
	}
	before, current := clone(rec.event), clone(rec.event)
	current.Reminders, current.ExtendedProperties = rec.view(c, r.User).Reminders, rec.copies[c.id].properties
	after, err := patched(current, r.Body)
	if err != nil {
		return nil, err
	}
	own := private{reminders: after.Reminders, properties: after.ExtendedProperties}
	after.Reminders, after.ExtendedProperties = nil, nil
	if before.Organizer.Email != c.id && !before.GuestsCanModify {
		if err := limitToGuest(c.id, before, after); err != nil {
			return nil, err
		}
	}
	reached := s.reach(rec)
	rec.event, rec.copies[c.id] = after, own
	return s.answer(r, c, rec, before, func() {
		unchanged := reflect.DeepEqual(before, clone(after))
		onlyAnswer := reflect.DeepEqual(withoutAnswers(before), withoutAnswers(after))
		s.store(rec)
		s.carryOver(rec, before)
		switch {
		case unchanged:
		case onlyAnswer:
			s.announceAnswer(r, c, after)
		default:
			s.announce(r, c, "changed", reached, s.reach(rec), after)
		}
	}), nil
}

func withoutAnswers(event *api.Event) *api.Event {
	e := clone(event)
	e.Updated = ""
	for _, a := range e.Attendees {
		a.ResponseStatus, a.Comment = "", ""
	}
	return e
}

// limitToGuest keeps what a guest may change: their own answer, and more guests where that is allowed.
func limitToGuest(guest string, before, after *api.Event) error {
	sent := &api.Event{Attendees: after.Attendees}
	after.Attendees = clone(before).Attendees
	forbidden := refuse(http.StatusForbidden, "forbiddenForNonOrganizer", "Shared properties can only be changed by the organizer of the event.")
	if !reflect.DeepEqual(withoutAnswers(before), withoutAnswers(after)) {
		return forbidden
	}
	for _, a := range sent.Attendees {
		switch known := attendee(after, a.Email); {
		case known == nil && before.GuestsCanInviteOthers != nil && !*before.GuestsCanInviteOthers:
			return forbidden
		case known == nil:
			after.Attendees = append(after.Attendees, a)
		case strings.EqualFold(a.Email, guest):
			known.ResponseStatus, known.Comment = a.ResponseStatus, a.Comment
		}
	}
	return nil
}

// reach is everyone on an event, or on any occurrence of a series.
func (s *Server) reach(rec *record) []string {
	all := parties(rec.event)
	for _, exception := range s.exceptions(rec) {
		if exception.event.Status != cancelled {
			all = append(all, parties(exception.event)...)
		}
	}
	return all
}

// carryOver passes a change of a series on to its exceptions, and drops those that it no longer has.
func (s *Server) carryOver(series *record, before *api.Event) {
	after := series.event
	for _, rec := range s.exceptions(series) {
		e := rec.event
		at := must(instant(e.OriginalStartTime, rec.zone))
		if !slices.ContainsFunc(series.occurrences(at, at.Add(time.Second)), func(one *record) bool { return one.event.Id == e.Id }) {
			s.records = slices.DeleteFunc(s.records, func(other *record) bool { return other == rec })
			continue
		}
		follow := func(field *string, was, is string) {
			if *field == was {
				*field = is
			}
		}
		follow(&e.Summary, before.Summary, after.Summary)
		follow(&e.Description, before.Description, after.Description)
		follow(&e.Location, before.Location, after.Location)
		follow(&e.HangoutLink, before.HangoutLink, after.HangoutLink)
		e.Attendees = slices.DeleteFunc(e.Attendees, func(a *api.EventAttendee) bool {
			return attendee(before, a.Email) != nil && attendee(after, a.Email) == nil
		})
		for _, a := range clone(after).Attendees {
			switch was, here := attendee(before, a.Email), attendee(e, a.Email); {
			case was == nil && here == nil:
				e.Attendees = append(e.Attendees, a)
			case was != nil && here != nil:
				follow(&here.ResponseStatus, was.ResponseStatus, a.ResponseStatus)
			}
		}
		s.store(rec)
	}
}

// delete cancels an organizer's event for all. A guest's copy goes alone, and counts as declined.
func (s *Server) delete(r *google.Request) (any, error) {
	c, rec, err := s.openEvent(r, LimitedWriter)
	if err != nil {
		return nil, err
	}
	if !rec.liveOn(c) {
		return nil, refuse(http.StatusGone, "deleted", "Resource has been deleted")
	}
	reached, organizes := s.reach(rec), rec.event.Organizer.Email == c.id
	for _, one := range append(s.exceptions(rec), rec) {
		if organizes {
			one.event.Status = cancelled
		} else if self := attendee(one.event, c.id); self != nil {
			self.ResponseStatus = "declined"
			one.copies[c.id] = private{removed: true}
		}
		s.store(one)
	}
	if organizes {
		s.announce(r, c, "deleted", reached, nil, rec.event)
	} else {
		s.announceAnswer(r, c, rec.event)
	}
	return nil, nil
}
