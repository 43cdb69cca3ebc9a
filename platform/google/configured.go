package google

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"errand/internal/accounts"
	"errand/internal/store"
)

// unnamed stands for the address of the config's token where Google does not tell it.
const unnamed = "configured"

func fingerprint(secret string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(secret))) }

func (c *Client) isConfigured(account accounts.Account) bool {
	return c.config.RefreshToken != "" && account.Origin == fingerprint(c.config.RefreshToken)
}

// Adopt makes the config's refresh_token an account of the first owner, so that it can be listed and shared.
// The token itself stays in the config. Only a token that is new costs a request. Skills and Check call it as needed.
func (c *Client) Adopt(ctx context.Context) error {
	var owner int64
	stored, err := accounts.Configured(c.host.DB, Name)
	if err == nil && c.config.RefreshToken != "" {
		owner, err = c.host.FirstOwner()
	}
	if err != nil {
		return storageProblem(err)
	}
	adopted := false
	for _, account := range stored {
		if c.isConfigured(account) && account.Person == owner {
			adopted = true
		} else if err := c.host.DB.Write(func(tx *store.Tx) error { return accounts.Orphan(tx, account) }); err != nil {
			return storageProblem(err)
		}
	}
	if adopted || owner == 0 {
		return nil
	}
	account := accounts.Account{Service: Name, Person: owner, Name: unnamed, Origin: fingerprint(c.config.RefreshToken), Scopes: c.oauth("").Scopes}
	t, err := c.refresh(ctx, c.config.RefreshToken, "")
	if err == nil {
		var address string
		if address, err = c.identify(ctx, t); address != "" {
			account.Name = address
		}
		account.Scopes = t.scopes
	}
	dead := errors.Is(err, errGrant)
	if err != nil && !dead {
		return err
	}
	return storageProblem(c.host.DB.Write(func(tx *store.Tx) error { return c.saveConfigured(tx, account, dead) }))
}

func (c *Client) saveConfigured(tx *store.Tx, account accounts.Account, dead bool) error {
	stored, found, err := accounts.Named(tx, Name, account.Person, account.Name)
	if err != nil || stored.Origin == account.Origin {
		return err // another call was faster
	}
	if found && !stored.Dead() && len(stored.Sealed) > 0 {
		account.Sealed, account.Scopes = stored.Sealed, stored.Scopes // what the person connected themselves stays
	}
	if err := accounts.Save(tx, account); err != nil || !dead {
		return err
	}
	if account, _, err = accounts.Named(tx, Name, account.Person, account.Name); err != nil {
		return err
	}
	return c.bury(tx, account)
}
