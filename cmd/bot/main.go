// Bot is Errand's one binary: the daemon, and the commands that work beside it.
package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
	"golang.org/x/term"

	"errand/daemon"
	"errand/internal/config"
)

type cli struct {
	Config string `help:"The config file. Default: $BOT_CONFIG, else ./config.yaml, else the environment alone." placeholder:"FILE"`

	Run      runCmd      `cmd:"" default:"1" help:"Run the bot. With no gateway, it chats in the terminal."`
	Init     initCmd     `cmd:"" help:"Ask for a model and chat apps, try each, and write the config."`
	Check    checkCmd    `cmd:"" help:"Validate the config and try every credential."`
	Chat     chatCmd     `cmd:"" help:"Chat in the terminal."`
	Tools    toolsCmd    `cmd:"" help:"List or call tools."`
	Skills   skillsCmd   `cmd:"" help:"Manage the skill library."`
	Connect  connectCmd  `cmd:"" help:"Connect the first owner's account of a service."`
	Routines routinesCmd `cmd:"" help:"List, pause, resume, run or delete routines."`
	Usage    usageCmd    `cmd:"" help:"Show tokens and cost by person, agent and routine."`
	KB       kbCmd       `cmd:"" name:"kb" help:"Manage the team's knowledge base."`
	Audit    auditCmd    `cmd:"" help:"Show the newest tool calls: who asked, who approved, and the outcome."`
	People   peopleCmd   `cmd:"" help:"List, admit and revoke people."`
}

// An app is what every command gets.
type app struct {
	ctx        context.Context
	configPath string
	stderr     io.Writer
	bot        *daemon.Bot
}

func main() {
	var flags cli
	command := kong.Parse(&flags, kong.Name("bot"), kong.Description("Errand, a self-hosted assistant for Slack, Discord and Telegram."))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)

	a := &app{ctx: ctx, configPath: config.Find(flags.Config, os.Getenv), stderr: os.Stderr}
	// A command that takes a *daemon.Bot gets it opened.
	err := command.BindSingletonProvider(a.open)
	if err == nil {
		err = command.Run(a)
	}
	if a.bot != nil {
		_ = a.bot.Close()
	}
	if err != nil {
		fmt.Fprintln(a.stderr, "bot:", err)
		os.Exit(1)
	}
}

func (a *app) loadConfig() (daemon.Config, error) {
	loaded, err := daemon.LoadConfig(a.configPath)
	a.stderr = loaded.Scrubbed(os.Stderr)
	slog.SetDefault(loaded.Logger(os.Stderr))
	return loaded, err
}

func (a *app) open() (*daemon.Bot, error) {
	loaded, err := a.loadConfig()
	if err == nil {
		a.bot, err = daemon.Open(loaded)
	}
	return a.bot, err
}

func onScreen() bool {
	return term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd()))
}
