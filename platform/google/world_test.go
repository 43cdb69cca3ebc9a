package google_test

import (
	"errors"
	"strings"
	"sync"
	"testing"

	"google.golang.org/api/drive/v3"
	"google.golang.org/api/gmail/v1"

	"errand/internal/accounts"
	emulated "errand/internal/emulator/google"
	"errand/internal/store"
	"errand/platform/google"
	"errand/platform/google/googletest"
	"errand/skills"
)

const (
	anaMail     = "ana@example.com"
	benMail     = "ben@example.com"
	supportMail = "support@example.com"

	getProfile = "gmail.users.getProfile"
	scopeRoot  = "https://www.googleapis.com/auth/"
)

type notice struct {
	person   int64
	markdown string
}

// A world has Ana, the first owner, and Ben. Neither has connected anything.
type world struct {
	*testing.T
	*googletest.World
	ana, ben *skills.Call

	mu      sync.Mutex
	notices []notice
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{T: t, World: googletest.New(t)}
	w.ana, w.ben = w.Stranger("Ana <A>"), w.Stranger("Ben")
	w.ana.Asker.Owner = true
	w.Host.FirstOwner = func() (int64, error) { return w.ana.Asker.ID, nil }
	w.Host.Notify = func(tx *store.Tx, person int64, _, markdown string) error {
		tx.After(func() {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.notices = append(w.notices, notice{person, markdown})
		})
		return nil
	}
	w.restart()
	w.Server.Serve(getProfile, func(r *emulated.Request) (any, error) { return &gmail.Profile{EmailAddress: r.User}, nil })
	w.Server.Serve("calendar.calendars.get", func(r *emulated.Request) (any, error) { return map[string]string{"id": r.User}, nil })
	w.Server.Serve("drive.about.get", func(r *emulated.Request) (any, error) {
		return &drive.About{User: &drive.User{EmailAddress: r.User}}, nil
	})
	return w
}

// restart keeps nothing but the database, and takes up changes to Config and Host.
func (w *world) restart() { w.Client = google.New(w.Config, w.Host) }

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) has(text string, words ...string) {
	w.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			w.Errorf("no %q in %q", word, text)
		}
	}
}

// problem wants a Problem with these words and no link.
func (w *world) problem(err error, words ...string) {
	w.Helper()
	_, isTell := errors.AsType[*skills.Tell](err)
	if _, ok := errors.AsType[*skills.Problem](err); !ok || isTell || googletest.Link(err.Error()) != "" {
		w.Fatalf("got %v, want a Problem without a link", err)
	}
	w.has(err.Error(), words...)
}

// told wants a Tell that hides its link from the model, and returns the text for the person.
func (w *world) told(err error) string {
	w.Helper()
	tell, ok := errors.AsType[*skills.Tell](err)
	if !ok || strings.Contains(err.Error(), "http") {
		w.Fatalf("got %v, want a Tell", err)
	}
	return tell.Person
}

func (w *world) heard() []notice {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.notices
}

func (w *world) link(call *skills.Call) string {
	w.Helper()
	steps, err := w.Client.Begin(call.Asker)
	w.must(err)
	return googletest.Link(steps)
}

func (w *world) finish(call *skills.Call, pasted string) (string, error) {
	return w.Client.Finish(w.Context(), call.Asker, pasted)
}

// use follows the link in a message.
func (w *world) use(call *skills.Call, message, email string, untick ...string) string {
	w.Helper()
	answer, err := w.finish(call, w.Server.Consent(googletest.Link(message), email, untick...))
	w.must(err)
	return answer
}

func (w *world) connect(call *skills.Call, email string, untick ...string) string {
	w.Helper()
	return w.use(call, w.link(call), email, untick...)
}

func (w *world) share(name string, with accounts.Target) {
	w.Helper()
	w.must(w.Host.DB.Write(func(tx *store.Tx) error { return accounts.Share(tx, w.ana.Asker, name, with) }))
}

func (w *world) account(skill string, call *skills.Call, named string) (skills.Account, error) {
	return w.Client.Skill(skill, "", "").Account(w.Context(), call, named)
}

// mailbox does what a tool call does, and returns whose mailbox Google opened.
func (w *world) mailbox(asked *skills.Call, named string) (address string, err error) {
	call := *asked
	if call.Account, err = w.account("gmail", &call, named); err != nil {
		return "", err
	}
	service, err := gmail.NewService(w.Context(), w.Client.Options(&call, "")...)
	if err != nil {
		return "", err
	}
	profile, err := service.Users.GetProfile("me").Context(w.Context()).Do()
	if err != nil {
		return "", google.Explain(err)
	}
	return profile.EmailAddress, nil
}

func (w *world) reads(call *skills.Call, named, want string) {
	w.Helper()
	if got, err := w.mailbox(call, named); got != want {
		w.Fatalf("opened the mailbox %q (%v), want %s", got, err, want)
	}
}

func (w *world) fails(call *skills.Call, named string) error {
	w.Helper()
	got, err := w.mailbox(call, named)
	if err == nil {
		w.Fatalf("opened the mailbox %s", got)
	}
	return err
}

func inRoom(call *skills.Call) *skills.Call {
	return &skills.Call{Asker: call.Asker, Room: skills.Room{ID: 77}}
}
