package calendar

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	api "google.golang.org/api/calendar/v3"

	"errand/internal/emulator/google"
)

// A Notification is a mail that Google sent about an event.
type Notification struct {
	To    string
	Kind  string // invitation, update, cancellation, or a guest's answer such as accepted
	Title string
}

func (s *Server) notify(r *google.Request, to, kind string, event *api.Event) {
	// Whoever has no calendar here counts as a user of another service.
	if mode := r.Query.Get("sendUpdates"); mode == "all" || mode == "externalOnly" && s.calendars[to] == nil {
		s.notifications = append(s.notifications, Notification{To: to, Kind: kind, Title: event.Summary})
	}
}

// announce records a change, given who was on the event before it and who is on it now.
func (s *Server) announce(r *google.Request, c *calendar, verb string, before, after []string, event *api.Event) {
	var reached []string
	for _, to := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(before, after)))) {
		if to == c.id || to == r.User {
			continue
		}
		reached = append(reached, to)
		switch {
		case !slices.Contains(before, to):
			s.notify(r, to, "invitation", event)
		case !slices.Contains(after, to):
			s.notify(r, to, "cancellation", event)
		default:
			s.notify(r, to, "update", event)
		}
	}
	for _, who := range slices.Sorted(maps.Keys(c.rules)) {
		if who != r.User && (who != c.id || c.id == c.owner) && c.rules[who].atLeast(Reader) {
			reached = append(reached, who)
		}
	}
	line := fmt.Sprintf("%s %s the event %q", r.User, verb, event.Summary)
	if len(reached) > 0 {
		s.outward = append(s.outward, line+", seen by "+strings.Join(reached, ", "))
	} else if verb != "created" {
		s.outward = append(s.outward, line)
	}
}

func (s *Server) announceAnswer(r *google.Request, c *calendar, event *api.Event) {
	if self := attendee(event, c.id); self != nil {
		s.outward = append(s.outward, fmt.Sprintf("%s answered %s to the event %q of %s", r.User, self.ResponseStatus, event.Summary, event.Organizer.Email))
		if event.Organizer.Email != c.id {
			s.notify(r, event.Organizer.Email, self.ResponseStatus, event)
		}
	}
}
