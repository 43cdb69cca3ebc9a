// Compiled is a bot with a skill written in Go and an embedded pack. It takes the same config as `bot`.
package main

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/signal"
	"strconv"
	"sync"
	"syscall"

	"errand/daemon"
	"errand/skills"
)

//go:embed pack
var pack embed.FS

type addArgs struct {
	Name string `json:"name" jsonschema:"what is counted"`
}

// A tally counts things in the bot's database.
type tally struct {
	mu     sync.Mutex
	values daemon.Values
}

func (t *tally) add(_ context.Context, _ *skills.Call, in addArgs) (skills.Result, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	stored, _, err := t.values.Get(in.Name)
	if err != nil {
		return skills.Result{}, err
	}
	count, _ := strconv.Atoi(stored) // nothing stored counts as zero
	return skills.Text("That makes %d.", count+1), t.values.Set(in.Name, strconv.Itoa(count+1))
}

func extension() daemon.Extension {
	t := &tally{}
	return daemon.Extension{
		Name: "tally",
		Skills: []skills.Skill{{ID: "tally", Description: "count things", Tools: []skills.Tool{
			skills.NewTool(skills.Def[addArgs]{Name: "tally_add", Description: "Add one to a count.", Effect: skills.Write, Trusted: true, Run: t.add}),
		}}},
		Packs: []fs.FS{pack},
		Init:  func(values daemon.Values) error { t.values = values; return nil },
	}
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	config, err := daemon.LoadConfig(os.Getenv("BOT_CONFIG"))
	if err != nil {
		return err
	}
	slog.SetDefault(config.Logger(os.Stderr))
	bot, err := daemon.Open(config, extension())
	if err != nil {
		return err
	}
	defer bot.Close()
	if bot.HasGateway() {
		return bot.Run(ctx, os.Stderr)
	}
	return bot.Chat(ctx, daemon.Chat{In: os.Stdin, Out: os.Stdout})
}
