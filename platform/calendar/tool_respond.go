package calendar

import (
	"context"
	"fmt"
	"slices"
	"strings"

	api "google.golang.org/api/calendar/v3"

	"errand/skills"
)

type respondArgs struct {
	targetArgs
	Answer  string `json:"answer" jsonschema:"accepted, declined or tentative"`
	Comment string `json:"comment,omitempty"`
}

// given reports whether an event carries this answer.
func (in respondArgs) given(event *api.Event) bool {
	own := ownEntry(event)
	return own != nil && own.ResponseStatus == in.Answer && own.Comment == in.Comment
}

func (s *session) invitation(ctx context.Context, in respondArgs) (target, error) {
	if !slices.Contains([]string{"accepted", "declined", "tentative"}, in.Answer) {
		return target{}, problem("Use accepted, declined or tentative.", "%.40q is not an answer.", in.Answer)
	}
	if err := fits("comment", maxLine, in.Comment); err != nil {
		return target{}, err
	}
	t, err := s.target(ctx, in.targetArgs)
	if err == nil && ownEntry(t.event) == nil {
		err = problem("To take it off the calendar, use calendar_delete_event.", "%s is not on the guest list, so there is nothing to answer.", t.calendar.label())
	}
	return t, err
}

func (s *session) planRespond(ctx context.Context, in respondArgs) (skills.Plan, error) {
	t, err := s.invitation(ctx, in)
	if err != nil {
		return skills.Plan{}, err
	}
	plan := skills.Plan{Summary: "Answer the invitation to " + s.headline(t.event), Details: append(filled(
		skills.Detail{Label: "Answer", Value: in.Answer},
		skills.Detail{Label: "Comment", Value: in.Comment},
		skills.Detail{Label: "Organizer", Value: organizerOf(t.event)},
		skills.Detail{Label: "Seen by", Value: strings.Join(t.people, ", ")},
	), s.scope(t)...)}
	readers, err := s.audienceOf(ctx, t.calendar, t.event)
	readers.unlisted = readers.unlisted || t.event.AttendeesOmitted
	readers.grade(&plan, t.people)
	plan.Quiet = false
	return plan, err
}

func (s *session) respond(ctx context.Context, in respondArgs) (skills.Result, error) {
	t, err := s.invitation(ctx, in)
	if err != nil {
		return skills.Result{}, err
	}
	done := fmt.Sprintf("Answered “%s” to %s.", in.Answer, s.headline(t.event))
	if in.given(t.event) {
		return lines(s.receipt(ctx, t.calendar.id, t.event, done)), nil
	}
	own := ownEntry(t.event)
	own.ResponseStatus, own.Comment = in.Answer, in.Comment
	return s.patch(ctx, t, &api.Event{Attendees: t.event.Attendees, AttendeesOmitted: t.event.AttendeesOmitted}, "all", done)
}

func (s *session) responded(ctx context.Context, in respondArgs) (string, error) {
	return s.proven(ctx, in.given)
}
