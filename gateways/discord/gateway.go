// Package discord translates between Discord and the neutral form of a chat app.
package discord

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"time"

	"errand/gateways"
	"errand/internal/markdown"
	"errand/platform/discord"
)

const (
	// defaultRate leaves room for reads under Discord's 50 requests a second.
	defaultRate = 40
	// typingRenewal is under the ten seconds for which the sign shows.
	typingRenewal = 8 * time.Second
)

// A Gateway is one Discord bot.
type Gateway struct {
	client *discord.Client
	// directs holds the id of each direct chat that has been heard from. Discord lists none,
	// so a first message that could not be stored is found again only through this.
	directs sync.Map
}

var (
	_ gateways.Gateway   = (*Gateway)(nil)
	_ gateways.Editor    = (*Gateway)(nil)
	_ gateways.Typist    = (*Gateway)(nil)
	_ gateways.Historian = (*Gateway)(nil)
)

// New touches no network.
func New(client *discord.Client) *Gateway { return &Gateway{client: client} }

// Traits implements gateways.Gateway.
func (g *Gateway) Traits() gateways.Traits {
	rate := cmp.Or(g.client.Config().SendsPerSecond, defaultRate)
	interval := time.Duration(float64(time.Second) / max(1, rate/defaultRate))
	return gateways.Traits{
		Name:           discord.Name,
		Dialect:        markdown.Discord,
		CommandPrefix:  "!",
		MaxUpload:      discord.MaxUpload,
		OpusVoice:      true,
		SendsPerSecond: rate,
		ChatPace:       func(string) (time.Duration, int) { return interval, 5 },
	}
}

// Send implements gateways.Gateway.
func (g *Gateway) Send(ctx context.Context, out gateways.Outgoing) (string, error) {
	return g.client.Send(ctx, out)
}

// Direct implements gateways.Gateway.
func (g *Gateway) Direct(ctx context.Context, user string) (string, error) {
	return g.client.OpenDirect(ctx, user)
}

// Edit implements gateways.Editor.
func (g *Gateway) Edit(ctx context.Context, messageID string, out gateways.Outgoing) error {
	return g.client.Edit(ctx, messageID, out)
}

// Delete implements gateways.Editor.
func (g *Gateway) Delete(ctx context.Context, in gateways.Place, messageID string) error {
	return g.client.Delete(ctx, in, messageID)
}

// Typing implements gateways.Typist.
func (g *Gateway) Typing(ctx context.Context, in gateways.Place, _ string) {
	for {
		// Discord blocks an address that earns too many refusals.
		if err := g.client.ShowTyping(ctx, in); discord.Failed(err, gateways.Refused) || discord.Failed(err, gateways.Unauthorized) {
			return
		}
		if sleep(ctx, typingRenewal) != nil {
			return
		}
	}
}

// refTo holds all that it takes to get a new URL once this one has expired.
func refTo(m *discord.Message, file discord.Attachment) string {
	return strings.Join([]string{m.ChannelID, m.ID, file.ID, file.URL}, " ")
}

// Download implements gateways.Gateway.
func (g *Gateway) Download(ctx context.Context, file gateways.Attachment) (io.ReadCloser, error) {
	ref := strings.SplitN(file.Ref, " ", 4)
	if len(ref) != 4 {
		return nil, errors.New("that file did not come from Discord")
	}
	return g.client.Download(ctx, ref[0], ref[1], discord.Attachment{ID: ref[2], URL: ref[3]})
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
