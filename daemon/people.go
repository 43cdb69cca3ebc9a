package daemon

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"errand/internal/commands"
	"errand/internal/people"
	"errand/internal/store"
	"errand/internal/text"
	"errand/skills"
)

// ListPeople writes a table of who is admitted, and who has asked to be.
func (b *Bot) ListPeople(w io.Writer) error {
	known, err := b.people.List(b.db)
	if err != nil {
		return err
	}
	knocks, err := people.Codes(b.db, people.Knock)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tROLE\tACCOUNTS")
	for _, person := range known {
		var accounts []string
		for _, account := range person.Accounts {
			accounts = append(accounts, account.String())
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", cmp.Or(text.Line(person.Name), "-"), person.Role, strings.Join(accounts, " "))
	}
	for _, knock := range knocks {
		fmt.Fprintf(table, "%s\twaiting: %s\t%s\n", cmp.Or(knock.Name, "-"), knock.Text, knock.Account)
	}
	return table.Flush()
}

// Admit lets in the stranger behind a code, or an account such as "telegram:123", and returns the account.
func (b *Bot) Admit(who string, owner bool) (admitted string, err error) {
	role := people.Member
	if owner {
		role = people.Owner
	}
	err = b.db.Write(func(tx *store.Tx) error {
		if account, ok := b.people.ParseAccount(who); ok {
			admitted = account.String()
			return b.people.Admit(tx, account, "", role)
		}
		code, found, err := people.FindCode(tx, who)
		if err != nil {
			return err
		}
		if !found || code.Purpose != people.Knock {
			return &skills.Problem{What: fmt.Sprintf("%q is neither a waiting code nor an account.", who), Fix: "`bot people` lists the codes; an account reads telegram:123."}
		}
		admitted = code.Account.String()
		return cmp.Or(b.people.Admit(tx, code.Account, code.Name, role), b.outbox.Add(tx, commands.Welcome(code.Account)))
	})
	return admitted, err
}

// Invite returns a code that admits whoever sends it to the bot.
func (b *Bot) Invite(owner bool) (string, error) {
	code := people.Code{Purpose: people.Invite}
	if owner {
		code.Purpose = people.InviteOwner
	}
	err := b.db.Write(func(tx *store.Tx) (err error) {
		code, err = people.NewCode(tx, code)
		return err
	})
	return code.Text, err
}

// Revoke takes back the access of the person behind an account.
func (b *Bot) Revoke(who string) error {
	account, ok := b.people.ParseAccount(who)
	if !ok {
		return &skills.Problem{What: fmt.Sprintf("%q is not an account.", who), Fix: "Give one that `bot people` lists, such as telegram:123."}
	}
	return b.db.Write(func(tx *store.Tx) error { return b.people.Revoke(tx, account) })
}
