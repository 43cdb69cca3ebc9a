package daemon

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"errand/internal/gate"
	"errand/skills"
	"errand/skills/library"
	"errand/skills/manifest"
)

// A staffed agent is one with its skills.
type staffed struct {
	Agent
	bot *Bot

	mu      sync.Mutex
	entries []*library.Entry // from which set was built
	set     *skills.Set
}

// skills returns the set, built anew if the library has changed.
func (a *staffed) skills() (*skills.Set, error) {
	entries, err := a.bot.library.Entries()
	if err != nil {
		return nil, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.set == nil || len(entries) != len(a.entries) || len(entries) > 0 && &entries[0] != &a.entries[0] {
		set, err := a.build(entries)
		if err != nil {
			return nil, err
		}
		a.entries, a.set = entries, set
	}
	return a.set, nil
}

func (a *staffed) build(entries []*library.Entry) (*skills.Set, error) {
	list := slices.Clone(a.bot.compiled)
	compiled, owners := map[string]int{}, map[string]string{}
	for at, skill := range list {
		if compiled[skill.ID] = at; !a.allows(skill) {
			list[at].Off = skills.NotAllowed + ": the agent " + a.Name + " does not list it under `skills`."
		}
		for _, tool := range skill.Tools {
			owners[tool.Name] = skill.ID
		}
	}
	// The built-in packs come first, so that a large library cannot push them out of the listing.
	for _, builtin := range []bool{true, false} {
		for _, entry := range entries {
			if (entry.Source == library.Builtin) != builtin {
				continue
			}
			written := a.bot.written(entry, owners)
			if !a.enables(entry) {
				written.Off = skills.NotAllowed + ": an owner can run `bot skills enable " + entry.ID + " --agent " + a.Name + "`."
			}
			claim(&written, owners)
			switch at, clash := compiled[entry.ID]; {
			case !clash:
				list = append(list, written)
			case written.Off != "":
			case list[at].Off != "":
				list[at] = written
			case written.Document.OnlyByName:
				// It cannot be kept from the model, which needs the built-in one.
			default:
				// A written skill named like a built-in one adds to it, and never takes its tools away.
				list[at].Document, list[at].Tools = written.Document, slices.Concat(list[at].Tools, written.Tools)
			}
		}
	}
	return skills.NewSet(list...)
}

// claim switches a skill off if another has one of its tools' names. Renaming either would slip it past its `approvals`.
func claim(skill *skills.Skill, owners map[string]string) {
	for _, tool := range skill.Tools {
		if owner := owners[tool.Name]; owner != "" && skill.Off == "" {
			skill.Off = "The skill " + owner + " also has a tool " + tool.Name + ". Disable one of the two."
		}
	}
	for _, tool := range skill.Tools {
		if skill.Off == "" {
			owners[tool.Name] = skill.ID
		}
	}
}

// RemoveSkill deletes an imported skill, unless the config would then be refused.
func (b *Bot) RemoveSkill(id string) error {
	entries, err := b.library.Entries()
	if err != nil {
		return err
	}
	rest := slices.DeleteFunc(slices.Clone(entries), func(e *library.Entry) bool { return e.Imported && e.ID == manifest.ID(id) })
	for _, agent := range b.agents {
		set, err := agent.build(rest)
		if err == nil {
			err = gate.Policy(agent.Approvals).Check(set)
		}
		if err != nil {
			return fmt.Errorf("%s was not removed, since the config needs it. Without it: %w", id, err)
		}
	}
	return b.library.Remove(id)
}

func (a Agent) allows(skill skills.Skill) bool {
	return skill.Tier == skills.Core || a.Skills == nil || a.lists(skill.ID)
}

func (a Agent) enables(entry *library.Entry) bool {
	chosen := slices.Contains(entry.EnabledFor, a.Name) || a.lists(entry.ID)
	return !slices.Contains(entry.DisabledFor, a.Name) && (chosen || !entry.Imported && a.Skills == nil)
}

// A SkillRow describes a skill as one agent has it.
type SkillRow struct {
	ID          string      `json:"id"`
	Name        string      `json:"name"`
	Description string      `json:"description"`
	Tier        skills.Tier `json:"tier"`
	Source      string      `json:"source"`
	Enabled     bool        `json:"enabled"`
	Ready       bool        `json:"ready"`
	Reason      string      `json:"reason"` // why it is not ready
}

// SkillRows lists every skill. An enabled written one stands in for a built-in one of its id.
func (b *Bot) SkillRows(name string) (rows []SkillRow, err error) {
	agent, err := b.agent(name)
	if err != nil {
		return nil, err
	}
	set, err := agent.skills()
	if err != nil {
		return nil, err
	}
	entries, err := b.library.Entries()
	for _, skill := range b.compiled {
		if skill.Description != "" && !slices.ContainsFunc(entries, func(e *library.Entry) bool { return e.ID == skill.ID && agent.enables(e) }) {
			rows = append(rows, SkillRow{skill.ID, skill.ID, skill.Description, skill.Tier, library.Builtin, skill.Off == "" && agent.allows(skill), skill.Off == "", skill.Off})
		}
	}
	for _, e := range entries {
		off := e.Off
		if built, _ := set.Skill(e.ID); agent.enables(e) && built.Document != nil {
			off = cmp.Or(off, built.Off)
		}
		rows = append(rows, SkillRow{e.ID, e.Name, e.Description, skills.AddOn, e.Source, agent.enables(e), off == "", off})
	}
	return rows, err
}
