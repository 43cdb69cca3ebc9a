// Package calc is the skill for arithmetic and dates, which a model cannot be trusted to do in its head.
package calc

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"errand/skills"
)

type evalArgs struct {
	Expression string `json:"expression" jsonschema:"such as round(19.99 * 3 + 7%, 2)"`
}

type dateArgs struct {
	Date   string `json:"date,omitempty" jsonschema:"now (default), today, 2027-02-01, 2027-02-01 14:30, 9am, next friday 9:00"`
	Add    string `json:"add,omitempty" jsonschema:"steps in order: +1 month -3 business days +2 hours, last monday"`
	Until  string `json:"until,omitempty" jsonschema:"a second date, for the difference"`
	Zone   string `json:"zone,omitempty" jsonschema:"IANA zone of the dates; default the asker's"`
	ToZone string `json:"to_zone,omitempty" jsonschema:"IANA zone to convert to"`
}

// Skill returns the calc skill.
func Skill() skills.Skill {
	return skills.Skill{
		ID:          "calc",
		Description: "arithmetic, dates and time zones",
		Tier:        skills.Core,
		Tools: []skills.Tool{
			skills.NewTool(skills.Def[evalArgs]{
				Name: "calc_eval",
				Description: "Exact arithmetic: + - * / ^ mod ! ( ), 15% of 80, pi, e, " +
					"sqrt, round, min, max, sum, avg, ln, log10, sin(30 deg) and the like.",
				Effect: skills.Read, Trusted: true,
				Run: func(_ context.Context, _ *skills.Call, in evalArgs) (skills.Result, error) {
					text, err := evaluate(in.Expression)
					return skills.Result{Text: text}, err
				},
			}),
			skills.NewTool(skills.Def[dateArgs]{
				Name:        "calc_date",
				Description: "A date's weekday and ISO week; add to it, find the time until another, or convert its zone.",
				Effect:      skills.Read, Trusted: true,
				Run: func(_ context.Context, call *skills.Call, in dateArgs) (skills.Result, error) {
					text, err := answerDate(in, time.Now().In(cmp.Or(call.Asker.Zone, time.UTC)))
					return skills.Result{Text: text}, err
				},
			}),
		},
	}
}

func problem(what, fix string) error { return &skills.Problem{What: what, Fix: fix} }

// notes tell the model how its input was read, where there was a choice.
type notes []string

func (n *notes) note(text string) {
	if !slices.Contains(*n, text) {
		*n = append(*n, text)
	}
}

func (n *notes) below(lines ...string) string { return strings.Join(slices.Concat(lines, *n), "\n") }
