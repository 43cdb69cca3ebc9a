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

	"errand/internal/budget"
	"errand/internal/inbox"
	"errand/internal/journal"
	"errand/internal/markdown"
	"errand/internal/outbox"
	"errand/internal/people"
	"errand/internal/store"
	"errand/internal/text"
	"errand/llm"
	"errand/skills"
)

const (
	// silence is the answer of a routine that has nothing to say.
	silence = "NOTHING_TO_SAY"
	// lateAfter is when a run says that it is late.
	lateAfter = 2 * time.Minute
)

// Routines hears how each run of a routine ended. failure is empty if it worked.
type Routines interface {
	Ran(tx *store.Tx, batch []inbox.Item, outcome, failure string) error
}

// runRoutine does the occurrences' work in a fresh context. What it says joins this conversation, for follow-ups.
func (t *turn) runRoutine(ctx context.Context) error {
	occurrence := t.Items[0].Occurrence
	if occurrence.Remind != "" {
		who := ""
		if !t.Conversation.Direct() {
			who = markdown.Literal(t.asker.Name) + ": "
		}
		return t.deliver("⏰ "+who+markdown.Literal(text.Line(occurrence.Remind))+t.lateness(), "reminded")
	}
	if occurrence.Keeps && t.Items[0].State == inbox.Waiting {
		_, err := t.Ledger.Check(t.DB, t.spender())
		if spent, ok := errors.AsType[*budget.Spent](err); ok {
			t.tellSpent(spent, "held", " waits, and keeps what comes in. ")
			return t.commit(func(tx *store.Tx) error {
				return cmp.Or(inbox.Mark(tx, inbox.Held, "", t.Items...), t.Routines.Ran(tx, t.Items, "over budget", ""))
			})
		}
	}
	child, err := t.routineChild(ctx)
	if err != nil {
		return t.routineFailed(ctx, err)
	}
	answer, err := child.work(ctx)
	if answer = strings.TrimSpace(answer); err != nil {
		return t.routineFailed(ctx, err)
	}
	if answer == noAnswer || strings.Trim(answer, "*`. ") == silence {
		answer = ""
	}
	if answer == "" && !child.interrupted {
		return t.endRoutine(inbox.Answered, "nothing to say", "")
	}
	t.session.Marked = t.session.Marked || child.session.Marked
	return t.deliver("**"+markdown.Literal(occurrence.Name)+"**"+t.lateness()+"\n\n"+cmp.Or(answer, "It waits for you."), "reported")
}

func (t *turn) lateness() string {
	occurrence := t.Items[0].Occurrence
	if occurrence.Due.IsZero() || t.Now().Sub(occurrence.Due) < lateAfter {
		return ""
	}
	zone, _ := people.ParseZone(occurrence.Zone)
	return " (late: it was due " + occurrence.Due.In(cmp.Or(zone, t.asker.Zone)).Format("Mon 2 Jan 15:04 MST") + ")"
}

func (t *turn) deliver(message, outcome string) error {
	occurrence := t.Items[0].Occurrence
	told := fmt.Sprintf("%s[Routine %d ran.] %s", t.header(t.Now()), occurrence.Routine, text.Clip(occurrence.Task, minResultBytes))
	t.session.Append(journal.Entry{Message: llm.Message{Role: llm.User, Text: told}, Relayed: true})
	t.append(journal.Entry{Message: llm.Message{Role: llm.Assistant, Text: message}})
	return t.endRoutine(inbox.Answered, outcome, "")
}

func (t *turn) endRoutine(state inbox.State, outcome, failure string) error {
	t.pending = append(t.pending, func(tx *store.Tx) error { return t.Routines.Ran(tx, t.Items, outcome, failure) })
	return t.end(state, cmp.Or(failure, outcome), "")
}

// routineFailed says nothing in the chat, but for a budget that is used up: the routine's own notice comes if it keeps failing.
func (t *turn) routineFailed(ctx context.Context, err error) error {
	if errors.Is(context.Cause(ctx), inbox.ErrStopped) {
		return t.endRoutine(inbox.Ignored, "stopped", "")
	}
	if spent, ok := errors.AsType[*budget.Spent](err); ok {
		t.tellSpent(spent, "failed", " did not run to its end. ")
		return t.endRoutine(inbox.Failed, "over budget", "")
	}
	if _, named := errors.AsType[*skills.Problem](err); ctx.Err() != nil || !named && !errors.Is(err, skills.ErrPersonal) {
		return err
	}
	slog.Warn("a routine failed", "routine", t.Items[0].Occurrence.Routine, "error", err)
	return t.endRoutine(inbox.Failed, "", err.Error())
}

// tellSpent does so once a day for each routine and subject.
func (t *turn) tellSpent(spent *budget.Spent, subject, what string) {
	occurrence := t.Items[0].Occurrence
	t.send(outbox.Message{Key: fmt.Sprint(spent.Key, ":", occurrence.Routine, ":", subject), Text: "⚠️ " + markdown.Literal(occurrence.Name) + what + spent.Text})
}

// ifRoomRefuses sends a routine's report to its creator instead, since nobody else would miss it.
func (t *turn) ifRoomRefuses(report string) *outbox.Message {
	first := t.Items[0]
	if first.Kind != inbox.Routine || t.Conversation.Direct() {
		return nil
	}
	return &outbox.Message{
		Place: outbox.ToUser(first.Place.Gateway, first.From.ID),
		Text:  fmt.Sprintf("⚠️ I could not post this in the chat of your routine %d. Let me back in, or delete the routine.\n\n%s", first.Occurrence.Routine, report),
	}
}

func (t *turn) routineChild(ctx context.Context) (*turn, error) {
	occurrence := t.Items[0].Occurrence
	set, loads, err := t.skills.Narrow(ctx, slices.Concat(occurrence.Tools, []string{"files_read"}))
	if err != nil {
		return nil, err
	}
	child, err := t.child(t.Items[0].Key, set)
	if err != nil {
		return nil, err
	}
	// The task is the person's own wish, since they approved it or wrote it into the config.
	if child.words = occurrence.Task; !child.session.First {
		return child, nil
	}
	child.session.Skills, child.untaken = loads, t.Items
	h := &hearing{turn: child, share: t.messageBytes(1 + len(t.Items))}
	h.addBlock(fmt.Sprintf("A routine: nobody is here to answer questions. Your answer is posted in the chat; if there is nothing worth posting, answer %s.", silence), "")
	if occurrence.Account != "" {
		h.addBlock("Use the account "+occurrence.Account, "")
	}
	h.entry.Words = occurrence.Task
	h.body.WriteString(occurrence.Task + "\n")
	for _, item := range t.Items {
		if item.Occurrence.Input != "" {
			h.addOutside("What set it off", h.folder().Cap("event.txt", item.Occurrence.Input, h.share))
		}
	}
	return child, h.close(ctx, t.Now())
}
