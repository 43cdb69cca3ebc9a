package daemon

import (
	"context"

	"errand/internal/chats"
	"errand/internal/commands"
	"errand/internal/outbox"
	"errand/internal/people"
	"errand/internal/store"
	"errand/platform/calendar"
	"errand/platform/drive"
	"errand/platform/gmail"
	"errand/platform/google"
	"errand/platform/slack"
	"errand/skills"
	"errand/skills/core/contacts"
	"errand/skills/core/web"
)

// Platform has a block for each service whose credentials switch skills on.
type Platform struct {
	Google google.Config `yaml:"google"`
	// The chat apps' credentials are their gateways'.
	Telegram Lent `yaml:"telegram"`
	Slack    Lent `yaml:"slack"`
	Discord  Lent `yaml:"discord"`
}

// Lent says who may use a skill. The default is everyone admitted.
type Lent struct {
	Allow []string `yaml:"allow"`
}

func (l Lent) apply(skill skills.Skill) skills.Skill {
	skill.Allow = l.Allow
	return skill
}

// platformSkills returns the skills that reach outside. workspace is nil without Slack.
func (b *Bot) platformSkills(workspace *slack.Client) []skills.Skill {
	c := b.config
	b.google = google.New(c.Platform.Google, google.Host{
		DB: b.db, Vault: b.vault, PublicURL: c.PublicURL,
		FirstOwner: b.firstOwner, AddressOf: contacts.AddressOf(c.People, workspace), Notify: b.notify,
	})
	mail := gmail.Skill(b.google)
	sources := []contacts.Source{contacts.FromConfig(c.People)}
	if workspace != nil {
		sources = append(sources, contacts.FromSlack(workspace))
	}
	if c.Platform.Google.Enabled() {
		b.commands.Connectors = map[string]commands.Connector{google.Name: googleConnector{b.google}}
		sources = append(sources, b.correspondents(mail))
	}
	return []skills.Skill{
		web.Fetch(b.guarded, c.Offline, web.WithSearch(c.Search), web.WithDocuments(b.extractor)), web.HTTP(b.guarded, c.Offline), contacts.Skill(sources...),
		mail, calendar.Skill(b.google), drive.Skill(b.google),
	}
}

type googleConnector struct{ *google.Client }

func (googleConnector) IsRedirect(text string) bool { return google.IsRedirect(text) }

// correspondents looks people up in the mailbox that the asker may use here, if there is one.
func (b *Bot) correspondents(mail skills.Skill) contacts.Source {
	return contacts.Source{Name: "mail", Find: func(ctx context.Context, asked *skills.Call, query string) (found []contacts.Contact, err error) {
		call := *asked
		if err := mail.Admit(ctx, &call, ""); err != nil {
			return nil, err
		}
		if query == contacts.Me && !call.Account.Shared {
			me := contacts.Contact{Name: call.Asker.Name, Email: call.Account.Name, Zone: call.Asker.Zone.String()}
			for gateway, user := range call.Asker.Accounts {
				me.Accounts = append(me.Accounts, gateway+":"+user)
			}
			return []contacts.Contact{me}, nil
		}
		addresses, err := gmail.Correspondents(ctx, b.google, &call, query)
		for _, address := range addresses {
			found = append(found, contacts.Contact{Name: address.Name, Email: address.Address})
		}
		return found, err
	}}
}

func (b *Bot) firstOwner() (int64, error) { return b.people.FirstOwner(b.db) }

// notify writes to a person in the direct chat that they used last, or else in one of their apps.
func (b *Bot) notify(tx *store.Tx, person int64, key, markdown string) error {
	place, found, err := chats.LastDirect(tx, person)
	if err != nil {
		return err
	}
	accounts, err := people.AccountsOf(tx, person)
	for _, account := range accounts {
		if b.gateways[account.Gateway] != nil && (!found || b.gateways[place.Gateway] == nil) {
			place, found = outbox.ToUser(account.Gateway, account.User), true
		}
	}
	if !found || err != nil {
		return err
	}
	return b.outbox.Add(tx, outbox.Message{Key: key, Place: place, Text: markdown})
}
