package slack

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	sdk "github.com/slack-go/slack"

	"errand/gateways"
	"errand/skills"
)

// A code is the error that Slack named.
type code string

func (c code) Error() string { return string(c) }

// errNotSent is the cause of a request that never left.
var errNotSent = errors.New("no connection could be made")

// Refused reports that Slack said no, and would say it again.
func Refused(err error) bool {
	refusal, ok := errors.AsType[*gateways.SendError](err)
	return ok && refusal.Reason != gateways.Throttled
}

func refuse(what, fix string) error {
	return &gateways.SendError{Err: &skills.Problem{What: what, Fix: fix}}
}

// explain is the edge for the library's errors. It returns a *skills.Problem without tokens,
// inside a *gateways.SendError if Slack certainly did not act.
func (c *Client) explain(as credential, err error) error {
	if err == nil {
		return nil
	}
	if limited, ok := errors.AsType[*sdk.RateLimitedError](err); ok {
		return throttled(limited.RetryAfter)
	}
	if answer, ok := errors.AsType[sdk.SlackErrorResponse](err); ok {
		return explainCode(as, code(c.scrub(answer.Err)), c.scrub(answer.Needed))
	}
	switch status, _ := errors.AsType[sdk.StatusCodeError](err); status.Code {
	case http.StatusTooManyRequests:
		return throttled(0)
	case http.StatusNotFound:
		return refuse("There is no Slack API at that address (HTTP 404).", "Set gateways.slack.api_url to its root, such as https://slack.com/api/.")
	case http.StatusRequestEntityTooLarge:
		return refuse("The request is too large for Slack (HTTP 413).", "Send less at once.")
	}
	// An upload's URL is a secret of its own.
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	problem := &skills.Problem{What: fmt.Sprintf("The request to Slack failed: %s.", c.scrub(err.Error()))}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		problem.Fix, problem.Cause = "Check the network and gateways.slack.api_url.", errNotSent
	}
	for _, ended := range []error{context.Canceled, context.DeadlineExceeded} {
		if errors.Is(err, ended) {
			problem.Cause = ended
		}
	}
	return problem
}

func throttled(pause time.Duration) error {
	pause = max(pause, time.Second)
	return &gateways.SendError{Reason: gateways.Throttled, RetryAfter: pause, Err: &skills.Problem{
		What: "Slack is limiting the bot's requests.", Fix: fmt.Sprintf("Try again in %s.", pause),
	}}
}

func explainCode(as credential, named code, neededScope string) error {
	reason, what, fix := gateways.Refused, "Slack refused the request", ""
	switch named {
	case "internal_error", "fatal_error", "service_unavailable", "request_timeout", "team_added_to_org", "org_login_required":
		return &skills.Problem{What: fmt.Sprintf("Slack failed (%s).", named), Cause: named}
	case "ratelimited", "rate_limited":
		return throttled(0)
	case "missing_scope":
		return &gateways.SendError{Err: as.lacks(neededScope)}
	case "invalid_auth", "not_authed", "account_inactive", "token_revoked", "token_expired", "not_allowed_token_type":
		reason, what, fix = gateways.Unauthorized, "Slack rejected the "+as.String(), as.fix()
	case "invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long", "block_mismatch":
		reason, what = gateways.BadMarkup, "Slack refused the message's formatting"
	case "thread_not_found", "cannot_reply_to_message", "restricted_action_thread_locked", "restricted_action_non_threadable_channel":
		reason, what = gateways.LostThread, "That Slack thread is gone or closed"
	case "not_in_channel", "channel_not_found":
		what, fix = "The bot is not in that Slack channel", "Add it there with /invite."
	case "is_archived":
		what, fix = "That Slack channel is archived", "Unarchive it, or choose another."
	case "messages_tab_disabled":
		what, fix = "The app's direct messages are off", "Turn on the Messages Tab under App Home."
	case "user_not_found", "user_not_visible", "user_disabled":
		what = "Slack has no such active user"
	case "file_not_found", "file_deleted":
		what, fix = "That Slack file is gone, or hidden from the bot", "Upload it again."
	}
	return &gateways.SendError{Reason: reason, Err: &skills.Problem{What: fmt.Sprintf("%s (%s).", what, named), Fix: fix, Cause: named}}
}

func (c *Client) scrub(text string) string {
	for _, token := range c.tokens() {
		if token != "" {
			text = strings.ReplaceAll(text, token, "[token]")
		}
	}
	return text
}
