package google

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"errand/internal/accounts"
	"errand/internal/markdown"
	"errand/internal/store"
	"errand/skills"
)

// justTold is how long after the message about a dead grant its link is not sent again.
const justTold = 10 * time.Minute

// Skill declares the skill gmail, calendar or drive.
func (c *Client) Skill(id, description, instructions string, tools ...skills.Tool) skills.Skill {
	a := findAPI(func(a api) bool { return a.skill == id })
	skill := skills.Skill{
		ID: id, Description: description, Instructions: instructions, Tools: tools, Tier: skills.Platform, Allow: c.config.Allow,
		Account: func(ctx context.Context, call *skills.Call, named string) (skills.Account, error) {
			return c.account(ctx, a, call, named)
		},
	}
	if !c.config.Enabled() {
		skill.Off = "Set GOOGLE_CLIENT_ID and GOOGLE_CLIENT_SECRET, or platform.google."
	}
	return skill
}

func (c *Client) account(ctx context.Context, a api, call *skills.Call, named string) (skills.Account, error) {
	if err := c.Adopt(ctx); err != nil {
		if owner, _ := c.host.FirstOwner(); call.Room.Direct && owner == call.Asker.ID {
			return skills.Account{}, err
		}
		slog.Warn("the config's Google account cannot be used", "error", err)
	}
	choice, err := c.choose(ctx, call, named)
	switch {
	case errors.Is(err, accounts.ErrNone):
		err = c.tell(call, "", a.title+" needs your Google account.", "The person has not connected a Google account.")
	case err != nil || choice.ID == delegatedID:
	case choice.Dead():
		err = c.deadGrant(call, choice.Account)
	case a.grantedBy(choice.Scopes):
	case choice.Shared:
		err = lenderMust(choice.Account, "was connected without "+a.title)
	default:
		err = c.tell(call, choice.Name, fmt.Sprintf("You connected %s without %s.", markdown.Literal(choice.Name), a.title),
			fmt.Sprintf("The person has not allowed %s for %s.", a.title, choice.Name))
	}
	if err != nil {
		return skills.Account{}, err
	}
	return skills.Account{ID: choice.ID, Name: choice.Name, Shared: choice.Shared}, nil
}

// choose offers the service account under the asker's own address alone, so no name can steer it elsewhere.
func (c *Client) choose(ctx context.Context, call *skills.Call, named string) (accounts.Choice, error) {
	choice, err := accounts.Choose(c.host.DB, Name, call, named)
	if c.config.ServiceAccountFile == "" || !call.Room.Direct || err == nil && (!choice.Shared || named != "") {
		return choice, err
	}
	address, addressErr := c.host.AddressOf(ctx, call.Asker)
	if addressErr != nil {
		return accounts.Choice{}, addressErr
	}
	if address == "" {
		return choice, err
	}
	return accounts.Choose(c.host.DB, Name, call, named, accounts.Account{ID: delegatedID, Service: Name, Name: strings.ToLower(address)})
}

// tell sends the asker, who is in a direct chat, a sign-in link that the model never sees.
func (c *Client) tell(call *skills.Call, hint, forPerson, forModel string) error {
	if c.config.ClientID == "" {
		return &skills.Problem{What: forModel, Fix: errNoClient().Fix}
	}
	var steps string
	err := c.host.DB.Write(func(tx *store.Tx) (err error) {
		steps, err = c.invite(tx, call.Asker.ID, hint)
		return err
	})
	if err != nil {
		return storageProblem(err)
	}
	return &skills.Tell{Person: forPerson + "\n\n" + steps, Model: forModel + " They have been sent a sign-in link. " + waitForIt}
}

const waitForIt = "Do not try again until they have used it."

func (c *Client) deadGrant(call *skills.Call, account accounts.Account) error {
	if !call.Room.Direct || call.Asker.ID != account.Person {
		return lenderMust(account, "is no longer signed in")
	}
	forModel := fmt.Sprintf("The sign-in for %s has ended.", account.Name)
	if time.Since(account.DiedAt) < justTold {
		return &skills.Tell{Model: forModel + " The person has just been sent a link, and /connect google gives another. " + waitForIt}
	}
	return c.tell(call, account.Name, ended(account), forModel)
}

func lenderMust(account accounts.Account, state string) error {
	return &skills.Problem{
		What: fmt.Sprintf("The shared account %s %s.", account.Name, state),
		Fix:  fmt.Sprintf("It belongs to %s, who must %s.", account.Holder, sendConnect),
	}
}

func ended(account accounts.Account) string {
	name := markdown.Literal(account.Name)
	if account.Name == unnamed {
		name = "the `refresh_token` in the config"
	}
	return fmt.Sprintf("My access to Google through %s has ended. Connect it again to go on.", name)
}

func (c *Client) mourn(account accounts.Account) error {
	return c.host.DB.Write(func(tx *store.Tx) error { return c.bury(tx, account) })
}

// bury marks a grant as dead and tells its person in the same commit, so they hear of it exactly once.
func (c *Client) bury(tx *store.Tx, account accounts.Account) error {
	if first, err := accounts.Kill(tx, account); !first {
		return err
	}
	steps, err := c.invite(tx, account.Person, account.Name)
	if err != nil {
		return err
	}
	return c.host.Notify(tx, account.Person, fmt.Sprintf("google-dead:%d:%d", account.ID, account.Version), ended(account)+"\n\n"+steps)
}
