package google

import (
	"context"
	"errors"
	"fmt"
	"html"
	"log/slog"
	"net/http"
	"slices"

	"golang.org/x/oauth2"

	"errand/internal/accounts"
	"errand/internal/markdown"
	"errand/internal/store"
	"errand/internal/text"
	"errand/skills"
)

const openAgain = "Open the link again, or " + sendConnect + "."

func errNoSignIn() error {
	return &skills.Problem{What: "That sign-in is used up, has expired or is someone else's.", Fix: "For a new link, " + sendConnect + "."}
}

// Finish completes the sign-in whose final address is in pasted, for the person who began it.
func (c *Client) Finish(ctx context.Context, person skills.Person, pasted string) (markdown string, err error) {
	back, ok := parseRedirect(pasted)
	if !ok {
		return "", &skills.Problem{
			What: "That is not the address with which a Google sign-in ends.",
			Fix:  "Copy the whole address from the browser's address bar. It holds `state=` and `code=`.",
		}
	}
	account, err := c.finish(ctx, back, func(signIn accounts.SignIn) bool { return signIn.Person == person.ID }, false)
	if err != nil {
		return "", err
	}
	return connected(account), nil
}

// Callback completes a sign-in that Google sends to the public URL. Whoever holds the link can finish it,
// so the page says who gains the account, and that person is told which account they gained.
func (c *Client) Callback() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		back := redirect{query.Get("state"), query.Get("code"), query.Get("error")}
		// A closed tab must not lose a code that Google has already spent.
		account, err := c.finish(context.WithoutCancel(r.Context()), back, func(signIn accounts.SignIn) bool { return signIn.Redirect != loopback }, true)
		if err != nil {
			if problem, ok := errors.AsType[*skills.Problem](err); ok && problem.Cause != nil {
				slog.Warn("a Google sign-in failed", "cause", problem.Cause)
			}
			page(w, http.StatusBadRequest, "Not connected", err.Error())
			return
		}
		page(w, http.StatusOK, "Connected", fmt.Sprintf(
			"%s can now use %s of %s through the bot. If that is you, close this page. If it is not, remove the bot's access at %s.",
			account.Holder, titles(granted(account.Scopes)), account.Name, permissionsPage))
	})
}

func page(w http.ResponseWriter, status int, title, message string) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'")
	w.Header().Set("Referrer-Policy", "no-referrer")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	fmt.Fprintf(w, `<!doctype html><html lang="en"><meta name="viewport" content="width=device-width"><title>%s</title><h1>%[1]s</h1><p>%s</p></html>`,
		title, html.EscapeString(message))
}

// finish spends the sign-in only in the commit that stores the account, so after any failure its link still works.
func (c *Client) finish(ctx context.Context, back redirect, mayFinish func(accounts.SignIn) bool, notify bool) (accounts.Account, error) {
	c.finishing.Lock()
	defer c.finishing.Unlock()
	signIn, found, err := accounts.Pending(c.host.DB, c.host.Vault, Name, back.state)
	switch {
	case err != nil:
		return accounts.Account{}, storageProblem(err)
	case !found || !mayFinish(signIn):
		return accounts.Account{}, errNoSignIn()
	case back.code == "":
		return accounts.Account{}, &skills.Problem{
			What: fmt.Sprintf("Google did not allow access (%s), so nothing is connected.", text.Clip(text.Line(back.refusal), 40)), Fix: openAgain,
		}
	}
	account, err := c.exchange(ctx, signIn, back.code)
	if err != nil {
		return account, err
	}
	return account, storageProblem(c.host.DB.Write(func(tx *store.Tx) (err error) {
		if account.Person, err = accounts.Spend(tx, signIn); account.Person == 0 && err == nil {
			return errNoSignIn()
		}
		stored, _, findErr := accounts.Named(tx, Name, account.Person, account.Name)
		account.Origin = stored.Origin // or the config's token would be adopted again
		if err = errors.Join(err, findErr); err == nil {
			err = accounts.Save(tx, account)
		}
		if err != nil || !notify {
			return err
		}
		return c.host.Notify(tx, account.Person, "google-connected:"+fingerprint(signIn.State), connected(account))
	}))
}

func (c *Client) exchange(ctx context.Context, signIn accounts.SignIn, code string) (account accounts.Account, err error) {
	issued, err := c.oauth(signIn.Redirect).Exchange(c.oauthContext(ctx), code, oauth2.VerifierOption(signIn.Verifier))
	if err != nil {
		if err = explainOAuth(err); errors.Is(err, errGrant) {
			err = &skills.Problem{What: "Google did not accept the code in that address: it is old, used or cut short.", Fix: openAgain}
		}
		return account, err
	}
	t := c.readToken(issued)
	if len(granted(t.scopes)) == 0 {
		return account, &skills.Problem{What: "Nothing was ticked on Google's page, so nothing is connected.", Fix: openAgain}
	}
	account = accounts.Account{Service: Name, Holder: signIn.Holder, Scopes: t.scopes}
	if account.Name, err = c.identify(ctx, t); account.Name == "" || issued.RefreshToken == "" {
		return account, &skills.Problem{What: "Google did not complete the sign-in.", Fix: openAgain, Cause: err}
	}
	c.tokens.keep(fingerprint(issued.RefreshToken), t)
	return account, account.Seal(c.host.Vault, issued.RefreshToken)
}

func connected(account accounts.Account) string {
	message := fmt.Sprintf("Connected %s. I can now use its %s for you.", markdown.Literal(account.Name), titles(granted(account.Scopes)))
	if left := slices.DeleteFunc(apis(), func(a api) bool { return a.grantedBy(account.Scopes) }); len(left) > 0 {
		message += fmt.Sprintf(" You left out %s; connect again to change that.", titles(left))
	}
	return message
}
