package google

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/sync/singleflight"

	"errand/internal/accounts"
	"errand/skills"
)

const (
	tokenLife      = time.Hour // where Google names none
	tokenMargin    = time.Minute
	refreshTimeout = time.Minute
)

// A token is an access token. It is never stored.
type token struct {
	access  string
	scopes  []string
	expires time.Time
}

func (c *Client) readToken(issued *oauth2.Token) token {
	scope, _ := issued.Extra("scope").(string)
	t := token{issued.AccessToken, strings.Fields(scope), issued.Expiry}
	if scope == "" {
		t.scopes = c.oauth("").Scopes // OAuth leaves them out when all were granted
	}
	if t.expires.IsZero() {
		t.expires = time.Now().Add(tokenLife)
	}
	return t
}

func (t token) fresh() bool { return time.Until(t.expires) > tokenMargin }

// tokens keeps each grant's access token, and lets one caller at a time replace it.
type tokens struct {
	mu         sync.Mutex
	byGrant    map[string]token
	refreshing singleflight.Group
}

func (ts *tokens) cached(grant, rejected string) (token, bool) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	t := ts.byGrant[grant]
	return t, t.fresh() && t.access != rejected
}

func (ts *tokens) keep(grant string, t token) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if ts.byGrant == nil {
		ts.byGrant = map[string]token{}
	}
	maps.DeleteFunc(ts.byGrant, func(_ string, old token) bool { return !old.fresh() })
	ts.byGrant[grant] = t
}

// token returns the grant's token, from fetch if it must.
func (c *Client) token(ctx context.Context, grant, rejected string, fetch func(context.Context) oauth2.TokenSource) (token, error) {
	if t, ok := c.tokens.cached(grant, rejected); ok {
		return t, nil
	}
	result := c.tokens.refreshing.DoChan(grant, func() (any, error) {
		if t, ok := c.tokens.cached(grant, rejected); ok {
			return t, nil
		}
		// Others may be waiting, so this outlasts the caller who began it.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), refreshTimeout)
		defer cancel()
		for attempt := 1; ; attempt++ {
			issued, err := fetch(c.oauthContext(ctx)).Token()
			if err == nil {
				t := c.readToken(issued)
				c.tokens.keep(grant, t)
				return t, nil
			}
			err = explainOAuth(err)
			if _, final := errors.AsType[oauthRefusal](err); final || !pause(ctx, attempt, nil) {
				return token{}, err
			}
		}
	})
	select {
	case done := <-result:
		return done.Val.(token), done.Err
	case <-ctx.Done():
		return token{}, unreachable(ctx.Err())
	}
}

func (c *Client) refresh(ctx context.Context, refreshToken, rejected string) (token, error) {
	return c.token(ctx, fingerprint(refreshToken), rejected, func(ctx context.Context) oauth2.TokenSource {
		return c.oauth("").TokenSource(ctx, &oauth2.Token{RefreshToken: refreshToken})
	})
}

// accessToken reads the account each time, so that what another process does to it counts at once.
func (c *Client) accessToken(ctx context.Context, call *skills.Call, a api, rejected string) (string, error) {
	if call.Account.ID == delegatedID {
		t, err := c.delegatedToken(ctx, call.Account.Name, a, rejected)
		return t.access, err
	}
	for {
		account, found, err := accounts.Get(c.host.DB, call.Account.ID)
		switch {
		case err != nil:
			return "", storageProblem(err)
		case !found:
			return "", &skills.Problem{What: "That Google account is no longer connected.", Fix: "Its holder can " + sendConnect + "."}
		case account.Dead():
			return "", c.deadGrant(call, account)
		}
		// After a refusal the account is either marked as dead or has been connected anew.
		if t, err := c.accountToken(ctx, account, rejected); !errors.Is(err, errGrant) {
			return t.access, err
		}
	}
}

// accountToken fails with errGrant once it has recorded the death of the grant.
func (c *Client) accountToken(ctx context.Context, account accounts.Account, rejected string) (token, error) {
	secret, err := c.refreshTokenOf(account)
	if err != nil {
		return token{}, err
	}
	t, err := c.refresh(ctx, secret, rejected)
	if errors.Is(err, errGrant) {
		if err := c.mourn(account); err != nil {
			return token{}, storageProblem(err)
		}
	}
	return t, err
}

func (c *Client) refreshTokenOf(account accounts.Account) (string, error) {
	switch {
	case c.config.ClientID == "":
		return "", errNoClient()
	case len(account.Sealed) > 0:
		return account.Secret(c.host.Vault)
	case c.isConfigured(account):
		return c.config.RefreshToken, nil
	}
	return "", &skills.Problem{
		What: fmt.Sprintf("The config no longer has the refresh_token of %s.", account.Name), Fix: "Its holder can " + sendConnect + ".",
	}
}

func storageProblem(err error) error {
	if _, explained := errors.AsType[*skills.Problem](err); explained || err == nil {
		return err
	}
	return &skills.Problem{What: "The bot's database failed.", Fix: "An owner can find the cause in the log.", Cause: err}
}
