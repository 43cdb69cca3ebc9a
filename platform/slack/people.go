package slack

import (
	"cmp"
	"context"
	"slices"

	sdk "github.com/slack-go/slack"
)

// Slackbot writes like a person, and its account does not say that it is a bot.
const slackbot = "USLACKBOT"

// A Profile is a Slack account.
type Profile struct {
	ID, Name, Handle, Email, Zone string
	// Member means an active person of the bot's own workspace: no guest, nobody from outside.
	Member bool
}

type account struct {
	Profile
	person bool // neither a bot nor deactivated
}

func accountOf(user *sdk.User, self Self) account {
	person := !user.IsBot && !user.Deleted && user.ID != slackbot
	// In an Enterprise organisation, team_id is only one of a user's workspaces.
	ours := user.TeamID == self.TeamID || slices.Contains(user.Enterprise.Teams, self.TeamID)
	return account{person: person, Profile: Profile{
		ID:     user.ID,
		Name:   cmp.Or(user.RealName, user.Profile.RealName, user.Profile.DisplayName, user.Name, user.ID),
		Handle: cmp.Or(user.Profile.DisplayName, user.Name),
		Email:  user.Profile.Email,
		Zone:   user.TZ,
		Member: person && ours && !user.IsRestricted && !user.IsUltraRestricted && !user.IsStranger,
	}}
}

// Person looks up any account. The answer may be a few minutes old.
func (c *Client) Person(ctx context.Context, id string) (Profile, error) {
	found, err := c.account(ctx, id)
	return found.Profile, err
}

func (c *Client) account(ctx context.Context, id string) (account, error) {
	return c.accounts.get(id, func() (account, error) {
		self, err := c.Self(ctx)
		if err != nil {
			return account{}, err
		}
		user, err := read(ctx, c, func(ctx context.Context) (*sdk.User, error) { return c.bot.GetUserInfoContext(ctx, id) })
		if err != nil {
			return account{}, err
		}
		return accountOf(user, self), nil
	})
}

// People lists the workspace's members and guests, without bots and deactivated accounts.
// The list may be a few minutes old.
func (c *Client) People(ctx context.Context) ([]Profile, error) {
	people, err := c.directory.get("", func() (people []Profile, err error) {
		self, err := c.Self(ctx)
		if err != nil {
			return nil, err
		}
		for user, err := range paged(ctx, c, func(ctx context.Context, cursor string) ([]sdk.User, string, error) {
			page, err := c.bot.GetUsersPaginated(sdk.GetUsersOptionLimit(500), sdk.GetUsersOptionCursor(cursor)).Next(ctx)
			return page.Users, page.Cursor, err
		}) {
			if err != nil {
				return nil, err
			}
			found := accountOf(&user, self)
			c.accounts.put(user.ID, found)
			if found.person {
				people = append(people, found.Profile)
			}
		}
		return people, nil
	})
	return slices.Clone(people), err
}
