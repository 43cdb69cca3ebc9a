// Package calendar is the Google Calendar skill: events, invitations, free/busy and common free time.
package calendar

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	api "google.golang.org/api/calendar/v3"

	"errand/platform/google"
	"errand/skills"
)

const instructions = `Write times as 2027-03-01T14:00, in the asker's zone unless you give zone or an offset. ` +
	`Dates alone mean whole days, the last one included. Guests are mail addresses. ` +
	`To set up a meeting, call calendar_find_slots and pass a slot's start and end to calendar_create_event. ` +
	`Unknown availability is not free: say so.`

// Skill reads and changes the calendars of the person who asks.
func Skill(c *google.Client) skills.Skill {
	return c.Skill("calendar", "Google Calendar: events, invitations, free time", instructions,
		reader(c, "calendar_list_events", "List or search events, earliest first.", (*session).listEvents),
		reader(c, "calendar_get_event", "Show an event with its guests, Meet link and recurrence.", (*session).getEvent),
		reader(c, "calendar_list_calendars", "List calendars with their zones and the asker's role.", (*session).listCalendars),
		reader(c, "calendar_free_busy", "Show when people or calendars are busy.", (*session).freeBusy),
		reader(c, "calendar_find_slots", "Find times when the asker and others are all free, in everyone's working hours.", (*session).findSlots),
		skills.NewTool(skills.Def[createArgs]{
			Name: "calendar_create_event", Description: "Create an event and invite any guests.",
			Effect: skills.Send, Repeatable: true,
			Prepare: step(c, (*session).planCreate), Run: step(c, (*session).create), Lookup: lookup(c, (*session).created),
		}),
		skills.NewTool(skills.Def[quickArgs]{
			Name: "calendar_quick_add", Description: "Let Google make an event without guests from a phrase.",
			Effect:  skills.Write,
			Prepare: step(c, (*session).planQuickAdd), Run: step(c, (*session).quickAdd), Lookup: lookup(c, (*session).quickAdded),
		}),
		skills.NewTool(skills.Def[updateArgs]{
			Name: "calendar_update_event", Description: "Change an event. What you leave out stays as it is.",
			Effect: skills.Send, Repeatable: true,
			Prepare: step(c, (*session).planUpdate), Run: step(c, (*session).update), Lookup: lookup(c, (*session).updated),
		}),
		skills.NewTool(skills.Def[respondArgs]{
			Name: "calendar_respond", Description: "Answer an invitation.",
			Effect: skills.Send, Repeatable: true,
			Prepare: step(c, (*session).planRespond), Run: step(c, (*session).respond), Lookup: lookup(c, (*session).responded),
		}),
		skills.NewTool(skills.Def[deleteArgs]{
			Name: "calendar_delete_event", Description: "Delete an event. The organizer's deletion cancels it for all guests.",
			Effect: skills.Destroy, Repeatable: true,
			Prepare: step(c, (*session).planDelete), Run: step(c, (*session).delete), Lookup: lookup(c, (*session).deleted),
		}),
	)
}

// A session is one step of one call, as the call's account.
type session struct {
	api  *api.Service
	call *skills.Call
	me   string         // the account's address
	zone *time.Location // the asker's
	// calendars reads the account's list once, however many names a call holds.
	calendars func() ([]*api.CalendarListEntry, error)
}

func step[In, Out any](c *google.Client, do func(*session, context.Context, In) (Out, error)) func(context.Context, *skills.Call, In) (Out, error) {
	return func(ctx context.Context, call *skills.Call, in In) (out Out, err error) {
		service, err := api.NewService(ctx, c.Options(call, "calendar/v3/")...)
		if err != nil {
			return out, err
		}
		s := &session{api: service, call: call, me: strings.ToLower(call.Account.Name), zone: call.Asker.Zone}
		s.calendars = sync.OnceValues(func() ([]*api.CalendarListEntry, error) { return s.readCalendars(ctx) })
		if !strings.Contains(s.me, "@") {
			if s.me, err = s.ownAddress(); err != nil {
				return out, err
			}
		}
		return do(s, ctx, in)
	}
}

func reader[In any](c *google.Client, name, description string, run func(*session, context.Context, In) (skills.Result, error)) skills.Tool {
	return skills.NewTool(skills.Def[In]{Name: name, Description: description, Effect: skills.Read, Run: step(c, run)})
}

// lookup takes a function that returns the call's receipt, or "" if there is no proof that it took effect.
func lookup[In any](c *google.Client, find func(*session, context.Context, In) (string, error)) func(context.Context, *skills.Call, In) (skills.Result, bool, error) {
	return func(ctx context.Context, call *skills.Call, in In) (skills.Result, bool, error) {
		receipt, err := step(c, find)(ctx, call, in)
		return skills.Result{Text: receipt}, err == nil && receipt != "", err
	}
}

func problem(fix, format string, args ...any) error {
	return &skills.Problem{What: fmt.Sprintf(format, args...), Fix: fix}
}

func lines(all ...string) skills.Result { return skills.Result{Text: strings.Join(all, "\n")} }
