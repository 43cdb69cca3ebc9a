package memory

import (
	"context"
	"fmt"
	"iter"
	"log/slog"
	"time"

	"errand/internal/extract"
	"errand/internal/fulltext"
	"errand/internal/store"
	"errand/internal/text"
	"errand/skills"
)

const (
	// maxChunks is within the 20 bits that a chunk's id has for its position.
	maxChunks    = 250_000
	maxSource    = 8 << 10
	maxHeading   = 300
	writeBatch   = 128
	abandonAfter = time.Hour
)

type chunk struct {
	id            int64
	page          int
	heading, text string
}

func chunkFields(c *chunk) []any { return []any{&c.id, &c.page, &c.heading, &c.text} }

// ofDocument is the range of the ids of the chunks of the document $1.
const ofDocument = ` BETWEEN $1 << 20 AND (($1 + 1) << 20) - 1 `

// cleanSource returns a document's name as it is stored.
func cleanSource(source string) (string, error) {
	if source = text.Line(source); source == "" || len(source) > maxSource {
		return "", &skills.Problem{What: fmt.Sprintf("A document needs a name of at most %d KB.", maxSource>>10), Fix: "Rename it."}
	}
	return source, nil
}

// Add stores a document, for the whole team if team is set. Nobody sees it until it is whole.
// Then it takes the place of any with the same source and scope.
func (e *Engine) Add(ctx context.Context, view View, team bool, source string, sections iter.Seq2[extract.Section, error]) (Document, error) {
	source, err := cleanSource(source)
	if err != nil {
		return Document{}, err
	}
	in := ingest{db: e.db, view: view, document: Document{Scope: view.ScopeFor(team), Source: source}}
	defer e.sweep()
	if err := in.read(ctx, sections); err != nil {
		// If this fails too, a later sweep finds the document abandoned.
		_ = e.db.Exec(`UPDATE documents SET state = 'dropped' WHERE id = $1 AND state = 'adding'`, in.document.ID)
		return Document{}, err
	}
	e.Wake()
	return in.document, nil
}

// An ingest is a document on its way in.
type ingest struct {
	db       *store.DB
	view     View
	document Document
	batch    []chunk
}

func (in *ingest) read(ctx context.Context, sections iter.Seq2[extract.Section, error]) error {
	d := &in.document
	for section, err := range sections {
		if err != nil {
			return err
		}
		heading := text.Clip(text.Line(section.Heading), maxHeading)
		for piece := range split(section.Text) {
			if d.Chunks == maxChunks {
				return &skills.Problem{What: fmt.Sprintf("%s has more than %d passages.", d.Source, maxChunks), Fix: "Split it into several files."}
			}
			if len(in.batch) == writeBatch {
				if err := in.write(ctx, "adding"); err != nil {
					return err
				}
			}
			in.batch = append(in.batch, chunk{int64(d.Chunks), section.Page, heading, piece})
			d.Chunks, d.Pages = d.Chunks+1, max(d.Pages, section.Page)
		}
	}
	if d.Chunks == 0 {
		return &skills.Problem{What: d.Source + " holds no text.", Fix: "Add a version that has some."}
	}
	return in.write(ctx, "live")
}

// write commits the batch and leaves the document in this state.
func (in *ingest) write(ctx context.Context, state string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	d, agent := in.document, in.view.agent
	d.At = time.UnixMilli(store.Now())
	// The file's name and the heading often say what a passage is about where its own words do not.
	terms := make([]string, len(in.batch))
	for i, c := range in.batch {
		terms[i] = fulltext.Terms(title(d.Source) + "\n" + c.heading + "\n" + c.text)
	}
	err := in.db.Write(func(tx *store.Tx) (err error) {
		if d.ID == 0 {
			if d.ID, err = store.Value[int64](tx, `INSERT INTO documents (agent, scope, source, state, author, at)
				VALUES ($1, $2, $3, 'adding', $4, 0) RETURNING id`, agent, d.Scope, d.Source, in.view.person); err != nil {
				return err
			}
		}
		if state == "live" {
			if err := tx.Exec(`UPDATE documents SET state = 'dropped' WHERE agent = $1 AND scope = $2 AND source = $3 AND state = 'live'`, agent, d.Scope, d.Source); err != nil {
				return err
			}
		}
		found, err := tx.Change(`UPDATE documents SET state = $2, pages = $3, chunks = $4, at = $5 WHERE id = $1 AND state = 'adding'`,
			d.ID, state, d.Pages, d.Chunks, d.At.UnixMilli())
		if err != nil {
			return err
		}
		if !found {
			return &skills.Problem{What: "Adding " + d.Source + " was interrupted.", Fix: "Add it again."}
		}
		return in.insertBatch(tx, d.ID<<20, terms)
	})
	if err == nil {
		in.document, in.batch = d, in.batch[:0]
	}
	return err
}

func (in *ingest) insertBatch(tx *store.Tx, base int64, terms []string) error {
	for _, c := range in.batch {
		if err := tx.Exec(`INSERT INTO chunks (id, page, heading, text) VALUES ($1, $2, $3, $4)`, base+c.id, c.page, c.heading, c.text); err != nil {
			return err
		}
		if err := tx.Exec(`INSERT INTO embeddings (chunk, space) VALUES ($1, $2)`, base+c.id, space(ofChunks, in.document.Scope, in.view.agent)); err != nil {
			return err
		}
	}
	// Apart from the others, since FTS5 writes out its buffer whenever another statement opens a savepoint.
	for i, c := range in.batch {
		if err := tx.Exec(`INSERT INTO chunks_search (rowid, terms) VALUES ($1, $2)`, base+c.id, terms[i]); err != nil {
			return err
		}
	}
	return nil
}

// sweep deletes, a batch at a time, the documents that were dropped or that a crash left half added.
// Nobody sees those, so a failure only leaves them to the next sweep.
func (e *Engine) sweep() {
	const garbage = `SELECT id FROM documents WHERE state <> 'live' AND (state = 'dropped' OR at < $1) LIMIT 1`
	before := store.Now() - abandonAfter.Milliseconds()
	for {
		id, err := store.Value[int64](e.db, garbage, before)
		if id != 0 {
			err = e.db.Write(func(tx *store.Tx) error {
				id, err := store.Value[int64](tx, garbage, before)
				if err != nil {
					return err
				}
				return deleteSome(tx, id)
			})
		}
		if err != nil {
			slog.Warn("cannot delete a removed document's text", "error", err)
		}
		if id == 0 || err != nil {
			return
		}
	}
}

func deleteSome(tx *store.Tx, document int64) error {
	const some = `(SELECT id FROM chunks WHERE id` + ofDocument + `ORDER BY id LIMIT $2)`
	if err := tx.Exec(`DELETE FROM chunks_search WHERE rowid IN `+some, document, writeBatch); err != nil {
		return err
	}
	found, err := tx.Change(`DELETE FROM chunks WHERE id IN `+some, document, writeBatch)
	switch {
	case err != nil:
		return err
	case found:
		return tx.Exec(`UPDATE documents SET state = 'dropped' WHERE id = $1`, document)
	}
	return tx.Exec(`DELETE FROM documents WHERE id = $1`, document)
}
