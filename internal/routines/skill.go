package routines

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"errand/internal/store"
	"errand/internal/text"
	"errand/skills"
)

const instructions = `A routine delivers to this chat. Times are in the person's zone unless timezone says otherwise; pass on the next runs that the result names.
A task runs in a fresh context that knows nothing of this chat, with only the tools that you list, so write it in full. Load a skill first to learn its tools' names.`

const accountLabel = "Account"

type remindArgs struct {
	Text     string `json:"text" jsonschema:"in the person's own words"`
	In       string `json:"in,omitempty" jsonschema:"such as 20m, 2h30m or 3d"`
	At       string `json:"at,omitempty" jsonschema:"or a local time, such as 2027-03-01T14:00"`
	Cron     string `json:"cron,omitempty" jsonschema:"or a schedule, such as 30 9 * * mon-fri"`
	Timezone string `json:"timezone,omitempty"`
}

type createArgs struct {
	Name          string   `json:"name"`
	Task          string   `json:"task"`
	Tools         []string `json:"tools,omitempty"`
	At            string   `json:"at,omitempty" jsonschema:"one trigger: a local time, such as 2027-03-01T14:00"`
	Cron          string   `json:"cron,omitempty" jsonschema:"or a schedule, such as 30 9 * * mon-fri"`
	Mail          string   `json:"mail,omitempty" jsonschema:"or a Gmail query for new mail, such as in:inbox"`
	BeforeMeeting int      `json:"before_meeting,omitempty" jsonschema:"or minutes before each meeting"`
	Webhook       bool     `json:"webhook,omitempty" jsonschema:"or an HTTP call"`
	Timezone      string   `json:"timezone,omitempty"`
	Account       string   `json:"account,omitempty" jsonschema:"a Google account other than the usual one"`
}

type changeArgs struct {
	ID     int64  `json:"id"`
	Action string `json:"action" jsonschema:"pause, resume, run or delete"`
}

// Skill has the tools for making and managing routines.
func (s *Scheduler) Skill() skills.Skill {
	return skills.Skill{ID: "routines", Description: "reminders, schedules, mail triggers, webhooks", Instructions: instructions, Tier: skills.Core, Tools: []skills.Tool{
		skills.NewTool(skills.Def[remindArgs]{
			Name: "routines_remind", Description: "Post a fixed text later, once or on a schedule.",
			Effect: skills.Write, Trusted: true, Repeatable: true, Prepare: s.planReminder, Run: s.remind,
		}),
		skills.NewTool(skills.Def[createArgs]{
			Name: "routines_create", Description: "Have a task done on a trigger.",
			Effect: skills.Send, Trusted: true, Repeatable: true, Prepare: s.planTask, Run: s.createTask,
		}),
		skills.NewTool(skills.Def[struct{}]{Name: "routines_list", Description: "List routines and reminders.", Effect: skills.Read, Trusted: true, Run: s.list}),
		skills.NewTool(skills.Def[changeArgs]{
			Name: "routines_change", Description: "Pause, resume, run now or delete a routine.", Effect: skills.Write, Trusted: true, Prepare: s.planChange, Run: s.change,
		}),
	}}
}

func (s *Scheduler) reminder(call *skills.Call, in remindArgs) (Spec, error) {
	spec := Spec{Remind: in.Text, At: in.At, Cron: in.Cron, Timezone: in.Timezone}
	if in.In != "" {
		at, ok := later(s.Now().In(call.Asker.Zone), in.In)
		if !ok || in.At != "" {
			return spec, wrong("`in` must be a length of time, and stand without `at`.", "Write it as 20m, 2h30m or 3d.")
		}
		spec.At = at.Format(time.RFC3339)
	}
	return s.checked(call, spec)
}

// later counts days on the calendar, so that "3d" keeps the time of day across a clock change.
func later(now time.Time, length string) (time.Time, bool) {
	length, at := strings.ReplaceAll(length, " ", ""), now
	if days, rest, found := strings.Cut(length, "d"); found {
		count, err := strconv.ParseUint(days, 10, 16)
		if err != nil {
			return now, false
		}
		length, at = cmp.Or(rest, "0s"), now.AddDate(0, 0, int(count))
	}
	duration, err := time.ParseDuration(length)
	// Up to the next whole second, which is all that At keeps.
	at = at.Add(duration + time.Second - 1).Truncate(time.Second)
	return at, err == nil && duration >= 0
}

func (s *Scheduler) checked(call *skills.Call, spec Spec) (Spec, error) {
	spec, err := spec.normalise(call.Asker.Zone)
	if err != nil {
		return spec, err
	}
	if next, _ := spec.next(s.Now()); spec.timed() && next.IsZero() {
		return spec, wrong("That time never comes: it is now "+s.Now().In(spec.zone()).Format(shownTime)+".", "Give one in the future.")
	}
	all, err := All(s.DB)
	if own := slices.DeleteFunc(all, func(r Routine) bool { return !r.MadeBy(call.Asker) }); len(own) >= MaxPerPerson {
		return spec, wrong(fmt.Sprintf("A person can have %d routines.", MaxPerPerson), "Delete some first.")
	}
	return spec, err
}

func (s *Scheduler) planReminder(_ context.Context, call *skills.Call, in remindArgs) (skills.Plan, error) {
	spec, err := s.reminder(call, in)
	when := spec.When()
	if in.In != "" {
		when = "in " + in.In
	}
	return skills.Plan{Summary: "Set a reminder", Details: []skills.Detail{{Label: "When", Value: when}, {Label: "Text", Value: spec.Remind}}, Words: spec.Remind}, err
}

func (s *Scheduler) remind(_ context.Context, call *skills.Call, in remindArgs) (skills.Result, error) {
	spec, err := s.reminder(call, in)
	if err != nil {
		return skills.Result{}, err
	}
	return s.keep(call, spec)
}

func (s *Scheduler) task(call *skills.Call, in createArgs) (Spec, error) {
	if in.Webhook && s.HookURL == "" {
		return Spec{}, wrong("The bot serves no webhooks.", "An owner can set `console.listen`.")
	}
	return s.checked(call, Spec{
		Name: in.Name, At: in.At, Cron: in.Cron, Mail: in.Mail, BeforeMeeting: in.BeforeMeeting, Webhook: in.Webhook,
		Timezone: in.Timezone, Account: in.Account, Task: in.Task, Tools: slices.Compact(slices.Sorted(slices.Values(in.Tools))),
	})
}

// planTask also finds out whether it needs a personal account, and so must be made in a direct chat.
func (s *Scheduler) planTask(ctx context.Context, call *skills.Call, in createArgs) (skills.Plan, error) {
	spec, err := s.task(call, in)
	if err != nil {
		return skills.Plan{}, err
	}
	plan := skills.Plan{Summary: "Start the routine " + spec.Name, Details: []skills.Detail{
		{Label: "When", Value: spec.When()}, {Label: "Task", Value: spec.Task}, {Label: "Tools", Value: cmp.Or(strings.Join(spec.Tools, ", "), "none")},
	}}
	for _, name := range append(spec.TriggerTool(), spec.Tools...) {
		_, skill, err := call.Skills.Tool(ctx, name)
		asked := *call
		if err == nil {
			err = skill.Admit(ctx, &asked, spec.Account)
		}
		if err != nil {
			return plan, err
		}
		if account := (skills.Detail{Label: accountLabel, Value: asked.Account.Name}); account.Value != "" && !slices.Contains(plan.Details, account) {
			plan.Details = append(plan.Details, account)
		}
	}
	return plan, nil
}

// TriggerTool names the tool, if any, whose access the trigger needs.
func (s Spec) TriggerTool() []string {
	switch {
	case s.Mail != "":
		return []string{"gmail_read"}
	case s.BeforeMeeting != 0:
		return []string{"calendar_list_events"}
	}
	return nil
}

func (s *Scheduler) createTask(_ context.Context, call *skills.Call, in createArgs) (skills.Result, error) {
	spec, err := s.task(call, in)
	if err != nil {
		return skills.Result{}, err
	}
	// It keeps to the account that its card showed, even if the person's usual one changes.
	if at := slices.IndexFunc(call.Plan.Details, func(d skills.Detail) bool { return d.Label == accountLabel }); at >= 0 {
		spec.Account = call.Plan.Details[at].Value
	}
	return s.keep(call, spec)
}

func (s *Scheduler) keep(call *skills.Call, spec Spec) (result skills.Result, err error) {
	err = s.DB.Write(func(tx *store.Tx) error {
		id, err := store.Value[int64](tx, `SELECT id FROM routines WHERE key = $1`, call.Key)
		if id == 0 && err == nil {
			id, err = s.create(tx, call.Key, call.Conversation, call.Asker.Accounts[call.Room.Gateway], spec)
		}
		if result = skills.Text("Routine %d runs %s.", id, spec.When()); spec.Cron != "" {
			result.Text += " Next: " + spec.nextRuns(s.Now()) + "."
		}
		if !s.running.Load() {
			result.Text += " Routines run only while the daemon does (`bot run`)."
		}
		if err != nil || !spec.Webhook {
			return err
		}
		result.Text += " Its address and secret have gone to the person's direct chat."
		return s.issueSecret(tx, id)
	})
	return result, err
}

// Visible returns the asker's own routines in a direct chat, and in a room those that deliver there.
func Visible(q store.Querier, call *skills.Call) ([]Routine, error) {
	all, err := All(q)
	return slices.DeleteFunc(all, func(r Routine) bool { return r.Chat != call.Room.ID && (!call.Room.Direct || !r.MadeBy(call.Asker)) }), err
}

func (s *Scheduler) list(_ context.Context, call *skills.Call, _ struct{}) (skills.Result, error) {
	visible, err := Visible(s.DB, call)
	lines := []string{fmt.Sprint(len(visible), " routines.")}
	for _, r := range visible {
		lines = append(lines, fmt.Sprintf("%s: %s. %s", r.title(), r.Status(), text.Clip(text.Line(r.Remind+r.Task), 300)))
	}
	return skills.Result{Text: strings.Join(lines, "\n")}, err
}

func (s *Scheduler) planChange(_ context.Context, call *skills.Call, in changeArgs) (skills.Plan, error) {
	visible, err := Visible(s.DB, call)
	at := slices.IndexFunc(visible, func(r Routine) bool { return r.ID == in.ID })
	if at < 0 {
		return skills.Plan{}, cmp.Or(err, wrong(fmt.Sprintf("There is no routine %d here.", in.ID), "routines_list shows them."))
	}
	return skills.Plan{Summary: "Change " + visible[at].title(), Details: []skills.Detail{{Label: "Action", Value: in.Action}}}, nil
}

func (s *Scheduler) change(_ context.Context, call *skills.Call, in changeArgs) (result skills.Result, err error) {
	err = s.DB.Write(func(tx *store.Tx) (err error) {
		result.Text, err = s.Change(tx, call.Asker, in.Action, in.ID, call.Key)
		return err
	})
	return result, err
}
