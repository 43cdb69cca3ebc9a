package gate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"errand/internal/markdown"
	"errand/internal/store"
	"errand/internal/text"
	"errand/skills"
)

const (
	// ApprovalLife is how long a card works.
	ApprovalLife = 24 * time.Hour
	// MaxPending bounds the approvals that one person can have waiting in a conversation.
	MaxPending = 50
	// tellingArgument is the length from which two calls with an equal argument are probably one task.
	tellingArgument = 12
)

// A proposal is the part of an Approval that never changes.
type proposal struct {
	Plan      skills.Plan    `json:"plan"`
	Arguments string         `json:"arguments"`
	Account   skills.Account `json:"account"`
	Agent     string         `json:"agent"`
	Rule      string         `json:"rule"`
	Marked    bool           `json:"marked,omitempty"`
	// Covers is what "Always allow" would store. It is empty where that is not offered.
	Covers []string `json:"covers,omitempty"`

	AskerName string `json:"asker_name"`
	AskerUser string `json:"asker_user"` // on the conversation's gateway
}

// An Approval is a stored plan that a person may approve once.
type Approval struct {
	proposal
	ID           int64
	Key          string
	Tool         string
	State        State
	Person       int64
	Conversation int64
	Turn         int64
	Card         int64 // the first approval on its card; 0 until that is posted
	PostedAfter  int64
	Expires      time.Time
}

const selectApprovals = `
	SELECT a.proposal, a.id, c.key, c.tool, c.state, c.person, c.conversation, c.turn, a.card, a.posted_after, a.expires_at
	FROM calls c JOIN approvals a ON a.call = c.key `

func approvalFields(a *Approval) []any {
	return []any{store.JSON(&a.proposal), &a.ID, &a.Key, &a.Tool, &a.State, &a.Person, &a.Conversation, &a.Turn, &a.Card, &a.PostedAfter, store.Time(&a.Expires)}
}

// Load returns an approval in any state.
func Load(q store.Querier, id int64) (Approval, bool, error) {
	return store.One(q, approvalFields, selectApprovals+`WHERE a.id = $1`, id)
}

// OnCard returns the approvals that share a card.
func OnCard(q store.Querier, card int64) ([]Approval, error) {
	return store.All(q, approvalFields, selectApprovals+`WHERE a.card = $1 AND a.card <> 0 ORDER BY a.id`, card)
}

// Waiting returns everyone's approvals that can still be decided.
func Waiting(q store.Querier) ([]Approval, error) {
	return store.All(q, approvalFields, selectApprovals+`
		WHERE c.state IN ('pending', 'approved') AND c.state = 'pending' AND a.card <> 0 AND a.expires_at > $1 ORDER BY a.id`, store.Now())
}

// unrun returns a conversation's approvals that may yet run.
func unrun(q store.Querier, conversation int64) ([]Approval, error) {
	return store.All(q, approvalFields, selectApprovals+`
		WHERE c.conversation = $1 AND c.state IN ('pending', 'approved') AND a.expires_at > $2 ORDER BY a.id`, conversation, store.Now())
}

// Decider reports whether a person may approve or deny it.
func (a Approval) Decider(person skills.Person) bool {
	if a.Plan.NeedsOwner {
		return person.Owner
	}
	return person.ID == a.Person
}

func (a Approval) title() string {
	return fmt.Sprintf("#%d %s", a.ID, markdown.Literal(visible(text.Line(a.Plan.Summary))))
}

func (a Approval) matches(plan skills.Plan, account skills.Account) bool {
	// As JSON, since that is the form in which the approved plan was kept.
	stored, _ := json.Marshal(a.Plan)
	now, _ := json.Marshal(plan)
	var kept skills.Plan
	_ = json.Unmarshal(now, &kept)
	now, _ = json.Marshal(kept)
	return account == a.Account && bytes.Equal(stored, now)
}

// ask stores the call for approval. Its card is posted when the step ends.
func (c *call) ask(plan skills.Plan, rule string) (outcome Outcome, err error) {
	err = c.DB.Write(func(tx *store.Tx) error {
		open, err := unrun(tx, c.Call.Conversation)
		if err != nil {
			return err
		}
		open = slices.DeleteFunc(open, func(a Approval) bool { return a.Person != c.Call.Asker.ID })
		for _, same := range open {
			if same.Key == c.Call.Key && c.Approval == nil || same.Tool == c.Tool && same.matches(plan, c.Call.Account) {
				outcome = pending(same.ID, "")
				return c.retire(tx, c.Approval)
			}
		}
		if len(open) >= MaxPending {
			outcome = Outcome{State: Refused, Result: skills.Text("Refused: %d requests are waiting already. The person must approve or deny those first.", len(open))}
			return nil
		}
		asked, replaced := *c, c.Approval
		if replaced != nil {
			// The approved call ends here, and the changed one is another.
			fresh := *c.Call
			fresh.Key, asked.Call = text.RandomHex(24), &fresh
		} else {
			replaced = c.amended(open, plan)
		}
		id, err := asked.propose(tx, plan, rule)
		if err != nil {
			return err
		}
		if outcome = pending(id, ""); replaced != nil {
			outcome = pending(id, fmt.Sprintf(" It replaces #%d; if both are wanted, make that call again.", replaced.ID))
		}
		return c.retire(tx, replaced)
	})
	return outcome, err
}

// start records that the call runs. If it does so unasked, a card that it repeats or changes must not run it again.
func (c *call) start(tx *store.Tx, plan skills.Plan) error {
	if err := c.record(tx, Running); err != nil || c.Approval != nil || plan.Effect == skills.Read {
		return err
	}
	open, err := unrun(tx, c.Call.Conversation)
	if err != nil {
		return err
	}
	open = slices.DeleteFunc(open, func(a Approval) bool { return a.Person != c.Call.Asker.ID || a.State != Pending })
	if at := slices.IndexFunc(open, func(a Approval) bool { return a.Tool == c.Tool && a.matches(plan, c.Call.Account) }); at >= 0 {
		return c.retire(tx, &open[at])
	}
	return c.retire(tx, c.amended(open, plan))
}

func pending(id int64, more string) Outcome {
	return Outcome{State: Pending, Result: skills.Text(
		"Not done yet: request #%d awaits approval on a card in the chat, and you will be told the outcome. To change it, call again with the change.%s", id, more)}
}

func (c *call) propose(tx *store.Tx, plan skills.Plan, rule string) (id int64, err error) {
	if err := c.record(tx, Pending); err != nil {
		return 0, err
	}
	asker := c.Call.Asker
	p := proposal{
		Plan: plan, Arguments: c.Arguments, Account: c.Call.Account, Agent: c.Call.Agent, Rule: rule, Marked: c.Marked,
		Covers: c.ruleDestinations(plan), AskerName: asker.Name, AskerUser: c.User,
	}
	return store.Value[int64](tx, `INSERT INTO approvals (call, proposal, expires_at) VALUES ($1, $2, $3) RETURNING id`,
		c.Call.Key, store.JSON(p), time.Now().Add(ApprovalLife).UnixMilli())
}

func (c *call) retire(tx *store.Tx, old *Approval) error {
	if old == nil {
		return nil
	}
	return c.Close(tx, Replaced, 0, *old)
}

// amended picks the request of an earlier turn that this call changes: the one of the same tool
// that shares most recipients and telling arguments with it.
func (c *call) amended(open []Approval, plan skills.Plan) (best *Approval) {
	var mine map[string]json.RawMessage
	_ = json.Unmarshal([]byte(c.Arguments), &mine) // arguments that are no object share nothing
	bestScore := 0
	for _, old := range open {
		if old.Tool != c.Tool || old.State != Pending || old.Turn == c.Turn || plan.Effect == skills.Destroy || plan.Effect == skills.Read {
			continue
		}
		var theirs map[string]json.RawMessage
		_ = json.Unmarshal([]byte(old.Arguments), &theirs)
		score := 0
		for name, value := range mine {
			if len(value) >= tellingArgument && bytes.Equal(value, theirs[name]) {
				score++
			}
		}
		for _, destination := range plan.Destinations {
			if slices.Contains(old.Plan.Destinations, destination) {
				score++
			}
		}
		if score > 0 && score >= bestScore {
			best, bestScore = &old, score
		}
	}
	return best
}

// Close moves approvals on from waiting, and brings their cards up to date.
func (g *Gate) Close(tx *store.Tx, state State, decider int64, approvals ...Approval) error {
	var cards []int64
	for _, a := range approvals {
		if err := tx.Exec(`UPDATE calls SET state = $1, decider = COALESCE(NULLIF($2, 0), decider) WHERE key = $3`, state, decider, a.Key); err != nil {
			return err
		}
		if a.Card != 0 && !slices.Contains(cards, a.Card) {
			cards = append(cards, a.Card)
		}
	}
	for _, card := range cards {
		if err := g.refreshCard(tx, card); err != nil {
			return err
		}
	}
	return nil
}

// Runnable reports whether it is approved and has no outcome yet.
func (a Approval) Runnable() bool { return a.State == Approved || a.State == Running }

// Ending is what the person and the model are told of an approval that was denied or replaced.
func (a Approval) Ending() Outcome {
	if a.State == Replaced {
		return Outcome{State: Pending, Result: skills.Text("Not done: what it would do has changed, so a new card awaits approval.")}
	}
	return Outcome{State: Denied, Notice: "🚫 Denied, and not done: " + a.title(), Result: skills.Text("Denied, and not done. Do not try it again unless asked.")}
}
