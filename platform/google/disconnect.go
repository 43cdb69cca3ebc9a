package google

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"errand/internal/accounts"
	"errand/internal/store"
	"errand/internal/text"
	"errand/skills"
)

const permissionsPage = "https://myaccount.google.com/permissions"

// Disconnect forgets one of a person's own accounts, and revokes its grant at Google.
// If the revocation fails, the account is gone all the same and the Problem says so.
func (c *Client) Disconnect(ctx context.Context, person skills.Person, name string) error {
	all, err := accounts.All(c.host.DB, Name)
	if err != nil {
		return storageProblem(err)
	}
	at := slices.IndexFunc(all, func(a accounts.Account) bool {
		return a.Person == person.ID && strings.EqualFold(a.Name, strings.TrimSpace(name))
	})
	if at < 0 {
		return &skills.Problem{What: fmt.Sprintf("You have not connected a Google account named %q.", text.Clip(name, 100)), Fix: "/accounts lists yours."}
	}
	account := all[at]
	if c.isConfigured(account) {
		return &skills.Problem{What: account.Name + " comes from the config.", Fix: "Remove platform.google.refresh_token there and restart the bot."}
	}
	// Google revokes a user's whole consent to the client, which would cut off anyone else who connected this address.
	inUse := slices.ContainsFunc(all, func(a accounts.Account) bool { return a.ID != account.ID && a.Name == account.Name && !a.Dead() })
	var revokeErr error
	if !inUse && !account.Dead() && len(account.Sealed) > 0 {
		revokeErr = c.revoke(ctx, account)
	}
	if err := c.host.DB.Write(func(tx *store.Tx) error { return accounts.Delete(tx, account.ID) }); err != nil || revokeErr == nil {
		return storageProblem(err)
	}
	return &skills.Problem{
		What:  fmt.Sprintf("I have forgotten %s, but could not revoke my access at Google.", account.Name),
		Fix:   "Remove it at " + permissionsPage + ".",
		Cause: revokeErr,
	}
}

func (c *Client) revoke(ctx context.Context, account accounts.Account) error {
	secret, err := account.Secret(c.host.Vault)
	if err != nil {
		return err
	}
	address, err := url.JoinPath(c.oauth("").Endpoint.TokenURL, "..", "revoke")
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader(url.Values{"token": {secret}}.Encode()))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := c.oauthHTTP.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var answer struct{ Error string }
	_ = json.NewDecoder(io.LimitReader(response.Body, errorBytes)).Decode(&answer) // success has no body to speak of
	if response.StatusCode != http.StatusOK && answer.Error != "invalid_token" {   // that one is revoked already
		return fmt.Errorf("the revoke endpoint answered %d", response.StatusCode)
	}
	return nil
}
