package telegram

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	tgbotapi "github.com/go-telegram-bot-api/telegram-bot-api/v5"

	"errand/gateways"
	"errand/skills"
)

const setToken = "Set TELEGRAM_BOT_TOKEN, or gateways.telegram.token, to the token from @BotFather."

// ErrWebhook is why polling fails while another program has a webhook on the token.
// Removing it unasked would cut that program off.
var ErrWebhook = &skills.Problem{
	What: "Telegram sends this bot's messages to a webhook, so I cannot poll for them.",
	Fix:  "Use another bot's token, or remove the webhook by opening https://api.telegram.org/bot<token>/deleteWebhook, then start again.",
}

var errSecondPoller = &skills.Problem{
	What: "Another program is polling Telegram with this bot's token, and takes some of its messages.",
	Fix:  "Stop that program, or give each its own bot.",
}

// A description is Telegram's own account of a refusal.
type description string

func (d description) Error() string { return string(d) }

func (d description) hasAny(phrases ...string) bool {
	for _, phrase := range phrases {
		if strings.Contains(strings.ToLower(string(d)), phrase) {
			return true
		}
	}
	return false
}

// says reports whether Telegram refused with this phrase, given in lower case.
func says(err error, phrase string) bool {
	d, refused := errors.AsType[description](err)
	return refused && d.hasAny(phrase)
}

// failedFor reports whether err is a refusal for this reason.
func failedFor(err error, reason gateways.Reason) bool {
	refused, ok := errors.AsType[*gateways.SendError](err)
	return ok && refused.Reason == reason
}

func badToken(what string) error {
	return &gateways.SendError{Reason: gateways.Unauthorized, Err: &skills.Problem{What: what, Fix: setToken}}
}

// refusal classes a 4xx reply.
func refusal(code int, text string, details *tgbotapi.ResponseParameters) error {
	if details == nil {
		details = &tgbotapi.ResponseParameters{}
	}
	why := description(text)
	problem := &skills.Problem{What: fmt.Sprintf("Telegram refused (%s).", text), Cause: why}
	refused := &gateways.SendError{Err: problem}
	switch {
	case code == http.StatusUnauthorized:
		return badToken("Telegram rejected the bot token.")
	case code == http.StatusConflict && why.hasAny("webhook"):
		refused.Err = ErrWebhook
	case code == http.StatusConflict:
		refused.Err = errSecondPoller
	case code == http.StatusTooManyRequests:
		refused.Reason, refused.RetryAfter = gateways.Throttled, time.Duration(max(1, details.RetryAfter))*time.Second
	case code == http.StatusNotFound:
		problem.Fix = "Check the token, and that api_url is the root of a current Bot API server."
	case details.MigrateToChatID != 0:
		refused.Reason, refused.MovedTo = gateways.Moved, strconv.FormatInt(details.MigrateToChatID, 10)
		problem.Fix = "The chat's id is now " + refused.MovedTo + "."
	case why.hasAny("thread not found", "topic_closed", "topic_deleted"):
		refused.Reason = gateways.LostThread
	case why.hasAny("entity", "entities", "url"):
		refused.Reason = gateways.BadMarkup
	case why.hasAny("initiate conversation", "blocked by the user"):
		problem.Fix = "They must open the chat with the bot and press Start."
	}
	return refused
}

// noAnswer describes a request that got no usable reply. It keeps only the text of cause,
// since the token is part of every URL.
func (c *Client) noAnswer(ctx context.Context, status int, cause error) error {
	problem := &skills.Problem{
		What:  fmt.Sprintf("Telegram did not answer (%s).", c.scrub(cause.Error())),
		Fix:   "If this lasts, check the network and gateways.telegram.api_url.",
		Cause: errors.Join(skills.ErrUnclear, ctx.Err()),
	}
	if status != 0 && status != http.StatusOK {
		problem.What = fmt.Sprintf("Telegram answered with HTTP status %d.", status)
	}
	if failed, ok := errors.AsType[*net.OpError](cause); ok && failed.Op == "dial" {
		problem.Cause = ctx.Err() // The request never left.
	}
	return problem
}

func (c *Client) scrub(text string) string {
	_, secret, _ := strings.Cut(c.config.Token, ":")
	return strings.ReplaceAll(text, secret, "<token>")
}
