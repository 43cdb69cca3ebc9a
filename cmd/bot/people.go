package main

import (
	"fmt"
	"os"
)

type peopleCmd struct {
	List   peopleListCmd `cmd:"" default:"1" help:"List who is admitted, and who has asked to be."`
	Admit  admitCmd      `cmd:"" help:"Admit a person."`
	Invite inviteCmd     `cmd:"" help:"Print a code that admits whoever sends it to the bot."`
	Revoke revokeCmd     `cmd:"" help:"Take a person's access back. Their data stays."`
}

type peopleListCmd struct{}

func (peopleListCmd) Run(a *app) error {
	bot, err := a.open()
	if err != nil {
		return err
	}
	return bot.ListPeople(os.Stdout)
}

type admitCmd struct {
	Who   string `arg:"" help:"The code that the bot gave them, or an account such as telegram:123."`
	Owner bool   `help:"Make them an owner."`
}

func (c admitCmd) Run(a *app) error {
	bot, err := a.open()
	if err != nil {
		return err
	}
	account, err := bot.Admit(c.Who, c.Owner)
	if err == nil {
		fmt.Println("Admitted", account)
	}
	return err
}

type inviteCmd struct {
	Owner bool `help:"Make them an owner."`
}

func (c inviteCmd) Run(a *app) error {
	bot, err := a.open()
	if err != nil {
		return err
	}
	code, err := bot.Invite(c.Owner)
	if err == nil {
		fmt.Fprintln(os.Stderr, "Have them send this to the bot within a day. It works once.")
		fmt.Println("!pair", code)
	}
	return err
}

type revokeCmd struct {
	Account string `arg:"" help:"One of their accounts, such as telegram:123."`
}

func (c revokeCmd) Run(a *app) error {
	bot, err := a.open()
	if err == nil {
		err = bot.Revoke(c.Account)
	}
	if err == nil {
		fmt.Println("Revoked", c.Account)
	}
	return err
}
