package calendar

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	api "google.golang.org/api/calendar/v3"
)

const cancelled = "cancelled"

// A record is one event, series or exception. Its organizer and its guests each see a copy of it.
type record struct {
	event   *api.Event
	copies  map[string]private // by calendar id
	zone    *time.Location     // of the organizer's calendar
	version int
}

// private is what belongs to one calendar's copy alone.
type private struct {
	reminders  *api.EventReminders
	properties *api.EventExtendedProperties
	removed    bool
}

func clone(event *api.Event) *api.Event {
	twin := new(api.Event)
	return must(twin, json.Unmarshal(must(json.Marshal(event)), twin))
}

func attendee(event *api.Event, email string) *api.EventAttendee {
	for _, a := range event.Attendees {
		if strings.EqualFold(a.Email, email) {
			return a
		}
	}
	return nil
}

// parties are the organizer and the guests.
func parties(event *api.Event) []string {
	all := []string{event.Organizer.Email}
	for _, a := range event.Attendees {
		all = append(all, strings.ToLower(a.Email))
	}
	return all
}

func (rec *record) on(c *calendar) bool {
	_, has := rec.copies[c.id]
	return has
}

func (rec *record) liveOn(c *calendar) bool {
	return rec.on(c) && !rec.copies[c.id].removed && rec.event.Status != cancelled
}

// store saves a record, gives each new guest a copy, and takes it from those who were dropped.
func (s *Server) store(rec *record) {
	rec.version, rec.event.Updated = s.next(), time.Now().UTC().Format(time.RFC3339Nano)
	invited := parties(rec.event)
	for _, id := range invited {
		if _, has := rec.copies[id]; !has {
			rec.copies[id] = private{}
		}
	}
	for id := range rec.copies {
		if !slices.Contains(invited, id) {
			delete(rec.copies, id)
		}
	}
	if !slices.Contains(s.records, rec) {
		s.records = append(s.records, rec)
	}
}

// lookUp finds an event, a series or an occurrence by its id.
func (s *Server) lookUp(c *calendar, id string) *record {
	for _, rec := range s.records {
		if rec.event.Id == id && rec.on(c) {
			return rec
		}
	}
	seriesID, stamp, isOccurrence := strings.Cut(id, "_")
	day, err := time.Parse("20060102", stamp[:min(len(stamp), 8)])
	if !isOccurrence || err != nil {
		return nil
	}
	if series := s.lookUp(c, seriesID); series != nil && series.event.Recurrence != nil {
		for _, rec := range s.unchanged(series, day.AddDate(0, 0, -1), day.AddDate(0, 0, 2)) {
			if rec.event.Id == id {
				return rec
			}
		}
	}
	return nil
}

func (s *Server) exceptions(series *record) (found []*record) {
	for _, rec := range s.records {
		if rec.event.RecurringEventId == series.event.Id && rec.event.Organizer.Email == series.event.Organizer.Email {
			found = append(found, rec)
		}
	}
	return found
}

// unchanged returns the occurrences in a range that no exception replaces.
func (s *Server) unchanged(series *record, from, to time.Time) []*record {
	exceptions := s.exceptions(series)
	return slices.DeleteFunc(series.occurrences(from, to), func(rec *record) bool {
		return slices.ContainsFunc(exceptions, func(other *record) bool { return other.event.Id == rec.event.Id })
	})
}

// maxOccurrences ends the expansion of a series that never ends.
const maxOccurrences = 730

func (rec *record) occurrences(from, to time.Time) (found []*record) {
	start, end := bounds(rec.event, rec.zone)
	allDay := rec.event.Start.Date != ""
	if allDay {
		start, end = bounds(rec.event, time.UTC)
	}
	next := must(recurrence(rec.event, start)).Iterator()
	// A day of slack, since each calendar places an all-day event in its own zone.
	for at, ok := next(); ok && at.Before(to.AddDate(0, 0, 1)) && len(found) < maxOccurrences; at, ok = next() {
		until := at.Add(end.Sub(start))
		if until.AddDate(0, 0, 1).Before(from) {
			continue
		}
		e := clone(rec.event)
		e.RecurringEventId, e.Recurrence, e.OriginalStartTime = e.Id, nil, e.Start
		if allDay {
			e.Id += at.Format("_20060102")
			e.Start.Date, e.End.Date = at.Format(time.DateOnly), until.Format(time.DateOnly)
		} else {
			e.Id += at.UTC().Format("_20060102T150405Z")
			e.Start.DateTime, e.End.DateTime = at.Format(time.RFC3339), until.Format(time.RFC3339)
		}
		found = append(found, &record{event: e, copies: maps.Clone(rec.copies), zone: rec.zone, version: rec.version})
	}
	return found
}

// between returns a calendar's events in a range, by their start. A series comes whole unless expanded.
func (s *Server) between(c *calendar, from, to time.Time, expand bool) (found []*record) {
	overlaps := func(rec *record) bool {
		start, end := bounds(rec.event, c.zone)
		return end.After(from) && start.Before(to)
	}
	for _, rec := range s.records {
		switch {
		case !rec.on(c):
		case rec.event.Recurrence == nil:
			if overlaps(rec) {
				found = append(found, rec)
			}
		case expand:
			found = append(found, slices.DeleteFunc(s.unchanged(rec, from, to), func(one *record) bool { return !overlaps(one) })...)
		case slices.ContainsFunc(rec.occurrences(from, to), overlaps):
			found = append(found, rec)
		}
	}
	slices.SortStableFunc(found, func(a, b *record) int {
		first, _ := bounds(a.event, c.zone)
		second, _ := bounds(b.event, c.zone)
		return first.Compare(second)
	})
	return found
}

func (rec *record) etag() string { return fmt.Sprintf(`"%d"`, rec.version) }

// view is the copy on a calendar, as a user may see it.
func (rec *record) view(c *calendar, user string) *api.Event {
	e := clone(rec.event)
	e.Etag = rec.etag()
	if !rec.liveOn(c) {
		return &api.Event{Id: e.Id, Etag: e.Etag, Status: cancelled, RecurringEventId: e.RecurringEventId, OriginalStartTime: e.OriginalStartTime}
	}
	for _, at := range []*api.EventDateTime{e.Start, e.End} {
		if at.DateTime != "" {
			at.DateTime = must(instant(at, c.zone)).In(c.zone).Format(time.RFC3339)
		}
	}
	needs := map[string]Role{"private": Writer, "confidential": Writer, "public": FreeBusyReader, "default": Reader, "": Reader}[e.Visibility]
	if !c.role(user).atLeast(needs) {
		return &api.Event{Id: e.Id, Etag: e.Etag, Status: e.Status, Start: e.Start, End: e.End, Visibility: "private"}
	}
	own := rec.copies[c.id]
	e.Reminders, e.ExtendedProperties = own.reminders, own.properties
	if e.Reminders == nil {
		e.Reminders = &api.EventReminders{UseDefault: true}
	}
	e.HtmlLink = "https://www.google.com/calendar/event?eid=" + e.Id
	e.Organizer.Self = e.Organizer.Email == c.id
	for _, a := range e.Attendees {
		a.Self, a.Organizer = strings.EqualFold(a.Email, c.id), strings.EqualFold(a.Email, e.Organizer.Email)
	}
	if !e.Organizer.Self && e.GuestsCanSeeOtherGuests != nil && !*e.GuestsCanSeeOtherGuests {
		e.Attendees = []*api.EventAttendee{attendee(e, c.id)}
	}
	return e
}
