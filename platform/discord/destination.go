package discord

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/bwmarrin/discordgo"

	"errand/skills"
)

// A destination is a channel or a person.
type destination struct {
	id     string
	title  string
	person bool
}

func personAt(user User) destination {
	return destination{id: user.ID, title: fmt.Sprintf("%s (@%s)", user.Name(), user.Username), person: true}
}

// destination resolves where the asker wants to post, if they could post there themselves.
func (s survey) destination(ctx context.Context, to string, withFiles bool) (destination, error) {
	switch {
	case to == "me" || to == "@me":
		if err := s.needAccount(); err != nil {
			return destination{}, err
		}
		return s.person(ctx, s.account)
	case strings.HasPrefix(to, "@"), strings.HasPrefix(to, "<@"):
		return s.person(ctx, strings.Trim(to, "<@!>"))
	}
	at, err := s.locate(ctx, to)
	needed := toPost(at.Channel)
	if withFiles {
		needed |= discordgo.PermissionAttachFiles
	}
	switch {
	case IsID(to) && refusalIn(err).code == discordgo.ErrCodeUnknownChannel:
		return s.person(ctx, to)
	case err != nil:
		return destination{}, err
	case at.IsDirect() && at.askerMay != 0:
		return personAt(at.Recipients[0]), nil
	case !has(at.askerMay, view):
		return destination{}, noChannel(to, nil)
	case !at.HasMessages():
		return destination{}, noMessages(at)
	case !has(at.askerMay, needed):
		return destination{}, &skills.Problem{
			What: fmt.Sprintf("The asker may not post this in %s, so I will not either.", to),
			Fix:  "They need Discord's permission to send messages there, and to attach any files.",
		}
	}
	return destination{id: at.ID, title: fmt.Sprintf("%s of %s", at.title(), at.guild.Name)}, nil
}

// person finds a user by id, or by their whole name in the asker's guilds.
func (s survey) person(ctx context.Context, name string) (destination, error) {
	unknown := &skills.Problem{What: fmt.Sprintf("I found no one called %q on Discord.", name), Fix: "Give their exact username, or their id."}
	if name == "" {
		return destination{}, unknown
	}
	if IsID(name) {
		user, err := get[User](ctx, s.Client, route("users", name))
		if Gone(err) {
			err = unknown
		}
		return personAt(user), err
	}
	var found []destination
	err := s.eachGuild(ctx, func(guild string, _ *Member) error {
		query := url.Values{"query": {name}, "limit": {"1000"}}
		members, err := get[[]Member](ctx, s.Client, route("guilds", guild, "members", "search")+"?"+query.Encode())
		for _, m := range members {
			named := slices.ContainsFunc([]string{m.User.Username, m.User.GlobalName, m.Nick}, func(own string) bool { return strings.EqualFold(own, name) })
			if named && !m.User.Bot && !slices.Contains(found, personAt(m.User)) {
				found = append(found, personAt(m.User))
			}
		}
		return err
	})
	switch {
	case err != nil:
		return destination{}, err
	case len(found) == 0:
		return destination{}, unknown
	case len(found) == 1:
		return found[0], nil
	}
	var choices []string
	for _, candidate := range found[:min(len(found), 10)] {
		choices = append(choices, candidate.id+" for "+candidate.title)
	}
	return destination{}, &skills.Problem{
		What: fmt.Sprintf("%d people are called %q.", len(found), name),
		Fix:  "Ask which is meant, and give the id: " + strings.Join(choices, ", ") + ".",
	}
}
