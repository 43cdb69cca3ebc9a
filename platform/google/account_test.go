package google_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"errand/internal/accounts"
	"errand/internal/emulator"
	emulated "errand/internal/emulator/google"
	"errand/platform/google"
	"errand/skills"
)

func (w *world) together(do func()) {
	var group sync.WaitGroup
	for range 12 {
		group.Go(do)
	}
	group.Wait()
}

func TestAnAccountHasOneRefresher(t *testing.T) {
	w := newWorld(t)
	w.connect(w.ben, benMail)
	w.restart()
	for round := range 2 {
		w.together(func() {
			if got, err := w.mailbox(w.ben, ""); got != benMail {
				t.Errorf("got %q, %v", got, err)
			}
		})
		if got := w.Server.Calls(emulated.TokenMethod); got != 2+round {
			t.Errorf("%d token requests after round %d", got, round)
		}
		w.Server.ExpireAccessTokens()
	}
}

func TestADeadGrantSendsOneMessage(t *testing.T) {
	w := newWorld(t)
	w.connect(w.ana, supportMail)
	w.share(supportMail, accounts.Target{Person: w.ben.Asker.ID})
	w.share(supportMail, accounts.Target{Room: 77})
	w.Server.Revoke(supportMail)
	for range 2 {
		w.together(func() {
			_, err := w.mailbox(w.ana, "")
			if tell, ok := errors.AsType[*skills.Tell](err); !ok || tell.Person != "" {
				t.Errorf("got %v, want a Tell that sends no second link", err)
			}
		})
		w.restart()
	}
	for _, call := range []*skills.Call{w.ben, inRoom(w.ben), inRoom(w.ana)} {
		w.problem(w.fails(call, ""), supportMail, "belongs to Ana")
	}
	heard := w.heard()
	if len(heard) != 1 || heard[0].person != w.ana.Asker.ID {
		t.Fatalf("notices: %+v", heard)
	}

	w.must(w.Host.DB.Exec(`UPDATE accounts SET died_at = died_at - 3600000`))
	w.has(w.told(w.fails(w.ana, "")), "has ended", "code_challenge")

	w.use(w.ana, heard[0].markdown, supportMail)
	w.reads(w.ben, "", supportMail)
	w.Server.Revoke(supportMail)
	w.problem(w.fails(w.ben, ""), "belongs to Ana")
	if heard := w.heard(); len(heard) != 2 || heard[1].person != w.ana.Asker.ID {
		t.Errorf("after the second death: %+v", heard)
	}
}

func TestNeitherAnOutageNorAWrongClientKillsAGrant(t *testing.T) {
	w := newWorld(t)
	w.connect(w.ben, benMail)
	secret := w.Config.ClientSecret
	w.Config.ClientSecret = "mistyped"
	w.restart()
	w.problem(w.fails(w.ben, ""), "invalid_client", "client_secret")

	w.Config.ClientSecret = secret
	w.restart()
	w.Server.Fail(emulated.TokenMethod, emulator.ServerError, emulator.DropResponse)
	w.reads(w.ben, "", benMail)
	if len(w.heard()) > 0 {
		t.Errorf("notices: %+v", w.heard())
	}
}

func TestARoomLearnsNothingAndGetsNoLink(t *testing.T) {
	w := newWorld(t)
	w.connect(w.ana, anaMail)
	w.connect(w.ana, supportMail, "drive")
	for _, call := range []*skills.Call{w.ana, w.ben} {
		if err := w.fails(inRoom(call), ""); err.Error() != skills.ErrPersonal.Error() || !errors.Is(err, skills.ErrPersonal) {
			t.Errorf("%s got %v", call.Asker.Name, err)
		}
	}
	w.share(supportMail, accounts.Target{Room: 77})
	w.reads(inRoom(w.ana), "", supportMail)
	_, err := w.account("drive", inRoom(w.ana), "")
	w.problem(err, "without Drive", "belongs to Ana")
}

func TestTheConfigsTokenIsTheFirstOwners(t *testing.T) {
	w := newWorld(t)
	use := func(token string) {
		w.Config.RefreshToken = token
		w.restart()
	}
	use(w.Server.RefreshToken(anaMail))
	w.told(w.fails(w.ben, ""))
	w.reads(w.ana, anaMail, anaMail)
	w.problem(w.Client.Disconnect(t.Context(), w.ana.Asker, anaMail), "comes from the config")
	w.share(anaMail, accounts.Target{Person: w.ben.Asker.ID})

	use(w.Server.RefreshToken(anaMail, scopeRoot+"gmail.readonly")) // rotated, and without the scope for identity
	w.reads(w.ben, anaMail, anaMail)
	_, err := w.account("drive", w.ana, "")
	w.has(w.told(err), "without Drive")

	use(w.Server.RefreshToken(supportMail))
	w.problem(w.fails(w.ben, ""), "no longer signed in") // the share was of another mailbox
	w.reads(w.ana, "", supportMail)

	use("")
	w.told(w.fails(w.ana, supportMail))
	if len(w.heard()) > 0 {
		t.Errorf("notices: %+v", w.heard())
	}
}

func TestAConfigTokenThatIsDeadFromTheStart(t *testing.T) {
	w := newWorld(t)
	w.Config.RefreshToken = "1//dead"
	for range 2 {
		w.restart()
		w.together(func() { _, _ = w.mailbox(w.ana, "") })
	}
	heard := w.heard()
	if len(heard) != 1 {
		t.Fatalf("notices: %+v", heard)
	}
	w.has(heard[0].markdown, "`refresh_token` in the config")
	w.use(w.ana, heard[0].markdown, anaMail)
	w.reads(w.ana, "", anaMail)
}

func (w *world) delegate(key []byte, addresses map[int64]string) {
	w.Config.ServiceAccountFile = filepath.Join(w.TempDir(), "key.json")
	w.must(os.WriteFile(w.Config.ServiceAccountFile, key, 0o600))
	w.Host.AddressOf = func(_ context.Context, p skills.Person) (string, error) { return addresses[p.ID], nil }
	w.restart()
}

func TestAServiceAccountActsOnlyAsTheAsker(t *testing.T) {
	w := newWorld(t)
	w.delegate(w.Server.ServiceAccountKey("example.com", scopeRoot+"gmail.modify"), map[int64]string{w.ben.Asker.ID: benMail})
	w.told(w.fails(w.ana, anaMail))
	w.connect(w.ana, supportMail)
	w.share(supportMail, accounts.Target{Person: w.ben.Asker.ID})
	for _, named := range []string{"", "me", benMail} {
		w.reads(w.ben, named, benMail)
		if err := w.fails(inRoom(w.ben), named); !errors.Is(err, skills.ErrPersonal) {
			t.Errorf("in a room: %v", err)
		}
	}
	w.reads(w.ben, supportMail, supportMail)
	w.problem(w.fails(w.ben, anaMail), "no account", benMail+", "+supportMail)

	var err error
	w.ben.Account, err = w.account("drive", w.ben, "")
	w.must(err)
	_, err = w.drive(w.ben).About.Get().Do()
	w.problem(google.Explain(err), "must delegate the scope "+scopeRoot+"drive")

	down := errors.New("the directory is down")
	w.Host.AddressOf = func(context.Context, skills.Person) (string, error) { return "", down }
	w.restart()
	if err := w.fails(w.ben, ""); !errors.Is(err, down) {
		t.Errorf("got %v", err)
	}
}

func TestAServiceAccountAlone(t *testing.T) {
	w := newWorld(t)
	w.Config.ClientID, w.Config.ClientSecret = "", ""
	w.delegate(w.Server.ServiceAccountKey("example.com"), map[int64]string{w.ben.Asker.ID: "ben@elsewhere.example"})
	w.problem(w.fails(w.ana, ""), "the person's email")
	w.problem(w.fails(w.ben, ""), "act as ben@elsewhere.example")
	w.finds("0 Google accepts the service account's key")
	w.delegate([]byte(`{"client_email":"a@b.example","private_key":"hunter2"}`), nil)
	w.finds("2 " + w.Config.ServiceAccountFile + " is not a service account's key")
}

// finds wants findings that begin with these levels and words.
func (w *world) finds(want ...string) {
	w.Helper()
	w.restart()
	findings := w.Client.Check(w.Context())
	if len(findings) != len(want) {
		w.Fatalf("got %+v", findings)
	}
	for i, finding := range findings {
		if got := fmt.Sprint(finding.Level, " ", finding.What, " ", finding.Fix); !strings.HasPrefix(got, want[i]) {
			w.Errorf("got %q, want %q", got, want[i])
		}
	}
}

func TestCheck(t *testing.T) {
	w := newWorld(t)
	const client = "0 Google accepts the OAuth client"
	w.finds(client, "0 Nobody has connected")
	w.connect(w.ben, benMail, "drive")
	w.Config.RefreshToken = w.Server.RefreshToken(anaMail)
	w.finds(client, "0 ben@example.com (Ben) has Gmail and Calendar", "0 ana@example.com (Ana <A>) has Gmail, Calendar and Drive")

	w.Server.Serve("drive.about.get", func(*emulated.Request) (any, error) {
		return nil, &emulated.Error{Status: http.StatusForbidden, Reason: "accessNotConfigured", Message: "Drive API is disabled."}
	})
	w.Server.Revoke(benMail)
	w.finds(client, "1 ben@example.com (Ben) is no longer signed in",
		"2 ana@example.com (Ana <A>): Google refused the request: Drive API is disabled (403). An owner must enable")
	w.Server.Revoke(anaMail)
	w.finds(client, "1 ben", "2 Google no longer accepts platform.google.refresh_token")

	w.Config.ClientSecret = "mistyped"
	w.finds("2 Google refused to sign in (invalid_client)")
}

func TestConfig(t *testing.T) {
	for want, config := range map[string]google.Config{
		"go together":         {ClientID: "id"},
		"refresh_token needs": {RefreshToken: "token"},
		"token_url must be":   {TokenURL: "oauth2.googleapis.com"},
	} {
		if err := config.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	off := google.New(google.Config{}, google.Host{}).Skill("gmail", "", "")
	on := google.New(google.Config{ClientID: "id", Allow: []string{"owners"}}, google.Host{}).Skill("drive", "", "")
	if !strings.Contains(off.Off, "GOOGLE_CLIENT_ID") || on.Off != "" || on.Tier != skills.Platform || on.Allow[0] != skills.Owners {
		t.Errorf("off: %+v, on: %+v", off, on)
	}
}
