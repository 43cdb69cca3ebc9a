// Package slack translates between Slack and the bot's neutral messages.
package slack

import (
	"context"
	"io"
	"log/slog"
	"slices"
	"time"

	"errand/gateways"
	"errand/internal/markdown"
	"errand/platform/slack"
)

// A Gateway is one Slack app.
type Gateway struct{ client *slack.Client }

var (
	_ gateways.Gateway   = (*Gateway)(nil)
	_ gateways.Editor    = (*Gateway)(nil)
	_ gateways.Typist    = (*Gateway)(nil)
	_ gateways.Historian = (*Gateway)(nil)
)

// New touches no network.
func New(client *slack.Client) *Gateway { return &Gateway{client} }

func (g *Gateway) Traits() gateways.Traits {
	perSecond, interval := g.client.Pace()
	return gateways.Traits{
		Name: slack.Name, Dialect: markdown.Slack, CommandPrefix: "!", MaxUpload: slack.MaxUpload,
		SendsPerSecond: perSecond, ChatPace: func(string) (time.Duration, int) { return interval, 3 },
	}
}

// Send ignores out.ReplyTo: Slack has threads, and no replies beside them.
func (g *Gateway) Send(ctx context.Context, out gateways.Outgoing) (string, error) {
	return g.client.Send(ctx, out)
}

func (g *Gateway) Edit(ctx context.Context, messageID string, out gateways.Outgoing) error {
	return g.client.Edit(ctx, messageID, out)
}

func (g *Gateway) Delete(ctx context.Context, in gateways.Place, messageID string) error {
	return g.client.Delete(ctx, in, messageID)
}

func (g *Gateway) Direct(ctx context.Context, user string) (string, error) {
	return g.client.Direct(ctx, user)
}

func (g *Gateway) Download(ctx context.Context, file gateways.Attachment) (io.ReadCloser, error) {
	return g.client.Download(ctx, file.Ref)
}

// Typing puts eyes on the message, since Slack gives apps no typing sign.
func (g *Gateway) Typing(ctx context.Context, in gateways.Place, messageID string) {
	if messageID == "" || ctx.Err() != nil {
		return
	}
	// Neither request is cut short by ctx: an abandoned one could still add the eyes after their removal.
	react := func(on bool) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		if err := g.client.React(ctx, in.Chat, messageID, "eyes", on); err != nil {
			slog.Debug("A Slack reaction failed", "chat", in.Chat, "error", err)
		}
	}
	react(true)
	<-ctx.Done()
	react(false)
}

// Earlier counts the opening message toward limit, and leaves out the bot's own replies.
func (g *Gateway) Earlier(ctx context.Context, thread gateways.Place, messageID string, limit int) ([]gateways.Event, error) {
	if thread.Thread == "" || thread.Thread == messageID || limit < 1 {
		return nil, nil
	}
	self, err := g.client.Self(ctx)
	if err != nil {
		return nil, err
	}
	messages, err := g.client.Thread(ctx, thread.Chat, thread.Thread, slack.Span{Before: messageID})
	if err != nil {
		return nil, err
	}
	messages = slices.DeleteFunc(messages, func(m slack.Message) bool {
		return !slack.Spoken(&m) || m.User == self.UserID && m.Timestamp != thread.Thread
	})
	if extra := len(messages) - limit; extra > 0 {
		messages = slices.Delete(messages, 1, 1+extra)
	}
	t := translator{g.client, self}
	events := make([]gateways.Event, len(messages))
	for i := range messages {
		m := &messages[i]
		m.Channel = thread.Chat
		events[i] = t.content(ctx, m)
		events[i].Place = thread
		if slack.FromApp(m) {
			events[i].From = gateways.Sender{ID: m.User, Name: g.client.Author(ctx, m)}
		} else if events[i].From, err = t.sender(ctx, m.User); err != nil {
			return nil, err
		}
	}
	return events, nil
}
