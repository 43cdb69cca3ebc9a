package slack

import (
	"fmt"
	"strings"

	"errand/gateways"
	"errand/skills"
)

// A credential is one of the app's three tokens.
type credential int

const (
	botToken credential = iota
	appToken
	userToken
)

func (k credential) String() string { return [...]string{"bot", "app", "user"}[k] + " token" }
func (k credential) prefix() string { return [...]string{"xoxb-", "xapp-", "xoxp-"}[k] }

func (k credential) setting() string {
	key := strings.ReplaceAll(k.String(), " ", "_")
	return fmt.Sprintf("SLACK_%s (gateways.slack.%s)", strings.ToUpper(key), key)
}

func (k credential) fix() string {
	source := [...]string{
		"the Bot User OAuth Token under OAuth & Permissions",
		"an App-Level Token with the scope connections:write, made under Basic Information",
		"the User OAuth Token under OAuth & Permissions",
	}[k]
	return fmt.Sprintf("Set %s to %s. It starts with %s.", k.setting(), source, k.prefix())
}

func (k credential) lacks(scope string) *skills.Problem {
	fix := "Add it under OAuth & Permissions, then reinstall the app."
	if k == appToken {
		fix = k.fix()
	}
	return &skills.Problem{What: fmt.Sprintf("The Slack %s lacks the scope %s.", k, scope), Fix: fix}
}

func (c *Client) tokens() [3]string {
	return [3]string{c.config.BotToken, c.config.AppToken, c.config.UserToken}
}

// checkForm finds what is wrong with a token without asking Slack. It matters most for a user token
// in the bot's place, which Slack would accept: the bot would then read and write as that person.
func (c *Client) checkForm(k credential) error {
	tokens := c.tokens()
	problem := &skills.Problem{What: fmt.Sprintf("The Slack %s is malformed.", k), Fix: k.fix()}
	switch {
	case tokens[k] == "":
		problem.What = fmt.Sprintf("The Slack %s is missing.", k)
	case strings.HasPrefix(tokens[k], k.prefix()) && !strings.ContainsFunc(tokens[k], func(r rune) bool { return r <= ' ' || r > '~' }):
		return nil
	}
	for other := range credential(len(tokens)) {
		switch {
		case other == k || !strings.HasPrefix(tokens[k], other.prefix()):
		case strings.HasPrefix(tokens[other], k.prefix()):
			first, second := min(k, other), max(k, other)
			problem.What = fmt.Sprintf("The Slack %s and %s are swapped.", first, second)
			problem.Fix = fmt.Sprintf("Exchange %s and %s.", first.setting(), second.setting())
		default:
			problem.What = fmt.Sprintf("The Slack %s stands where the %s belongs.", other, k)
		}
	}
	return &gateways.SendError{Reason: gateways.Unauthorized, Err: problem}
}
