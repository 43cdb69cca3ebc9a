package budget

import (
	"fmt"

	"errand/internal/store"
)

// A Use is what one person's chats, or one of their routines, used of one agent and model.
type Use struct {
	Person  string  `json:"person"`
	Agent   string  `json:"agent"`
	Routine int64   `json:"routine"` // 0 for chats
	Model   string  `json:"model"`
	Calls   int     `json:"calls"`
	Input   int     `json:"input_tokens"`
	Cached  int     `json:"cached_tokens"`
	Output  int     `json:"output_tokens"`
	Cost    float64 `json:"cost"` // 0 without a price
}

// Report sums the last days, today included, for one person or, if that is 0, for all.
func (l *Ledger) Report(q store.Querier, days int, person int64) ([]Use, error) {
	return store.All(q, func(u *Use) []any {
		return []any{&u.Person, &u.Agent, &u.Routine, &u.Model, &u.Calls, &u.Input, &u.Cached, &u.Output, &u.Cost}
	}, `SELECT p.name, agent, routine, model, SUM(calls), SUM(input), SUM(cached), SUM(output), SUM(cost)
		FROM token_use u JOIN people p ON p.id = u.person WHERE day >= $1 AND $2 IN (0, person)
		GROUP BY p.id, agent, routine, model ORDER BY SUM(input + output) DESC`, l.day(days-1), person)
}

// Total adds uses up.
func Total(uses []Use) (total Use) {
	for _, use := range uses {
		total.Calls, total.Cost = total.Calls+use.Calls, total.Cost+use.Cost
		total.Input, total.Cached, total.Output = total.Input+use.Input, total.Cached+use.Cached, total.Output+use.Output
	}
	return total
}

// Amount is the use in words.
func (u Use) Amount() string {
	amount := fmt.Sprintf("%d in (%d cached), %d out", u.Input, u.Cached, u.Output)
	if u.Cost > 0 {
		amount += fmt.Sprintf(", costing %.4f", u.Cost)
	}
	return amount
}
