// Tour runs the real daemon against stand-ins for Telegram, Google and a model, and prints the chat.
// It needs no key and no network.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"time"

	"errand/daemon"
	"errand/internal/emulator"
	"errand/internal/emulator/google"
	"errand/internal/emulator/google/gmail"
	"errand/internal/emulator/model"
	"errand/internal/emulator/telegram"
)

// A tour is the stand-ins, the bot and the one person who talks to it.
type tour struct {
	ctx    context.Context
	out    io.Writer
	app    *telegram.Server
	model  *model.Server
	google *google.Server
	mail   *gmail.Server
	config daemon.Config
	user   emulator.User
	room   emulator.Room
	stop   func() error
	shown  int
}

func main() {
	if err := run(os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "tour:", err)
		os.Exit(1)
	}
}

func run(out io.Writer) error {
	dir, err := os.MkdirTemp("", "errand-tour-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	slog.SetLogLoggerLevel(slog.LevelError)

	t := &tour{ctx: ctx, out: out, app: telegram.Start(), model: model.Start(), google: google.Start()}
	t.mail = gmail.New(t.google)
	defer t.google.Close()
	defer t.app.Close()
	defer t.model.Close()
	t.model.Respond(script)
	t.user = t.app.NewUser("Ana")
	t.room = t.app.Direct(t.user)
	t.configure(dir)

	fmt.Fprintln(out, "This is the real daemon, database and tool loop. Telegram, Google and the model are stand-ins")
	fmt.Fprintln(out, "on this machine: the model follows a script, and the audio holds text in place of sound.")
	if err := t.start(); err != nil {
		return err
	}
	for _, scene := range scenes(t) {
		if err := scene(); err != nil {
			_ = t.stop()
			return err
		}
	}
	return t.stop()
}

func (t *tour) configure(dir string) {
	c, settings := &t.config, t.app.Settings()
	c.DataDir, c.Offline = dir, true
	c.LLM.Model, c.LLM.APIKey, c.LLM.BaseURL, c.LLM.ContextTokens = model.Name, t.model.Key, t.model.URL, 128_000
	account, known := &c.Platform.Google, t.google.Settings()
	account.ClientID, account.ClientSecret, account.APIURL, account.TokenURL = known["client_id"], known["client_secret"], known["api_url"], known["token_url"]
	account.RefreshToken = t.google.RefreshToken(address)
	c.Transcription.Model, c.Speech.Model = "whisper-1", "tts-1"
	app := &c.Gateways.Telegram
	app.Token, app.APIURL, app.Owners, app.SendsPerSecond = settings["token"], settings["api_url"], []string{t.user.ID}, 1000
}

func (t *tour) start() error {
	bot, err := daemon.Open(t.config)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(t.ctx)
	ended := make(chan error, 1)
	go func() {
		defer close(ended)
		defer bot.Close()
		ended <- bot.Run(ctx, t.out)
	}()
	t.stop = func() error { cancel(); return <-ended }
	return nil
}

func (t *tour) narrate(what string) error {
	_, err := fmt.Fprintf(t.out, "\n    (%s)\n", what)
	return err
}

func (t *tour) restart() error {
	if err := errors.Join(t.narrate("the daemon is stopped and started again"), t.stop()); err != nil {
		return err
	}
	return t.start()
}

// says posts a message, and prints the bot's next replies.
func (t *tour) says(post emulator.Post, replies int) func() error {
	return func() error {
		fmt.Fprintln(t.out)
		t.app.Say(t.room, t.user, post)
		return t.show(1 + replies)
	}
}

// presses a button of the newest card, and prints the bot's next replies.
func (t *tour) presses(label string, replies int) func() error {
	return func() error {
		for _, message := range slices.Backward(t.app.Board().Messages(t.room)) {
			if len(message.Buttons) > 0 {
				t.app.Click(message, t.user, label)
				return errors.Join(t.narrate("Ana presses "+label), t.show(replies))
			}
		}
		return errors.New("there is no card")
	}
}

func (t *tour) show(count int) error {
	board := t.app.Board()
	if err := board.Wait(t.ctx, func() bool { return len(board.Messages(t.room)) >= t.shown+count }); err != nil {
		return fmt.Errorf("the bot did not answer: %w", err)
	}
	for _, message := range board.Messages(t.room)[t.shown : t.shown+count] {
		fmt.Fprintln(t.out, render(message))
	}
	t.shown += count
	return nil
}
