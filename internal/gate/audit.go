package gate

import (
	"slices"
	"time"

	"errand/internal/store"
	"errand/skills"
)

// An AuditEntry is one tool call, as an owner may see it.
type AuditEntry struct {
	At         time.Time     `json:"time"`
	Asker      string        `json:"asked_by"`
	Tool       string        `json:"tool"`
	Effect     skills.Effect `json:"effect"`
	Account    string        `json:"account"`
	ApprovedBy string        `json:"approved_by"` // a person, a standing rule, the config or --yes
	DeniedBy   string        `json:"denied_by"`
	Outcome    State         `json:"outcome"`
	// Arguments is empty where Private: a call of another person's direct chat.
	Arguments string `json:"arguments"`
	Private   bool   `json:"private"`
}

// Audit returns the newest calls, oldest first. tool, if set, is the start of the tools' names.
func Audit(q store.Querier, viewer int64, tool string, limit int) ([]AuditEntry, error) {
	entries, err := store.All(q, func(e *AuditEntry) []any {
		return []any{store.Time(&e.At), &e.Asker, &e.Tool, &e.Effect, &e.Account, &e.ApprovedBy, &e.Outcome, &e.Arguments, &e.Private}
	}, `SELECT c.at, asker.name, c.tool, c.effect, c.account, COALESCE(decider.name, c.basis),
			CASE WHEN c.state = 'pending' AND a.expires_at <= $4 THEN 'expired' ELSE c.state END, c.arguments, c.private AND c.person <> $1
		FROM calls c JOIN people asker ON asker.id = c.person
		LEFT JOIN people decider ON decider.id = c.decider LEFT JOIN approvals a ON a.call = c.key
		WHERE SUBSTR(c.tool, 1, LENGTH($2)) = $2 ORDER BY c.id DESC LIMIT $3`, viewer, tool, limit, store.Now())
	for i := range entries {
		if entries[i].Private {
			entries[i].Arguments = ""
		}
		if entries[i].Outcome == Denied {
			entries[i].ApprovedBy, entries[i].DeniedBy = "", entries[i].ApprovedBy
		}
	}
	slices.Reverse(entries)
	return entries, err
}

// An Action is a call that has changed something, or may yet.
type Action struct {
	Tool, Arguments string
	State           State
}

// Actions returns those of a turn.
func Actions(q store.Querier, turn int64) ([]Action, error) {
	return store.All(q, func(a *Action) []any { return []any{&a.Tool, &a.Arguments, &a.State} }, `
		SELECT tool, arguments, state FROM calls WHERE turn = $1 AND effect <> 'read' AND state NOT IN ('failed', 'refused', 'moved') ORDER BY id`, turn)
}
