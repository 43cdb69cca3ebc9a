// Package gate stands between the model and every tool: it checks a call, decides whether it may
// run or must be approved, records it before it starts, and never repeats an action whose outcome is unclear.
package gate

import (
	"context"
	"encoding/json"
	"slices"

	"errand/internal/outbox"
	"errand/internal/people"
	"errand/internal/store"
	"errand/internal/text"
	"errand/skills"
)

// A Gate runs tools.
type Gate struct {
	DB     *store.DB
	Outbox *outbox.Outbox
	People *people.Directory
	Scrub  text.Scrubber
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
	Call      *skills.Call
	Turn      int64
	User      string // the asker's id on the room's gateway
	Tool      string
	Arguments string

	// MovedFrom is the turn in a room that this one carries on.
	MovedFrom int64
	Policy    Policy
	// Loaded are the skills in the conversation, which may bar a tool.
	Loaded []string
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
	c.Call.MayFetch = func(url string) (bool, error) {
		if !c.Marked || c.Approval != nil {
			return true, nil
		}
		return c.Vouched(url)
	}
	outcome, err := c.do(ctx)
	if err == nil && c.Consent == Ask {
		err = c.askForProposals(ctx, &outcome)
	}
	return c.finish(outcome), err
}

// askForProposals puts what a result proposes through the gate, and tells the model of each.
func (c *call) askForProposals(ctx context.Context, outcome *Outcome) error {
	for _, proposal := range outcome.Proposes {
		request, asked := c.Request, *c.Call
		asked.Key, asked.Account = text.RandomHex(24), skills.Account{}
		request.Call, request.Tool, request.Arguments, request.Approval = &asked, proposal.Tool, string(proposal.Arguments), nil
		// It was a script that chose the arguments, so they always need a person.
		if c.Policy.of(proposal.Tool) != Deny {
			request.Policy = Policy{proposal.Tool: string(AlwaysAsk)}
		}
		proposed, err := c.Do(ctx, request)
		if err != nil {
			return err
		}
		outcome.Text += "\n[" + proposal.Tool + "] " + proposed.Text
	}
	return nil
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
	tool     skills.Tool
	bound    skills.Bound
	effect   skills.Effect
	runsCode bool
	basis    string // what lets it run although it would ask
}

func (c *call) do(ctx context.Context) (Outcome, error) {
	started, err := c.started()
	if err != nil {
		return Outcome{}, err
	}
	if err := c.bind(ctx); err != nil && started && c.effect != skills.Read {
		return c.unknown(), ctx.Err()
	} else if err != nil {
		return c.failed(err), ctx.Err()
	}
	if started {
		return c.recover(ctx, c.mayResume(ctx))
	}

	c.effect = c.tool.Effect
	plan, err := guarded(ctx, c.tool, c.bound.Prepare)
	if err != nil {
		return c.failed(err), ctx.Err()
	}
	c.effect, c.Call.Plan = plan.Effect, plan
	if earlier, err := c.handledBeforeTheMove(); earlier != "" || err != nil {
		return Outcome{State: Refused, Result: skills.Text("Not repeated: this very call was made in the group, where it is %s.", earlier)}, err
	}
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
	if err := c.DB.Write(func(tx *store.Tx) error { return c.start(tx, plan) }); err != nil {
		return Outcome{}, err
	}
	return c.run(ctx)
}

// bind finds the tool, checks that the asker may use it here, and checks the arguments.
func (c *call) bind(ctx context.Context) (err error) {
	c.tool.Trusted = true // so far, every error is our own
	if c.Policy.of(c.Tool) == Deny {
		return errDenied
	}
	tool, skill, err := c.Call.Skills.Tool(ctx, c.Tool)
	if err != nil {
		c.tool.Trusted = skill.Discover == nil // a server's error is an outsider's text
		return err
	}
	if skill.Document != nil && skill.Document.OnlyByName && c.Consent == Ask && c.Approval == nil && !slices.Contains(c.Loaded, skill.ID) {
		return skill.NeedsNaming()
	}
	for _, id := range c.Loaded {
		if loaded, _ := c.Call.Skills.Skill(id); loaded.Document != nil && slices.Contains(loaded.Document.Bars, c.Tool) {
			return &skills.Problem{What: "The skill " + id + " disallows this tool.", Fix: "It stays so until /new."}
		}
	}
	arguments, named := json.RawMessage(c.Arguments), ""
	if skill.Account != nil {
		if named, err = skills.NamedAccount(arguments); err != nil {
			return err
		}
	}
	if err := skill.Admit(ctx, c.Call, named); err != nil {
		return err
	}
	if c.bound, err = tool.Bind(c.Call, arguments); err != nil {
		c.tool.Trusted = skill.Discover == nil && skill.Document == nil // the error shows the schema
		return err
	}
	c.tool, c.runsCode = tool, skill.RunsCode
	return nil
}

func (c *call) handledBeforeTheMove() (State, error) {
	if c.MovedFrom == 0 || c.effect == skills.Read {
		return "", nil
	}
	actions, err := Actions(c.DB, c.MovedFrom)
	for _, action := range actions {
		if action.Tool == c.Tool && action.Arguments == c.Arguments {
			return action.State, nil
		}
	}
	return "", err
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
