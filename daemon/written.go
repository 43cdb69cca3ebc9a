package daemon

import (
	"fmt"
	"slices"
	"strings"

	"errand/internal/text"
	"errand/skills"
	"errand/skills/library"
	"errand/skills/runner"
	"errand/skills/sandbox"
)

const filesShown = 40

// equivalent gives our tools for one that skills written for other assistants name.
func equivalent(name string) []string {
	switch name, _, _ = strings.Cut(name, "("); name {
	case "Bash", "Edit", "Grep", "Glob":
		return []string{"shell_run"}
	case "Read":
		return []string{skills.ReadTool, "files_read"}
	case "Write":
		return []string{"files_create"}
	case "WebFetch":
		return []string{"web_fetch", "http_request"}
	}
	return []string{name}
}

// written turns a library entry into a skill. owners maps the tool names in use to their skills.
func (b *Bot) written(e *library.Entry, owners map[string]string) skills.Skill {
	document := &skills.Document{
		Text: func(arguments string) (string, error) { return b.instructions(e, arguments) }, Read: e.Read,
		Outside: e.Source != library.Builtin, OnlyByName: !e.ModelMayLoad, NotByName: !e.UserMayCall,
	}
	for _, name := range e.DisallowedTools {
		document.Bars = append(document.Bars, equivalent(name)...)
	}
	if e.Entry == "" && (e.HasScripts || len(e.Programs)+len(e.AnyPrograms) > 0) {
		document.Loads = []string{"shell"}
	}
	skill := skills.Skill{ID: e.ID, Description: e.Description, Tier: skills.AddOn, Off: e.Off, Document: document}
	for _, tool := range e.Tools {
		name := tool.Name
		if e.Entry == "" {
			document.Loads = append(document.Loads, owners[name]+"/"+name)
			continue
		}
		if b.reserves(name) {
			name = text.Head(e.ID+"_"+name, 60)
		}
		for n, wanted := 2, text.Head(name, 60); slices.ContainsFunc(skill.Tools, func(t skills.Tool) bool { return t.Name == name }); n++ {
			name = fmt.Sprint(wanted, "_", n)
		}
		skill.Tools = append(skill.Tools, b.runner.OyaTool(e.ID, name, tool.Description, tool.Parameters))
	}
	return skill
}

// reserves reports whether a tool of the bot's own, or of a server, has the name or may come to have it.
func (b *Bot) reserves(name string) bool {
	return slices.ContainsFunc(b.compiled, func(skill skills.Skill) bool {
		return skill.Discover != nil && strings.HasPrefix(name, skill.ID+"_") || slices.ContainsFunc(skill.Tools, func(t skills.Tool) bool { return t.Name == name })
	})
}

// instructions is the skill's text, after what the model must know to follow it here.
func (b *Bot) instructions(e *library.Entry, arguments string) (string, error) {
	var notes []string
	directory, root := ".", "."
	if e.HasScripts && b.sandbox.Mode() != sandbox.Disabled {
		unpacked, err := b.unpack(e)
		if err != nil {
			return "", err
		}
		directory, root = b.runner.Directory(unpacked)
		notes = append(notes, fmt.Sprintf("Its folder is %s in shell_run with skill_id %q, whatever other path the text gives.", directory, e.ID))
	} else if len(e.Programs)+len(e.AnyPrograms)+len(e.Granted)+len(e.Hosts) > 0 {
		notes = append(notes, fmt.Sprintf("Run its commands by shell_run with skill_id %q.", e.ID))
	}
	if names := slices.DeleteFunc(e.Files(), func(name string) bool { return strings.EqualFold(name, "SKILL.md") }); len(names) > 0 && e.Source != library.Builtin {
		notes = append(notes, fmt.Sprintf("%s reads its %d files: %s", skills.ReadTool, len(names), strings.Join(names[:min(len(names), filesShown)], ", ")))
	}
	for _, name := range e.AllowedTools {
		if ours := equivalent(name); !strings.HasPrefix(name, ours[0]) {
			notes = append(notes, name+" is "+strings.Join(ours, " or ")+" here.")
		}
	}
	if len(e.Settings) > 0 {
		settings, _, err := b.library.Values(e)
		if err != nil {
			return "", err
		}
		notes = append(notes, "Its settings: "+string(settings))
	}
	return strings.TrimSpace(strings.Join(notes, "\n") + "\n\n" + e.Expand(directory, root, arguments)), nil
}

// runnable resolves the skill that a script call names, within its agent's allowlist.
func (b *Bot) runnable(call *skills.Call, id string) (runner.Skill, error) {
	skill, found := call.Skills.Skill(id)
	if found && skill.Off != "" {
		return runner.Skill{}, skill.Ready()
	}
	if skill.Document == nil {
		return runner.Skill{}, &skills.Problem{What: "No installed skill has the id " + text.Clip(id, 64) + ".", Fix: "Leave skill_id out, or take it from get_skill."}
	}
	entry, err := b.library.Find(id)
	if err != nil {
		return runner.Skill{}, err
	}
	return b.unpack(entry)
}

func (b *Bot) unpack(e *library.Entry) (s runner.Skill, err error) {
	s = runner.Skill{ID: e.ID, Entry: e.Entry, Requirements: e.Requirements, Packages: e.Packages, Hosts: e.Hosts, Loosened: e.Loosened}
	if s.Root, s.Dir, err = b.library.Unpack(e); err != nil {
		return s, err
	}
	for _, variable := range e.Variables {
		if !variable.Secret {
			s.Plain = append(s.Plain, variable.Name)
		}
	}
	s.Settings, s.Variables, err = b.library.Values(e)
	return s, err
}
