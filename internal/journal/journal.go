// Package journal stores conversations as the model sees them. It only grows.
package journal

import (
	"cmp"
	"math"
	"slices"
	"time"

	"errand/internal/store"
	"errand/internal/text"
	"errand/llm"
	"errand/skills"
)

const titleLength = 80

// An Entry is one message of a session.
type Entry struct {
	llm.Message
	Position int       `json:"-"`
	At       time.Time `json:"-"`

	// Of a user's entry: what they wrote themselves, without the time, facts and files around it.
	Speaker  string        `json:"speaker,omitempty"`
	Words    string        `json:"words,omitempty"`
	Pictures []skills.File `json:"pictures,omitempty"`
	// Relayed says that the text, beyond Words, may hold what a model wrote elsewhere.
	Relayed bool `json:"relayed,omitempty"`
	// Computed marks the result of code that the model wrote, which can spell anything.
	Computed bool `json:"computed,omitempty"`
	// Failed marks a tool's result that is an error, which often repeats the arguments.
	Failed bool `json:"failed,omitempty"`
	// Of an assistant's entry: the skills.Call.Key of each of its calls.
	CallKeys []string `json:"call_keys,omitempty"`
}

// A Context is the part of a session's state that changes.
type Context struct {
	From    int    `json:"from,omitempty"` // entries before this position stand only in Summary
	Summary string `json:"summary,omitempty"`
	// Marked says that the model has read an outsider's words. It outlasts compaction.
	Marked bool     `json:"marked,omitempty"`
	Skills []string `json:"skills,omitempty"` // loaded, in that order
	// Withheld are the positions of entries that the provider refused, which would spoil every later request.
	Withheld []int `json:"withheld,omitempty"`
	// PicturesFrom is the position before which pictures are left out, since the model refused one.
	PicturesFrom int `json:"pictures_from,omitempty"`
}

// A Session is a conversation from its start or /new to the next /new.
type Session struct {
	ID           int64 // 0 until it is saved
	Conversation int64
	Parent       int64 // the session that spawned this subagent's
	First        bool  // new, and the conversation has had no other
	Context
	Entries []Entry // from Context.From on

	next    int
	unsaved []Entry
	saved   string // Context, as stored
}

// Current returns the conversation's open session, or a new one.
func Current(q store.Querier, conversation int64) (*Session, error) {
	session := &Session{Conversation: conversation}
	var ended bool
	_, found, err := store.One(q, func(*struct{}) []any { return []any{&session.ID, &ended, &session.saved} },
		`SELECT id, ended, context FROM sessions WHERE conversation = $1 ORDER BY id DESC LIMIT 1`, conversation)
	if !found || ended {
		return &Session{Conversation: conversation, First: !found}, err
	}
	if err := store.JSON(&session.Context).Scan(session.saved); err != nil {
		return nil, err
	}
	session.Entries, err = entries(q, session.ID, session.From, math.MaxInt32)
	session.next = session.From + len(session.Entries)
	return session, err
}

func entries(q store.Querier, session int64, from, limit int) ([]Entry, error) {
	return store.All(q, entryFields, `SELECT entry, position, at FROM journal WHERE session = $1 AND position >= $2 ORDER BY position LIMIT $3`, session, from, limit)
}

func entryFields(e *Entry) []any { return []any{store.JSON(e), &e.Position, store.Time(&e.At)} }

// Append adds an entry, which the next Save stores.
func (s *Session) Append(entry Entry) {
	entry.Position, entry.At = s.next, time.Now()
	s.next++
	s.Entries, s.unsaved = append(s.Entries, entry), append(s.unsaved, entry)
}

// Family returns, in the order of their writing, all stored entries of the session, its parent and
// their subagents, those that were compacted too.
func (s *Session) Family(q store.Querier) ([]Entry, error) {
	return store.All(q, entryFields, `
		SELECT entry, position, at FROM journal
		WHERE session IN (SELECT $1 UNION SELECT id FROM sessions WHERE parent = $1 AND parent <> 0) ORDER BY id`, cmp.Or(s.Parent, s.ID))
}

// Withhold keeps from the model the entries that it has not answered yet.
func (s *Session) Withhold() {
	for _, entry := range slices.Backward(s.Entries) {
		if entry.Role == llm.Assistant {
			return
		}
		s.Withheld = append(s.Withheld, entry.Position)
	}
}

// Shown returns the entries as the model may see them.
func (s *Session) Shown() []Entry {
	if len(s.Withheld) == 0 {
		return s.Entries
	}
	shown := slices.Clone(s.Entries)
	for i, entry := range shown {
		if slices.Contains(s.Withheld, entry.Position) {
			shown[i].Text, shown[i].Pictures = "[Left out, since the provider refused a request with it.]", nil
		}
	}
	return shown
}

// Compact replaces the first count entries with a summary.
func (s *Session) Compact(count int, summary string) {
	s.From, s.Summary, s.Entries = s.From+count, summary, s.Entries[count:]
	s.Withheld = slices.DeleteFunc(s.Withheld, func(position int) bool { return position < s.From })
}

// Save stores what has changed. Each entry names its position, so the write of a worker
// whose view is stale fails.
func (s *Session) Save(tx *store.Tx) error {
	value, err := store.JSON(s.Context).Value()
	if err != nil || s.ID == 0 && len(s.unsaved) == 0 {
		return err
	}
	id, context := s.ID, value.(string)
	if id == 0 {
		id, err = store.Value[int64](tx, `INSERT INTO sessions (conversation, parent, title, started_at, context) VALUES ($1, $2, $3, $4, $5) RETURNING id`,
			s.Conversation, s.Parent, text.Clip(text.Line(text.Head(s.unsaved[0].Words, 2*titleLength)), titleLength), store.Now(), context)
	} else if context != s.saved {
		err = tx.Exec(`UPDATE sessions SET context = $1 WHERE id = $2`, context, id)
	}
	if err != nil {
		return err
	}
	for _, entry := range s.unsaved {
		row, err := store.Value[int64](tx, `INSERT INTO journal (session, position, entry, at) VALUES ($1, $2, $3, $4) RETURNING id`,
			id, entry.Position, store.JSON(entry), entry.At.UnixMilli())
		if err == nil && row%indexBatch == 0 {
			err = Index(tx)
		}
		if err != nil {
			return err
		}
	}
	tx.After(func() { s.ID, s.saved, s.unsaved = id, context, nil })
	return nil
}

// End closes the conversation's session, so that the next message starts a new one.
func End(tx *store.Tx, conversation int64) error {
	return tx.Exec(`UPDATE sessions SET ended = TRUE WHERE conversation = $1 AND NOT ended`, conversation)
}
