package gate

import (
	"slices"
	"strings"
	"time"

	"errand/internal/store"
	"errand/skills"
)

// TaskLife is how long "Allow for this task" lasts, unless /new comes first.
const TaskLife = time.Hour

// A Rule lets one person's calls of one tool reach one destination without asking.
type Rule struct {
	ID          int64
	Tool        string
	Effect      skills.Effect
	Account     string
	Destination string
}

// ruleDestinations returns what a rule for this plan would name, or nil if no rule may cover it.
func (c *call) ruleDestinations(plan skills.Plan) (named []string) {
	if plan.Effect == skills.Destroy || plan.Public && !plan.Task || plan.NeedsOwner || c.Policy.of(c.Tool) == AlwaysAsk {
		return nil
	}
	for _, destination := range plan.Destinations {
		at := strings.LastIndex(destination, "@")
		if at > 0 && slices.ContainsFunc(c.MailDomains, func(own string) bool { return strings.EqualFold(own, destination[at+1:]) }) {
			destination = "anyone at " + destination[at+1:]
		}
		named = append(named, destination)
	}
	return distinct(named)
}

func (c *call) coveredByRules(plan skills.Plan) (bool, error) {
	needed := c.ruleDestinations(plan)
	if len(needed) == 0 {
		return false, nil
	}
	allowed, err := store.All(c.DB, store.Column[string],
		`SELECT destination FROM rules WHERE person = $1 AND agent = $2 AND tool = $3 AND effect = $4 AND account = $5
			AND (conversation = 0 OR conversation = $6 AND expires_at > $7)`,
		c.Call.Asker.ID, c.Call.Agent, c.Tool, plan.Effect, c.Call.Account.Name, c.Call.Conversation, store.Now())
	return !slices.ContainsFunc(needed, func(destination string) bool { return !slices.Contains(allowed, destination) }), err
}

// AlwaysAllow stores the rules that the approval's card offered.
func (a Approval) AlwaysAllow(tx *store.Tx) error {
	if len(a.Covers) == 0 {
		return &skills.Problem{What: a.title() + " cannot be allowed for good.", Fix: "Approve it just this once."}
	}
	var conversation, expires int64
	if a.Plan.Task {
		conversation, expires = a.Conversation, time.Now().Add(TaskLife).UnixMilli()
	}
	for _, destination := range a.Covers {
		err := tx.Exec(`
			INSERT INTO rules (person, agent, tool, effect, account, destination, conversation, expires_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
			ON CONFLICT (person, agent, tool, effect, account, destination, conversation) DO UPDATE SET expires_at = $8`,
			a.Person, a.Agent, a.Tool, a.Plan.Effect, a.Account.Name, destination, conversation, expires)
		if err != nil {
			return err
		}
	}
	return nil
}

// Rules returns a person's standing rules.
func Rules(q store.Querier, person int64) ([]Rule, error) {
	return store.All(q, func(r *Rule) []any { return []any{&r.ID, &r.Tool, &r.Effect, &r.Account, &r.Destination} },
		`SELECT id, tool, effect, account, destination FROM rules WHERE person = $1 AND (conversation = 0 OR expires_at > $2) ORDER BY id`, person, store.Now())
}

// EndTask removes the rules that were made for a conversation's current task.
func EndTask(tx *store.Tx, conversation int64) error {
	return tx.Exec(`DELETE FROM rules WHERE conversation = $1`, conversation)
}

// Revoke removes one of a person's rules, and reports whether they had it.
func Revoke(tx *store.Tx, person, id int64) (bool, error) {
	return tx.Change(`DELETE FROM rules WHERE person = $1 AND id = $2`, person, id)
}

// RevokeSkill removes everyone's rules for a skill's runs, when another skill may get its id.
func RevokeSkill(tx *store.Tx, id string) error {
	return tx.Exec(`DELETE FROM rules WHERE destination = $1`, skills.SkillDestination(id))
}

// Move gives one person's calls and rules to another, when their accounts are linked.
func Move(tx *store.Tx, from, to int64) error {
	for _, query := range []string{
		`INSERT INTO rules (person, agent, tool, effect, account, destination)
			SELECT $2, agent, tool, effect, account, destination FROM rules WHERE person = $1 AND conversation = 0 ON CONFLICT DO NOTHING`,
		`DELETE FROM rules WHERE person = $1 AND person <> $2`,
		`UPDATE calls SET person = $2 WHERE person = $1`,
	} {
		if err := tx.Exec(query, from, to); err != nil {
			return err
		}
	}
	return nil
}
