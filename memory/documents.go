package memory

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"
	"unicode"

	"errand/internal/store"
	"errand/internal/text"
	"errand/skills"
)

// A Document is one file or page in the knowledge base.
type Document struct {
	ID     int64
	Scope  Scope
	Source string
	Pages  int // the last with text; 0 for a format without pages
	Chunks int
	At     time.Time
}

// String is how people and the model see the document.
func (d Document) String() string { return fmt.Sprintf("#%d (%s) %s", d.ID, d.Scope.Label(), d.Source) }

const documentsInView = `SELECT id, scope, source, pages, chunks, at FROM documents WHERE agent = $1 AND scope IN ($2, $3) AND state = 'live' `

func documentFields(d *Document) []any {
	return []any{&d.ID, &d.Scope, &d.Source, &d.Pages, &d.Chunks, store.Time(&d.At)}
}

// Documents returns those in view, by source.
func (e *Engine) Documents(view View) ([]Document, error) {
	return store.All(e.db, documentFields, documentsInView+`ORDER BY source, id`, view.agent, view.own, Team)
}

// Replaces returns the document that adding this source would replace, if there is one.
func (e *Engine) Replaces(view View, team bool, source string) (Document, bool, error) {
	scope := view.ScopeFor(team)
	return store.One(e.db, documentFields, documentsInView+`AND source = $4`, view.agent, scope, scope, text.Line(source))
}

// Find returns a document in view by its source or its number, such as "#12". Of two with one source,
// it is not the team's. One out of view looks like one that does not exist.
func (e *Engine) Find(view View, sourceOrID string) (Document, error) {
	return view.find(e.db, sourceOrID)
}

func (v View) find(q store.Querier, sourceOrID string) (Document, error) {
	name := text.Line(sourceOrID)
	id, _ := strconv.ParseInt(strings.TrimPrefix(name, "#"), 10, 64)
	// A bare number is a source before it is an id, and one with a # the reverse.
	document, found, err := store.One(q, documentFields, documentsInView+`AND (source = $4 OR id = $5)
		ORDER BY (id = $5) <> $6, scope = $3`, v.agent, v.own, Team, name, id, strings.HasPrefix(name, "#"))
	if err == nil && !found {
		err = &skills.Problem{What: fmt.Sprintf("There is no document %q here.", text.Clip(name, 200)), Fix: "List the documents to see their names and numbers."}
	}
	return document, err
}

// Remove deletes the document that Find finds, and returns it.
func (e *Engine) Remove(view View, sourceOrID string) (document Document, err error) {
	defer e.sweep()
	err = e.db.Write(func(tx *store.Tx) (err error) {
		if document, err = view.find(tx, sourceOrID); err != nil {
			return err
		}
		return tx.Exec(`UPDATE documents SET state = 'dropped' WHERE id = $1`, document.ID)
	})
	return document, err
}

// moveDocuments keeps the newer of two with one source. What moves is embedded again, in its new space.
func moveDocuments(tx *store.Tx, from, to Scope) error {
	if from == to {
		return nil
	}
	if err := tx.Exec(`UPDATE documents AS d SET state = 'dropped' WHERE scope = $1 AND state = 'adding' OR scope IN ($1, $2) AND state = 'live' AND EXISTS (
		SELECT 1 FROM documents WHERE agent = d.agent AND scope IN ($1, $2) AND source = d.source AND state = 'live' AND id > d.id)`, from, to); err != nil {
		return err
	}
	type owned struct {
		id    int64
		agent string
	}
	moved, err := store.All(tx, func(d *owned) []any { return []any{&d.id, &d.agent} },
		`UPDATE documents SET scope = $2 WHERE scope = $1 AND state = 'live' RETURNING id, agent`, from, to)
	if err != nil {
		return err
	}
	for _, d := range moved {
		if err := tx.Exec(`DELETE FROM embeddings WHERE chunk`+ofDocument, d.id); err != nil {
			return err
		}
		if err := tx.Exec(`INSERT INTO embeddings (chunk, space) SELECT id, $2 FROM chunks WHERE id`+ofDocument, d.id, space(ofChunks, to, d.agent)); err != nil {
			return err
		}
	}
	return nil
}

// Texts returns each document in view as Markdown, under a file name that is safe on any system.
func (e *Engine) Texts(view View) (map[string][]byte, error) {
	documents, err := e.Documents(view)
	if err != nil {
		return nil, err
	}
	texts := make(map[string][]byte, len(documents))
	for i, d := range documents {
		chunks, err := store.All(e.db, chunkFields, `SELECT id, page, heading, text FROM chunks WHERE id`+ofDocument+`ORDER BY id`, d.ID)
		if err != nil {
			return nil, err
		}
		if len(chunks) != d.Chunks {
			return nil, &skills.Problem{What: d.Source + " changed while it was read.", Fix: "Try again."}
		}
		// The number keeps names apart, and away from those that Windows reserves.
		name := strings.ToLower(strings.ReplaceAll(cmp.Or(title(d.Source), "document"), " ", "-"))
		texts[fmt.Sprintf("%s-%d.md", name, i+1)] = markdown(d.Source, chunks)
	}
	return texts, nil
}

func markdown(source string, chunks []chunk) []byte {
	var out bytes.Buffer
	fmt.Fprintf(&out, "# %s\n\n", source)
	var last chunk
	for _, c := range chunks {
		if c.page != last.page && c.page > 0 {
			fmt.Fprintf(&out, "[Page %d]\n\n", c.page)
		}
		if c.heading != last.heading && c.heading != "" {
			fmt.Fprintf(&out, "## %s\n\n", c.heading)
		}
		out.WriteString(c.text)
		last = c
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

// title is the words of a source's last part, without its extension.
func title(source string) string {
	base := path.Base(strings.ReplaceAll(source, `\`, "/"))
	words := strings.FieldsFunc(strings.TrimSuffix(base, path.Ext(base)), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) })
	return strings.TrimSpace(text.Head(strings.Join(words, " "), 80))
}
