package discord

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/bwmarrin/discordgo"

	"errand/platform/discord"
)

// clickPatience is how much of Discord's three seconds a click may wait for its turn.
const clickPatience = time.Second

type click struct {
	ID        string                    `json:"id"`
	Type      discordgo.InteractionType `json:"type"`
	Token     string                    `json:"token"`
	ChannelID string                    `json:"channel_id"`
	Channel   discord.Channel           `json:"channel"`
	Member    *discord.Member           `json:"member"` // in a guild
	User      discord.User              `json:"user"`   // elsewhere
	Message   struct {
		ID string `json:"id"`
	} `json:"message"`
	Data struct {
		CustomID string `json:"custom_id"`
	} `json:"data"`
}

func (c click) isButton() bool { return c.Type == discordgo.InteractionMessageComponent }

// clickJob keeps a click in order with the messages round it, unless they would make it late.
func (c *connection) clickJob(ctx context.Context, pressed click) job {
	take := sync.OnceValue(func() error { return c.takeClick(ctx, pressed) })
	overdue := time.AfterFunc(clickPatience, func() { _ = take() }) // The job reports its error.
	return func(context.Context) error {
		overdue.Stop()
		return take()
	}
}

// takeClick may run beside a job, so it uses none of the connection's changing state.
func (c *connection) takeClick(ctx context.Context, pressed click) (err error) {
	s := scene{bot: c.bot, guild: &discord.Guild{}, channel: pressed.Channel}
	if s.channel.ID == "" {
		if s.channel, err = c.client.Channel(ctx, pressed.ChannelID); err != nil {
			return err
		}
	}
	if pressed.Member != nil {
		pressed.User = pressed.Member.User
	}
	event := s.event(pressed.ID, pressed.User)
	event.MessageID, event.Click, event.At = pressed.Message.ID, pressed.Data.CustomID, time.Now()
	if err := c.inbox.Store(ctx, event); err != nil {
		return err
	}
	if err := c.client.Acknowledge(ctx, pressed.ID, pressed.Token); err != nil {
		slog.Warn("a Discord click is stored, but shows as failed", "error", err)
	}
	return nil
}
