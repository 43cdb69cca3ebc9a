// Package skills defines what the bot can do: typed tools, grouped into skills.
package skills

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"errand/internal/text"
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
	// RunsCode says that the model writes the programs that its tools run.
	RunsCode bool
	// Check is optional. It tries the skill's credentials.
	Check func(context.Context) []Finding
	// Document is set for a skill that comes from a SKILL.md.
	Document *Document
}

// A Document is the written part of a skill.
type Document struct {
	// Text returns the instructions, given what followed $name.
	Text func(arguments string) (string, error)
	Read func(path string) ([]byte, error)
	// Outside says that someone outside the project wrote it.
	Outside    bool
	OnlyByName bool     // the model may not load it; a person can
	NotByName  bool     // the reverse
	Loads      []string // what it needs beside it, as in Result.Loads
	Bars       []string // tools that are refused while it is loaded
}

// The tools that the runtime itself offers, or withholds.
const (
	ReadTool   = "skill_read"
	SearchTool = "skill_search"
)

// NotAllowed starts the Off of a skill that an agent may not use.
const NotAllowed = "SKILL_NOT_ALLOWED"

// manyTools is the number from which a skill's tools are loaded by name, not all at once.
const manyTools = 24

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

// Ready returns why the skill cannot be used, or nil.
func (s Skill) Ready() error {
	if s.Off == "" {
		return nil
	}
	return &Problem{What: "The skill " + s.ID + " is off.", Fix: s.Off}
}

// AllTools returns its own tools and those that it discovers.
func (s Skill) AllTools(ctx context.Context) ([]Tool, error) {
	if s.Discover == nil || s.Off != "" {
		return s.Tools, nil
	}
	found, err := s.Discover(ctx)
	return slices.Concat(s.Tools, found), err
}

// Load returns the skill's instructions and what it adds to a conversation.
// Of a skill with many tools, only those wanted are added.
func (s Skill) Load(ctx context.Context, arguments string, wanted []string) (result Result, err error) {
	if err := s.Ready(); err != nil {
		return result, err
	}
	tools, err := s.AllTools(ctx)
	if err != nil {
		return result, err
	}
	result = Result{Text: s.Instructions, Outside: s.Discover != nil}
	if d := s.Document; d != nil {
		written, err := d.Text(arguments)
		if err != nil {
			return result, err
		}
		result = Result{Text: s.Instructions + "\n" + written, Outside: d.Outside, Loads: append([]string{"skills/" + ReadTool}, d.Loads...)}
	}

	var names, menu []string
	for _, tool := range tools {
		switch {
		case len(tools) <= manyTools:
			names = append(names, tool.Name)
		case slices.Contains(wanted, tool.Name):
			names, result.Loads = append(names, tool.Name), append(result.Loads, s.ID+"/"+tool.Name)
		default:
			menu = append(menu, tool.Name+": "+text.Clip(text.Line(tool.Description), 60))
		}
	}
	if len(tools) <= manyTools {
		result.Loads = append(result.Loads, s.ID)
	}
	// What the model can call comes first, since a long text is cut into pages.
	if len(names) > 0 {
		result.Text = "You can now call: " + strings.Join(names, ", ") + ".\n" + result.Text
	} else if len(menu) > 0 {
		result.Text += "\nCall get_skill again with `tools` naming those that you need:\n" + strings.Join(menu, "\n")
	}
	result.Text = strings.TrimSpace(result.Text)
	return result, nil
}

// SkillDestination is the Destination of a run with a skill's hosts and secrets.
func SkillDestination(id string) string { return "skill " + id }

// NeedsNaming is the refusal of a skill that the model may not start.
func (s Skill) NeedsNaming() error {
	return &Problem{What: "Only a person can start this skill,", Fix: "by writing $" + s.ID + "."}
}
