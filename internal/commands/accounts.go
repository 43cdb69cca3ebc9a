package commands

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"errand/internal/accounts"
	"errand/internal/inbox"
	"errand/internal/markdown"
	"errand/internal/store"
	"errand/internal/text"
	"errand/skills"
)

// A Connector signs people in to a service. Its texts are Markdown.
type Connector interface {
	// Adopt stores the accounts that the config holds, so that they can be listed and shared.
	Adopt(context.Context) error
	Begin(skills.Person) (string, error)
	// IsRedirect reports whether a text holds the address with which a sign-in ends.
	IsRedirect(text string) bool
	Finish(ctx context.Context, person skills.Person, pasted string) (string, error)
	Disconnect(ctx context.Context, person skills.Person, name string) error
}

// Connector returns the connector of a service, or the only one if service is empty.
func (c *Commands) Connector(service string) (Connector, error) {
	names := slices.Sorted(maps.Keys(c.Connectors))
	if service == "" && len(names) == 1 {
		service = names[0]
	}
	if connector := c.Connectors[strings.ToLower(service)]; connector != nil {
		return connector, nil
	}
	if len(names) == 0 {
		return nil, &skills.Problem{What: "No service is set up for signing in.", Fix: "An owner can set `platform.google` in the config."}
	}
	return nil, &skills.Problem{What: "Name a service that is set up:", Fix: strings.Join(names, ", ") + "."}
}

func connect(in *invocation) (string, error) {
	if err := in.needDirect("A sign-in link is for you alone.", "connect "+text.Clip(strings.ReplaceAll(text.Line(in.arguments), "`", ""), 20)); err != nil {
		return "", err
	}
	connector, err := in.Connector(in.arguments)
	if err != nil {
		return "", err
	}
	return connector.Begin(in.asker)
}

// finishSignIn is the command for a pasted address, which must reach neither the model nor the journal.
func finishSignIn(connector Connector) Command {
	return Command{kind: inbox.Command, remote: true, run: func(in *invocation) (string, error) {
		if err := in.DB.Write(func(tx *store.Tx) error { return inbox.Erase(tx, in.item) }); err != nil {
			return "", err
		}
		if err := in.needDirect("That address is for you alone, so I have not used it.", "connect"); err != nil {
			return "", err
		}
		return connector.Finish(in.ctx, in.asker, in.item.Text)
	}}
}

func disconnect(in *invocation) (string, error) {
	if err := in.needDirect("Your accounts are your own business.", "disconnect"); err != nil {
		return "", err
	}
	listed, err := accounts.List(in.DB, in.call())
	at := slices.IndexFunc(listed, func(l accounts.Listing) bool { return l.Own && strings.EqualFold(l.Name, in.arguments) })
	if at < 0 {
		return "", cmp.Or[error](err, &skills.Problem{What: "Name one of your accounts.", Fix: in.typed("accounts") + " lists them."})
	}
	connector, err := in.Connector(listed[at].Service)
	if err != nil {
		return "", err
	}
	return "Disconnected " + markdown.Literal(listed[at].Name) + ".", connector.Disconnect(in.ctx, in.asker, listed[at].Name)
}

func showAccounts(in *invocation) (string, error) {
	for service, connector := range in.Connectors {
		if err := connector.Adopt(in.ctx); err != nil {
			slog.Warn("the config's account is not listed", "service", service, "error", err)
		}
	}
	verb, rest := text.CutWord(in.arguments)
	name, with := text.CutWord(rest)
	switch verb = strings.ToLower(verb); {
	case verb == "":
		return in.listAccounts()
	case verb != "share" && verb != "unshare" || name == "":
		return "", &skills.Problem{What: "I did not understand that.", Fix: "Use " + in.typed("accounts share ADDRESS PERSON") + ", or leave out the person in a room to share with that room."}
	}
	target, err := in.shareTarget(strings.TrimPrefix(with, "with "))
	if err != nil {
		return "", err
	}
	change, state := accounts.Share, "now"
	if verb == "unshare" {
		change, state = accounts.Unshare, "no longer"
	}
	err = in.DB.Write(func(tx *store.Tx) error { return change(tx, in.asker, name, target) })
	return fmt.Sprintf("%s is %s shared with %s.", markdown.Literal(name), state, markdown.Literal(target.Label)), err
}

func (in *invocation) shareTarget(who string) (accounts.Target, error) {
	if who == "" || strings.EqualFold(who, "here") {
		if in.Conversation.Direct() {
			return accounts.Target{}, &skills.Problem{What: "Name a person after the address, or send this in the room to share with."}
		}
		return accounts.Target{Room: in.Conversation.ChatID, Label: cmp.Or(in.item.ChatTitle, "the room "+in.Conversation.Place.Chat)}, nil
	}
	person, err := in.People.Named(in.DB, who)
	return accounts.Target{Person: person.ID, Label: person.Name}, err
}

func (in *invocation) listAccounts() (string, error) {
	listed, err := accounts.List(in.DB, in.call())
	if len(listed) == 0 {
		return "No account is connected for use here. " + in.typed("connect google") + " in a direct chat connects yours.", err
	}
	var lines []string
	for _, account := range listed {
		line := "- " + markdown.Literal(account.Name) + " (" + account.Service + ")"
		if !account.Own {
			line += ", shared by " + markdown.Literal(account.Holder)
		}
		for _, share := range account.Shares {
			line += ", shared with " + markdown.Literal(share.Label)
		}
		if account.Dead {
			line += ", which must be connected again"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n"), err
}
