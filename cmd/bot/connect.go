package main

import (
	"os"

	"errand/daemon"
	"errand/internal/setup"
)

type connectCmd struct {
	Service string `arg:"" help:"The service: google."`
}

func (c connectCmd) Run(a *app, bot *daemon.Bot) error {
	return bot.Connect(a.ctx, c.Service, os.Stdout, func() (string, error) {
		return setup.Ask(a.ctx, os.Stdin, os.Stderr, "The address")
	})
}
