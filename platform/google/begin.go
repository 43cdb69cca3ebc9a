package google

import (
	"fmt"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"errand/internal/accounts"
	"errand/internal/store"
	"errand/internal/text"
	"errand/skills"
)

const (
	// CallbackPath is where Callback belongs under the public URL.
	CallbackPath = "/oauth/google"

	// loopback is on the person's own machine, where nothing answers. They copy the address from their browser.
	loopback = "http://127.0.0.1:8421/"
	// statePrefix tells the address that ends a sign-in from any other.
	statePrefix = "errand"
	signInLife  = 24 * time.Hour
)

func errNoClient() *skills.Problem {
	return &skills.Problem{
		What: "Signing in to Google is not set up.",
		Fix:  "An owner must set client_id and client_secret under platform.google, or, for a service account, the person's email under people.",
	}
}

// Begin returns a new sign-in link with instructions, for the person's eyes alone.
func (c *Client) Begin(person skills.Person) (markdown string, err error) {
	if c.config.ClientID == "" {
		return "", errNoClient()
	}
	err = c.host.DB.Write(func(tx *store.Tx) error {
		signIn, err := c.begin(tx, person.ID)
		markdown = c.instructions(signIn, "")
		return err
	})
	if err != nil {
		return "", storageProblem(err)
	}
	return markdown, nil
}

func (c *Client) begin(tx *store.Tx, person int64) (accounts.SignIn, error) {
	signIn := accounts.SignIn{
		State: statePrefix + text.RandomHex(32), Service: Name, Person: person,
		Verifier: oauth2.GenerateVerifier(), Redirect: c.redirect(), Expires: time.Now().Add(signInLife),
	}
	return signIn, accounts.Begin(tx, c.host.Vault, signIn)
}

// invite is Begin for a link that nobody asked for. It repeats a recent one, so that many calls make one sign-in.
func (c *Client) invite(tx *store.Tx, person int64, hint string) (markdown string, err error) {
	signIn, found, _ := accounts.Latest(tx, c.host.Vault, Name, person) // one that cannot be opened is replaced
	if !found || signIn.Redirect != c.redirect() || time.Until(signIn.Expires) < signInLife-time.Hour {
		signIn, err = c.begin(tx, person)
	}
	return c.instructions(signIn, hint), err
}

func (c *Client) redirect() string {
	if c.host.PublicURL == "" {
		return loopback
	}
	return strings.TrimRight(c.host.PublicURL, "/") + CallbackPath
}

func (c *Client) instructions(signIn accounts.SignIn, hint string) string {
	options := []oauth2.AuthCodeOption{oauth2.AccessTypeOffline, oauth2.ApprovalForce, oauth2.S256ChallengeOption(signIn.Verifier)}
	if strings.Contains(hint, "@") {
		options = append(options, oauth2.SetAuthURLParam("login_hint", hint))
	}
	then := "I will tell you when it is done. If the last page does not load, paste its address here."
	if signIn.Redirect == loopback {
		then = "Your browser then shows a page that cannot load. That is expected: copy the whole address from its address bar and paste it here."
	}
	return fmt.Sprintf("Open this link, choose your account and tick what I may use:\n\n<%s>\n\n%s The link is for you alone, and works once, for about a day.",
		c.oauth(signIn.Redirect).AuthCodeURL(signIn.State, options...), then)
}
