// Package outbox is the only way to a chat: stored messages go out in order, paced, split and retried.
package outbox

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync/atomic"
	"time"

	"errand/gateways"
	"errand/internal/lanes"
	"errand/internal/store"
	"errand/internal/text"
	"errand/skills"
)

// A Message is Markdown with optional buttons, or a file.
type Message struct {
	// Key names the message for good: one that was added before is not added again.
	Key     string            `json:"-"`
	Place   gateways.Place    `json:"place"`
	ReplyTo string            `json:"reply_to,omitempty"`
	Text    string            `json:"text,omitempty"`
	Buttons []gateways.Button `json:"buttons,omitempty"`
	File    *skills.File      `json:"file,omitempty"`
	// Replaces is the id of a message of ours that this one is written over.
	Replaces string `json:"-"`
	// Amends is the key of a message whose last part this one's is written over, where the app can edit.
	Amends string `json:"amends,omitempty"`
	// IfRefused goes out instead if the app will not take this message.
	IfRefused *Message `json:"if_refused,omitempty"`
}

// userPrefix marks a Chat that is a user's id, to be resolved when the message goes out.
const userPrefix = "@"

// ToUser is the place of a user's direct chat, even if there is none yet.
func ToUser(gateway, user string) gateways.Place {
	return gateways.Place{Gateway: gateway, Chat: userPrefix + user}
}

// A route is a chat with all its threads.
type route struct{ gateway, chat string }

func routeOf(place gateways.Place) route { return route{place.Gateway, place.Chat} }

// An Outbox stores messages. Once started, it also sends those of its gateways.
type Outbox struct {
	db      *store.DB
	scrub   text.Scrubber
	sending atomic.Pointer[sending]
}

type sending struct {
	*Outbox
	lines   map[string]*line
	serves  func(gateways.Place) bool
	lanes   *lanes.Group[route]
	started time.Time
}

// New returns an Outbox that takes secrets out of every text with scrub.
func New(db *store.DB, scrub text.Scrubber) *Outbox { return &Outbox{db: db, scrub: scrub} }

// Start sends to the places that serves accepts, until ctx ends. wait returns once the last send has.
func (o *Outbox) Start(ctx context.Context, list []gateways.Gateway, serves func(gateways.Place) bool) (wait func()) {
	s := &sending{Outbox: o, lines: map[string]*line{}, serves: serves, started: time.Now()}
	for _, gateway := range list {
		s.lines[gateway.Traits().Name] = newLine(gateway)
	}
	s.lanes = lanes.New(ctx, s.drain)
	o.sending.Store(s)
	return s.lanes.Wait
}

// Add stores a message. If a draft has its key, it becomes that draft's final text.
func (o *Outbox) Add(tx *store.Tx, m Message) error {
	m.Text = o.scrub.Replace(m.Text)
	tx.After(func() { o.wake(routeOf(m.Place)) })
	return tx.Exec(`
		INSERT INTO outbox (key, gateway, chat, message, state, message_id, at) VALUES ($1, $2, $3, $4, 'waiting', $5, $6)
		ON CONFLICT (key) DO UPDATE SET message = $4, state = 'waiting' WHERE outbox.state = 'draft'`,
		m.Key, m.Place.Gateway, m.Place.Chat, store.JSON(m), m.Replaces, store.Now())
}

// Find returns the messages whose keys start with prefix.
func Find(q store.Querier, prefix string) ([]Message, error) {
	return store.All(q, func(m *Message) []any { return []any{store.JSON(m), &m.Key, &m.Place.Chat} },
		`SELECT message, key, chat FROM outbox WHERE key >= $1 AND key < $2 ORDER BY key`, prefix, prefix+"\uffff")
}

// Scan wakes every chat that has messages from an earlier run or another process.
func (o *Outbox) Scan() error {
	routes, err := store.All(o.db, func(r *route) []any { return []any{&r.gateway, &r.chat} },
		`SELECT DISTINCT gateway, chat FROM outbox WHERE state = 'waiting'`)
	for _, r := range routes {
		o.wake(r)
	}
	return err
}

// Waiting reports whether a chat has messages that have not gone out.
func (o *Outbox) Waiting(at gateways.Place) (bool, error) {
	return store.Value[bool](o.db, `SELECT TRUE FROM outbox WHERE gateway = $1 AND chat = $2 AND state = 'waiting' LIMIT 1`, at.Gateway, at.Chat)
}

func (o *Outbox) wake(r route) {
	if s, _ := o.lineTo(gateways.Place{Gateway: r.gateway, Chat: r.chat}); s != nil {
		s.lanes.Wake(r)
	}
}

// lineTo returns nil for a place that this process does not send to.
func (o *Outbox) lineTo(place gateways.Place) (*sending, *line) {
	s := o.sending.Load()
	if s == nil || s.lines[place.Gateway] == nil || !s.serves(place) {
		return nil, nil
	}
	return s, s.lines[place.Gateway]
}

// sendID is what an app de-duplicates one part of a message by.
func sendID(key, part string) string {
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(key+"\x00"+part)))
}
