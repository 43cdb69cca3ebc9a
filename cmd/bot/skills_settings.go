package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"errand/daemon"
	"errand/internal/setup"
	"errand/internal/text"
	"errand/skills"
	"errand/skills/manifest"
	"errand/skills/sandbox"
)

const maxValueBytes = 1 << 20

// report prints what was done, unless it failed.
func report(err error, done ...any) error {
	if err == nil {
		fmt.Println(done...)
	}
	return err
}

type enableCmd struct {
	agentFlag
	skillID
}

func (c enableCmd) Run(a *app, bot *daemon.Bot) error {
	agent, err := bot.AgentName(c.Agent)
	if err == nil {
		err = report(bot.Library().Enable(c.ID, agent), "Enabled", c.ID, "for", agent)
	}
	if err != nil {
		return err
	}
	return askForValues(a, bot, c.ID)
}

// askForValues asks for the skill's required settings and secrets, and says what it still lacks.
func askForValues(a *app, bot *daemon.Bot, id string) error {
	entry, err := bot.Library().Find(id)
	if err != nil {
		return err
	}
	for _, question := range bot.Library().Missing(entry) {
		ask := setup.Ask
		if question.Secret {
			ask = setup.AskSecret
		}
		value, err := ask(a.ctx, os.Stdin, os.Stderr, text.Line(question.Prompt))
		if err == nil && value != "" {
			err = bot.Library().Set(id, question.Key, value)
		}
		if err != nil {
			return err
		}
	}
	if entry, err = bot.Library().Find(id); err == nil && entry.Off != "" {
		fmt.Fprintln(os.Stderr, id, "is not ready yet:", text.Line(entry.Off))
	}
	return err
}

type disableCmd struct {
	agentFlag
	skillID
}

func (c disableCmd) Run(bot *daemon.Bot) error {
	agent, err := bot.AgentName(c.Agent)
	if err != nil {
		return err
	}
	return report(bot.Library().Disable(c.ID, agent), "Disabled", c.ID, "for", agent)
}

type setCmd struct {
	skillID
	Key   string `arg:"" help:"A setting, or an environment variable for its scripts."`
	Value string `arg:"" optional:"" help:"Leave this out for a secret, which other users could see here."`
	Unset bool   `help:"Remove the value."`
}

func (c setCmd) Run(a *app, bot *daemon.Bot) (err error) {
	if c.Unset {
		return report(bot.Library().Set(c.ID, c.Key, ""), "Unset", c.Key)
	}
	entry, err := bot.Library().Find(c.ID)
	switch {
	case err != nil || c.Value != "":
	case !term.IsTerminal(int(os.Stdin.Fd())):
		var piped []byte
		piped, err = io.ReadAll(io.LimitReader(os.Stdin, maxValueBytes+1))
		c.Value = strings.TrimSpace(string(piped))
	case slices.ContainsFunc(entry.Settings, func(s manifest.Setting) bool { return s.Key == c.Key }):
		c.Value, err = setup.Ask(a.ctx, os.Stdin, os.Stderr, c.Key)
	default:
		c.Value, err = setup.AskSecret(a.ctx, os.Stdin, os.Stderr, c.Key)
	}
	if err != nil || c.Value == "" || len(c.Value) > maxValueBytes {
		return cmp.Or[error](err, &skills.Problem{What: "The value is empty, or over 1 MiB.", Fix: "Type it or pipe it in; --unset removes one."})
	}
	return report(bot.Library().Set(c.ID, c.Key, c.Value), "Set", c.Key, "for", c.ID)
}

type grantCmd struct {
	skillID
	Host   string `arg:"" help:"example.com, *.example.com or an address, with or without a port."`
	Revoke bool   `help:"Take the host back."`
}

func (c grantCmd) Run(bot *daemon.Bot) error {
	host, err := sandbox.ParseHost(c.Host)
	if err != nil {
		return err
	}
	if c.Revoke {
		return report(bot.Library().Ungrant(c.ID, host), c.ID, "can no longer reach", host)
	}
	return report(bot.Library().Grant(c.ID, host), c.ID, "can now reach", host)
}

type loosenCmd struct {
	skillID
	Undo bool `help:"Make them ask again."`
}

func (c loosenCmd) Run(bot *daemon.Bot) error {
	if c.Undo {
		return report(bot.Library().Loosen(c.ID, false), "Commands of", c.ID, "ask again")
	}
	return report(bot.Library().Loosen(c.ID, true), "Commands of", c.ID, "no longer ask")
}
