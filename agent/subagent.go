package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"errand/internal/chats"
	"errand/internal/inbox"
	"errand/internal/journal"
	"errand/internal/outbox"
	"errand/internal/store"
	"errand/llm"
	"errand/skills"
)

const (
	noAnswer        = "(no answer)"
	subagentID      = "subagent"
	subagentTimeout = 20 * time.Minute
)

type spawnArgs struct {
	Task   string   `json:"task" jsonschema:"all that it needs to know: it sees nothing of this chat"`
	Skills []string `json:"skills,omitempty" jsonschema:"ids of the skills that it may use, beyond the core ones"`
}

// parentKey finds, in a tool's context, a copy of the turn that made the call.
type parentKey struct{}

// Subagents is the skill that runs a task in a fresh context. The tool itself only reads: each call that
// the subagent makes passes the gate, and after a crash it goes on from its own journal.
func Subagents() skills.Skill {
	return skills.Skill{ID: subagentID, Description: "hand a big task to a fresh context", Tier: skills.Core, Tools: []skills.Tool{
		skills.NewTool(skills.Def[spawnArgs]{
			Name: "subagent_spawn", Description: "Run a task in a fresh context and get its answer. Several can run at once.",
			Effect: skills.Read, Trusted: true, Timeout: subagentTimeout, Run: spawn,
		}),
	}}
}

// forSubagents gives tools a copy of the turn, since they run while it may have moved on.
func (t *turn) forSubagents(ctx context.Context) context.Context {
	session := journal.Session{ID: t.session.ID, Context: journal.Context{Marked: t.session.Marked, Skills: t.session.Skills}}
	return context.WithValue(ctx, parentKey{}, &turn{Agent: t.Agent, Work: t.Work, asker: t.asker, skills: t.skills, words: t.words, session: &session})
}

func spawn(ctx context.Context, call *skills.Call, in spawnArgs) (skills.Result, error) {
	parent, ok := ctx.Value(parentKey{}).(*turn)
	if !ok {
		return skills.Result{}, &skills.Problem{What: "A subagent works only within a chat.", Fix: "Use `bot chat`."}
	}
	child, err := parent.subagent(call.Key, in)
	if err != nil {
		return skills.Result{}, err
	}
	answer, err := child.work(ctx)
	return skills.Result{Text: answer, Outside: child.session.Marked}, err
}

// child shares this turn's conversation for files, cards and notices, and keeps its own journal under key.
func (t *turn) child(key string, set *skills.Set) (child *turn, err error) {
	child = &turn{Agent: t.Agent, Work: t.Work, asker: t.asker, skills: set, progress: new(outbox.Progress), repeats: map[llm.Call]int{}}
	var own chats.Conversation
	err = t.DB.Write(func(tx *store.Tx) (err error) {
		own, err = chats.Ensure(tx, t.Name+"/"+key, t.Conversation.Place, t.Conversation.Peer)
		return err
	})
	if err == nil {
		child.session, err = journal.Current(t.DB, own.ID)
	}
	return child, err
}

func (t *turn) subagent(key string, in spawnArgs) (*turn, error) {
	set, err := t.skills.Only("this subagent was not given it.", func(skill skills.Skill) bool {
		return skill.ID != subagentID && (skill.Tier == skills.Core || slices.Contains(in.Skills, skill.ID))
	})
	if err != nil {
		return nil, err
	}
	child, err := t.child(key, set)
	if err != nil {
		return nil, err
	}
	child.words, child.inherited, child.session.Parent = t.words, t.session.Skills, t.session.ID
	if !child.session.First {
		return child, nil
	}
	child.session.Marked = t.session.Marked
	task := []string{child.header(t.Now()) + "Do this task for the assistant, and answer with the result alone.\n" + in.Task}
	for _, id := range in.Skills {
		skill, found := child.skills.Skill(id)
		if !found || !skill.Listed() {
			return nil, cmp.Or[error](skill.Ready(), &skills.Problem{What: "There is no skill " + id + " to give it.", Fix: "Choose from the list of skills."})
		}
		task = append(task, "Load the skill "+id+" when you need it.")
	}
	child.session.Append(journal.Entry{Message: llm.Message{Role: llm.User, Text: strings.Join(task, "\n")}, Relayed: true})
	return child, nil
}

// work runs a child to its answer. One that fails, but for a shutdown, leaves no call open and no card unposted.
func (t *turn) work(ctx context.Context) (string, error) {
	answer, err := t.workOn(ctx)
	if err != nil && (ctx.Err() == nil || errors.Is(context.Cause(ctx), inbox.ErrStopped)) && t.abandonCalls("the task was stopped.") == nil {
		_ = t.commit(t.postCards) // the failure to report is err
	}
	if errors.Is(err, errMoved) {
		err = skills.ErrPersonal
	}
	return answer, err
}

func (t *turn) workOn(ctx context.Context) (answer string, err error) {
	if last := len(t.session.Entries) - 1; last >= 0 && t.session.Entries[last].Role == llm.Assistant && len(t.session.Entries[last].Calls) == 0 {
		return t.session.Entries[last].Text, nil
	}
	if err := t.runCalls(ctx); err != nil {
		return "", err
	}
	for range MaxSteps {
		reply, err := t.step(ctx)
		if err != nil {
			return "", err
		}
		if len(reply.Message.Calls) == 0 {
			reply.Message.Text = cmp.Or(reply.Message.Text, noAnswer)
			t.session.Append(journal.Entry{Message: reply.Message})
			return reply.Message.Text, t.commit()
		}
	}
	return "", errTooManySteps
}
