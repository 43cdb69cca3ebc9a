package calendar

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	api "google.golang.org/api/calendar/v3"

	"errand/platform/google"
	"errand/skills"
)

type createArgs struct {
	Title    string   `json:"title"`
	Start    string   `json:"start" jsonschema:"a time, or a date for all day"`
	End      string   `json:"end,omitempty" jsonschema:"a time, or the last day; default an hour or one day"`
	Guests   []string `json:"guests,omitempty"`
	Calendar string   `json:"calendar,omitempty" jsonschema:"name or id"`
	content
}

// A draft is one call of calendar_create_event, resolved.
type draft struct {
	calendar calendar
	event    *api.Event
	mailing  mailing
}

func (s *session) draft(ctx context.Context, in createArgs) (d draft, err error) {
	if d.event, err = in.event(in.Title); err != nil {
		return d, err
	}
	if d.event.Summary == "" || in.Start == "" {
		return d, problem("Give both.", "An event needs a title and a start.")
	}
	zone, err := loadZone(in.Zone, s.zone)
	if err != nil {
		return d, err
	}
	at, err := span{}.move(in.Start, in.End, zone)
	if err != nil {
		return d, err
	}
	guests, err := addresses(in.Guests)
	if err != nil {
		return d, err
	}
	if d.mailing, err = in.mailing(); err != nil {
		return d, err
	}
	if d.calendar, err = s.openToWrite(ctx, in.Calendar); err != nil {
		return d, err
	}
	at.put(d.event, d.calendar.eventZone(zone))
	d.event.Attendees = s.invite(d.calendar, nil, guests)
	if d.event.Id = s.call.Key; in.Meet {
		d.event.ConferenceData = meetRequest(s.call.Key)
	}
	return d, nil
}

// invite adds guests to a list. With an event's first guests, its organizer joins too, as in Google's own app.
func (s *session) invite(c calendar, list []*api.EventAttendee, guests []string) []*api.EventAttendee {
	if len(list) == 0 && c.id == primary {
		if !slices.ContainsFunc(guests, func(guest string) bool { return guest != s.me }) {
			return list
		}
		list = []*api.EventAttendee{{Email: s.me, ResponseStatus: "accepted"}}
	}
	for _, guest := range guests {
		if !slices.ContainsFunc(list, func(a *api.EventAttendee) bool { return strings.EqualFold(a.Email, guest) }) {
			list = append(list, &api.EventAttendee{Email: guest})
		}
	}
	return list
}

func (s *session) planCreate(ctx context.Context, in createArgs) (skills.Plan, error) {
	d, err := s.draft(ctx, in)
	if err != nil {
		return skills.Plan{}, err
	}
	plan := skills.Plan{
		Summary: "Create " + s.headline(d.event),
		Details: filled(append(s.details(d.event), skills.Detail{Label: "Calendar", Value: d.calendar.label()})...),
	}
	guests := s.others(d.event)
	if len(guests) > 0 {
		plan.Summary = "Send an invitation to " + s.headline(d.event)
		plan.Details = append(plan.Details, d.mailing.detail())
	}
	readers, err := s.audienceOf(ctx, d.calendar, d.event)
	readers.grade(&plan, guests)
	return plan, err
}

func (s *session) create(ctx context.Context, in createArgs) (skills.Result, error) {
	// Google does not promise to notice every repeated id, so a repeat looks first.
	if receipt, err := s.created(ctx, in); receipt != "" || err != nil {
		return lines(receipt), err
	}
	d, err := s.draft(ctx, in)
	if err != nil {
		return skills.Result{}, err
	}
	done := "Created " + s.headline(d.event) + "."
	if guests := s.others(d.event); len(guests) > 0 {
		done += fmt.Sprintf(" Invited %s. %s.", strings.Join(guests, ", "), d.mailing.words)
	}
	if err := s.save(attempt{Calendar: d.calendar.id, Receipt: done}); err != nil {
		return skills.Result{}, err
	}
	event, err := s.api.Events.Insert(d.calendar.id, d.event).ConferenceDataVersion(1).SendUpdates(d.mailing.sendUpdates).Context(ctx).Do()
	if google.Status(err) == http.StatusConflict {
		// Only this call has this id, so its first attempt has arrived after all.
		return lines(done, reference(d.calendar.id, d.event)), nil
	} else if err != nil {
		return skills.Result{}, google.Explain(err)
	}
	return lines(s.receipt(ctx, d.calendar.id, event, done)), nil
}

func (s *session) created(ctx context.Context, _ createArgs) (string, error) {
	earlier, err := saved[attempt](s)
	if earlier == nil || err != nil {
		return "", err
	}
	switch event, err := s.event(ctx, earlier.Calendar, s.call.Key); {
	case missing(err):
		return "", nil
	case err != nil:
		return "", err
	case event.Status == cancelled:
		return earlier.Receipt + " It has been deleted since.", nil
	default:
		return s.receipt(ctx, earlier.Calendar, event, earlier.Receipt), nil
	}
}
