package journal

import (
	"slices"
	"strconv"
	"time"

	"errand/internal/fulltext"
	"errand/internal/store"
	"errand/llm"
)

// indexBatch entries are indexed together: one at a time would cost each turn more than the rest of its writes.
const indexBatch = 64

// Said returns what a reader of the chat saw of this entry.
func (e Entry) Said() string {
	if e.Role == llm.Assistant {
		return e.Text
	}
	return e.Words
}

// Index makes every entry so far searchable.
func Index(tx *store.Tx) error {
	type row struct {
		id, chat int64
		entry    Entry
	}
	rows, err := store.All(tx, func(r *row) []any { return []any{&r.id, &r.chat, store.JSON(&r.entry)} }, `
		SELECT j.id, v.chat, j.entry FROM journal j JOIN sessions s ON s.id = j.session JOIN conversations v ON v.id = s.conversation
		WHERE j.id > COALESCE((SELECT rowid FROM journal_search ORDER BY rowid DESC LIMIT 1), 0) ORDER BY j.id`)
	if err != nil {
		return err
	}
	for _, r := range rows {
		if err := tx.Exec(`INSERT INTO journal_search (rowid, scope, terms) VALUES ($1, $2, $3)`, r.id, chatScope(r.chat), fulltext.Terms(r.entry.Said())); err != nil {
			return err
		}
	}
	return nil
}

func chatScope(chat int64) string { return "c" + strconv.FormatInt(chat, 10) }

// An Archive is an agent's sessions in the chats that someone may read.
type Archive struct {
	DB    *store.DB
	Agent string
	Chats []int64
}

// A Heading describes a session.
type Heading struct {
	ID      int64
	Title   string
	Gateway string
	Chat    int64
	Started time.Time
}

const selectHeadings = `
	SELECT s.id, s.title, c.gateway, c.id, s.started_at
	FROM sessions s JOIN conversations v ON v.id = s.conversation JOIN chats c ON c.id = v.chat WHERE v.agent = $1 `

func headingFields(h *Heading) []any {
	return []any{&h.ID, &h.Title, &h.Gateway, &h.Chat, store.Time(&h.Started)}
}

// List returns sessions, newest first.
func (a Archive) List(offset, limit int) ([]Heading, error) {
	var all []Heading
	for _, chat := range a.Chats {
		headings, err := store.All(a.DB, headingFields, selectHeadings+`AND c.id = $2 ORDER BY s.id DESC LIMIT $3`, a.Agent, chat, offset+limit)
		if err != nil {
			return nil, err
		}
		all = append(all, headings...)
	}
	slices.SortFunc(all, func(a, b Heading) int { return int(b.ID - a.ID) })
	return all[min(offset, len(all)):min(offset+limit, len(all))], nil
}

// Read returns a session's entries from a position on. One outside the archive is not found.
func (a Archive) Read(session int64, from, limit int) (page []Entry, found bool, err error) {
	heading, found, err := store.One(a.DB, headingFields, selectHeadings+`AND s.id = $2`, a.Agent, session)
	if !found || !slices.Contains(a.Chats, heading.Chat) {
		return nil, false, err
	}
	page, err = entries(a.DB, session, from, limit)
	return page, true, err
}

// A Hit is an entry that a search found.
type Hit struct {
	Session int64
	Entry
}

// Search returns the entries that share words with question, best first.
func (a Archive) Search(question string, limit int) ([]Hit, error) {
	var scopes []string
	for _, chat := range a.Chats {
		scopes = append(scopes, chatScope(chat))
	}
	match := fulltext.Query(question, scopes...)
	if match == "" {
		return nil, nil
	}
	if err := a.DB.Write(Index); err != nil {
		return nil, err
	}
	return store.All(a.DB, func(h *Hit) []any { return append(entryFields(&h.Entry), &h.Session) }, `
		SELECT j.entry, j.position, j.at, j.session FROM journal_search x JOIN journal j ON j.id = x.rowid
		JOIN sessions s ON s.id = j.session JOIN conversations v ON v.id = s.conversation
		WHERE journal_search MATCH $1 AND v.agent = $2 ORDER BY bm25(journal_search, 0, 1), j.id DESC LIMIT $3`, match, a.Agent, limit)
}
