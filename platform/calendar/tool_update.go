package calendar

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	api "google.golang.org/api/calendar/v3"

	"errand/skills"
)

// lastCall is the private property in which an update leaves its call's key, as proof that it arrived.
const lastCall = "errandCall"

type updateArgs struct {
	targetArgs
	Title        string   `json:"title,omitempty"`
	Start        string   `json:"start,omitempty" jsonschema:"keeps the length; with series, the others move alike"`
	End          string   `json:"end,omitempty"`
	AddGuests    []string `json:"add_guests,omitempty"`
	RemoveGuests []string `json:"remove_guests,omitempty"`
	Clear        []string `json:"clear,omitempty" jsonschema:"description, location or reminders"`
	content
}

// A revision is one call of calendar_update_event, resolved.
type revision struct {
	target
	patch   *api.Event
	after   api.Event // the event as it will be
	mailing mailing
	// changed has the labels of the details that differ.
	changed        []string
	added, removed []string
}

// ownOnly means that nothing changes but reminders, which nobody else sees.
func (r *revision) ownOnly() bool { return slices.Equal(r.changed, []string{remindersLabel}) }

func (s *session) revise(ctx context.Context, in updateArgs) (r *revision, err error) {
	r = new(revision)
	if r.patch, err = in.event(in.Title); err != nil {
		return nil, err
	}
	if r.mailing, err = in.mailing(); err != nil {
		return nil, err
	}
	if r.target, err = s.target(ctx, in.targetArgs); err != nil {
		return nil, err
	}
	r.after = *r.event
	if err := r.clear(in.Clear); err != nil {
		return nil, err
	}
	if err := s.reschedule(r, in); err != nil {
		return nil, err
	}
	if err := s.changeGuests(r, in); err != nil {
		return nil, err
	}
	if in.Meet && videoLink(r.event) == "" && conferenceStatus(r.event) != "pending" {
		r.patch.ConferenceData = meetRequest(s.call.Key)
	}
	r.apply()
	before := s.details(r.event)
	// The details leave the account itself out of the guests.
	otherGuests := len(r.removed) > 0 || len(r.after.Attendees) != len(r.event.Attendees)
	for i, detail := range s.details(&r.after) {
		if detail != before[i] || detail.Label == guestsLabel && otherGuests {
			r.changed = append(r.changed, detail.Label)
		}
	}
	return r, r.allowed()
}

func (r *revision) clear(fields []string) error {
	for _, field := range sortedSet(fields) {
		switch {
		case field == "description" && r.patch.Description == "":
			r.after.Description, r.patch.NullFields = "", append(r.patch.NullFields, "Description")
		case field == "location" && r.patch.Location == "":
			r.after.Location, r.patch.NullFields = "", append(r.patch.NullFields, "Location")
		case field == "reminders" && r.patch.Reminders == nil:
			r.patch.Reminders = noReminders()
		default:
			return problem("Clear description, location or reminders, and do not set them in the same call.", "%.40q cannot be cleared.", field)
		}
	}
	return nil
}

func (r *revision) apply() {
	e, p := &r.after, r.patch
	e.Summary, e.Description, e.Location = cmp.Or(p.Summary, e.Summary), cmp.Or(p.Description, e.Description), cmp.Or(p.Location, e.Location)
	e.Start, e.End = cmp.Or(p.Start, e.Start), cmp.Or(p.End, e.End)
	e.Reminders, e.ConferenceData = cmp.Or(p.Reminders, e.Reminders), cmp.Or(p.ConferenceData, e.ConferenceData)
	if p.Recurrence != nil {
		e.Recurrence = p.Recurrence
	}
}

func (r *revision) allowed() error {
	organizer := organizerOf(r.event)
	shared := slices.ContainsFunc(r.changed, func(label string) bool { return label != remindersLabel && label != guestsLabel })
	mayInvite := r.event.GuestsCanInviteOthers == nil || *r.event.GuestsCanInviteOthers
	switch {
	case len(r.changed) == 0:
		return problem("calendar_get_event shows how it is now.", "The event is already like that, so nothing was changed.")
	case r.event.Visibility == "private" && r.calendar.role == "writerWithoutPrivateAccess":
		return problem("Ask the calendar's owner.", "This account cannot change private events there.")
	case organizer == "" || r.event.GuestsCanModify:
		return nil
	case shared || len(r.removed) > 0 || len(r.added) > 0 && !mayInvite:
		return problem("Ask them, or answer with a comment through calendar_respond.", "Only the organizer, %s, can make this change.", organizer)
	}
	return nil
}

func (s *session) changeGuests(r *revision, in updateArgs) error {
	add, err := addresses(in.AddGuests)
	if err != nil {
		return err
	}
	if r.removed, err = addresses(in.RemoveGuests); err != nil || len(add)+len(r.removed) == 0 {
		return err
	}
	if guestsHidden(r.event) {
		return problem("Ask the organizer.", "Part of the guest list is hidden, so changing it could drop someone.")
	}
	list := slices.Clone(r.event.Attendees)
	for _, guest := range r.removed {
		at := slices.IndexFunc(list, func(a *api.EventAttendee) bool { return strings.EqualFold(a.Email, guest) })
		if at < 0 || slices.Contains(add, guest) {
			return problem("calendar_get_event shows the guests.", "%s cannot be removed: not a guest, or also to be added.", guest)
		}
		list = slices.Delete(list, at, at+1)
	}
	// A patch replaces the whole list, so the guests who stay go back as they came, answers and all.
	r.patch.Attendees = s.invite(r.calendar, list, add)
	r.patch.ForceSendFields = append(r.patch.ForceSendFields, "Attendees")
	r.after.Attendees = r.patch.Attendees
	before := s.others(r.event)
	r.added = slices.DeleteFunc(s.others(&r.after), func(guest string) bool { return slices.Contains(before, guest) })
	return nil
}

func (s *session) planUpdate(ctx context.Context, in updateArgs) (skills.Plan, error) {
	r, err := s.revise(ctx, in)
	if err != nil {
		return skills.Plan{}, err
	}
	plan := skills.Plan{Effect: skills.Write, Summary: "Change " + s.headline(r.event), Details: filled(
		skills.Detail{Label: "Add guests", Value: strings.Join(r.added, ", ")},
		skills.Detail{Label: "Remove guests", Value: strings.Join(r.removed, ", ")},
	)}
	// What stays is shown too: a new guest gets all of it.
	before := s.details(r.event)
	for i, detail := range s.details(&r.after) {
		if detail == before[i] || detail.Label == guestsLabel {
			plan.Details = append(plan.Details, filled(detail)...)
			continue
		}
		plan.Details = append(plan.Details, filled(
			skills.Detail{Label: detail.Label + " (new)", Value: cmp.Or(detail.Value, "(none)")},
			skills.Detail{Label: detail.Label + " (old)", Value: before[i].Value},
		)...)
	}
	plan.Details = append(plan.Details, s.scope(r.target)...)
	if r.ownOnly() {
		return plan, nil
	}
	if len(r.event.Recurrence) > 0 && (r.patch.Start != nil || r.patch.Recurrence != nil) {
		plan.Details = append(plan.Details, skills.Detail{Label: "Note", Value: "Google may undo what was changed or deleted in single occurrences"})
	}
	reached := sortedSet(r.people, r.added)
	if len(reached) > 0 {
		plan.Details = append(plan.Details, r.mailing.detail())
	}
	readers, err := s.audienceOf(ctx, r.calendar, r.event)
	readers.unlisted = readers.unlisted || guestsHidden(r.event)
	readers.grade(&plan, reached)
	if plan.Quiet = false; len(r.event.Recurrence) > 0 && slices.Contains(r.changed, repeatsLabel) {
		// A new rule deletes every occurrence that it leaves out.
		plan.Effect = skills.Destroy
	}
	return plan, err
}

func (s *session) update(ctx context.Context, in updateArgs) (skills.Result, error) {
	if receipt, err := s.updated(ctx, in); receipt != "" || err != nil {
		return lines(receipt), err
	}
	r, err := s.revise(ctx, in)
	if err != nil {
		return skills.Result{}, err
	}
	done := fmt.Sprintf("Changed %s: %s.", s.headline(&r.after), strings.ToLower(strings.Join(r.changed, ", ")))
	if len(r.added) > 0 {
		done += " Invited " + strings.Join(r.added, ", ") + "."
	}
	if len(r.removed) > 0 {
		done += " Removed " + strings.Join(r.removed, ", ") + "."
	}
	if r.ownOnly() {
		// Nothing else goes out, not even a value that merely reads the same as the old one.
		r.patch = &api.Event{Reminders: r.patch.Reminders}
	}
	if r.ownOnly() || len(r.people)+len(r.added) == 0 {
		r.mailing.sendUpdates = "none"
	} else {
		done += " " + r.mailing.words + "."
	}
	r.patch.ExtendedProperties = &api.EventExtendedProperties{Private: map[string]string{lastCall: s.call.Key}}
	return s.patch(ctx, r.target, r.patch, r.mailing.sendUpdates, done)
}

func (s *session) updated(ctx context.Context, _ updateArgs) (string, error) {
	return s.proven(ctx, func(event *api.Event) bool {
		return event.ExtendedProperties != nil && event.ExtendedProperties.Private[lastCall] == s.call.Key
	})
}
