package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"errand/daemon"
	"errand/internal/setup"
	"errand/internal/text"
	"errand/skills"
	"errand/skills/library"
	"errand/skills/manifest"
)

type skillsCmd struct {
	List       skillsListCmd  `cmd:"" default:"withargs" help:"List the skills, and what those that are not ready need."`
	Info       skillsInfoCmd  `cmd:"" help:"Show one skill."`
	Check      skillsCheckCmd `cmd:"" help:"Say what the enabled skills are missing, and how to get it."`
	Search     searchCmd      `cmd:"" help:"Search the configured GitHub sources."`
	Import     importCmd      `cmd:"" help:"Import a file, folder, archive, URL or GitHub repository. Nothing in it is run."`
	Create     createCmd      `cmd:"" help:"Have the model write a skill, and leave it disabled for review."`
	Update     updateCmd      `cmd:"" help:"Fetch a skill again, and show the difference before applying it."`
	Export     exportCmd      `cmd:"" help:"Write a skill as a zip."`
	Remove     removeCmd      `cmd:"" help:"Remove an imported skill with its settings, secrets and grants."`
	Enable     enableCmd      `cmd:"" help:"Switch a skill on, asking for the values that it needs."`
	Disable    disableCmd     `cmd:"" help:"Switch a skill off."`
	Set        setCmd         `cmd:"" help:"Set one of a skill's settings or secrets, read from the input."`
	Grant      grantCmd       `cmd:"" help:"Let a skill's scripts reach a host."`
	Loosen     loosenCmd      `cmd:"" help:"Let commands use a skill's hosts and secrets without asking."`
	BuildImage buildImageCmd  `cmd:"" help:"Build the image for skills.execution: container."`
}

type skillID struct {
	ID string `arg:"" help:"The skill's id."`
}

type skillsListCmd struct {
	agentFlag
	JSON bool `help:"Print JSON."`
}

func (c skillsListCmd) Run(bot *daemon.Bot) error {
	rows, err := bot.SkillRows(c.Agent)
	if err != nil {
		return err
	}
	for _, problem := range bot.Library().Problems() {
		fmt.Fprintln(os.Stderr, "not loaded:", text.Line(problem))
	}
	return printRows(c.JSON, rows, "SKILL\tTIER\tSTATE\tDESCRIPTION, OR WHAT IS MISSING", func(r daemon.SkillRow) []string {
		return []string{r.ID, string(r.Tier), state(r), text.Clip(text.Line(cmp.Or(r.Reason, r.Description)), 110)}
	})
}

func state(row daemon.SkillRow) string {
	switch {
	case !row.Ready:
		return "not ready"
	case !row.Enabled:
		return "disabled"
	}
	return "ready"
}

func findRow(bot *daemon.Bot, agent, id string) (daemon.SkillRow, error) {
	rows, err := bot.SkillRows(agent)
	if at := slices.IndexFunc(rows, func(r daemon.SkillRow) bool { return r.ID == id || r.ID == manifest.ID(id) }); at >= 0 {
		return rows[at], nil
	}
	return daemon.SkillRow{}, cmp.Or[error](err, &skills.Problem{What: fmt.Sprintf("There is no skill %q.", id), Fix: "`bot skills list` shows them."})
}

type skillsInfoCmd struct {
	agentFlag
	skillID
}

func (c skillsInfoCmd) Run(a *app, bot *daemon.Bot) error {
	row, err := findRow(bot, c.Agent, c.ID)
	if err != nil {
		return err
	}
	show := func(label string, values ...string) {
		if joined := text.Line(strings.Join(values, ", ")); joined != "" {
			fmt.Printf("%-12s %s\n", label, joined)
		}
	}
	show("Skill", row.ID)
	show("Description", row.Description)
	show("Source", row.Source)
	show("State", state(row))
	show("Missing", row.Reason)
	set, err := bot.Skills(c.Agent)
	if err != nil {
		return err
	}
	skill, _ := set.Skill(row.ID)
	tools, err := skill.AllTools(a.ctx)
	for _, tool := range tools {
		show("Tool", tool.Name, string(tool.Effect))
	}
	if entry, missing := bot.Library().Find(row.ID); missing == nil {
		showEntry(entry, show)
	}
	return err
}

func showEntry(e *library.Entry, show func(string, ...string)) {
	show("Hash", e.Hash)
	show("Provenance", e.Provenance)
	show("Written by", e.Author)
	show("Enabled for", e.EnabledFor...)
	show("Install", e.InstallHints...)
	for _, setting := range e.Settings {
		show("Setting", setting.Key+" ("+setting.Type+") "+cmp.Or(setting.Description, setting.Label))
	}
	for _, variable := range e.Variables {
		show("Variable", variable.Name+" "+variable.Description)
	}
	show("Values set", e.Granted...)
	show("Hosts", e.Hosts...)
	show("Packages", slices.Concat(e.Requirements, e.Packages)...)
	if e.Loosened {
		show("Loosened", "its commands do not ask")
	}
	show("Files", e.Files()...)
	for _, warning := range e.Warnings {
		show("Warning", warning)
	}
}

type skillsCheckCmd struct {
	agentFlag
	ID string `arg:"" optional:"" help:"Only this skill, enabled or not, with where it departs from the Agent Skills specification."`
}

func (c skillsCheckCmd) Run(a *app, bot *daemon.Bot) error {
	rows, err := bot.SkillRows(c.Agent)
	rows = slices.DeleteFunc(rows, func(r daemon.SkillRow) bool { return r.Tier != skills.AddOn || !r.Enabled })
	if c.ID != "" {
		rows = make([]daemon.SkillRow, 1)
		rows[0], err = findRow(bot, c.Agent, c.ID)
	}
	if err != nil {
		return err
	}
	broken := 0
	for _, row := range rows {
		findings := []skills.Finding{{What: "ready"}}
		if !row.Ready {
			findings[0] = skills.Finding{Level: skills.Broken, What: "not ready", Fix: text.Line(row.Reason)}
		}
		if entry, missing := bot.Library().Find(row.ID); missing == nil && c.ID != "" {
			for _, remark := range slices.Concat(entry.Warnings, manifest.Lint(entry.Package)) {
				findings = append(findings, skills.Finding{Level: skills.Warning, What: text.Line(remark)})
			}
		}
		broken += setup.Print(os.Stdout, row.ID, findings...)
	}
	if c.ID == "" {
		for _, report := range bot.CheckSkills(a.ctx) {
			broken += setup.Print(os.Stdout, report.Part, report.Findings...)
		}
	}
	return needFixes(broken)
}

type buildImageCmd struct{}

func (buildImageCmd) Run(a *app, bot *daemon.Bot) error {
	return bot.Sandbox().BuildImage(a.ctx, os.Stderr)
}
