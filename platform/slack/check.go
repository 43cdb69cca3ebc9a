package slack

import (
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/slack-go/slack"

	"errand/skills"
)

// docs/slack-manifest.yaml asks for the same scopes.
var (
	botScopes = []string{
		"app_mentions:read", "channels:history", "channels:read", "chat:write", "files:read", "files:write",
		"groups:history", "groups:read", "im:history", "im:read", "im:write", "mpim:history", "mpim:read",
		"reactions:write", "users:read", "users:read.email",
	}
	userScopes = []string{"search:read"}
)

func (c *Client) check(ctx context.Context) []skills.Finding {
	bot, findings := c.checkAccount(ctx, botToken, c.bot, botScopes)
	findings = append(findings, c.checkApp(ctx))
	if c.config.UserToken != "" {
		user, more := c.checkAccount(ctx, userToken, c.user, userScopes)
		if bot != nil && user != nil && user.TeamID != bot.TeamID {
			more = []skills.Finding{{Level: skills.Broken, What: "The Slack user token is of another workspace, " + user.Team + ".", Fix: userToken.fix()}}
		}
		findings = append(findings, more...)
	}
	// Both of two swapped tokens report the swap.
	var distinct []skills.Finding
	for _, finding := range findings {
		if !slices.Contains(distinct, finding) {
			distinct = append(distinct, finding)
		}
	}
	return distinct
}

func (c *Client) checkAccount(ctx context.Context, as credential, api *sdk.Client, scopes []string) (*sdk.AuthTestResponse, []skills.Finding) {
	auth, err := c.identify(ctx, as, api)
	if err != nil {
		return nil, []skills.Finding{skills.Failed(err)}
	}
	findings := []skills.Finding{{What: fmt.Sprintf("The Slack %s is that of @%s in %s.", as, auth.User, auth.Team)}}
	granted := strings.Fields(strings.ReplaceAll(auth.Header.Get("X-OAuth-Scopes"), ",", " "))
	if len(granted) == 0 {
		return auth, append(findings, skills.Finding{
			Level: skills.Warning, What: fmt.Sprintf("Slack did not list the scopes of the %s.", as),
			Fix: "Under OAuth & Permissions, see that it has " + strings.Join(scopes, ", ") + ".",
		})
	}
	for _, scope := range scopes {
		if !slices.Contains(granted, scope) {
			findings = append(findings, skills.Failed(as.lacks(scope)))
		}
	}
	return auth, findings
}

// checkApp asks for a socket's address but does not dial it, which would draw events away from a running bot.
func (c *Client) checkApp(ctx context.Context) skills.Finding {
	err := c.checkForm(appToken)
	if err == nil {
		_, err = readAs(ctx, c, appToken, func(ctx context.Context) (string, error) {
			_, address, err := c.bot.StartSocketModeContext(ctx)
			return address, err
		})
	}
	if err != nil {
		return skills.Failed(err)
	}
	return skills.Finding{What: "The Slack app token is accepted for Socket Mode."}
}
