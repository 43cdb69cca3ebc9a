package discord

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"errand/skills"
)

// A survey is Discord as the asker of one tool call may see it.
type survey struct {
	*Client
	call      *skills.Call
	account   string // the asker's, if known
	bot       User
	roomGuild string // where the call comes from, if that is a guild
}

// A spot is a channel, and what the asker and the bot may do in it.
type spot struct {
	Channel
	guild            *Guild
	askerMay, botMay int64
}

func (s spot) title() string {
	switch {
	case s.IsDirect():
		return "the direct chat"
	case s.IsThread():
		return fmt.Sprintf("the thread %q", s.Name)
	}
	return "#" + s.Name
}

func (c *Client) survey(ctx context.Context, call *skills.Call) (s survey, err error) {
	s = survey{Client: c, call: call, account: call.Asker.Accounts[Name]}
	if s.bot, err = c.Me(ctx); err != nil || call.Room.Gateway != Name || call.Room.Direct {
		return s, err
	}
	room, err := c.Channel(ctx, call.Room.Chat)
	s.roomGuild = room.GuildID
	return s, err
}

func (s survey) needAccount() error {
	if s.account == "" {
		return s.call.MayRead(skills.Chat{Gateway: Name, ID: "any"})
	}
	return nil
}

// mayRead calls the spot by name in a refusal, so name must be one that the room has seen.
func (s survey) mayRead(at spot, name string) error {
	return s.call.MayRead(skills.Chat{
		Gateway:  Name,
		ID:       at.Place().Chat,
		Name:     name,
		Public:   s.roomGuild != "" && at.guild.ID == s.roomGuild && at.guild.isOpen(at.Channel),
		HasAsker: has(at.askerMay, toRead(at.Channel)),
	})
}

// member is nil for someone who is not in the guild.
func (s survey) member(ctx context.Context, guild, user string) (*Member, error) {
	member, err := get[*Member](ctx, s.Client, route("guilds", guild, "members", user))
	if Gone(err) {
		return nil, nil
	}
	return member, err
}

// eachGuild visits the guilds in which names are looked up: the room's, or else all that have the asker and the bot.
func (s survey) eachGuild(ctx context.Context, visit func(guild string, asker *Member) error) (err error) {
	if err := s.needAccount(); err != nil {
		return err
	}
	guilds := []Guild{{ID: s.roomGuild}}
	if s.roomGuild == "" {
		if guilds, err = s.guilds(ctx); err != nil {
			return err
		}
	}
	for _, guild := range guilds {
		asker, err := s.member(ctx, guild.ID, s.account)
		if err == nil && asker != nil {
			err = visit(guild.ID, asker)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// visible returns the wanted channels and active threads that both the asker and the bot can see.
func (s survey) visible(ctx context.Context, wanted func(Channel) bool) (found []spot, err error) {
	err = s.eachGuild(ctx, func(id string, asker *Member) error {
		guild, err := s.Guild(ctx, id)
		if err != nil {
			return err
		}
		channels := slices.DeleteFunc(slices.Clone(guild.Channels), func(c Channel) bool { return !c.HasMessages() && !c.IsForum() || !wanted(c) })
		slices.SortFunc(channels, func(a, b Channel) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
		spots, err := s.spots(ctx, guild, asker, channels...)
		found = append(found, slices.DeleteFunc(spots, func(at spot) bool { return !has(at.askerMay&at.botMay, view) })...)
		return err
	})
	return found, err
}

// spots takes channels as Discord gave them to the bot, which is therefore in each private thread.
func (s survey) spots(ctx context.Context, guild *Guild, asker *Member, channels ...Channel) (spots []spot, err error) {
	bot, err := s.member(ctx, guild.ID, s.bot.ID)
	if err != nil {
		return nil, err
	}
	for _, channel := range channels {
		at := spot{channel, guild, guild.permissions(asker, channel), guild.permissions(bot, channel)}
		if channel.isPrivateThread() && has(at.askerMay, view) {
			if _, err := get[struct{}](ctx, s.Client, route("channels", channel.ID, "thread-members", s.account)); Gone(err) {
				at.askerMay = 0
			} else if err != nil {
				return nil, err
			}
		}
		spots = append(spots, at)
	}
	return spots, nil
}

var channelPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:<#|https://(?:\w+\.)?discord\.com/channels/(?:\d+|@me)/)?(\d{15,20})(?:>|/\d*)?$`)
})

// locate finds a channel by name, id, mention or link.
func (s survey) locate(ctx context.Context, ref string) (spot, error) {
	if match := channelPattern().FindStringSubmatch(ref); match != nil {
		return s.locateID(ctx, match[1])
	}
	name := strings.TrimPrefix(ref, "#")
	found, err := s.visible(ctx, func(c Channel) bool { return strings.EqualFold(c.Name, name) })
	switch {
	case err != nil:
		return spot{}, err
	case len(found) == 0:
		return spot{}, noChannel(ref, nil)
	case len(found) > 1:
		return spot{}, &skills.Problem{
			What: fmt.Sprintf("%d Discord channels are named %q.", len(found), name),
			Fix:  "Give the id, from discord_list_channels.",
		}
	}
	return found[0], nil
}

func (s survey) locateID(ctx context.Context, id string) (spot, error) {
	channel, err := s.Channel(ctx, id)
	if Gone(err) {
		return spot{}, noChannel(id, err)
	} else if err != nil {
		return spot{}, err
	}
	if channel.GuildID == "" {
		at := spot{Channel: channel, guild: &Guild{}, botMay: everything}
		if slices.ContainsFunc(channel.Recipients, func(u User) bool { return u.ID == s.account }) {
			at.askerMay = everything
		}
		return at, nil
	}
	if err := s.needAccount(); err != nil {
		return spot{}, err
	}
	guild, err := s.Guild(ctx, channel.GuildID)
	if err != nil {
		return spot{}, err
	}
	asker, err := s.member(ctx, guild.ID, s.account)
	if err != nil {
		return spot{}, err
	}
	spots, err := s.spots(ctx, guild, asker, channel)
	if err != nil {
		return spot{}, err
	}
	return spots[0], nil
}

func noChannel(ref string, cause error) error {
	return &skills.Problem{
		What:  fmt.Sprintf("There is no Discord channel %q that both the asker and the bot can see.", ref),
		Fix:   "discord_list_channels names those that there are.",
		Cause: cause,
	}
}
