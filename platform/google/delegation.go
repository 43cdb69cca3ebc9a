package google

import (
	"cmp"
	"context"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"os"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/jwt"

	"errand/skills"
)

// delegatedID marks an account that the service account acts as. It is not stored.
const delegatedID = -1

type serviceKey struct {
	Email      string `json:"client_email"`
	ClientID   string `json:"client_id"`
	PrivateKey string `json:"private_key"`
	KeyID      string `json:"private_key_id"`
	TokenURL   string `json:"token_uri"`
}

// serviceKey reads the file each time, so a rotated key needs no restart.
func (c *Client) serviceKey() (key serviceKey, err error) {
	const fix = "Set platform.google.service_account_file to the JSON key of a service account."
	data, err := os.ReadFile(c.config.ServiceAccountFile)
	if err != nil {
		return key, &skills.Problem{What: fmt.Sprintf("Cannot read the Google service account's key: %v.", err), Fix: fix}
	}
	if json.Unmarshal(data, &key) == nil && key.Email != "" {
		if block, _ := pem.Decode([]byte(key.PrivateKey)); block != nil {
			if _, err := x509.ParsePKCS8PrivateKey(block.Bytes); err == nil {
				return key, nil
			}
		}
	}
	return key, &skills.Problem{What: c.config.ServiceAccountFile + " is not a service account's key.", Fix: fix}
}

// delegatedToken asks for one service's scope, since Google refuses all if an admin has left one out.
func (c *Client) delegatedToken(ctx context.Context, address string, a api, rejected string) (token, error) {
	grant := address + " " + a.scope
	if t, ok := c.tokens.cached(grant, rejected); ok {
		return t, nil
	}
	key, err := c.serviceKey()
	if err != nil {
		return token{}, err
	}
	t, err := c.token(ctx, grant, rejected, func(ctx context.Context) oauth2.TokenSource {
		config := &jwt.Config{
			Email: key.Email, PrivateKey: []byte(key.PrivateKey), PrivateKeyID: key.KeyID,
			Subject: address, Scopes: []string{a.scope}, TokenURL: cmp.Or(c.config.TokenURL, key.TokenURL, tokenURL),
		}
		return config.TokenSource(ctx)
	})
	code, isRefusal := errors.AsType[oauthRefusal](err)
	if !isRefusal {
		return t, err
	}
	problem := &skills.Problem{
		What: fmt.Sprintf("Google does not let the service account act as %s (%s).", cmp.Or(address, "itself"), code),
		Fix:  "An owner must check that the key is current, the server's clock is right, and the address is a user of the Workspace.",
	}
	if code == errUnauthorized {
		problem.Fix = fmt.Sprintf("A Workspace admin must delegate the scope %s to the client %s.", a.scope, key.ClientID)
	}
	return t, problem
}
