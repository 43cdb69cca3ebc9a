// Package gate stands between the model and every tool: it checks a call, decides whether it may
// run, records it before it starts, and never repeats an action whose outcome is unclear.
package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"errand/internal/store"
	"errand/internal/text"
	"errand/skills"
)

// State is how far a call has come.
type State string

const (
	Running State = "running"
	Done    State = "done"
	Failed  State = "failed"
	Refused State = "refused"
	Unknown State = "unknown" // it may or may not have taken effect
)

// A Gate runs one agent's tools.
type Gate struct {
	DB     *store.DB
	Skills *skills.Set
	Scrub  *strings.Replacer
}

// A Request is one tool call with all that the decision rests on.
type Request struct {
	Call         *skills.Call
	Conversation int64
	Turn         int64
	Tool         string
	Arguments    string

	Marked   bool   // the model has read an outsider's words
	Words    string // what the asker wrote in this turn
	Approved bool   // the operator has agreed beforehand
}

// An Outcome is what became of a Request. Its Text is for the model.
type Outcome struct {
	skills.Result
	State State
	// Marks says that the text may hold an outsider's words.
	Marks bool
	// Notice is for the person, whatever the model makes of the outcome.
	Notice string

	request Request
	effect  skills.Effect
}

// Do takes a request through the gate. It may be given the same request again after a crash.
// An error means that the outcome could not be stored or that ctx ended first.
func (g *Gate) Do(ctx context.Context, request Request) (Outcome, error) {
	outcome, err := g.do(ctx, request)
	outcome.request, outcome.Text = request, g.Scrub.Replace(cmp.Or(outcome.Text, "Done."))
	return outcome, err
}

func (g *Gate) do(ctx context.Context, request Request) (Outcome, error) {
	started, err := g.started(request)
	if err != nil {
		return Outcome{}, err
	}
	tool, _, ok := g.Skills.Tool(request.Tool)
	if !ok && started != "" && started != skills.Read {
		return unknown(request.Tool, started), nil
	}
	if !ok {
		return Outcome{State: Failed, Result: skills.Text("Error: there is no tool %q. get_skill shows a skill's tools.", text.Clip(request.Tool, 64))}, nil
	}
	bound, err := tool.Bind(request.Call, json.RawMessage(request.Arguments))
	if err != nil {
		return Outcome{State: Failed, Result: skills.Text("Error: %v", err)}, nil
	}
	call := &call{tool: tool, bound: bound, effect: cmp.Or(started, tool.Effect)}
	if started != "" {
		return call.recover(ctx)
	}

	plan, err := guarded(ctx, tool, bound.Prepare)
	if err != nil {
		return call.failed(err), ctx.Err()
	}
	call.effect = plan.Effect
	rule, err := g.decide(request, plan)
	if err != nil {
		return Outcome{}, err
	}
	if rule != nil && !request.Approved {
		return Outcome{State: Refused, effect: plan.Effect, Result: skills.Text("Refused, and not done: %v", rule)}, nil
	}
	if err := ctx.Err(); err != nil {
		return Outcome{}, err
	}
	if err := g.DB.Write(Outcome{State: Running, request: request, effect: plan.Effect}.Record); err != nil {
		return Outcome{}, err
	}
	return call.run(ctx)
}

// Abandon closes a call that will not be run or resumed.
func (g *Gate) Abandon(request Request, why string) (Outcome, error) {
	outcome := Outcome{State: Failed, Result: skills.Text("Not run: %s", why)}
	started, err := g.started(request)
	if started != "" && started != skills.Read {
		outcome = unknown(request.Tool, started)
	}
	outcome.request = request
	return outcome, err
}

// started returns the effect of a call that was running when the bot stopped, else "".
func (g *Gate) started(request Request) (skills.Effect, error) {
	return store.Value[skills.Effect](g.DB, `SELECT effect FROM calls WHERE key = $1 AND state = $2`, request.Call.Key, Running)
}

// Record stores the outcome. It belongs in the transaction that stores what the model is told.
func (o Outcome) Record(tx *store.Tx) error {
	r := o.request
	return tx.Exec(`
		INSERT INTO calls (key, conversation, turn, person, tool, arguments, effect, state, at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
		ON CONFLICT (key) DO UPDATE SET state = $8`,
		r.Call.Key, r.Conversation, r.Turn, r.Call.Asker.ID, r.Tool, r.Arguments, o.effect, o.State, store.Now())
}

func unknown(tool string, effect skills.Effect) Outcome {
	return Outcome{
		State: Unknown, effect: effect,
		Result: skills.Text("Outcome unknown: %s may or may not have taken effect. Do not repeat it; the person has been asked to check.", tool),
		Notice: fmt.Sprintf("I cannot tell whether `%s` went through, so I have not repeated it. Please check before you ask again.", tool),
	}
}

func (c *call) failed(err error) Outcome {
	outcome := Outcome{State: Failed, effect: c.effect, Marks: !c.tool.Trusted, Result: skills.Text("Error: %v", err)}
	if errors.Is(err, errPanic) {
		outcome.Notice = fmt.Sprintf("The tool `%s` crashed. The bot's log has the details.", c.tool.Name)
	}
	if problem, ok := errors.AsType[*skills.Problem](err); ok && problem.Cause != nil {
		slog.Warn("a tool failed", "tool", c.tool.Name, "cause", problem.Cause)
	}
	return outcome
}
