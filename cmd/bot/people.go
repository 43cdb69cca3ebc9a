package main

import (
	"fmt"
	"os"

	"errand/daemon"
)

type peopleCmd struct {
	List   peopleListCmd `cmd:"" default:"1" help:"List who is admitted, and who has asked to be."`
	Admit  admitCmd      `cmd:"" help:"Admit a person."`
	Invite inviteCmd     `cmd:"" help:"Print a code that admits whoever sends it to the bot."`
	Revoke revokeCmd     `cmd:"" help:"Take a person's access back. Their data stays."`
}

type peopleListCmd struct{}

func (peopleListCmd) Run(bot *daemon.Bot) error { return bot.ListPeople(os.Stdout) }

type admitCmd struct {
	Who   string `arg:"" help:"The code that the bot gave them, or an account such as telegram:123."`
	Owner bool   `help:"Make them an owner."`
}

func (c admitCmd) Run(bot *daemon.Bot) error {
	account, err := bot.Admit(c.Who, c.Owner)
	return report(err, "Admitted", account)
}

type inviteCmd struct {
	Owner bool `help:"Make them an owner."`
}

func (c inviteCmd) Run(bot *daemon.Bot) error {
	code, err := bot.Invite(c.Owner)
	if err == nil {
		fmt.Fprintln(os.Stderr, "Have them send this to the bot within a day. It works once.")
	}
	return report(err, "!pair", code)
}

type revokeCmd struct {
	Account string `arg:"" help:"One of their accounts, such as telegram:123."`
}

func (c revokeCmd) Run(bot *daemon.Bot) error {
	return report(bot.Revoke(c.Account), "Revoked", c.Account)
}
