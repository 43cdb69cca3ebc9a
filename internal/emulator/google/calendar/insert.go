package calendar

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	api "google.golang.org/api/calendar/v3"

	"errand/internal/emulator/google"
)

func (s *Server) insert(r *google.Request) (any, error) {
	c, err := s.open(r, LimitedWriter)
	if err != nil {
		return nil, err
	}
	event := new(api.Event)
	if err := r.Decode(event); err != nil {
		return nil, err
	}
	switch id := event.Id; {
	case id == "":
	case len(id) < 5 || len(id) > 1024 || strings.Trim(id, "abcdefghijklmnopqrstuv0123456789") != "":
		return nil, invalid("Invalid resource id value.")
	case s.lookUp(c, id) != nil:
		return nil, refuse(http.StatusConflict, "duplicate", "The requested identifier already exists.")
	}
	return s.create(r, c, event)
}

func (s *Server) create(r *google.Request, c *calendar, event *api.Event) (any, error) {
	if err := validate(event); err != nil {
		return nil, err
	}
	rec := s.newRecord(c, r.User, event)
	return s.answer(r, c, rec, new(api.Event), func() {
		s.store(rec)
		s.announce(r, c, "created", nil, parties(event), event)
	}), nil
}

func (s *Server) newRecord(c *calendar, creator string, event *api.Event) *record {
	rec := &record{event: event, zone: c.zone, copies: map[string]private{
		c.id: {reminders: event.Reminders, properties: event.ExtendedProperties},
	}}
	event.Reminders, event.ExtendedProperties = nil, nil
	event.Id = cmp.Or(event.Id, fmt.Sprintf("e%07d", s.next()))
	event.ICalUID, event.Status, event.EventType = event.Id+"@google.com", "confirmed", cmp.Or(event.EventType, "default")
	event.Organizer, event.Creator = &api.EventOrganizer{Email: c.id}, &api.EventCreator{Email: creator}
	event.Created = time.Now().UTC().Truncate(time.Second).Format(time.RFC3339)
	awaitAnswers(event)
	return rec
}

func awaitAnswers(event *api.Event) {
	for _, a := range event.Attendees {
		a.ResponseStatus = cmp.Or(a.ResponseStatus, "needsAction")
	}
}

// answer acts on a request for a Meet link, saves the record, and returns the caller's copy.
func (s *Server) answer(r *google.Request, c *calendar, rec *record, before *api.Event, save func()) *api.Event {
	requestID := func(e *api.Event) string {
		if e.ConferenceData == nil || e.ConferenceData.CreateRequest == nil {
			return ""
		}
		return e.ConferenceData.CreateRequest.RequestId
	}
	e := rec.event
	if r.Query.Get("conferenceDataVersion") != "1" {
		e.ConferenceData = before.ConferenceData
	}
	fresh := requestID(e) != "" && requestID(e) != requestID(before)
	if fresh {
		e.HangoutLink = fmt.Sprintf("https://meet.google.com/abc-%04d-xyz", s.next())
		e.ConferenceData.EntryPoints = []*api.EntryPoint{{EntryPointType: "video", Uri: e.HangoutLink}}
		e.ConferenceData.CreateRequest.Status = &api.ConferenceRequestStatus{StatusCode: "success"}
	}
	save()
	view := rec.view(c, r.User)
	if fresh && s.slowMeet {
		view.HangoutLink, view.ConferenceData.EntryPoints = "", nil
		view.ConferenceData.CreateRequest.Status.StatusCode = "pending"
	}
	return view
}

// quickAdd understands far less than Google: a date, "tomorrow", "at 15:00" or "at 3pm", and
// addresses, which become guests. The event lasts an hour, or all day if no time is given.
func (s *Server) quickAdd(r *google.Request) (any, error) {
	c, err := s.open(r, LimitedWriter)
	if err != nil {
		return nil, err
	}
	text := r.Query.Get("text")
	take := func(pattern string) string {
		found := regexp.MustCompile(pattern).FindStringSubmatch(text)
		if found == nil {
			return ""
		}
		text = strings.Replace(text, found[0], "", 1)
		return found[1]
	}
	event := new(api.Event)
	const address = `([\w.+-]+@[\w.-]+\w)`
	for guest := take(address); guest != ""; guest = take(address) {
		event.Attendees = append(event.Attendees, &api.EventAttendee{Email: guest})
	}
	day := time.Now().In(c.zone)
	if named, err := time.Parse(time.DateOnly, take(`(?:on )?(\d{4}-\d\d-\d\d)`)); err == nil {
		day = named
	} else if take(`\b(tomorrow)\b`) != "" {
		day = day.AddDate(0, 0, 1)
	}
	event.Start = &api.EventDateTime{Date: day.Format(time.DateOnly)}
	event.End = &api.EventDateTime{Date: day.AddDate(0, 0, 1).Format(time.DateOnly)}
	clock := take(`\bat (\d\d?(?::\d\d|[ap]m))`)
	for _, layout := range []string{"15:04", "3pm"} {
		if at, err := time.Parse(layout, clock); err == nil {
			start := time.Date(day.Year(), day.Month(), day.Day(), at.Hour(), at.Minute(), 0, 0, c.zone)
			event.Start = &api.EventDateTime{DateTime: start.Format(time.RFC3339)}
			event.End = &api.EventDateTime{DateTime: start.Add(time.Hour).Format(time.RFC3339)}
		}
	}
	event.Summary = strings.Join(strings.Fields(text), " ")
	return s.create(r, c, event)
}
