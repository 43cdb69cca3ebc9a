package commands

import (
	"errors"
	"fmt"
	"strings"

	"errand/internal/accounts"
	"errand/internal/budget"
	"errand/internal/gate"
	"errand/internal/outbox"
	"errand/internal/people"
	"errand/internal/text"
	"errand/memory"
	"errand/skills"
)

func link(in *invocation) (string, error) {
	if err := in.needDirect("A link code must stay secret.", "link"); err != nil {
		return "", err
	}
	if in.arguments == "" {
		code, err := people.NewCode(in.tx, people.Code{Purpose: people.Link, Account: in.account, Name: in.asker.Name})
		return fmt.Sprintf("Within %.0f minutes, send me `!link %s` in a direct chat in your other app. Whoever sends that code becomes you, so show it to nobody.",
			people.LinkLife.Minutes(), code.Text), err
	}
	typed, confirmation := text.CutWord(in.arguments)
	code, found, err := people.FindCode(in.tx, typed)
	if err != nil {
		return "", err
	}
	if !found || code.Purpose != people.Link {
		return "", errBadCode
	}
	// Someone who is talked into sending another's code would hand over all that they have.
	if !strings.EqualFold(confirmation, "confirm") {
		return fmt.Sprintf("This makes you one person with %s, who can then read your facts and conversations and use your connected accounts. If that account is your own, send %s.",
			describe(code), in.typed("link "+code.Text+" confirm")), nil
	}
	return in.join(code)
}

// join makes this account the same person as the one that asked for the code.
func (in *invocation) join(code people.Code) (string, error) {
	person, role, err := in.People.Find(in.tx, code.Account)
	if err != nil {
		return "", err
	}
	if role == people.Stranger {
		return "", errBadCode
	}
	if person.ID == in.asker.ID {
		return "", &skills.Problem{What: "That code is from this very person.", Fix: "Send it from an account that is not linked yet."}
	}
	former, err := in.People.Link(in.tx, in.account, in.item.From.Name, person)
	if err != nil {
		return "", err
	}
	if err := errors.Join(memory.Move(in.tx, former, person.ID), gate.Move(in.tx, former, person.ID), accounts.Move(in.tx, former, person.ID), budget.Move(in.tx, former, person.ID)); err != nil {
		return "", err
	}
	in.tx.After(in.Memory.Wake)
	if err := people.Spend(in.tx, code); err != nil {
		return "", err
	}
	told := outbox.Message{
		Key: "linked:" + code.Text, Place: outbox.ToUser(code.Account.Gateway, code.Account.User),
		Text: "Linked with " + describe(people.Code{Account: in.account, Name: in.item.From.Name}) + ".",
	}
	return "Linked with " + describe(code) + ". Your facts and past conversations are the same in both.", in.Outbox.Add(in.tx, told)
}
