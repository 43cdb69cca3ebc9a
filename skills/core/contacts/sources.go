package contacts

import (
	"context"
	"errors"
	"fmt"
	"net/mail"
	"strings"
	"time"
	_ "time/tzdata" // a container may have no zone files

	"errand/internal/config"
	"errand/platform/slack"
	"errand/skills"
)

// An Entry is one of the config's people.
type Entry struct {
	Name     string   `yaml:"name"`
	Email    string   `yaml:"email"`
	Timezone string   `yaml:"timezone"`
	Accounts []string `yaml:"accounts"` // such as "telegram:123"
}

// Validate names each key at fault.
func (e Entry) Validate() error {
	var faults []error
	fault := func(key, what, fix string) { faults = append(faults, &config.KeyError{Key: key, What: what, Fix: fix}) }
	if strings.TrimSpace(e.Name) == "" {
		fault("name", "is missing", "give the name that people use")
	}
	if parsed, err := mail.ParseAddress(e.Email); e.Email != "" && (err != nil || parsed.Address != e.Email) {
		fault("email", "is not a mail address", "write it like ana@example.com")
	}
	if _, err := time.LoadLocation(e.Timezone); err != nil || e.Timezone == "Local" {
		fault("timezone", "is not a time zone", "write it like Europe/Berlin")
	}
	for i, account := range e.Accounts {
		if !isAccount(account) {
			fault(fmt.Sprintf("accounts[%d]", i), "is not a gateway and a user id", "write it like telegram:123 or slack:U012AB3CD")
		}
	}
	return errors.Join(faults...)
}

// FromConfig is the people that an owner listed.
func FromConfig(entries []Entry) Source {
	return Source{Name: "config", Find: func(context.Context, *skills.Call, string) (all []Contact, _ error) {
		for _, e := range entries {
			all = append(all, Contact{Name: e.Name, Email: e.Email, Zone: e.Timezone, Accounts: e.Accounts})
		}
		return all, nil
	}}
}

// FromSlack is the workspace's directory, for its full members alone.
func FromSlack(client *slack.Client) Source {
	return Source{Name: "Slack", Find: func(ctx context.Context, call *skills.Call, _ string) (all []Contact, _ error) {
		asker, err := slackProfile(ctx, client, call.Asker)
		if err != nil {
			return nil, err
		}
		if !asker.Member {
			return nil, &skills.Problem{What: "Only full members of the workspace may.", Fix: "A member can connect their Slack account with /link."}
		}
		people, err := client.People(ctx)
		for _, p := range people {
			all = append(all, Contact{Name: p.Name, Email: p.Email, Zone: p.Zone, Handle: p.Handle, Accounts: []string{slack.Name + ":" + p.ID}})
		}
		return all, err
	}}
}

// slackProfile is empty for a person who is not known to be in Slack.
func slackProfile(ctx context.Context, client *slack.Client, p skills.Person) (slack.Profile, error) {
	id := p.Accounts[slack.Name]
	if client == nil || id == "" {
		return slack.Profile{}, nil
	}
	return client.Person(ctx, id)
}

// AddressOf returns a function that gives the address which a person can be trusted to own: the one that
// an owner set for one of their accounts, else the one that Slack verified for a full member, else "".
// slackClient may be nil.
func AddressOf(entries []Entry, slackClient *slack.Client) func(context.Context, skills.Person) (string, error) {
	return func(ctx context.Context, p skills.Person) (string, error) {
		accounts := accountsOf(p)
		for _, e := range entries {
			if e.Email != "" && shareAny(e.Accounts, accounts) {
				return e.Email, nil
			}
		}
		profile, err := slackProfile(ctx, slackClient, p)
		if err != nil || !profile.Member {
			return "", err
		}
		return profile.Email, nil
	}
}
