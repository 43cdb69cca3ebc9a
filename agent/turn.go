package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"errand/internal/files"
	"errand/internal/inbox"
	"errand/internal/journal"
	"errand/internal/outbox"
	"errand/internal/people"
	"errand/internal/store"
	"errand/internal/text"
	"errand/llm"
	"errand/skills"
)

const (
	// MaxSteps is how many times one turn may call the model.
	MaxSteps = 25
	// idleReset ends a direct chat's context, and with it the mark of outsiders' text.
	idleReset = 12 * time.Hour
)

var errTooManySteps = &skills.Problem{What: fmt.Sprintf("I stopped after %d steps without finishing.", MaxSteps), Fix: "Tell me to go on, or give me a smaller task."}

// A turn is one person's request being answered. What it does is held back until the next commit,
// since a crash before that only means that it is done again.
type turn struct {
	*Agent
	inbox.Work
	asker    skills.Person
	skills   *skills.Set
	session  *journal.Session
	progress *outbox.Progress

	words string // what the asker has written in this turn
	said  string // the model's text of earlier steps, which starts the reply
	spoke bool   // a voice note has gone out
	// interrupted says that the work waits for an approval or a sign-in, so the reply is not its answer.
	interrupted bool
	inherited   []string // the skills that a subagent's parent has loaded, which bar tools for it too
	repeats     map[llm.Call]int
	shrunk      int // a smaller context size to try, after the server refused one

	untaken []inbox.Item
	pending []func(*store.Tx) error
}

// Answer is the inbox.Handler for messages. It resumes a turn that a restart cut off.
func (a *Agent) Answer(ctx context.Context, work inbox.Work) error {
	t := &turn{Agent: a, Work: work, repeats: map[llm.Call]int{}}
	first := work.Items[0]
	if t.progress = new(outbox.Progress); first.Kind != inbox.Routine {
		t.progress = a.Outbox.Progress(ctx, work.Reply(""), first.MessageID)
	}
	defer t.progress.Stop()

	asker, role, err := a.People.Find(a.DB, people.Account{Gateway: first.Place.Gateway, User: first.From.ID})
	if err != nil {
		return err
	}
	t.asker = asker
	if t.skills, err = a.Skills(); err != nil {
		return err
	}
	if err := t.openSession(); err != nil {
		return err
	}
	if role == people.Stranger {
		return t.abort(inbox.Ignored, "no longer admitted", "")
	}

	if first.Kind == inbox.Routine {
		return t.runRoutine(ctx)
	}
	if err = t.run(ctx); errors.Is(err, errMoved) {
		err = t.move(ctx)
	}
	problem, named := errors.AsType[*skills.Problem](err)
	switch {
	case err == nil:
		return nil
	case errors.Is(context.Cause(ctx), inbox.ErrStopped):
		return t.abort(inbox.Ignored, "stopped by the person", "")
	case ctx.Err() == nil && named:
		slog.Warn("a turn failed", "turn", first.ID, "problem", problem.What, "cause", problem.Cause)
		return t.abort(inbox.Failed, problem.What, "⚠️ "+problem.Error())
	}
	return err
}

func (t *turn) openSession() (err error) {
	if t.session, err = journal.Current(t.DB, t.Conversation.ID); err != nil {
		return err
	}
	entries := t.session.Entries
	if t.Items[0].State == inbox.Taken {
		start := len(entries)
		for start > 0 && (entries[start-1].Role != llm.Assistant || len(entries[start-1].Calls) > 0) {
			start--
		}
		for _, entry := range entries[start:] {
			t.note(entry)
		}
		return nil
	}
	// Calls are left open only by a turn that broke.
	if err := t.abandonCalls("the turn broke off."); err != nil {
		return err
	}
	if t.Conversation.Direct() && len(entries) > 0 && time.Since(entries[len(entries)-1].At) > idleReset {
		if err := t.commit(func(tx *store.Tx) error { return journal.End(tx, t.Conversation.ID) }); err != nil {
			return err
		}
		t.session = &journal.Session{Conversation: t.Conversation.ID}
	}
	return nil
}

func (t *turn) run(ctx context.Context) error {
	arrived := slices.DeleteFunc(slices.Clone(t.Items), func(item inbox.Item) bool { return item.State == inbox.Taken || item.Kind == inbox.Decision })
	resumed := len(arrived) < len(t.Items)
	if err := t.carryOut(ctx); err != nil {
		return err
	}
	// The receipt ends it: a model that went on here would have more tools and budget than the routine.
	if len(t.Items) == 1 && t.Items[0].OfRoutine {
		return t.answer(ctx, llm.Reply{})
	}
	if err := t.runCalls(ctx); err != nil {
		return err
	}
	for step := range MaxSteps {
		// A call may have installed or changed a skill.
		if current, err := t.Skills(); err == nil {
			t.skills = current
		}
		heard, err := t.hear(ctx, arrived)
		if err != nil {
			return err
		}
		if step == 0 && !heard && !resumed {
			return t.end(inbox.Failed, "nothing that the bot can read", "")
		}
		reply, err := t.step(ctx)
		if err != nil {
			return err
		}
		if len(reply.Message.Calls) == 0 {
			return t.answer(ctx, reply)
		}
		if arrived, err = t.Arrived(t.DB); err != nil {
			return err
		}
		if step < MaxSteps-1 {
			t.Items = append(t.Items, arrived...)
		}
	}
	return errTooManySteps
}

// step calls the model, and runs the calls of its reply once that is stored.
func (t *turn) step(ctx context.Context) (llm.Reply, error) {
	reply, err := t.ask(ctx)
	if err != nil || len(reply.Message.Calls) == 0 {
		return reply, err
	}
	entry := journal.Entry{Message: reply.Message}
	for range entry.Calls {
		entry.CallKeys = append(entry.CallKeys, text.RandomHex(24))
	}
	t.append(entry)
	if err := t.commit(); err != nil {
		return reply, err
	}
	return reply, t.runCalls(ctx)
}

func (t *turn) append(entry journal.Entry) {
	t.session.Append(entry)
	t.note(entry)
}

func (t *turn) note(entry journal.Entry) {
	if entry.Words != "" {
		t.words += entry.Words + "\n"
	}
	if said := strings.TrimSpace(entry.Text); entry.Role == llm.Assistant && said != "" && !strings.HasSuffix("\n\n"+t.said, "\n\n"+said+"\n\n") {
		t.said += strings.TrimRight(entry.Text, " \n") + "\n\n"
	}
}

func (t *turn) answer(ctx context.Context, reply llm.Reply) error {
	blank := strings.TrimSpace(reply.Message.Text) == ""
	if blank {
		// Servers refuse an empty message when it is sent back.
		t.session.Append(journal.Entry{Message: llm.Message{Role: llm.Assistant, Text: "(no reply)"}})
	} else {
		t.append(journal.Entry{Message: reply.Message})
	}
	if t.Conversation.Voice && !t.spoke && t.said != "" {
		if file, err := t.Speaker.Say(ctx, t.call(""), t.said, ""); err == nil {
			t.sendFile("voice:"+t.Items[0].Key, file)
		} else if ctx.Err() == nil {
			t.notify("speech", "I could not speak this reply. "+err.Error())
		}
	}
	switch {
	case reply.CutShort:
		return t.end(inbox.Answered, "", "⚠️ The model stopped early, at its output limit (`llm.max_output_tokens`) or a content filter.")
	case t.said == "" && (t.interrupted || t.Items[0].Kind == inbox.Decision):
		// The card or the receipt has said it all.
	case t.said == "" && len(t.repeats) == 0:
		return t.end(inbox.Failed, "empty reply", "⚠️ The model gave an empty reply. Please try again.")
	case t.said == "":
		return t.end(inbox.Answered, "", "The model ran its tools and had nothing to add.")
	}
	return t.end(inbox.Answered, "", "")
}

// abort ends a turn that has no answer, leaving the journal fit for the next one.
func (t *turn) abort(state inbox.State, reason, notice string) error {
	if err := errors.Join(t.abandonCalls(reason), t.abandonDecision(reason)); err != nil {
		return err
	}
	t.pending = append(t.pending, t.postCards)
	if last := len(t.session.Entries) - 1; last >= 0 && t.session.Entries[last].Role != llm.Assistant {
		t.session.Append(journal.Entry{Message: llm.Message{Role: llm.Assistant, Text: "(no reply: " + reason + ")"}})
	}
	return t.end(state, reason, notice)
}

// end stores the reply and the end of the turn together.
func (t *turn) end(state inbox.State, reason, notice string) error {
	t.progress.Stop()
	t.untaken = nil
	return t.commit(func(tx *store.Tx) error {
		if err := inbox.Mark(tx, state, reason, t.Items...); err != nil {
			return err
		}
		reply := t.Reply(t.said + notice)
		reply.Buttons, reply.IfRefused = t.shareButton(), t.ifRoomRefuses(reply.Text)
		return t.Outbox.Add(tx, reply)
	})
}

func (t *turn) commit(also ...func(*store.Tx) error) error {
	err := t.DB.Write(func(tx *store.Tx) error {
		if err := cmp.Or(t.session.Save(tx), inbox.Mark(tx, inbox.Taken, "", t.untaken...)); err != nil {
			return err
		}
		for _, write := range slices.Concat(t.pending, also) {
			if err := write(tx); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		t.untaken, t.pending = nil, nil
	}
	return err
}

// send adds a message to the next commit.
func (t *turn) send(message outbox.Message) {
	message.Place = t.Conversation.Place
	t.pending = append(t.pending, func(tx *store.Tx) error { return t.Outbox.Add(tx, message) })
}

// notify tells the person something in the bot's own words, once a turn for each subject.
func (t *turn) notify(subject, notice string) {
	t.send(outbox.Message{Key: "notice:" + t.Items[0].Key + ":" + subject, Text: "⚠️ " + notice})
}

func (t *turn) sendFile(key string, file skills.File) {
	t.spoke = t.spoke || file.Voice
	t.send(outbox.Message{Key: key, File: &file})
}

func (t *turn) folder() files.Folder { return files.Folder{DB: t.DB, Conversation: t.Conversation.ID} }

func (t *turn) call(key string) *skills.Call {
	return &skills.Call{Key: key, Agent: t.Name, Conversation: t.Conversation.ID, Asker: t.asker, Room: t.Conversation.Room(), Files: t.folder(), Skills: t.skills}
}
