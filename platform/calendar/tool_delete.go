package calendar

import (
	"context"
	"net/http"
	"slices"

	api "google.golang.org/api/calendar/v3"

	"errand/platform/google"
	"errand/skills"
)

type deleteArgs struct {
	targetArgs
	notice
}

// A deletion is one call of calendar_delete_event, resolved.
type deletion struct {
	target
	mailing mailing // its words are empty if nobody else is on the event
}

func (s *session) deletion(ctx context.Context, in deleteArgs) (d deletion, err error) {
	if d.mailing, err = in.mailing(); err != nil {
		return d, err
	}
	if d.target, err = s.target(ctx, in.targetArgs); err != nil {
		return d, err
	}
	if organizer := organizerOf(d.event); organizer != "" {
		d.mailing.words = "The event goes on for the others, and " + organizer + " may see it as declined"
		if d.mailing.sendUpdates != "none" {
			d.mailing.words += " and get a mail"
		}
	} else if len(d.people) == 0 {
		d.mailing.words = ""
	}
	return d, nil
}

func (s *session) planDelete(ctx context.Context, in deleteArgs) (skills.Plan, error) {
	d, err := s.deletion(ctx, in)
	if err != nil {
		return skills.Plan{}, err
	}
	plan := skills.Plan{
		Effect: skills.Destroy, Summary: "Delete " + s.headline(d.event),
		Details: filled(slices.Concat(s.details(d.event), s.scope(d.target), []skills.Detail{d.mailing.detail()})...),
	}
	if !guestsHidden(d.event) {
		plan.Destinations = d.people
	}
	return plan, nil
}

func (s *session) delete(ctx context.Context, in deleteArgs) (skills.Result, error) {
	if receipt, err := s.deleted(ctx, in); receipt != "" || err != nil {
		return lines(receipt), err
	}
	d, err := s.deletion(ctx, in)
	if err != nil {
		return skills.Result{}, err
	}
	done := "Deleted " + s.headline(d.event) + "."
	if d.mailing.words != "" {
		done += " " + d.mailing.words + "."
	}
	etag, err := s.begin(d.target, done)
	if err != nil {
		return skills.Result{}, err
	}
	request := s.api.Events.Delete(d.calendar.id, d.event.Id).SendUpdates(d.mailing.sendUpdates).Context(ctx)
	request.Header().Set("If-Match", etag)
	if err := request.Do(); err != nil && google.Status(err) != http.StatusGone {
		return skills.Result{}, explainChange(err)
	}
	return lines(done), nil
}

func (s *session) deleted(ctx context.Context, _ deleteArgs) (string, error) {
	return s.proven(ctx, func(event *api.Event) bool { return event.Status == cancelled })
}
