// Package telegram is the gateway to Telegram, by long polling.
package telegram

import (
	"context"
	"errors"
	"io"
	"time"

	"errand/gateways"
	"errand/platform/telegram"
)

// A Command is a line of the menu that Telegram offers when someone types a slash.
type Command = telegram.Command

// A Gateway is one Telegram bot.
type Gateway struct {
	client *telegram.Client
	menu   []Command
}

var _ interface {
	gateways.Gateway
	gateways.Editor
	gateways.Previewer
	gateways.Typist
} = (*Gateway)(nil)

// New makes a gateway that registers menu once it is connected.
func New(client *telegram.Client, menu []Command) *Gateway {
	return &Gateway{client: client, menu: menu}
}

func (g *Gateway) Traits() gateways.Traits { return g.client.Traits() }

func (g *Gateway) Send(ctx context.Context, out gateways.Outgoing) (string, error) {
	return g.client.Send(ctx, out)
}

func (g *Gateway) Edit(ctx context.Context, messageID string, out gateways.Outgoing) error {
	return g.client.Edit(ctx, messageID, out)
}

func (g *Gateway) Delete(ctx context.Context, in gateways.Place, messageID string) error {
	return g.client.Delete(ctx, in, messageID)
}

func (g *Gateway) Preview(ctx context.Context, out gateways.Outgoing) error {
	return g.client.Preview(ctx, out)
}

func (g *Gateway) Download(ctx context.Context, file gateways.Attachment) (io.ReadCloser, error) {
	return g.client.Download(ctx, file)
}

// Direct returns the user's own id. A bot may write only to those who have started a chat with it,
// and the typing sign tries that without leaving a message.
func (g *Gateway) Direct(ctx context.Context, user string) (string, error) {
	if err := g.client.ShowTyping(ctx, gateways.Place{Chat: user}); err != nil {
		return "", err
	}
	return user, nil
}

// Typing renews the sign before its five seconds are up.
func (g *Gateway) Typing(ctx context.Context, in gateways.Place, _ string) {
	for ctx.Err() == nil {
		wait := 4 * time.Second
		if refused, ok := errors.AsType[*gateways.SendError](g.client.ShowTyping(ctx, in)); ok {
			wait = max(wait, refused.RetryAfter)
		}
		pause(ctx, wait)
	}
}

func pause(ctx context.Context, length time.Duration) {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
}
