package skills

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"errand/internal/text"
)

const (
	// listingBytes is what the add-ons may add to every request, however many there are.
	listingBytes     = 2800
	descriptionBytes = 200
)

// A Set is one agent's skills, in a fixed order. It never changes.
type Set struct {
	all     []Skill
	byID    map[string]int
	tools   map[string]member
	always  []Tool
	listing string
}

// A member is the place of a tool in Set.all.
type member struct{ skill, tool int }

// NewSet refuses a skill id that is used twice, and a tool name that two ready skills use.
func NewSet(list ...Skill) (*Set, error) {
	set := &Set{all: slices.Clone(list), byID: make(map[string]int, len(list)), tools: map[string]member{}}
	for at, skill := range set.all {
		if _, taken := set.byID[skill.ID]; taken {
			return nil, fmt.Errorf("two skills are named %q: rename one", skill.ID)
		}
		if set.byID[skill.ID] = at; skill.Account != nil {
			set.all[at].Tools = withAccountArgument(skill.Tools)
		}
		for i, tool := range set.all[at].Tools {
			other, taken := set.tools[tool.Name]
			switch {
			case taken && skill.Off != "":
				continue
			case taken && set.all[other.skill].Off == "":
				return nil, fmt.Errorf("the skills %q and %q both have a tool %q: rename one", set.all[other.skill].ID, skill.ID, tool.Name)
			case tool.Always && skill.Off == "":
				set.always = append(set.always, tool)
			}
			set.tools[tool.Name] = member{at, i}
		}
	}
	set.list()
	return set, nil
}

// list names the skills that loading would add something to, and offers a search if they are too many.
func (s *Set) list() {
	var listing strings.Builder
	room, unlisted := listingBytes, 0
	for _, skill := range s.all {
		adds := skill.Instructions != "" || skill.Discover != nil || skill.Document != nil || slices.ContainsFunc(skill.Tools, func(t Tool) bool { return !t.Always })
		if !adds || !skill.Listed() {
			continue
		}
		line := "- " + skill.ID + ": " + text.Clip(text.Line(text.Head(skill.Description, 2*descriptionBytes)), descriptionBytes) + "\n"
		if skill.Tier == AddOn {
			if room -= len(line); room < 0 {
				unlisted++
				continue
			}
		}
		listing.WriteString(line)
	}
	if search, ok := s.tools[SearchTool]; ok && unlisted > 0 {
		fmt.Fprintf(&listing, "%s finds %d more.\n", SearchTool, unlisted)
		s.always = append(s.always, s.all[search.skill].Tools[search.tool])
	}
	s.listing = listing.String()
}

// Listed reports whether the model may know of the skill and load it.
func (s Skill) Listed() bool {
	return s.Off == "" && s.Description != "" && (s.Document == nil || !s.Document.OnlyByName)
}

// Listing is the list of skills for the system prompt.
func (s *Set) Listing() string { return s.listing }

// All returns every skill, those that are off too.
func (s *Set) All() []Skill { return s.all }

// Ready returns the skills that are on.
func (s *Set) Ready() []Skill {
	return slices.DeleteFunc(slices.Clone(s.all), func(skill Skill) bool { return skill.Off != "" })
}

// Skill finds a skill, on or off.
func (s *Set) Skill(id string) (Skill, bool) {
	if at, ok := s.byID[id]; ok {
		return s.all[at], true
	}
	return Skill{}, false
}

// Tool finds a tool of a skill that is on, loaded or not. Its error is meant for the model.
func (s *Set) Tool(ctx context.Context, name string) (Tool, Skill, error) {
	if found, ok := s.tools[name]; ok {
		skill := s.all[found.skill]
		return skill.Tools[found.tool], skill, skill.Ready()
	}
	for end := len(name); end > 0; end = strings.LastIndexByte(name[:end], '_') {
		if skill, ok := s.Skill(name[:end]); ok && end < len(name) {
			tools, err := skill.AllTools(ctx)
			if at := slices.IndexFunc(tools, func(t Tool) bool { return t.Name == name }); at >= 0 {
				return tools[at], skill, nil
			}
			if err = cmp.Or(skill.Ready(), err); err != nil {
				return Tool{}, skill, err
			}
		}
	}
	return Tool{}, Skill{}, &Problem{What: fmt.Sprintf("there is no tool %q.", text.Clip(name, 64)), Fix: "get_skill, or `bot tools list`, shows the tools."}
}

// Offered returns the tools that are always there, then those of each Result.Loads, in that order.
// A skill that has gone, or cannot be reached, adds none.
func (s *Set) Offered(ctx context.Context, loaded []string) []Tool {
	offered := slices.Clip(s.always)
	for _, load := range loaded {
		id, only, _ := strings.Cut(load, "/")
		skill, _ := s.Skill(id)
		tools, _ := skill.AllTools(ctx)
		for _, tool := range tools {
			if skill.Off == "" && (only == "" || only == tool.Name) && !slices.ContainsFunc(offered, func(t Tool) bool { return t.Name == tool.Name }) {
				offered = append(offered, tool)
			}
		}
	}
	return offered
}

// Only returns the set with every skill switched off that keep does not accept.
func (s *Set) Only(why string, keep func(Skill) bool) (*Set, error) {
	list := slices.Clone(s.all)
	for i, skill := range list {
		if !keep(skill) {
			list[i].Off = NotAllowed + ": " + why
		}
	}
	return NewSet(list...)
}

// Narrow returns a set that has only these tools, with what must be loaded for all of them to be offered.
// The written skills stay, unlisted and without their tools, for the commands that name one.
func (s *Set) Narrow(ctx context.Context, names []string) (narrow *Set, loads []string, err error) {
	var list []Skill
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		tool, skill, missing := s.Tool(ctx, name)
		if missing != nil {
			return nil, nil, &Problem{What: "Its tool " + name + " cannot be used: " + missing.Error()}
		}
		at := slices.IndexFunc(list, func(kept Skill) bool { return kept.ID == skill.ID })
		if at < 0 {
			skill.Description, skill.Tools, skill.Discover = "", nil, nil
			list, at, loads = append(list, skill), len(list), append(loads, skill.ID)
		}
		list[at].Tools = append(list[at].Tools, tool)
	}
	for _, skill := range s.all {
		if skill.Document != nil && !slices.Contains(loads, skill.ID) {
			list = append(list, Skill{ID: skill.ID, Tier: skill.Tier, Off: skill.Off, Document: skill.Document})
		}
	}
	narrow, err = NewSet(list...)
	return narrow, loads, err
}
