// Package google signs people in to Google and gives the gmail, calendar and drive skills
// an HTTP client that acts as the account of a call.
package google

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"google.golang.org/api/option"

	"errand/internal/httpx"
	"errand/internal/store"
	"errand/internal/vault"
	"errand/skills"
)

const (
	// Name is that of the service in /connect.
	Name = "google"

	apiRoot   = "https://www.googleapis.com"
	gmailRoot = "https://gmail.googleapis.com"
	authURL   = "https://accounts.google.com/o/oauth2/auth"
	tokenURL  = "https://oauth2.googleapis.com/token"

	oauthTimeout = 20 * time.Second
)

// Host is what the client needs from the bot.
type Host struct {
	DB        *store.DB
	Vault     *vault.Vault
	PublicURL string
	// FirstOwner returns 0 while there is none.
	FirstOwner func() (person int64, err error)
	// AddressOf returns the address that a person is known to own, or "" if there is none.
	AddressOf func(context.Context, skills.Person) (string, error)
	// Notify queues a direct message. The same key is the same message.
	Notify func(tx *store.Tx, person int64, key, markdown string) error
}

// A Client serves every account. Its methods write to the database, so none may run inside a transaction.
type Client struct {
	config    Config
	host      Host
	oauthHTTP *http.Client
	tokens    tokens
	finishing sync.Mutex // Google takes a code that is shown twice for a stolen one
}

// New contacts nobody and opens no file.
func New(config Config, host Host) *Client {
	return &Client{config: config, host: host, oauthHTTP: &http.Client{Transport: httpx.Transport, Timeout: oauthTimeout}}
}

// Options make a generated client act as call.Account. basePath is "", "calendar/v3/" or "drive/v3/".
func (c *Client) Options(call *skills.Call, basePath string) []option.ClientOption {
	a := findAPI(func(a api) bool { return a.basePath == basePath })
	client := c.httpClient(a, func(ctx context.Context, rejected string) (string, error) {
		return c.accessToken(ctx, call, a, rejected)
	})
	return []option.ClientOption{option.WithHTTPClient(client), option.WithEndpoint(c.root(a) + basePath)}
}

func (c *Client) httpClient(a api, token tokenFunc) *http.Client {
	return &http.Client{Transport: &transport{root: c.root(a), token: token}}
}

func (c *Client) root(a api) string {
	return strings.TrimRight(cmp.Or(c.config.APIURL, a.host), "/") + "/"
}

func (c *Client) oauth(redirect string) *oauth2.Config {
	scopes := []string{"openid", emailScope}
	for _, a := range apis() {
		scopes = append(scopes, a.scope)
	}
	return &oauth2.Config{
		ClientID: c.config.ClientID, ClientSecret: c.config.ClientSecret, RedirectURL: redirect, Scopes: scopes,
		Endpoint: oauth2.Endpoint{
			AuthURL: cmp.Or(c.config.AuthURL, authURL), TokenURL: cmp.Or(c.config.TokenURL, tokenURL), AuthStyle: oauth2.AuthStyleInParams,
		},
	}
}

func (c *Client) oauthContext(ctx context.Context) context.Context {
	return context.WithValue(ctx, oauth2.HTTPClient, c.oauthHTTP)
}
