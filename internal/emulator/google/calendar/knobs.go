package calendar

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	api "google.golang.org/api/calendar/v3"
)

// An Event is the plain form in which tests seed and read events.
type Event struct {
	ID, Title, Description, Location string
	// Start and End are as on the wire: RFC 3339, or dates with an exclusive end.
	// They are read back in the calendar's zone.
	Start, End string
	Zone       string
	Guests     []string // without the organizer
	Recurrence []string
	Free       bool // it blocks no time

	// These are only read back.
	Organizer string
	Answers   map[string]string // by address: the status, then any comment after a colon
	Meet      string
	Reminders []string // "popup 10", or just "default"
}

// AddPerson gives someone a calendar in a zone. Their domain can see when they are busy.
// Whoever calls the API without one gets one in UTC.
func (s *Server) AddPerson(email, zone string) {
	s.core.Locked(func() { s.primary(email).zone = must(time.LoadLocation(zone)) })
}

// AddCalendar makes a secondary calendar that only its owner can see, and returns its id.
func (s *Server) AddCalendar(owner, name, zone string) (id string) {
	s.core.Locked(func() {
		id = fmt.Sprintf("c%d@group.calendar.google.com", s.next())
		s.calendars[id] = &calendar{
			id: id, name: name, owner: owner, zone: must(time.LoadLocation(zone)),
			rules: map[string]Role{owner: Owner, id: Owner},
		}
	})
	return id
}

// AddGroup makes a mailing list, which free/busy expands.
func (s *Server) AddGroup(email string, members ...string) {
	s.core.Locked(func() { s.groups[email] = members })
}

// Share sets the role of an address, a domain or Public. An empty role removes the rule.
func (s *Server) Share(calendarID, with string, role Role) {
	s.core.Locked(func() {
		rules := s.primary(calendarID).rules
		if rules[with] = role; role == "" {
			delete(rules, with)
		}
	})
}

// Add puts an event on its organizer's calendar and its guests', tells nobody, and returns its id.
// A person's calendar has their address as its id.
func (s *Server) Add(calendarID string, plain Event) (id string) {
	s.core.Locked(func() {
		c := s.primary(calendarID)
		at := func(value string) *api.EventDateTime {
			if len(value) == len(time.DateOnly) {
				return &api.EventDateTime{Date: value}
			}
			return &api.EventDateTime{DateTime: value, TimeZone: cmp.Or(plain.Zone, c.zone.String())}
		}
		event := &api.Event{
			Id: plain.ID, Summary: plain.Title, Description: plain.Description, Location: plain.Location,
			Start: at(plain.Start), End: at(plain.End), Recurrence: plain.Recurrence,
		}
		if plain.Free {
			event.Transparency = "transparent"
		}
		for _, guest := range plain.Guests {
			event.Attendees = append(event.Attendees, &api.EventAttendee{Email: guest})
		}
		s.store(s.newRecord(c, c.owner, must(event, validate(event))))
		id = event.Id
	})
	return id
}

// Edit changes an event, a series or an occurrence as its organizer would, and tells nobody.
func (s *Server) Edit(calendarID, id string, edit func(*api.Event)) {
	s.core.Locked(func() {
		rec := s.lookUp(s.primary(calendarID), id)
		edit(rec.event)
		awaitAnswers(rec.event)
		s.store(rec)
	})
}

// Events returns what stands on a calendar, by start: a series once, and its changed occurrences.
func (s *Server) Events(calendarID string) []Event { return s.read(calendarID, "", "", false) }

// Agenda returns the events and occurrences between two RFC 3339 times.
func (s *Server) Agenda(calendarID, from, to string) []Event {
	return s.read(calendarID, from, to, true)
}

func (s *Server) read(calendarID, from, to string, expand bool) (events []Event) {
	start, end, err := timeRange(from, to)
	start = must(start, err)
	s.core.Locked(func() {
		c := s.primary(calendarID)
		for _, rec := range s.between(c, start, end, expand) {
			if rec.liveOn(c) {
				events = append(events, plainly(rec.view(c, c.owner)))
			}
		}
	})
	return events
}

func plainly(e *api.Event) Event {
	plain := Event{
		ID: e.Id, Title: e.Summary, Description: e.Description, Location: e.Location,
		Start: e.Start.Date + e.Start.DateTime, End: e.End.Date + e.End.DateTime, Zone: e.Start.TimeZone,
		Recurrence: e.Recurrence, Free: e.Transparency == "transparent",
		Organizer: e.Organizer.Email, Answers: map[string]string{}, Meet: e.HangoutLink,
	}
	for _, a := range e.Attendees {
		if !a.Organizer {
			plain.Guests = append(plain.Guests, a.Email)
		}
		if plain.Answers[a.Email] = a.ResponseStatus; a.Comment != "" {
			plain.Answers[a.Email] += ": " + a.Comment
		}
	}
	if e.Reminders.UseDefault {
		plain.Reminders = []string{"default"}
	}
	for _, reminder := range e.Reminders.Overrides {
		plain.Reminders = append(plain.Reminders, fmt.Sprintf("%s %d", reminder.Method, reminder.Minutes))
	}
	return plain
}

// ShortPages makes every list start with an empty page, and go on with pages of at most this size.
func (s *Server) ShortPages(size int) { s.core.Locked(func() { s.pageLimit = size }) }

// SlowMeet leaves a new Meet link pending in the answer to the request that asked for it.
func (s *Server) SlowMeet() { s.core.Locked(func() { s.slowMeet = true }) }

// Notifications returns the mails that sendUpdates has caused, oldest first.
func (s *Server) Notifications() (sent []Notification) {
	s.core.Locked(func() { sent = slices.Clone(s.notifications) })
	return sent
}

// Outward has a line for each answer, each change or deletion of an event, and each new event
// that a guest or another reader of its calendar can see, whether or not a mail went out.
func (s *Server) Outward() (lines []string) {
	s.core.Locked(func() { lines = slices.Clone(s.outward) })
	return lines
}
