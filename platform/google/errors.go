package google

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/oauth2"
	"google.golang.org/api/googleapi"

	"errand/internal/text"
	"errand/skills"
)

const (
	messageBytes = 300
	tryLater     = "Try again in a minute."
	sendConnect  = "send /connect google in a direct chat"
)

// Status returns the HTTP status with which Google answered, or 0.
func Status(err error) int {
	if answer, ok := errors.AsType[*googleapi.Error](err); ok {
		return answer.Code
	}
	return 0
}

// Explain turns an error of a generated client into a Problem that says what to do next, with
// skills.ErrUnclear in its chain if the request may have taken effect. A Problem, a Tell and nil pass through.
func Explain(err error) error {
	problem, explained := errors.AsType[*skills.Problem](err)
	if request, ok := errors.AsType[*url.Error](err); ok && (!explained || !errors.Is(problem, request)) {
		err = request.Err // the URL may hold a person's search
	}
	if _, isTell := errors.AsType[*skills.Tell](err); err == nil || explained || isTell {
		return err
	}
	answer, answered := errors.AsType[*googleapi.Error](err)
	if !answered || answer.Code >= http.StatusInternalServerError || answer.Code == http.StatusRequestTimeout {
		return unclear(err)
	}
	what := "Google refused the request"
	if message := strings.TrimRight(text.Clip(text.Line(answer.Message), messageBytes), "."); message != "" {
		what += ": " + message
	}
	return &skills.Problem{What: fmt.Sprintf("%s (%d).", what, answer.Code), Fix: remedy(answer), Cause: err}
}

func remedy(answer *googleapi.Error) string {
	switch {
	case throttled(answer):
		return "Too many requests were made. " + tryLater
	case hasReason(answer, "accessNotConfigured"):
		return "An owner must enable this API in the Google Cloud project of the bot's credentials."
	case hasReason(answer, "dailyLimitExceeded", "quotaExceeded", "storageQuotaExceeded"):
		return "A quota is used up, so do not try again now. Tell the person."
	case answer.Code == http.StatusUnauthorized, strings.Contains(answer.Message, "authentication scopes"):
		return "The account's holder must " + sendConnect + " and allow everything."
	}
	switch answer.Code {
	case http.StatusForbidden:
		return "This account may not do that. Tell the person; trying again will not help."
	case http.StatusNotFound, http.StatusGone:
		return "It does not exist, or this account cannot see it. Search or list again for its id."
	case http.StatusConflict:
		return "It exists already, or was being changed. Read it before you try again."
	case http.StatusPreconditionFailed:
		return "It has changed meanwhile. Read it again first."
	case http.StatusRequestEntityTooLarge:
		return "Use something smaller."
	}
	return "Correct the arguments and try again."
}

func hasReason(answer *googleapi.Error, reasons ...string) bool {
	return slices.ContainsFunc(answer.Errors, func(item googleapi.ErrorItem) bool { return slices.Contains(reasons, item.Reason) })
}

func throttled(answer *googleapi.Error) bool {
	return answer.Code == http.StatusTooManyRequests ||
		answer.Code == http.StatusForbidden && hasReason(answer, "rateLimitExceeded", "userRateLimitExceeded")
}

// refused reports an answer that another try would not change.
func refused(err error) bool {
	answer, ok := errors.AsType[*googleapi.Error](err)
	return ok && answer.Code < http.StatusInternalServerError && !throttled(answer)
}

func unclear(cause error) error {
	return &skills.Problem{
		What:  "Google gave no clear answer.",
		Fix:   "If this was a change, check whether it happened before you repeat it. Otherwise try again.",
		Cause: errors.Join(skills.ErrUnclear, cause),
	}
}

// unreachable is the Problem of a request that failed and can have had no effect.
func unreachable(cause error) error {
	return &skills.Problem{What: "Google cannot be reached, or is failing.", Fix: tryLater, Cause: cause}
}

// An oauthRefusal is the error code of the token endpoint. Nothing else of its answer is kept, since that may quote a secret.
type oauthRefusal string

const (
	errGrant        oauthRefusal = "invalid_grant"
	errClient       oauthRefusal = "invalid_client"
	errUnauthorized oauthRefusal = "unauthorized_client"
)

func (r oauthRefusal) Error() string { return string(r) }

// explainOAuth returns a Problem, which holds an oauthRefusal unless another try may help.
func explainOAuth(err error) error {
	answer, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return unreachable(err)
	}
	status := answer.Response.StatusCode
	if status >= http.StatusInternalServerError || status == http.StatusTooManyRequests {
		return unreachable(fmt.Errorf("the token endpoint answered %d", status))
	}
	var body struct{ Error string }
	_ = json.Unmarshal(answer.Body, &body) // the status stands in for a code that is missing
	code := oauthRefusal(cmp.Or(text.Head(text.Line(body.Error), 30), fmt.Sprint("status ", status)))
	fix := "An owner can find the cause with `bot check`."
	switch code {
	case errClient:
		fix = "An owner must correct client_id and client_secret under platform.google."
	case errUnauthorized:
		fix = "The account was connected through another OAuth client. Its holder must " + sendConnect + "."
	}
	return &skills.Problem{What: fmt.Sprintf("Google refused to sign in (%s).", code), Fix: fix, Cause: code}
}
