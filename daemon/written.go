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

// written turns a library entry into a skill. taken maps the tool names in use to their skills, and gains this one's.
func (b *Bot) written(e *library.Entry, taken map[string]string) skills.Skill {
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
			document.Loads = append(document.Loads, taken[name]+"/"+name)
			continue
		}
		for n := 1; taken[name] != ""; n++ {
			name = text.Head(e.ID+"_"+tool.Name, 60) + strings.TrimPrefix(fmt.Sprint("_", n), "_1")
		}
		taken[name] = e.ID
		skill.Tools = append(skill.Tools, b.runner.OyaTool(e.ID, name, tool.Description, tool.Parameters))
	}
	return skill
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
