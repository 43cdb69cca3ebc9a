package google

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"errand/internal/accounts"
	"errand/skills"
)

const checksAtOnce = 8

// Check tries the OAuth client, the service account and every connected account.
func (c *Client) Check(ctx context.Context) (findings []skills.Finding) {
	if c.config.ServiceAccountFile != "" {
		findings = append(findings, c.checkServiceAccount(ctx))
	}
	if c.config.ClientID == "" {
		return findings
	}
	// Google judges the client before the token, so a made-up token tries the client alone.
	if _, err := c.refresh(ctx, "check", ""); err != nil && !errors.Is(err, errGrant) {
		return append(findings, skills.Failed(err))
	}
	client := skills.Finding{What: "Google accepts the OAuth client."}
	if c.host.PublicURL != "" {
		client.What += " It must be of the web type, with the redirect URI " + c.redirect() + "."
	}
	return append(append(findings, client), c.checkAccounts(ctx)...)
}

func (c *Client) checkServiceAccount(ctx context.Context) skills.Finding {
	if _, err := c.delegatedToken(ctx, "", apis()[0], ""); err != nil {
		return skills.Failed(err)
	}
	return skills.Finding{What: "Google accepts the service account's key. Its delegation is tried when someone first asks."}
}

func (c *Client) checkAccounts(ctx context.Context) []skills.Finding {
	if err := c.Adopt(ctx); err != nil {
		return []skills.Finding{skills.Failed(err)}
	}
	all, err := accounts.All(c.host.DB, Name)
	if err != nil {
		return []skills.Finding{skills.Failed(err)}
	}
	if len(all) == 0 {
		return []skills.Finding{c.checkUnclaimed(ctx)}
	}
	findings := make([]skills.Finding, len(all))
	var group errgroup.Group
	group.SetLimit(checksAtOnce)
	for i, account := range all {
		group.Go(func() error {
			findings[i] = c.checkAccount(ctx, account)
			return nil
		})
	}
	_ = group.Wait()
	return findings
}

func deadConfigToken() skills.Finding {
	return skills.Finding{
		Level: skills.Broken, What: "Google no longer accepts platform.google.refresh_token.",
		Fix: "Remove it and run `bot connect google`, or replace it.",
	}
}

// checkUnclaimed covers a bot without accounts, whose config may hold a token for an owner who has not written yet.
func (c *Client) checkUnclaimed(ctx context.Context) skills.Finding {
	if c.config.RefreshToken == "" {
		return skills.Finding{What: "Nobody has connected a Google account yet. Run `bot connect google`, or " + sendConnect + "."}
	}
	switch _, err := c.refresh(ctx, c.config.RefreshToken, ""); {
	case errors.Is(err, errGrant):
		return deadConfigToken()
	case err != nil:
		return skills.Failed(err)
	}
	return skills.Finding{What: "Google accepts the refresh_token. It will be the first owner's."}
}

func (c *Client) checkAccount(ctx context.Context, account accounts.Account) skills.Finding {
	who := fmt.Sprintf("%s (%s)", account.Name, account.Holder)
	t, err := token{}, error(errGrant)
	if !account.Dead() {
		t, err = c.accountToken(ctx, account, "")
	}
	switch {
	case errors.Is(err, errGrant) && c.isConfigured(account) && len(account.Sealed) == 0:
		return deadConfigToken()
	case errors.Is(err, errGrant):
		return skills.Finding{Level: skills.Warning, What: who + " is no longer signed in to Google.", Fix: "They must " + sendConnect + "."}
	}
	on := granted(account.Scopes)
	for _, a := range on {
		if err == nil {
			// This finds an API that is not enabled in the project.
			_, err = c.whoAmI(ctx, a, t)
		}
	}
	if err != nil {
		finding := skills.Failed(err)
		finding.What = who + ": " + finding.What
		return finding
	}
	if len(on) == 0 {
		return skills.Finding{Level: skills.Warning, What: who + " has no scope of Gmail, Calendar or Drive.", Fix: "They must " + sendConnect + "."}
	}
	return skills.Finding{What: fmt.Sprintf("%s has %s.", who, titles(on))}
}
