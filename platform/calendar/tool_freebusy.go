package calendar

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	api "google.golang.org/api/calendar/v3"

	"errand/internal/text"
	"errand/internal/wallclock"
	"errand/platform/google"
	"errand/skills"
)

const (
	calendarsPerQuery = 50
	maxBusyDays       = 62
	busyRowsPerPage   = 150
	parallelReads     = 8
)

type rangeArgs struct {
	From string `json:"from,omitempty" jsonschema:"default today"`
	To   string `json:"to,omitempty" jsonschema:"default a week on"`
}

func (s *session) busyRange(in rangeArgs) (interval, error) {
	within, err := parseRange(in.From, in.To, listedDays, s.zone)
	if err == nil && wallclock.Of(within.end).Sub(wallclock.Of(within.start)) > maxBusyDays*day {
		err = problem("Ask for a part at a time.", "The range is longer than %d days.", maxBusyDays)
	}
	return within, err
}

// An availability is when one calendar is busy, or why that is unknown.
type availability struct {
	busy    []interval
	unknown string
}

// availabilities answers in the order of ids.
func (s *session) availabilities(ctx context.Context, ids []string, within interval) ([]availability, error) {
	all := make([]availability, len(ids))
	queries, ctx := errgroup.WithContext(ctx)
	for from := 0; from < len(ids); from += calendarsPerQuery {
		queries.Go(func() error {
			query := &api.FreeBusyRequest{TimeMin: within.start.Format(time.RFC3339), TimeMax: within.end.Format(time.RFC3339)}
			for _, id := range ids[from:min(from+calendarsPerQuery, len(ids))] {
				query.Items = append(query.Items, &api.FreeBusyRequestItem{Id: id})
			}
			answer, err := s.api.Freebusy.Query(query).Context(ctx).Do()
			if err != nil {
				return google.Explain(err)
			}
			for i, item := range query.Items {
				all[from+i] = availabilityOf(answer, item.Id)
			}
			return nil
		})
	}
	return all, queries.Wait()
}

// availabilityOf takes nothing for free that Google did not plainly report.
func availabilityOf(answer *api.FreeBusyResponse, id string) (a availability) {
	if group, isGroup := answer.Groups[id]; isGroup {
		return availability{unknown: text.Clip("it is a group, so name its members: "+strings.Join(group.Calendars, ", "), 4*maxLine)}
	}
	entry, answered := answer.Calendars[id]
	switch {
	case !answered:
		return availability{unknown: "Google gave no answer"}
	case len(entry.Errors) > 0 && entry.Errors[0].Reason == "notFound":
		return availability{unknown: "the calendar is not shared with this account, or there is none"}
	case len(entry.Errors) > 0:
		return availability{unknown: "Google reported " + entry.Errors[0].Reason}
	}
	for _, period := range entry.Busy {
		start, startErr := time.Parse(time.RFC3339, period.Start)
		end, endErr := time.Parse(time.RFC3339, period.End)
		if startErr != nil || endErr != nil {
			return availability{unknown: "Google's answer could not be read"}
		}
		a.busy = append(a.busy, interval{start, end})
	}
	return a
}

func (a availability) warning(who string) string {
	return fmt.Sprintf("%s: UNKNOWN, not free: %s.", who, a.unknown)
}

type freeBusyArgs struct {
	Calendars []string `json:"calendars,omitempty" jsonschema:"addresses or calendar names; default the asker's own"`
	rangeArgs
	Page int `json:"page,omitempty"`
}

func (s *session) freeBusy(ctx context.Context, in freeBusyArgs) (skills.Result, error) {
	within, err := s.busyRange(in.rangeArgs)
	if err != nil {
		return skills.Result{}, err
	}
	if len(in.Calendars) > maxPeople {
		return skills.Result{}, problem("Name fewer.", "There are %d calendars, and the limit is %d.", len(in.Calendars), maxPeople)
	} else if len(in.Calendars) == 0 {
		in.Calendars = []string{primary}
	}
	var ids, names []string
	for _, named := range in.Calendars {
		id, err := s.calendarID(named)
		if err != nil {
			return skills.Result{}, err
		}
		if id == primary {
			id, named = s.me, s.me
		}
		if !slices.Contains(ids, id) {
			ids, names = append(ids, id), append(names, text.Line(named))
		}
	}
	all, err := s.availabilities(ctx, ids, within)
	if err != nil {
		return skills.Result{}, err
	}
	head := []string{"From " + within.text(s.zone) + ":"}
	var rows []string
	for i, a := range all {
		if a.unknown != "" {
			head = append(head, a.warning(names[i]))
		} else if len(a.busy) == 0 {
			rows = append(rows, names[i]+" is free throughout")
		}
		for _, busy := range a.busy {
			rows = append(rows, names[i]+" is busy "+busy.text(s.zone))
		}
	}
	if len(rows) == 0 {
		return lines(head...), nil
	}
	return lines(append(head, paged(rows, in.Page, busyRowsPerPage, "busy times")...)...), nil
}
