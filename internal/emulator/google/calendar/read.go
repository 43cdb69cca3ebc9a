package calendar

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	api "google.golang.org/api/calendar/v3"

	"errand/internal/emulator/google"
)

const (
	maxFreeBusyCalendars = 50
	maxFreeBusyRange     = 90 * 24 * time.Hour
)

func timeRange(from, to string) (start, end time.Time, err error) {
	start, startErr := time.Parse(time.RFC3339, cmp.Or(from, "0001-01-01T00:00:00Z"))
	end, endErr := time.Parse(time.RFC3339, cmp.Or(to, "9999-01-01T00:00:00Z"))
	switch {
	case startErr != nil || endErr != nil:
		return start, end, refuse(http.StatusBadRequest, "badRequest", "Bad Request")
	case !start.Before(end):
		return start, end, emptyRange()
	}
	return start, end, nil
}

func (s *Server) openEvent(r *google.Request, needs Role) (*calendar, *record, error) {
	c, err := s.open(r, needs)
	if err != nil {
		return nil, nil, err
	}
	rec := s.lookUp(c, r.Path["eventId"])
	if rec == nil {
		return nil, nil, notFound()
	}
	if match := r.Header.Get("If-Match"); match != "" && match != rec.etag() {
		return nil, nil, refuse(http.StatusPreconditionFailed, "conditionNotMet", "Precondition Failed")
	}
	return c, rec, nil
}

func (s *Server) get(r *google.Request) (any, error) {
	c, rec, err := s.openEvent(r, FreeBusyReader)
	if err != nil {
		return nil, err
	}
	return rec.view(c, r.User), nil
}

func (s *Server) list(r *google.Request) (any, error) {
	c, err := s.open(r, FreeBusyReader)
	if err != nil {
		return nil, err
	}
	from, to, err := timeRange(r.Query.Get("timeMin"), r.Query.Get("timeMax"))
	if err != nil {
		return nil, err
	}
	since, _, err := timeRange(r.Query.Get("updatedMin"), "")
	if err != nil {
		return nil, err
	}
	expand, ordered := r.Query.Get("singleEvents") == "true", r.Query.Get("orderBy") == "startTime"
	if ordered && !expand {
		return nil, refuse(http.StatusBadRequest, "badRequest", "The requested ordering is not available for the particular query.")
	}
	showDeleted := r.Query.Get("showDeleted") == "true" || r.Query.Has("updatedMin")
	var events []*api.Event
	for _, rec := range s.between(c, from, to, expand) {
		e := rec.view(c, r.User)
		switch {
		case e.Status == cancelled && !showDeleted && (expand || e.RecurringEventId == ""):
		case must(time.Parse(time.RFC3339, rec.event.Updated)).Before(since):
		case r.Query.Has("iCalUID") && r.Query.Get("iCalUID") != rec.event.ICalUID:
		case matches(e, r.Query.Get("q")):
			events = append(events, e)
		}
	}
	if !ordered {
		slices.Reverse(events) // the order is unspecified, so nothing may rely on it
	}
	items, next, err := page(events, r, 250, s.pageLimit)
	return &api.Events{Summary: c.name, TimeZone: c.zone.String(), AccessRole: string(c.role(r.User)), Items: items, NextPageToken: next}, err
}

func matches(event *api.Event, query string) bool {
	fields := []string{event.Summary, event.Description, event.Location}
	if event.Organizer != nil {
		fields = append(fields, parties(event)...)
	}
	text := strings.ToLower(strings.Join(fields, "\n"))
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(query)), func(term string) bool { return !strings.Contains(text, term) })
}

func (s *Server) freeBusy(r *google.Request) (any, error) {
	var query api.FreeBusyRequest
	if err := r.Decode(&query); err != nil {
		return nil, err
	}
	from, to, err := timeRange(query.TimeMin, query.TimeMax)
	if err != nil {
		return nil, err
	}
	if to.Sub(from) > maxFreeBusyRange {
		return nil, refuse(http.StatusBadRequest, "timeRangeTooLong", "The requested time range is too long.")
	}
	answer := &api.FreeBusyResponse{Calendars: map[string]api.FreeBusyCalendar{}, Groups: map[string]api.FreeBusyGroup{}}
	var ids []string
	for _, item := range query.Items {
		if members := s.groups[item.Id]; members != nil {
			answer.Groups[item.Id] = api.FreeBusyGroup{Calendars: members}
			ids = append(ids, members...)
		} else {
			ids = append(ids, item.Id)
		}
	}
	for i, id := range ids {
		switch c := s.find(id, r.User); {
		case i >= maxFreeBusyCalendars:
			answer.Calendars[id] = api.FreeBusyCalendar{Errors: []*api.Error{{Domain: "calendar", Reason: "tooManyCalendarsRequested"}}}
		case c == nil:
			answer.Calendars[id] = api.FreeBusyCalendar{Errors: []*api.Error{{Domain: "global", Reason: "notFound"}}}
		default:
			answer.Calendars[id] = api.FreeBusyCalendar{Busy: s.busy(c, from, to)}
		}
	}
	return answer, nil
}

// busy merges the events that block time, cut to the range.
func (s *Server) busy(c *calendar, from, to time.Time) (periods []*api.TimePeriod) {
	// Stamps in UTC sort as text.
	stamp := func(t time.Time) string { return t.UTC().Format(time.RFC3339) }
	for _, rec := range s.between(c, from, to, true) {
		self := attendee(rec.event, c.id)
		if !rec.liveOn(c) || rec.event.Transparency == "transparent" || self != nil && self.ResponseStatus == "declined" {
			continue
		}
		start, end := bounds(rec.event, c.zone)
		period := &api.TimePeriod{Start: max(stamp(start), stamp(from)), End: min(stamp(end), stamp(to))}
		if last := len(periods) - 1; last >= 0 && period.Start <= periods[last].End {
			periods[last].End = max(periods[last].End, period.End)
		} else {
			periods = append(periods, period)
		}
	}
	return periods
}
