// Package budget records what model calls use, and holds people, agents and routines to daily caps.
package budget

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"errand/internal/store"
	"errand/llm"
	"errand/skills"
)

const (
	// DefaultRoutineTokens caps a routine's day unless the config says otherwise, since nobody watches it run.
	DefaultRoutineTokens = 1_000_000
	warnAt               = 0.8
	priceUnit            = 1e6
)

// Config is the block budgets.
type Config struct {
	Prices  map[string]Price `yaml:"prices"` // by model
	Person  Cap              `yaml:"person"`
	Agent   Cap              `yaml:"agent"`
	Routine Cap              `yaml:"routine"`
}

// A Price is for a million tokens.
type Price struct {
	Input  float64  `yaml:"input"`
	Cached *float64 `yaml:"cached"` // Input if absent
	Output float64  `yaml:"output"`
}

// A Cap limits one day of each person, agent or routine. Zero is no limit.
type Cap struct {
	Tokens int     `yaml:"tokens"`
	Cost   float64 `yaml:"cost"`
}

// Validate refuses a cap that could never be reached.
func (c Config) Validate() error {
	if len(c.Prices) == 0 && c.Person.Cost+c.Agent.Cost+c.Routine.Cost > 0 {
		return &skills.Problem{What: "a cap on cost needs prices;", Fix: "add them under budgets.prices"}
	}
	return nil
}

// A Spender is whom a call is charged to. Routine is 0 outside one.
type Spender struct {
	Agent   string
	Person  int64
	Routine int64
}

// A Ledger counts by the days of its zone.
type Ledger struct {
	Config
	Zone *time.Location
	Now  func() time.Time
}

func (l *Ledger) day(ago int) string {
	return l.Now().In(l.Zone).AddDate(0, 0, -ago).Format(time.DateOnly)
}

// Record adds one model call.
func (l *Ledger) Record(tx *store.Tx, by Spender, model string, use llm.Usage) error {
	price := l.Prices[model]
	cost := (float64(use.Input-use.Cached)*price.Input + float64(use.Cached)**cmp.Or(price.Cached, &price.Input) + float64(use.Output)*price.Output) / priceUnit
	return tx.Exec(`
		INSERT INTO token_use (day, person, agent, routine, model, calls, input, cached, output, cost) VALUES ($1, $2, $3, $4, $5, 1, $6, $7, $8, $9)
		ON CONFLICT (day, person, agent, routine, model) DO UPDATE SET calls = token_use.calls + 1,
			input = token_use.input + $6, cached = token_use.cached + $7, output = token_use.output + $8, cost = token_use.cost + $9`,
		l.day(0), by.Person, by.Agent, by.Routine, model, use.Input, use.Cached, use.Output, cost)
}

// A Notice is about one cap on one day, which its Key names.
type Notice struct{ Key, Text string }

// Spent is the cause of the Problem with which Check stops a call.
type Spent struct{ Notice }

func (s *Spent) Error() string { return s.Text }

// Check returns a Problem if a cap is used up, and otherwise a warning for each that nearly is.
func (l *Ledger) Check(q store.Querier, by Spender) (warnings []Notice, err error) {
	const sum = `SELECT COALESCE(SUM(input + output), 0), COALESCE(SUM(cost), 0) FROM token_use WHERE day = $1 AND `
	type limit struct {
		Cap
		setting, whose, query string
		id                    any
	}
	limits := []limit{{l.Person, "person", "Your", sum + `person = $2`, by.Person}, {l.Agent, "agent", "This agent's", sum + `agent = $2`, by.Agent}}
	if by.Routine != 0 {
		limits = append(limits, limit{cmp.Or(l.Routine, Cap{Tokens: DefaultRoutineTokens}), "routine", "This routine's", sum + `routine = $2`, by.Routine})
	}
	for _, limit := range limits {
		if limit.Cap == (Cap{}) {
			continue
		}
		used, _, err := store.One(q, func(c *Cap) []any { return []any{&c.Tokens, &c.Cost} }, limit.query, l.day(0), limit.id)
		if err != nil {
			return nil, err
		}
		share, amount := limit.share(used)
		key := fmt.Sprint(l.day(0), ":", limit.setting, ":", limit.id)
		if share >= 1 {
			problem := &skills.Problem{
				What: fmt.Sprintf("%s daily budget is used up: %s.", limit.whose, amount),
				Fix:  fmt.Sprintf("It starts again at midnight, %s time; an owner can raise `budgets.%s`.", l.Zone, limit.setting),
			}
			problem.Cause = &Spent{Notice{"spent:" + key, problem.Error()}}
			return nil, problem
		}
		if share >= warnAt {
			warnings = append(warnings, Notice{"budget:" + key, fmt.Sprintf("%s daily budget is %.0f%% used: %s.", limit.whose, math.Floor(100*share), amount)})
		}
	}
	return warnings, nil
}

// share returns the part of the cap that is used, by whichever of tokens and cost is nearer to it.
func (c Cap) share(used Cap) (share float64, amount string) {
	if c.Tokens > 0 {
		share, amount = float64(used.Tokens)/float64(c.Tokens), fmt.Sprintf("%d of %d tokens", used.Tokens, c.Tokens)
	}
	if c.Cost > 0 && used.Cost/c.Cost >= share {
		share, amount = used.Cost/c.Cost, fmt.Sprintf("a cost of %.2f of %.2f", used.Cost, c.Cost)
	}
	return share, amount
}

// Move charges one person's use to another, when their accounts are linked.
func Move(tx *store.Tx, from, to int64) error {
	return errors.Join(tx.Exec(`
		INSERT INTO token_use (day, person, agent, routine, model, calls, input, cached, output, cost)
		SELECT day, $2, agent, routine, model, calls, input, cached, output, cost FROM token_use WHERE person = $1
		ON CONFLICT (day, person, agent, routine, model) DO UPDATE SET calls = token_use.calls + excluded.calls, input = token_use.input + excluded.input,
			cached = token_use.cached + excluded.cached, output = token_use.output + excluded.output, cost = token_use.cost + excluded.cost`, from, to),
		tx.Exec(`DELETE FROM token_use WHERE person = $1`, from))
}
