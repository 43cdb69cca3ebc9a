package calendar

import (
	"context"
	"slices"
	"strings"
	"time"

	api "google.golang.org/api/calendar/v3"

	"errand/internal/text"
	"errand/platform/google"
	"errand/skills"
)

const summaryBytes = 2000

// A Meeting is an event with other people, or one occurrence of a series of them.
type Meeting struct {
	ID      string
	Start   time.Time
	Summary string
}

// Meetings returns the meetings on the account's own calendar that start in (from, to], earliest first.
func Meetings(ctx context.Context, client *google.Client, call *skills.Call, from, to time.Time) ([]Meeting, error) {
	if !from.Before(to) {
		return nil, nil
	}
	return step(client, (*session).meetings)(ctx, call, interval{start: from, end: to})
}

func (s *session) meetings(ctx context.Context, within interval) (found []Meeting, err error) {
	// Google's upper bound is exclusive, and in whole seconds.
	list := s.api.Events.List(primary).SingleEvents(true).OrderBy("startTime").
		TimeMin(within.start.Format(time.RFC3339)).TimeMax(within.end.Add(time.Second).Format(time.RFC3339))
	err = list.Pages(ctx, func(page *api.Events) error {
		for _, event := range page.Items {
			start := momentOf(event.Start)
			if start.allDay || !start.After(within.start) || start.After(within.end) || !s.isMeeting(event) {
				continue
			}
			shown, err := s.show(ctx, primary, event)
			if err != nil {
				return err
			}
			found = append(found, Meeting{ID: event.Id, Start: start.Time, Summary: text.Clip(shown.Text, summaryBytes)})
		}
		return nil
	})
	if err != nil {
		return nil, google.Explain(err)
	}
	return found, nil
}

func (s *session) isMeeting(event *api.Event) bool {
	own := ownEntry(event)
	if event.Status == cancelled || event.EventType != "" && event.EventType != "default" || own != nil && own.ResponseStatus == "declined" {
		return false
	}
	// Rooms and shared calendars are nobody to meet.
	return slices.ContainsFunc(s.others(event), func(address string) bool {
		return !strings.HasSuffix(address, "calendar.google.com") &&
			!slices.ContainsFunc(event.Attendees, func(a *api.EventAttendee) bool { return (a.Resource || a.Self) && strings.EqualFold(a.Email, address) })
	})
}
