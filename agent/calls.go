package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"errand/internal/gate"
	"errand/internal/journal"
	"errand/internal/markdown"
	"errand/internal/outbox"
	"errand/internal/store"
	"errand/internal/text"
	"errand/llm"
	"errand/skills"
)

const (
	// MaxRepeats is how often one turn may make the very same call.
	MaxRepeats    = 3
	maxStepCalls  = 64
	parallelReads = 8
)

// An openCall is a call of the model's last reply that has no result yet.
type openCall struct {
	llm.Call
	key   string
	index int
	of    int // how many calls that reply made
}

func (t *turn) openCalls() (open []openCall) {
	answered := 0
	for _, entry := range slices.Backward(t.session.Entries) {
		if entry.Role == llm.ToolResult {
			answered++
			continue
		}
		for i := answered; i < len(entry.Calls); i++ {
			open = append(open, openCall{entry.Calls[i], entry.CallKeys[i], i, len(entry.Calls)})
		}
		break
	}
	return open
}

// runCalls runs the open calls in order, but reads that follow each other together.
func (t *turn) runCalls(ctx context.Context) error {
	open := t.openCalls()
	if err := t.countRepeats(open); err != nil {
		return err
	}
	for len(open) > 0 && open[0].index < maxStepCalls {
		size := 1
		for t.reads(ctx, open[0]) && size < len(open) && open[size].index < maxStepCalls && t.reads(ctx, open[size]) {
			size++
		}
		if err := t.runTogether(ctx, open[:size]); err != nil {
			return err
		}
		open = open[size:]
	}
	t.progress.Hide()
	return t.abandonCalls(fmt.Sprintf("one step can make at most %d calls.", maxStepCalls))
}

func (t *turn) countRepeats(open []openCall) error {
	for _, call := range open {
		same := llm.Call{Name: call.Name, Arguments: call.Arguments}
		if t.repeats[same]++; t.repeats[same] > MaxRepeats {
			return &skills.Problem{
				What: fmt.Sprintf("I stopped because the model kept repeating the same call of %s.", markdown.Literal(text.Clip(call.Name, 64))),
				Fix:  "Try asking another way.",
			}
		}
	}
	return nil
}

func (t *turn) reads(ctx context.Context, call openCall) bool {
	tool, _, _ := t.skills.Tool(ctx, call.Name) // the gate reports what is wrong
	return tool.Effect == skills.Read
}

func (t *turn) runTogether(ctx context.Context, calls []openCall) error {
	var names []string
	outcomes := make([]gate.Outcome, len(calls))
	var group errgroup.Group
	group.SetLimit(parallelReads)
	for _, call := range calls {
		if _, _, err := t.skills.Tool(ctx, call.Name); err == nil && !slices.Contains(names, "`"+call.Name+"`") {
			names = append(names, "`"+call.Name+"`")
		}
	}
	if len(names) > 0 {
		t.progress.Show(t.said, "", "Running "+strings.Join(names, ", ")+"…")
	}
	ctx = t.forSubagents(ctx)
	for i, call := range calls {
		request := t.gateRequest(call)
		group.Go(func() (err error) {
			outcomes[i], err = t.Gate.Do(ctx, request)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for i, call := range calls {
		t.settle(call, outcomes[i])
	}
	if slices.ContainsFunc(outcomes, func(o gate.Outcome) bool { return o.State == gate.Moved }) {
		return errMoved
	}
	if last := calls[len(calls)-1]; last.index == min(last.of, maxStepCalls)-1 {
		t.pending = append(t.pending, t.postCards)
	}
	return t.commit()
}

// abandonCalls gives each open call a result without running it.
func (t *turn) abandonCalls(why string) error {
	for _, call := range t.openCalls() {
		outcome, err := t.Gate.Abandon(t.gateRequest(call), why)
		if err != nil {
			return err
		}
		t.settle(call, outcome)
	}
	return nil
}

func (t *turn) gateRequest(call openCall) gate.Request {
	asked := t.call(call.key)
	asked.ResultBytes = t.resultBytes(call.of)
	var movedFrom int64
	if from := t.Items[0].Handover; from != nil {
		movedFrom = from.Turn
	}
	return gate.Request{
		MovedFrom: movedFrom, Call: asked, Policy: t.Policy, Loaded: slices.Concat(t.inherited, t.session.Skills), Turn: t.Items[0].ID, User: t.Items[0].From.ID,
		Tool: call.Name, Arguments: call.Arguments, Marked: t.session.Marked, Words: t.words,
		Vouched: func(url string) (bool, error) {
			entries, err := t.session.Family(t.DB)
			return err == nil && gate.Vouched(entries, url), err
		},
	}
}

func (t *turn) settle(call openCall, outcome gate.Outcome) {
	t.append(outcomeEntry(llm.Message{Role: llm.ToolResult, CallID: call.ID, Text: t.absorb(call, outcome)}, outcome))
}

func outcomeEntry(message llm.Message, outcome gate.Outcome) journal.Entry {
	return journal.Entry{Message: message, Pictures: outcome.Pictures, Relayed: outcome.Relayed, Computed: outcome.Computed, Failed: outcome.State != gate.Done}
}

// absorb takes on what an outcome means for the conversation, and returns its text as the model gets it.
func (t *turn) absorb(call openCall, outcome gate.Outcome) string {
	t.session.Marked = t.session.Marked || outcome.Marks
	t.interrupted = t.interrupted || outcome.State == gate.Pending || outcome.State == gate.Failed && outcome.Notice != ""
	t.load(outcome.Loads)
	if outcome.Notice != "" {
		t.send(outbox.Message{Key: "outcome:" + t.Items[0].Key + ":" + cmp.Or(outcome.Topic, call.key), Text: outcome.Notice})
	}
	for i, file := range outcome.Files {
		t.sendFile(fmt.Sprint("file:", call.key, ":", i), file)
	}
	t.pending = append(t.pending, outcome.Record)
	return t.folder().Cap(call.Name+".txt", outcome.Text, t.resultBytes(call.of))
}

func (t *turn) postCards(tx *store.Tx) error { return t.Gate.PostCards(tx, t.Conversation) }
