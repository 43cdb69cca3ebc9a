// Package gate stands between the model and every tool: it checks a call, decides whether it may
// run or must be approved, records it before it starts, and never repeats an action whose outcome is unclear.
package gate

import (
	"context"
	"encoding/json"
	"strings"

	"errand/internal/outbox"
	"errand/internal/people"
	"errand/internal/store"
	"errand/internal/text"
	"errand/skills"
)

// A Gate runs one agent's tools.
type Gate struct {
	DB     *store.DB
	Skills *skills.Set
	Outbox *outbox.Outbox
	People *people.Directory
	Scrub  *strings.Replacer
	Policy Policy
	// MailDomains are the team's own. A standing rule for one address there covers the domain.
	MailDomains []string
	// Typed shows a command as it is typed on a gateway.
	Typed func(gateway, command string) string
}

// Consent says what happens to a call that needs approval.
type Consent int

const (
	Ask     Consent = iota // it becomes a card
	Refuse                 // nobody is there to ask
	Granted                // the operator has agreed beforehand
)

// A Request is one tool call with all that the decision rests on.
type Request struct {
	Call         *skills.Call
	Conversation int64
	Turn         int64
	User         string // the asker's id on the room's gateway
	Tool         string
	Arguments    string

	Marked bool   // the model has read an outsider's words
	Words  string // what the asker wrote in this turn
	// Vouched reports whether a URL reached the model whole, before the model wrote it. It is needed with Marked.
	Vouched func(url string) (bool, error)
	Consent Consent
	// Approval is set when this is the call that a person has approved.
	Approval *Approval
}

// Do takes a request through the gate. It may be given the same request again after a crash.
// An error means that the outcome could not be stored or that ctx ended first.
func (g *Gate) Do(ctx context.Context, request Request) (Outcome, error) {
	c := &call{Gate: g, Request: request}
	c.Call.Checkpoint = checkpoint{g.DB, c.Call.Key}
	outcome, err := c.do(ctx)
	return c.finish(outcome), err
}

// Abandon closes a call that will not be run or resumed.
func (g *Gate) Abandon(request Request, why string) (Outcome, error) {
	c := &call{Gate: g, Request: request}
	started, err := c.started()
	if started && c.effect != skills.Read {
		return c.finish(c.unknown()), err
	}
	return c.finish(Outcome{State: Failed, Result: skills.Text("Not run: %s", why)}), err
}

// A call is a request on its way through the gate.
type call struct {
	*Gate
	Request
	tool   skills.Tool
	bound  skills.Bound
	effect skills.Effect
	basis  string // what lets it run although it would ask
}

func (c *call) do(ctx context.Context) (Outcome, error) {
	started, err := c.started()
	if err != nil {
		return Outcome{}, err
	}
	if err := c.bind(ctx); err != nil && started && c.effect != skills.Read {
		return c.unknown(), ctx.Err()
	} else if err != nil {
		outcome := c.failed(err)
		outcome.Marks = false
		return outcome, ctx.Err()
	}
	if started {
		return c.recover(ctx)
	}

	c.effect = c.tool.Effect
	plan, err := guarded(ctx, c.tool, c.bound.Prepare)
	if err != nil {
		return c.failed(err), ctx.Err()
	}
	c.effect = plan.Effect
	rule, err := c.decide(plan)
	switch {
	case err != nil:
		return Outcome{}, err
	case rule == "":
	case c.Consent == Granted:
		c.basis = "--yes"
	case c.Consent == Refuse:
		return Outcome{State: Refused, Result: skills.Text("Refused, and not done: %s Add --yes to approve it.", rule)}, nil
	default:
		return c.ask(plan, rule)
	}
	if err := ctx.Err(); err != nil {
		return Outcome{}, err
	}
	if err := c.DB.Write(c.finish(Outcome{State: Running}).Record); err != nil {
		return Outcome{}, err
	}
	return c.run(ctx)
}

// bind finds the tool, checks that the asker may use it here, and checks the arguments.
func (c *call) bind(ctx context.Context) (err error) {
	tool, skillID, ok := c.Skills.Tool(c.Tool)
	if !ok {
		return &skills.Problem{What: `there is no tool "` + text.Clip(c.Tool, 64) + `".`, Fix: "get_skill shows a skill's tools."}
	}
	if c.Policy.of(c.Tool) == Deny {
		return errDenied
	}
	skill, _ := c.Skills.Skill(skillID)
	arguments, named := json.RawMessage(c.Arguments), ""
	if skill.Account != nil {
		if named, err = skills.NamedAccount(arguments); err != nil {
			return err
		}
	}
	c.tool = tool
	if err := skill.Admit(ctx, c.Call, named); err != nil {
		return err
	}
	c.bound, err = tool.Bind(c.Call, arguments)
	return err
}

// started reports whether the call was running when the bot stopped, and if so sets its effect.
func (c *call) started() (running bool, err error) {
	c.effect, running, err = store.One(c.DB, store.Column[skills.Effect], `SELECT effect FROM calls WHERE key = $1 AND state = $2`, c.Call.Key, Running)
	return running, err
}

type checkpoint struct {
	db  *store.DB
	key string
}

func (c checkpoint) Save(note string) error {
	return c.db.Exec(`UPDATE calls SET checkpoint = $1 WHERE key = $2`, note, c.key)
}

func (c checkpoint) Load() (string, error) {
	return store.Value[string](c.db, `SELECT checkpoint FROM calls WHERE key = $1`, c.key)
}
