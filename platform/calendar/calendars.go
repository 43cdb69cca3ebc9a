package calendar

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	api "google.golang.org/api/calendar/v3"

	"errand/internal/text"
	"errand/platform/google"
	"errand/skills"
)

const (
	primary          = "primary"
	calendarsPerPage = 50
)

type calendar struct {
	id, name, role string
	zone           *time.Location
}

// label holds the id too, since anyone can share a calendar under any name.
func (c calendar) label() string {
	if c.id == primary || c.id == c.name {
		return c.name
	}
	return fmt.Sprintf("%s (%s)", c.name, c.id)
}

func nameOf(entry *api.CalendarListEntry) string {
	return text.Line(cmp.Or(entry.SummaryOverride, entry.Summary))
}

// readCalendars returns the account's list: its own calendar, then the others by name.
func (s *session) readCalendars(ctx context.Context) (all []*api.CalendarListEntry, err error) {
	err = s.api.CalendarList.List().MaxResults(250).ShowHidden(true).Pages(ctx, func(page *api.CalendarList) error {
		all = append(all, page.Items...)
		return nil
	})
	if err != nil {
		return nil, google.Explain(err)
	}
	key := func(entry *api.CalendarListEntry) string {
		if entry.Primary {
			return ""
		}
		return strings.ToLower(nameOf(entry)) + "\n" + entry.Id
	}
	slices.SortFunc(all, func(a, b *api.CalendarListEntry) int { return cmp.Compare(key(a), key(b)) })
	return all, nil
}

// ownAddress is for a token from the config, whose account may have no address for a name.
func (s *session) ownAddress() (string, error) {
	all, err := s.calendars()
	if err != nil || len(all) == 0 || !all[0].Primary {
		return "", cmp.Or(err, noCalendar(primary, nil))
	}
	return strings.ToLower(all[0].Id), nil
}

// calendarID resolves a name, an address or an id. Nothing means the account's own calendar.
func (s *session) calendarID(named string) (string, error) {
	named = strings.ToLower(strings.TrimSpace(named))
	switch {
	case named == "" || named == primary || named == s.me:
		return primary, nil
	case strings.Contains(named, "@") && !strings.Contains(named, " "):
		return named, nil
	}
	all, err := s.calendars()
	if err != nil {
		return "", err
	}
	for _, fits := range []func(name, named string) bool{strings.EqualFold, strings.Contains} {
		found := slices.DeleteFunc(slices.Clone(all), func(entry *api.CalendarListEntry) bool { return !fits(strings.ToLower(nameOf(entry)), named) })
		switch {
		case len(found) > 1:
			var labels []string
			for _, entry := range found {
				labels = append(labels, calendar{id: entry.Id, name: nameOf(entry)}.label())
			}
			return "", problem("Give the id of one.", "%.80q fits several calendars: %s.", named, strings.Join(labels, "; "))
		case len(found) == 1 && found[0].Primary:
			return primary, nil
		case len(found) == 1:
			return found[0].Id, nil
		}
	}
	return "", noCalendar(named, nil)
}

func noCalendar(named string, cause error) error {
	return &skills.Problem{
		What: fmt.Sprintf("This account can see no calendar %.80q.", named),
		Fix:  "calendar_list_calendars shows its calendars; calendar_free_busy may still show when a person is busy.", Cause: cause,
	}
}

func explainCalendar(id string, err error) error {
	if google.Status(err) == http.StatusNotFound {
		return noCalendar(id, err)
	}
	return google.Explain(err)
}

// open reads the head of a calendar's events, which also works for one that is not on the account's list.
func (s *session) open(ctx context.Context, named string) (calendar, error) {
	id, err := s.calendarID(named)
	if err != nil {
		return calendar{}, err
	}
	head, err := s.api.Events.List(id).MaxResults(1).Fields("summary", "timeZone", "accessRole").Context(ctx).Do()
	if err != nil {
		return calendar{}, explainCalendar(id, err)
	}
	return calendar{id: id, name: text.Line(head.Summary), role: head.AccessRole, zone: googleZone(head.TimeZone, time.UTC)}, nil
}

func (s *session) openToWrite(ctx context.Context, named string) (calendar, error) {
	c, err := s.open(ctx, named)
	if err == nil && c.role != "owner" && !strings.HasPrefix(c.role, "writer") {
		err = problem("Use another calendar, or ask its owner for the right to make changes.", "This account cannot change the calendar %s.", c.label())
	}
	return c, err
}

// eventZone is the zone to store with an event. A machine's local zone has no name that Google knows.
func (c calendar) eventZone(wanted *time.Location) *time.Location {
	if wanted.String() == "Local" {
		return c.zone
	}
	return wanted
}

type calendarsArgs struct {
	Page int `json:"page,omitempty"`
}

func (s *session) listCalendars(_ context.Context, in calendarsArgs) (skills.Result, error) {
	all, err := s.calendars()
	if err != nil {
		return skills.Result{}, err
	}
	var rows []string
	for _, entry := range all {
		row := fmt.Sprintf("%s | %s | %s | id %s", nameOf(entry), entry.TimeZone, entry.AccessRole, entry.Id)
		if entry.Primary {
			row += " | primary"
		}
		rows = append(rows, row)
	}
	return lines(paged(rows, in.Page, calendarsPerPage, "calendars")...), nil
}

// paged cuts out one page, counted from 1, and says whether there is another.
func paged(rows []string, page, size int, what string) []string {
	page = max(page, 1)
	switch pages := (len(rows) + size - 1) / size; {
	case pages == 0:
		return []string{"No " + what + "."}
	case page > pages:
		return []string{fmt.Sprintf("No more %s: page %d was the last.", what, pages)}
	case page == pages:
		return rows[(page-1)*size:]
	}
	return append(slices.Clip(rows[(page-1)*size:page*size]), fmt.Sprintf("There are more %s: call again with page %d.", what, page+1))
}
