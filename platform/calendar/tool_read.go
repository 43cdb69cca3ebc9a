package calendar

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	api "google.golang.org/api/calendar/v3"

	"errand/internal/text"
	"errand/skills"
)

const (
	eventsPerPage = 40
	maxPage       = 50
	maxCalendars  = 20
	listedDays    = 7
	searchedDays  = 366
)

type listArgs struct {
	From      string   `json:"from,omitempty" jsonschema:"default today"`
	To        string   `json:"to,omitempty" jsonschema:"default a week on, or a year with query"`
	Query     string   `json:"query,omitempty" jsonschema:"words in title, description, location or guests"`
	Calendars []string `json:"calendars,omitempty" jsonschema:"names or ids; default the asker's own"`
	Page      int      `json:"page,omitempty"`
}

// An agenda is the first events of one calendar in a range.
type agenda struct {
	id     string
	events []*api.Event
	err    error
}

func (s *session) listEvents(ctx context.Context, in listArgs) (skills.Result, error) {
	days := listedDays
	if in.Query != "" {
		days = searchedDays
	}
	within, err := parseRange(in.From, in.To, days, s.zone)
	if err != nil {
		return skills.Result{}, err
	}
	if in.Page > maxPage || len(in.Calendars) > maxCalendars {
		return skills.Result{}, problem("Narrow the range, or name fewer calendars.", "A list has at most %d pages and %d calendars.", maxPage, maxCalendars)
	}
	if len(in.Calendars) == 0 {
		in.Calendars = []string{primary}
	}
	// Google's page tokens are for one calendar each, so a page of the merged list is counted from its start.
	wanted := max(in.Page, 1)*eventsPerPage + 1
	agendas := make([]agenda, len(in.Calendars))
	var reading sync.WaitGroup
	for i, named := range in.Calendars {
		reading.Go(func() { agendas[i] = s.agenda(ctx, named, in.Query, within, wanted) })
	}
	reading.Wait()

	head := []string{"Events from " + within.text(s.zone) + ":"}
	var read []agenda
	for i, a := range agendas {
		if a.err != nil {
			head = append(head, fmt.Sprintf("Not included, as it could not be read: %.80q. %v", in.Calendars[i], a.err))
		} else if !slices.ContainsFunc(read, func(other agenda) bool { return other.id == a.id }) {
			read = append(read, a)
		}
	}
	if len(read) == 0 {
		return skills.Result{}, agendas[0].err
	}
	return lines(append(head, paged(s.merge(read), in.Page, eventsPerPage, "events")...)...), nil
}

func (s *session) agenda(ctx context.Context, named, query string, within interval, wanted int) (a agenda) {
	if a.id, a.err = s.calendarID(named); a.err != nil {
		return a
	}
	list := s.api.Events.List(a.id).SingleEvents(true).OrderBy("startTime").MaxResults(int64(wanted)).
		TimeMin(within.start.Format(time.RFC3339)).TimeMax(within.end.Format(time.RFC3339)).
		Fields("nextPageToken", "items(id,summary,start,end,location,visibility,eventType,recurringEventId,attendees(self,responseStatus))")
	if query != "" {
		list.Q(query)
	}
	enough := errors.New("enough events")
	err := list.Pages(ctx, func(page *api.Events) error {
		for _, event := range page.Items {
			// Google places an all-day event in its calendar's zone, where it may touch the asker's next day.
			if at := spanOf(event); at.end.first(s.zone).After(within.start) && at.start.first(s.zone).Before(within.end) {
				a.events = append(a.events, event)
			}
		}
		if len(a.events) >= wanted {
			return enough
		}
		return nil
	})
	if err != nil && !errors.Is(err, enough) {
		a.err = explainCalendar(a.id, err)
	}
	return a
}

// merge keeps each calendar's own order, so that one page goes on where the last one stopped.
func (s *session) merge(agendas []agenda) (rows []string) {
	starts := func(a *agenda) time.Time { return momentOf(a.events[0].Start).first(s.zone) }
	for {
		var first *agenda
		for i := range agendas {
			if a := &agendas[i]; len(a.events) > 0 && (first == nil || starts(a).Before(starts(first))) {
				first = a
			}
		}
		if first == nil {
			return rows
		}
		rows = append(rows, s.row(first.id, first.events[0]))
		first.events = first.events[1:]
	}
}

func (s *session) row(calendarID string, event *api.Event) string {
	cells := []string{spanOf(event).text(s.zone), text.Clip(titleOf(event), 120)}
	if event.Location != "" {
		cells = append(cells, "at "+text.Clip(text.Line(event.Location), 80))
	}
	if event.EventType != "" && event.EventType != "default" {
		cells = append(cells, event.EventType)
	}
	if len(event.Attendees) > 1 {
		cells = append(cells, fmt.Sprintf("%d guests", len(event.Attendees)))
	}
	if own := ownEntry(event); own != nil && own.ResponseStatus != "accepted" {
		cells = append(cells, answerOf(own))
	}
	if event.RecurringEventId != "" {
		cells = append(cells, "repeats")
	}
	return strings.Join(append(cells, reference(calendarID, event)), " | ")
}

func (s *session) getEvent(ctx context.Context, in eventArgs) (skills.Result, error) {
	calendarID, err := s.calendarID(in.Calendar)
	if err != nil {
		return skills.Result{}, err
	}
	event, err := s.liveEvent(ctx, calendarID, in.ID)
	if err != nil {
		return skills.Result{}, err
	}
	return s.show(ctx, calendarID, event)
}

func (s *session) show(ctx context.Context, calendarID string, event *api.Event) (skills.Result, error) {
	rows := []string{reference(calendarID, event)}
	if event.RecurringEventId != "" {
		rows = append(rows, "One occurrence of the series "+event.RecurringEventId)
		// A guest of one occurrence cannot see the series.
		if series, err := s.event(ctx, calendarID, event.RecurringEventId); err == nil {
			event.Recurrence = series.Recurrence
		} else if !missing(err) {
			return skills.Result{}, err
		}
	}
	for _, detail := range append([]skills.Detail{{Label: "Link", Value: event.HtmlLink}}, s.details(event)...) {
		if detail.Label == guestsLabel {
			detail.Value = guestList(event)
		}
		// The description comes last, so its lines cannot pass for other fields.
		if detail.Label != descriptionLabel {
			detail.Value = text.Line(detail.Value)
		}
		if detail.Value != "" {
			rows = append(rows, detail.Label+": "+detail.Value)
		}
	}
	return lines(rows...), nil
}

func guestList(event *api.Event) string {
	var guests []string
	for _, a := range event.Attendees {
		notes := answerOf(a)
		if a.Optional {
			notes += ", optional"
		}
		if a.Comment != "" {
			notes += fmt.Sprintf(", %q", a.Comment)
		}
		guests = append(guests, strings.TrimSpace(fmt.Sprintf("%s %s (%s)", a.DisplayName, a.Email, notes)))
	}
	if guestsHidden(event) {
		guests = append(guests, "any others are hidden")
	}
	return strings.Join(guests, "; ")
}
