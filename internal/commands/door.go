package commands

import (
	"fmt"
	"log/slog"
	"slices"
	"time"

	"errand/gateways"
	"errand/internal/markdown"
	"errand/internal/outbox"
	"errand/internal/people"
	"errand/internal/text"
	"errand/skills"
)

// maxKnockCards keeps a crowd of strangers from flooding the owners. `bot people` lists them all.
const maxKnockCards = 20

var errBadCode = &skills.Problem{What: "That code is wrong, used or expired.", Fix: "Ask for a new one."}

// door answers a stranger: it takes a code, and otherwise gives one fixed reply a day.
func (in *invocation) door(command Command) (string, error) {
	typed := in.item.Text
	if command.Name != "" {
		typed = in.arguments
	}
	code, found, err := people.FindCode(in.tx, typed)
	switch {
	case err != nil:
		return "", err
	case found && in.Conversation.Direct() && code.Purpose == people.Link:
		return in.join(code)
	case found && in.account.User != "" && code.Purpose != people.Knock && code.Purpose != people.Link:
		return in.redeem(code)
	}

	in.ignored = "stranger"
	if command.Name == "pair" || command.Name == "link" {
		in.reply.Key = fmt.Sprint("bad-code:", in.account, ":", time.Now().Unix()/60)
		return errBadCode.Error(), nil
	}
	if in.account.User == "" {
		in.reply.Key = fmt.Sprint("anonymous:", in.Conversation.ID, ":", time.Now().YearDay(), ":", time.Now().Year())
		return "I cannot tell who wrote that. Please write from your own account.", nil
	}
	if code, err = in.knock(); err != nil {
		return "", err
	}
	in.reply.Key = fmt.Sprint("knock:", code.Text, ":", in.Conversation.ChatID)
	return fmt.Sprintf("I only talk to people whom an owner has admitted. Give an owner the code `%s`, or send me your own code with %s. Your id is `%s`.",
		code.Text, in.typed("pair CODE"), in.account.User), nil
}

// knock returns the stranger's code. When it is new, the owners are asked.
func (in *invocation) knock() (people.Code, error) {
	open, err := people.Codes(in.tx, people.Knock)
	if at := slices.IndexFunc(open, func(c people.Code) bool { return c.Account == in.account }); at >= 0 {
		return open[at], nil
	}
	if err != nil {
		return people.Code{}, err
	}
	code, err := people.NewCode(in.tx, people.Code{Purpose: people.Knock, Account: in.account, Name: text.Clip(text.Line(in.item.From.Name), 80)})
	if err != nil || len(open) >= maxKnockCards {
		return code, err
	}
	slog.Info("a stranger wrote", "account", in.account, "to_admit", "bot people admit "+code.Text)
	owners, err := in.People.Owners(in.tx)
	for _, owner := range owners {
		if in.Gateways[owner.Gateway] == nil {
			continue
		}
		err := in.Outbox.Add(in.tx, outbox.Message{
			Key: fmt.Sprint("knock:", code.Text, ":", owner), Place: outbox.ToUser(owner.Gateway, owner.User),
			Text:    fmt.Sprintf("%s asks to use the bot. To let them in, press Admit or send %s.", describe(code), in.TypedOn(owner.Gateway, "admit "+code.Text)),
			Buttons: []gateways.Button{{Label: "Admit", Value: "admit:" + code.Text}},
		})
		if err != nil {
			return code, err
		}
	}
	return code, err
}

func describe(code people.Code) string {
	return fmt.Sprintf("%s (`%s`)", markdown.Literal(code.Name), code.Account)
}

// Welcome tells someone that an owner has let them in.
func Welcome(account people.Account) outbox.Message {
	return outbox.Message{Key: "welcome:" + text.RandomHex(16), Place: outbox.ToUser(account.Gateway, account.User), Text: "An owner has admitted you. What can I do for you?"}
}

func admit(in *invocation) (string, error) {
	if !in.asker.Owner {
		return "", &skills.Problem{What: "Only an owner can admit people."}
	}
	code, found, err := people.FindCode(in.tx, in.arguments)
	if err != nil {
		return "", err
	}
	if !found || code.Purpose != people.Knock {
		return "", &skills.Problem{What: "Nobody is waiting under that code:", Fix: "they are admitted already, or must write to me again."}
	}
	if in.item.Click != "" {
		in.reply.Replaces = in.item.MessageID
	}
	if err := in.People.Admit(in.tx, code.Account, code.Name, people.Member); err != nil {
		return "", err
	}
	return "Admitted " + describe(code) + ".", in.Outbox.Add(in.tx, Welcome(code.Account))
}

func start(in *invocation) (string, error) {
	if in.arguments != "" {
		return pair(in)
	}
	return help(in)
}

func pair(in *invocation) (string, error) {
	code, found, err := people.FindCode(in.tx, in.arguments)
	if err != nil {
		return "", err
	}
	if !found || code.Purpose == people.Knock || code.Purpose == people.Link {
		return "", errBadCode
	}
	return in.redeem(code)
}

func (in *invocation) redeem(code people.Code) (string, error) {
	role, reply := people.Owner, "You are an owner of this bot now. "
	if code.Purpose == people.Invite {
		role, reply = people.Member, "You are admitted. "
	}
	if err := people.Spend(in.tx, code); err != nil {
		return "", err
	}
	return reply + "Say hello, or see " + in.typed("help") + ".", in.People.Admit(in.tx, in.account, in.item.From.Name, role)
}
