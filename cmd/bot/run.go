package main

import (
	"cmp"
	"fmt"
	"os"

	"errand/daemon"
	"errand/internal/setup"
	"errand/skills"
)

type runCmd struct{}

func (runCmd) Run(a *app) error {
	bot, err := a.openWithModel()
	if err != nil {
		return err
	}
	if bot.HasGateway() {
		return bot.Run(a.ctx, os.Stderr)
	}
	fmt.Fprintln(os.Stderr, "No chat app is set up, so this is a chat in the terminal. /help lists the commands; Ctrl-D ends it.")
	return bot.Chat(a.ctx, daemon.Chat{In: os.Stdin, Out: os.Stdout, Screen: onScreen(), AsDaemon: true})
}

// openWithModel asks for a model if there is none and someone is there to answer.
func (a *app) openWithModel() (*daemon.Bot, error) {
	loaded, err := a.loadConfig()
	if err != nil {
		return nil, err
	}
	if !loaded.LLM.Enabled() {
		if !onScreen() {
			return nil, daemon.ErrNoModel
		}
		fmt.Println("No model is set up yet.")
		if err := (initCmd{}).Run(a); err != nil {
			return nil, err
		}
	}
	return a.open()
}

type initCmd struct{}

func (initCmd) Run(a *app) error {
	a.configPath = cmp.Or(a.configPath, "config.yaml")
	return setup.Run(a.ctx, a.configPath, os.Stdin, os.Stdout)
}

type chatCmd struct {
	Message *string  `short:"m" help:"Send one message, print the reply and exit." placeholder:"TEXT"`
	File    []string `short:"f" help:"Send a file with the first message." type:"existingfile" sep:"none"`
	Agent   string   `help:"The agent to talk to." placeholder:"NAME"`
	As      string   `help:"Chat as a separate person of this name, not as the first owner." placeholder:"NAME"`
}

func (c chatCmd) Run(a *app) error {
	bot, err := a.openWithModel()
	if err != nil {
		return err
	}
	return bot.Chat(a.ctx, daemon.Chat{Agent: c.Agent, As: c.As, Files: c.File, Message: c.Message, In: os.Stdin, Out: os.Stdout, Screen: onScreen()})
}

type checkCmd struct {
	Offline bool `help:"Only validate the config."`
}

func (c checkCmd) Run(a *app) error {
	loaded, err := a.loadConfig()
	if err != nil {
		return err
	}
	out := loaded.Scrubbed(os.Stdout)
	setup.Print(out, "config", skills.Finding{What: cmp.Or(a.configPath, "The environment") + " is valid."})
	if c.Offline {
		return nil
	}
	if a.bot, err = daemon.Open(loaded); err != nil {
		return err
	}
	broken := 0
	for _, report := range a.bot.Check(a.ctx) {
		broken += setup.Print(out, report.Part, report.Findings...)
	}
	return needFixes(broken)
}

func needFixes(broken int) error {
	if broken > 0 {
		return fmt.Errorf("%d of these need a fix", broken)
	}
	return nil
}
