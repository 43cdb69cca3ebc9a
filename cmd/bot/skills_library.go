package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode"

	"errand/daemon"
	"errand/internal/setup"
	"errand/internal/text"
	"errand/skills"
	"errand/skills/library"
)

type importCmd struct {
	agentFlag
	Source  string `arg:"" help:"A SKILL.md, JSON pack, folder, .zip or .skill; a URL; or owner/repository."`
	Enable  bool   `help:"Switch the skills on."`
	Replace bool   `help:"Overwrite installed skills of the same id."`
}

func (c importCmd) Run(a *app, bot *daemon.Bot) error {
	agent, err := bot.AgentName(c.Agent)
	if err != nil {
		return err
	}
	batch, err := bot.Library().Stage(a.ctx, c.Source, progress("Reading"))
	if err != nil {
		return err
	}
	options := library.Options{Replace: c.Replace}
	if c.Enable {
		options.EnableFor = []string{agent}
	}
	summary, err := importBatch(bot, batch, options)
	kept := slices.Concat(summary.Added, summary.Replaced, summary.Unchanged)
	switch {
	case err != nil:
		return err
	case len(summary.Kept) > 0:
		return &skills.Problem{What: "Installed skills of the same id were kept.", Fix: "Add --replace to overwrite them."}
	case len(kept) == 0:
		return &skills.Problem{What: "No skill was imported."}
	case !c.Enable:
		fmt.Fprintln(os.Stderr, "To use one: bot skills enable", kept[0])
	case len(kept) == 1:
		return askForValues(a, bot, kept[0])
	}
	return nil
}

func importBatch(bot *daemon.Bot, batch *library.Batch, options library.Options) (library.Summary, error) {
	summary, err := bot.Library().Import(batch, options)
	if err == nil {
		printForeign(summary.String())
	}
	return summary, err
}

// printForeign prints text from a package, less any control characters.
func printForeign(content string) {
	fmt.Println(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, strings.TrimRight(strings.ReplaceAll(content, "\r\n", "\n"), "\n")))
}

type createCmd struct {
	Description string `arg:"" help:"What the skill should do."`
}

func (c createCmd) Run(a *app, bot *daemon.Bot) error {
	batch, err := bot.CreateSkill(a.ctx, c.Description)
	if err != nil {
		return err
	}
	written := batch.Skills[0]
	for _, name := range written.Files() {
		content, err := written.Read(name)
		if err != nil {
			return err
		}
		printForeign(fmt.Sprintf("--- %s\n%s\n", name, content))
	}
	if _, err := importBatch(bot, batch, library.Options{Provenance: "written by the model, from: " + text.Clip(c.Description, 200)}); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Read it, then run `bot skills enable %s`, or `bot skills export %[1]s FILE` to edit it.\n", written.ID)
	return nil
}

type updateCmd struct {
	skillID
	Yes bool `help:"Apply it without asking."`
}

func (c updateCmd) Run(a *app, bot *daemon.Bot) error {
	batch, diff, err := bot.Library().PlanUpdate(a.ctx, c.ID)
	if err != nil {
		return err
	}
	if diff == "" {
		fmt.Println(c.ID, "is up to date.")
		return nil
	}
	if printForeign(diff); !c.Yes {
		answer, err := setup.Ask(a.ctx, os.Stdin, os.Stderr, "Apply this? (y/n)")
		if !strings.HasPrefix(strings.ToLower(answer), "y") {
			return errors.Join(err, &skills.Problem{What: "Nothing was changed.", Fix: "Answer y, or add --yes, to apply it."})
		}
	}
	_, err = importBatch(bot, batch, library.Options{Replace: true})
	return err
}

type exportCmd struct {
	agentFlag
	skillID
	File   string `arg:"" help:"The zip to write. It must not exist."`
	Format string `help:"full keeps its files as they are; agentskills rewrites the manifest to that specification." enum:"full,agentskills" default:"full"`
	KB     bool   `name:"kb" help:"Add the agent's team documents under references/."`
}

func (c exportCmd) Run(bot *daemon.Bot) error {
	var references map[string][]byte
	if c.KB {
		knowledge, err := bot.Knowledge(c.Agent)
		if err == nil {
			references, err = knowledge.Texts(knowledge.View)
		}
		if err != nil {
			return err
		}
	}
	var archive bytes.Buffer
	if err := bot.Library().Export(c.ID, &archive, library.Format(c.Format), references); err != nil {
		return err
	}
	file, err := os.OpenFile(c.File, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = archive.WriteTo(file)
	return errors.Join(err, file.Close())
}

type removeCmd struct{ skillID }

func (c removeCmd) Run(bot *daemon.Bot) error {
	return report(bot.RemoveSkill(c.ID), "Removed", c.ID)
}

type searchCmd struct {
	Words []string `arg:"" help:"What to look for."`
}

func (c searchCmd) Run(a *app, bot *daemon.Bot) error {
	found, err := bot.Library().Search(a.ctx, strings.Join(c.Words, " "))
	for _, hit := range found {
		printForeign(fmt.Sprintf("%s: %s\n  bot skills import %s", hit.ID, text.Clip(text.Line(hit.Description), 200), hit.Source))
	}
	if len(found) == 0 && err == nil {
		fmt.Fprintln(os.Stderr, "Nothing found.")
	}
	return err
}
