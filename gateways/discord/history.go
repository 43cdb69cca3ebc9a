package discord

import (
	"context"
	"slices"

	"errand/gateways"
	"errand/platform/discord"
)

// maxHistoryPages bounds the search through a thread that is mostly the bot's own messages.
const maxHistoryPages = 10

// Earlier implements gateways.Historian. The opening message comes on top of limit.
func (g *Gateway) Earlier(ctx context.Context, thread gateways.Place, messageID string, limit int) ([]gateways.Event, error) {
	s, err := g.sceneOf(ctx, thread)
	if err != nil {
		return nil, err
	}
	messages, err := s.lastBefore(ctx, messageID, limit)
	if err != nil {
		return nil, err
	}
	if s.channel.IsThread() && discord.Newer(messageID, s.channel.ID) {
		// An opening message has its thread's id. It stands in the channel, unless that is a forum.
		home := s.channel.Place().Chat
		if parent, _ := s.guild.Channel(home); parent.IsForum() {
			home = s.channel.ID
		}
		opening, err := g.client.Message(ctx, home, s.channel.ID)
		if err != nil && !discord.Gone(err) {
			return nil, err
		}
		if err == nil && !opening.IsNotice() {
			messages = slices.Insert(messages, 0, opening)
		}
	}
	events := make([]gateways.Event, len(messages))
	for i, m := range messages {
		if events[i], err = s.translate(ctx, m); err != nil {
			return nil, err
		}
	}
	return events, nil
}

func (g *Gateway) sceneOf(ctx context.Context, place gateways.Place) (s scene, err error) {
	s.client = g.client
	if s.bot, err = g.client.Me(ctx); err != nil {
		return s, err
	}
	if s.channel, err = g.client.Channel(ctx, discord.ChannelID(place)); err != nil {
		return s, err
	}
	s.guild, err = g.client.Guild(ctx, s.channel.GuildID)
	return s, err
}

// lastBefore leaves out notices, the bot's own messages and the opening one.
func (s scene) lastBefore(ctx context.Context, before string, limit int) (found []discord.Message, err error) {
	for pages := 0; pages < maxHistoryPages && len(found) < limit; pages++ {
		page, err := s.client.Before(ctx, s.channel.ID, before, discord.PageSize)
		if err != nil {
			return nil, err
		}
		for _, m := range slices.Backward(page) {
			if before = m.ID; len(found) < limit && !m.IsNotice() && m.Author.ID != s.bot.ID && m.ID != s.channel.ID {
				found = append(found, m)
			}
		}
		if len(page) < discord.PageSize {
			break
		}
	}
	slices.Reverse(found)
	return found, nil
}
