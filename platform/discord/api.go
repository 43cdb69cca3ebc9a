package discord

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/bwmarrin/discordgo"

	"errand/gateways"
	"errand/internal/httpx"
	"errand/skills"
)

// PageSize is the most messages that one request reads.
const PageSize = 100

// Me returns the bot's account.
func (c *Client) Me(ctx context.Context) (User, error) { return get[User](ctx, c, "users/@me") }

// Channel returns a channel, thread or direct chat.
func (c *Client) Channel(ctx context.Context, id string) (Channel, error) {
	return get[Channel](ctx, c, route("channels", id))
}

// Guild returns a guild with its roles, channels and active threads. An empty id gives the zero Guild.
func (c *Client) Guild(ctx context.Context, id string) (*Guild, error) {
	if id == "" {
		return &Guild{}, nil
	}
	guild, err := get[Guild](ctx, c, route("guilds", id))
	if err != nil {
		return nil, err
	}
	channels, err := get[[]Channel](ctx, c, route("guilds", id, "channels"))
	if err != nil {
		return nil, err
	}
	active, err := get[struct{ Threads []Channel }](ctx, c, route("guilds", id, "threads", "active"))
	guild.Channels = append(channels, active.Threads...)
	return &guild, err
}

// guilds returns the ids and names of the bot's first 200 guilds.
func (c *Client) guilds(ctx context.Context) ([]Guild, error) {
	return get[[]Guild](ctx, c, "users/@me/guilds")
}

// Message returns one message.
func (c *Client) Message(ctx context.Context, channel, id string) (Message, error) {
	return get[Message](ctx, c, route("channels", channel, "messages", id))
}

// After returns the page that follows a message, oldest first.
// Like Before, it is just empty where the bot may not read the history.
func (c *Client) After(ctx context.Context, channel, id string) ([]Message, error) {
	return c.page(ctx, channel, "after", id, PageSize)
}

// Before returns the last messages before one, or for an empty id the last of all, oldest first.
func (c *Client) Before(ctx context.Context, channel, id string, limit int) ([]Message, error) {
	return c.page(ctx, channel, "before", id, limit)
}

func (c *Client) page(ctx context.Context, channel, side, id string, limit int) ([]Message, error) {
	query := url.Values{"limit": {strconv.Itoa(limit)}}
	if id != "" {
		query.Set(side, id)
	}
	page, err := get[[]Message](ctx, c, route("channels", channel, "messages")+"?"+query.Encode())
	slices.Reverse(page)
	return page, err
}

// OpenDirect returns the id of a user's direct chat with the bot.
func (c *Client) OpenDirect(ctx context.Context, user string) (string, error) {
	var chat Channel
	err := c.write(ctx, http.MethodPost, "users/@me/channels", struct {
		Recipient string `json:"recipient_id"`
	}{user}, &chat)
	return chat.ID, err
}

// ShowTyping shows the typing sign for ten seconds, or until the bot posts.
func (c *Client) ShowTyping(ctx context.Context, in gateways.Place) error {
	return c.write(ctx, http.MethodPost, route("channels", ChannelID(in), "typing"), nil, nil)
}

// Acknowledge tells Discord that a click has arrived, which it must hear within three seconds.
func (c *Client) Acknowledge(ctx context.Context, interaction, token string) error {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	return c.write(ctx, http.MethodPost, route("interactions", interaction, token, "callback"),
		discordgo.InteractionResponse{Type: discordgo.InteractionResponseDeferredMessageUpdate}, nil)
}

// Download opens a file of a message. If its URL has expired, it reads the message again for a new one.
func (c *Client) Download(ctx context.Context, channel, message string, file Attachment) (io.ReadCloser, error) {
	content, expired, err := c.fetch(ctx, file.URL)
	if !expired {
		return content, err
	}
	fresh, err := c.Message(ctx, channel, message)
	if err != nil && !Gone(err) {
		return nil, err
	}
	for _, candidate := range fresh.Files() {
		if candidate.ID == file.ID {
			content, _, err = c.fetch(ctx, candidate.URL)
			return content, err
		}
	}
	return nil, &skills.Problem{What: "That file is no longer on Discord.", Fix: "Send it again."}
}

// fetch sends no token: the address is signed.
func (c *Client) fetch(ctx context.Context, address string) (content io.ReadCloser, expired bool, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, false, c.translate(err)
	}
	response, err := (&http.Client{Transport: httpx.Transport, Timeout: transferTimeout}).Do(request)
	if err != nil {
		return nil, false, c.translate(err)
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, response.StatusCode/100 == 4, fmt.Errorf("download from Discord: HTTP %d", response.StatusCode)
	}
	return response.Body, false, nil
}
