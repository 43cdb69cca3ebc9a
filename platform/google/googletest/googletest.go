// Package googletest gives tests of the Google skills a client, an emulated Google and connected people.
package googletest

import (
	"encoding/json"
	"regexp"
	"sync"
	"testing"
	"time"

	emulated "errand/internal/emulator/google"
	"errand/internal/files"
	"errand/internal/store"
	"errand/internal/store/storetest"
	"errand/internal/text"
	"errand/internal/vault"
	"errand/platform/google"
	"errand/skills"
)

// A World is a Client that talks to a Server.
type World struct {
	Server *emulated.Server
	Client *google.Client
	// Config and Host are what Client was made from.
	Config google.Config
	Host   google.Host

	t      testing.TB
	mu     sync.Mutex
	people map[string]skills.Call
}

// New starts a world that ends with the test, and fails it if Google saw a violation.
func New(t testing.TB) *World {
	server, db := emulated.Start(), storetest.Open(t)
	t.Cleanup(func() {
		server.Close()
		for _, violation := range server.Violations() {
			t.Errorf("violation: %s", violation)
		}
	})
	keys := server.Settings()
	w := &World{
		Server: server, t: t, people: map[string]skills.Call{},
		Config: google.Config{
			ClientID: keys["client_id"], ClientSecret: keys["client_secret"],
			APIURL: keys["api_url"], AuthURL: keys["auth_url"], TokenURL: keys["token_url"],
		},
		Host: google.Host{
			DB: db, Vault: vault.New(db.Dir(), func(string) string { return "" }),
			Notify: func(*store.Tx, int64, string, string) error { return nil },
		},
	}
	w.Client = google.New(w.Config, w.Host)
	return w
}

// Stranger returns a call by a new person who has connected nothing, in their direct chat.
func (w *World) Stranger(name string) *skills.Call {
	w.t.Helper()
	zone, err := time.LoadLocation("Europe/Berlin")
	w.must(err)
	var id int64
	storetest.Write(w.t, w.Host.DB, func(tx *store.Tx) (err error) {
		id, err = store.Value[int64](tx, `INSERT INTO people (name) VALUES ($1) RETURNING id`, name)
		return err
	})
	return fresh(skills.Call{
		Asker: skills.Person{ID: id, Name: name, Zone: zone}, Room: skills.Room{ID: id, Direct: true},
		Files: files.Folder{DB: w.Host.DB, Conversation: id}, ResultBytes: 16 << 10,
	})
}

// Call returns a new call by the person who has connected this address. Their calls share their files.
func (w *World) Call(email string) *skills.Call {
	w.t.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, known := w.people[email]; !known {
		call := w.Stranger(email)
		steps, err := w.Client.Begin(call.Asker)
		w.must(err)
		_, err = w.Client.Finish(w.t.Context(), call.Asker, w.Server.Consent(Link(steps), email))
		w.must(err)
		call.Account, err = w.Client.Skill("gmail", "", "").Account(w.t.Context(), call, "")
		w.must(err)
		w.people[email] = *call
	}
	return fresh(w.people[email])
}

// Link returns the sign-in link in a message, or "".
func Link(markdown string) string {
	return regexp.MustCompile(`http[^\s<>]*code_challenge[^\s<>]*`).FindString(markdown)
}

func fresh(call skills.Call) *skills.Call {
	call.Key, call.Checkpoint = text.RandomHex(24), &checkpoint{}
	return &call
}

// Run prepares a call and, unless that fails, runs it, as the gate does after an approval.
func (w *World) Run(tool skills.Tool, call *skills.Call, argsJSON string) (skills.Plan, skills.Result, error) {
	bound, err := tool.Bind(call, json.RawMessage(argsJSON))
	if err != nil {
		return skills.Plan{}, skills.Result{}, err
	}
	plan, err := bound.Prepare(w.t.Context())
	if err != nil {
		return plan, skills.Result{}, err
	}
	result, err := bound.Run(w.t.Context())
	return plan, result, err
}

func (w *World) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

type checkpoint struct {
	mu   sync.Mutex
	note string
}

func (c *checkpoint) Save(note string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.note = note
	return nil
}

func (c *checkpoint) Load() (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.note, nil
}
