// Package skills defines what the bot can do: typed tools, grouped into skills.
package skills

import (
	"context"
	"fmt"
	"slices"
)

// Tier says how a skill comes to be on.
type Tier string

const (
	Core     Tier = "core"     // always
	Platform Tier = "platform" // by its credentials
	AddOn    Tier = "add-on"
)

// A Skill is a name, a description, optional instructions and optional tools.
type Skill struct {
	ID           string
	Description  string // a few words: it stands in every request
	Instructions string // what get_skill returns
	Tier         Tier
	Tools        []Tool
	// Discover is set for a skill whose tools must be fetched or parsed, and is called only when they are
	// needed, often, so it caches. Their names start with the ID and an underscore.
	Discover func(context.Context) ([]Tool, error)
	// Close, if set, is called when the bot stops.
	Close func() error
	// Off says what to set to switch the skill on. It is empty for a skill that is ready.
	Off string
	// Allow is who may use the skill. Empty means everyone admitted.
	Allow Allow
	// Account is set for a skill that acts through a person's or a shared account. It chooses the one
	// for this asker and room; named is the call's optional "account" argument, which the Set adds to
	// each tool. It fails with ErrPersonal or a *Tell where those apply.
	Account func(ctx context.Context, call *Call, named string) (Account, error)
	// Check is optional. It tries the skill's credentials.
	Check func(context.Context) []Finding
}

// Admit checks that the asker may use the skill in this room, and sets the call's Account.
func (s Skill) Admit(ctx context.Context, call *Call, namedAccount string) (err error) {
	if len(s.Allow) > 0 && !s.Allow.Permits(call) {
		return &Problem{What: fmt.Sprintf("The skill %s is not open to this person here.", s.ID), Fix: "An owner can add them or the room to its `allow` in the config."}
	}
	if s.Account != nil {
		call.Account, err = s.Account(ctx, call, namedAccount)
	}
	return err
}

// A Set is one agent's skills, in a fixed order.
type Set struct {
	all   []Skill
	tools map[string]member
}

type member struct {
	skill string
	tool  Tool
}

// NewSet refuses a skill id or tool name that is used twice.
func NewSet(list ...Skill) (*Set, error) {
	set := &Set{tools: map[string]member{}}
	for _, skill := range list {
		if _, taken := set.Skill(skill.ID); taken {
			return nil, fmt.Errorf("two skills are named %q: rename one", skill.ID)
		}
		if skill.Account != nil {
			skill.Tools = withAccountArgument(skill.Tools)
		}
		set.all = append(set.all, skill)
		if skill.Off != "" {
			continue
		}
		for _, tool := range skill.Tools {
			if other, taken := set.tools[tool.Name]; taken {
				return nil, fmt.Errorf("the skills %q and %q both have a tool %q: rename one", other.skill, skill.ID, tool.Name)
			}
			set.tools[tool.Name] = member{skill.ID, tool}
		}
	}
	return set, nil
}

// All returns every skill, those that are off too.
func (s *Set) All() []Skill { return s.all }

// Ready returns the skills that are on.
func (s *Set) Ready() []Skill {
	return slices.DeleteFunc(slices.Clone(s.all), func(skill Skill) bool { return skill.Off != "" })
}

// Skill finds a skill, on or off.
func (s *Set) Skill(id string) (Skill, bool) {
	at := slices.IndexFunc(s.all, func(skill Skill) bool { return skill.ID == id })
	if at < 0 {
		return Skill{}, false
	}
	return s.all[at], true
}

// Tool finds a tool of a skill that is on.
func (s *Set) Tool(name string) (tool Tool, skillID string, ok bool) {
	found, ok := s.tools[name]
	return found.tool, found.skill, ok
}
