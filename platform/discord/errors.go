package discord

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"errand/gateways"
	"errand/skills"
)

// codeNoMutualGuild is newer than discordgo.
const codeNoMutualGuild = 50278

// A refusal is a response with a status of 400 to 499.
type refusal struct {
	status     int
	code       int
	message    string
	retryAfter time.Duration
}

func (r refusal) Error() string {
	return fmt.Sprintf("HTTP %d, code %d: %s", r.status, r.code, r.message)
}

func (r refusal) explain() *gateways.SendError {
	problem := &skills.Problem{What: fmt.Sprintf("Discord refused the request (%v).", r), Cause: r}
	failure := &gateways.SendError{Reason: gateways.Refused, Err: problem}
	switch r.status {
	case http.StatusUnauthorized:
		failure.Reason = gateways.Unauthorized
		problem.What = "Discord rejected the bot token."
		problem.Fix = "Set DISCORD_BOT_TOKEN to a new token from the app's Bot page at https://discord.com/developers/applications."
	case http.StatusTooManyRequests:
		failure.Reason, failure.RetryAfter = gateways.Throttled, r.retryAfter
		problem.What, problem.Fix = "Discord is limiting the bot's requests.", fmt.Sprintf("Try again in %v.", r.retryAfter)
	}
	switch r.code {
	case discordgo.ErrCodeMissingAccess, discordgo.ErrCodeMissingPermissions:
		problem.What = "The bot lacks a permission in that Discord channel."
		problem.Fix = "Let its role view the channel, read its history, attach files, and send messages there and in threads."
	case discordgo.ErrCodeCannotSendMessagesToThisUser, codeNoMutualGuild:
		problem.What = "That person takes no direct messages from the bot."
		problem.Fix = "They must share a server with it, and allow direct messages from that server's members."
	}
	return failure
}

// translate is the edge that every error from discordgo passes.
func (c *Client) translate(err error) error {
	if limit, ok := errors.AsType[*discordgo.RateLimitError](err); ok {
		return refusal{status: http.StatusTooManyRequests, retryAfter: cmp.Or(limit.RetryAfter, time.Second)}.explain()
	}
	if rest, ok := errors.AsType[*discordgo.RESTError](err); ok && rest.Response.StatusCode/100 == 4 {
		r := refusal{status: rest.Response.StatusCode, message: http.StatusText(rest.Response.StatusCode)}
		if rest.Message != nil {
			r.code, r.message = rest.Message.Code, c.scrub(rest.Message.Message)
		}
		return r.explain()
	}
	// The address goes, since that of a click holds its token.
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	if text := c.scrub(err.Error()); text != err.Error() {
		err = errors.New(text)
	}
	return fmt.Errorf("no usable answer from Discord: %.200w", err)
}

func (c *Client) scrub(text string) string {
	return strings.ReplaceAll(text, c.config.Token, "[token]")
}

func refusalIn(err error) refusal {
	r, _ := errors.AsType[refusal](err)
	return r
}

// Failed reports whether Discord turned a request down for this reason.
func Failed(err error, reason gateways.Reason) bool {
	failure, ok := errors.AsType[*gateways.SendError](err)
	return ok && failure.Reason == reason
}

// Gone reports whether the thing asked for does not exist, or is hidden from the bot.
func Gone(err error) bool {
	r := refusalIn(err)
	return r.status == http.StatusNotFound || r.code == discordgo.ErrCodeMissingAccess || r.code == discordgo.ErrCodeMissingPermissions
}
