package gate

import (
	"path"
	"slices"
	"strings"

	"errand/internal/fulltext"
	"errand/internal/store"
	"errand/skills"
)

// A Setting overrides the gate's own decision on a tool.
type Setting string

const (
	Allow     Setting = "allow"
	AlwaysAsk Setting = "ask"
	Deny      Setting = "deny"
)

// A Policy maps tool names, or patterns such as "gmail_*", to settings.
type Policy map[string]string

// of returns the setting of the tool's own name, else that of the longest pattern, else "".
func (p Policy) of(tool string) Setting {
	best := ""
	for pattern := range p {
		if matches, _ := path.Match(pattern, tool); matches && (len(pattern) > len(best) || len(pattern) == len(best) && pattern < best) {
			best = pattern
		}
	}
	if own, ok := p[tool]; ok {
		return Setting(own)
	}
	return Setting(p[best])
}

// Check refuses a pattern that matches nothing, since a mistyped "deny" would deny nothing.
func (p Policy) Check(set *skills.Set) error {
	for pattern := range p {
		if !slices.ContainsFunc(set.All(), func(skill skills.Skill) bool {
			return (skill.Off != "" || skill.Discover != nil) && strings.HasPrefix(pattern, skill.ID+"_") || slices.ContainsFunc(skill.Tools, func(tool skills.Tool) bool {
				matches, _ := path.Match(pattern, tool.Name)
				return matches
			})
		}) {
			return &skills.Problem{What: "An agent's `approvals` names " + pattern + ", which is no tool.", Fix: "Take the entry out, and look the name up with `bot tools list`."}
		}
	}
	return nil
}

// decide returns the rule by which the call needs approval, or "" if it may run.
func (c *call) decide(plan skills.Plan) (rule string, err error) {
	if c.Approval != nil {
		if c.Approval.matches(plan, c.Call.Account) {
			return "", nil
		}
		return "What it would do has changed since it was approved.", nil
	}
	if plan.NeedsOwner {
		return "A change for the whole team needs an owner's confirmation.", nil
	}
	setting := c.Policy.of(c.Tool)
	if plan.Effect != skills.Read {
		doubtful, err := store.Value[bool](c.DB, `SELECT TRUE FROM calls WHERE turn = $1 AND tool = $2 AND state = 'unknown' AND turn <> 0`, c.Turn, c.Tool)
		if doubtful || err != nil {
			return "An earlier call of this tool may have gone through.", err
		}
	}
	if setting == AlwaysAsk {
		return "The config has this tool ask each time.", nil
	}
	if rule, err = c.standardRule(plan); rule == "" || err != nil {
		return rule, err
	}
	if setting == Allow {
		c.basis = "config"
		return "", nil
	}
	if plan.Waived {
		c.basis = "loosened skill"
		return "", nil
	}
	if covered, err := c.coveredByRules(plan); !covered {
		return rule, err
	}
	c.basis = "standing rule"
	return "", nil
}

func (c *call) standardRule(plan skills.Plan) (string, error) {
	const marked = "This conversation has read text from outside, and "
	switch {
	case plan.Effect == skills.Destroy:
		return "It cannot be taken back.", nil
	case plan.Effect != skills.Read && plan.Effect != skills.Write:
		return "It reaches other people.", nil
	case !c.Marked:
		return "", nil
	case plan.Effect == skills.Write && !plan.Quiet && !c.inOwnWords(plan):
		return marked + "this changes something that lasts or that others see.", nil
	case plan.Headers:
		return marked + "the model wrote headers.", nil
	}
	for _, url := range append(urlsInArguments(c.Arguments), plan.URLs...) {
		if vouched, err := c.Vouched(url); !vouched {
			return marked + "the model wrote a URL of its own.", err
		}
	}
	return "", nil
}

// inOwnWords allows for the ways in which a model restates "I": by name, or as the user.
func (c *call) inOwnWords(plan skills.Plan) bool {
	return fulltext.Covers(c.Words, plan.Words, "user "+c.Call.Asker.Name)
}
