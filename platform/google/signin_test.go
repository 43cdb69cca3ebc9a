package google_test

import (
	"bytes"
	"errors"
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"errand/internal/emulator"
	emulated "errand/internal/emulator/google"
	"errand/internal/markdown"
	"errand/internal/store"
	"errand/internal/vault"
	"errand/platform/google"
	"errand/platform/google/googletest"
	"errand/skills"
)

func TestAskingWhileUnconnectedGivesALinkThatWorksAfterARestart(t *testing.T) {
	w := newWorld(t)
	message := w.told(w.fails(w.ben, ""))
	w.has(message, "Gmail needs", "paste it here", "code_challenge_method=S256", "prompt=consent")
	if again := w.told(w.fails(w.ben, "")); again != message {
		t.Errorf("a second call made another sign-in: %s", again)
	}
	for _, dialect := range []markdown.Dialect{markdown.Terminal, markdown.Slack, markdown.Discord, markdown.Telegram} {
		if parts := markdown.Split(message, dialect); len(parts) != 1 || !strings.Contains(strings.ReplaceAll(parts[0].Text, "&amp;", "&"), googletest.Link(message)) {
			t.Errorf("dialect %v breaks the link: %+v", dialect, parts)
		}
	}
	w.restart()
	w.has(w.use(w.ben, message, "Ben@example.com"), markdown.Literal(benMail), "Gmail, Calendar and Drive")
	if account, err := w.account("drive", w.ben, ""); account.Name != benMail || account.Shared {
		t.Errorf("got %+v, %v", account, err)
	}
	w.told(w.fails(w.ana, ""))
}

func TestSkillsFollowTheGrantedScopes(t *testing.T) {
	w := newWorld(t)
	_, err := w.finish(w.ben, w.Server.Consent(w.link(w.ben), benMail, "gmail", "calendar", "drive"))
	w.problem(err, "Nothing was ticked")
	w.has(w.connect(w.ben, benMail, "gmail", "drive"), "use its Calendar for you", "left out Gmail and Drive")
	_, err = w.account("calendar", w.ben, "")
	w.must(err)
	message := w.told(w.fails(w.ben, ""))
	w.has(message, "without Gmail", "login_hint=ben%40example.com")
	w.use(w.ben, message, benMail)
	w.reads(w.ben, "", benMail)
}

func TestAPastedAddressIsFoundHoweverItIsWrapped(t *testing.T) {
	w := newWorld(t)
	for name, wrap := range map[string]func(string) string{
		"in a sentence": func(u string) string { return "here you go:\n" + u + ". Thanks!" },
		"no scheme":     func(u string) string { return strings.TrimPrefix(u, "http://") },
		"backticks":     func(u string) string { return "`" + u + "`" },
		"as Slack does": func(u string) string { return "<" + html.EscapeString(u) + "|" + u[:40] + "…>" },
		"a link":        func(u string) string { return "[" + u[:40] + "…](" + u + ")" },
		"escaped":       markdown.Literal,
		"decoded":       func(u string) string { return strings.ReplaceAll(u, "%2F", "/") },
	} {
		pasted := wrap(w.Server.Consent(w.link(w.ben), benMail))
		if _, err := w.finish(w.ben, pasted); err != nil || !google.IsRedirect(pasted) {
			t.Errorf("%s: %v in %s", name, err, pasted)
		}
	}
	for _, text := range []string{"", "hello", w.link(w.ben), "https://example.com/?state=CA&code=94105", "name=errand, see ?code=7"} {
		if google.IsRedirect(text) {
			t.Errorf("took %q for the end of a sign-in", text)
		}
		_, err := w.finish(w.ben, text)
		w.problem(err, "not the address")
	}
}

func TestASignInIsOnePersonsAndWorksOnce(t *testing.T) {
	w := newWorld(t)
	link := w.link(w.ben)
	refused := w.Server.Refuse(link)
	if !google.IsRedirect(refused) {
		t.Errorf("missed %s", refused)
	}
	_, err := w.finish(w.ben, refused)
	w.problem(err, "access_denied")

	back := w.Server.Consent(link, benMail)
	_, err = w.finish(w.ana, back)
	w.problem(err, "someone else's")
	_, err = w.finish(w.ben, strings.Replace(back, "code=4", "code=5", 1))
	w.problem(err, "did not accept the code")
	w.Server.Fail(emulated.TokenMethod, emulator.ServerError)
	_, err = w.finish(w.ben, back)
	w.problem(err, "Try again")

	_, err = w.finish(w.ben, back)
	w.must(err)
	_, err = w.finish(w.ben, w.Server.Consent(link, anaMail))
	w.problem(err, "used up")

	late := w.Server.Consent(w.link(w.ana), anaMail)
	w.must(w.Host.DB.Exec(`UPDATE sign_ins SET expires_at = $1`, store.Now()))
	_, err = w.finish(w.ana, late)
	w.problem(err, "expired")
}

func TestCallback(t *testing.T) {
	w := newWorld(t)
	visit := func(address string, want int) string {
		t.Helper()
		response := httptest.NewRecorder()
		w.Client.Callback().ServeHTTP(response, httptest.NewRequest(http.MethodGet, address, nil))
		if response.Code != want {
			t.Fatalf("status %d: %s", response.Code, response.Body)
		}
		return response.Body.String()
	}
	visit(w.Server.Consent(w.link(w.ana), anaMail), http.StatusBadRequest) // this one is to be pasted

	w.Host.PublicURL = "https://bot.example.com/"
	w.Server.AllowRedirect("https://bot.example.com" + google.CallbackPath)
	w.restart()
	link := w.link(w.ana)
	w.has(visit(strings.Replace(w.Server.Refuse(link), "access_denied", url.QueryEscape("<script>"), 1), http.StatusBadRequest), "&lt;script&gt;")
	back := w.Server.Consent(link, anaMail)
	w.has(visit(back, http.StatusOK), "Ana &lt;A&gt; can now use", anaMail)
	w.has(visit(back, http.StatusBadRequest), "used up")
	visit(google.CallbackPath, http.StatusBadRequest)
	if heard := w.heard(); len(heard) != 1 || heard[0].person != w.ana.Asker.ID || !strings.Contains(heard[0].markdown, "Connected ana") {
		t.Errorf("notices: %+v", heard)
	}
	w.reads(w.ana, "", anaMail)
}

func TestAnotherProcessConnectsAndDisconnects(t *testing.T) {
	w := newWorld(t)
	w.told(w.fails(w.ben, ""))
	host := w.Host
	db, err := store.Open(host.DB.Dir())
	w.must(err)
	defer db.Close()
	host.DB, host.Vault = db, vault.New(db.Dir(), func(string) string { return "" })
	other := google.New(w.Config, host)
	steps, err := other.Begin(w.ben.Asker)
	w.must(err)
	_, err = other.Finish(t.Context(), w.ben.Asker, w.Server.Consent(googletest.Link(steps), benMail))
	w.must(err)
	w.reads(w.ben, "", benMail)
	w.must(other.Disconnect(t.Context(), w.ben.Asker, benMail))
	w.told(w.fails(w.ben, ""))
}

func TestNoTokenIsStoredInTheClear(t *testing.T) {
	w := newWorld(t)
	w.Config.RefreshToken = w.Server.RefreshToken(anaMail)
	w.restart()
	w.connect(w.ben, benMail)
	w.reads(w.ana, "", anaMail)
	var stored []byte
	paths, _ := filepath.Glob(filepath.Join(w.Host.DB.Dir(), "errand.db*"))
	for _, path := range paths {
		data, err := os.ReadFile(path)
		w.must(err)
		stored = append(stored, data...)
	}
	tokens := w.Server.Tokens()
	if len(tokens) != 4 || !bytes.Contains(stored, []byte(benMail)) {
		t.Fatalf("%d tokens, and %d bytes that lack the account", len(tokens), len(stored))
	}
	for _, token := range tokens {
		if bytes.Contains(stored, []byte(token)) {
			t.Errorf("%s is in the database", token)
		}
	}
}

func TestAWrongKeyLosesNothing(t *testing.T) {
	w := newWorld(t)
	w.connect(w.ben, benMail)
	right := w.Host.Vault
	w.Host.Vault = vault.New(w.Host.DB.Dir(), func(string) string { return strings.Repeat("0", 64) })
	w.restart()
	err := w.fails(w.ben, "")
	w.problem(err, "BOT_SECRET_KEY does not open")
	if errors.Is(err, skills.ErrUnclear) || len(w.heard()) > 0 {
		t.Errorf("got %v and the notices %v", err, w.heard())
	}
	w.Host.Vault = right
	w.restart()
	w.reads(w.ben, "", benMail)
}

func TestDisconnect(t *testing.T) {
	w := newWorld(t)
	disconnect := func(call *skills.Call, name string) error { return w.Client.Disconnect(t.Context(), call.Asker, name) }
	w.connect(w.ana, supportMail)
	w.problem(disconnect(w.ben, supportMail), "not connected")

	w.connect(w.ben, supportMail)
	w.must(disconnect(w.ben, "Support@example.com"))
	w.told(w.fails(w.ben, ""))
	w.reads(w.ana, "", supportMail)

	w.must(disconnect(w.ana, supportMail))
	if tokens := w.Server.Tokens(); len(tokens) > 0 {
		t.Errorf("Google still honours %v", tokens)
	}

	w.connect(w.ben, benMail)
	w.Server.Revoke(benMail)
	w.must(disconnect(w.ben, benMail))

	w.connect(w.ben, benMail)
	w.Server.Fail(emulated.RevokeMethod, emulator.ServerError)
	w.problem(disconnect(w.ben, benMail), "could not revoke", "myaccount.google.com")
	w.told(w.fails(w.ben, ""))
}
