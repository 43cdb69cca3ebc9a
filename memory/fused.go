package memory

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"errand/internal/store"
)

// recallPause spares each message the wait for a model that is down.
const recallPause = 30 * time.Second

// A Hit is a passage that a search found.
type Hit struct {
	Source  string  `json:"source"`
	Page    int     `json:"page,omitempty"` // 0 for a format without pages
	Heading string  `json:"heading,omitempty"`
	Text    string  `json:"text"`
	Score   float64 `json:"score"` // 1 for the first by both keyword and meaning
}

// Search returns the passages in view that best answer query. The note says if, and why, any were
// searched by keyword only.
func (e *Engine) Search(ctx context.Context, view View, query string, limit int) (hits []Hit, note string, err error) {
	fused, without, err := finders{
		byMeaning: func() ([]int64, error) { return e.byMeaning(ctx, view, ofChunks, query, searching) },
		byKeyword: func(depth int) ([]int64, error) { return e.chunksByKeyword(view, query, depth) },
		textOf: func(id int64) (string, error) {
			return store.Value[string](e.db, `SELECT heading || ' ' || text FROM chunks WHERE id = $1`, id)
		},
	}.rank(query, limit)
	if err != nil {
		return nil, "", err
	}
	for _, r := range fused {
		hit, found, err := store.One(e.db, func(h *Hit) []any { return []any{&h.Source, &h.Page, &h.Heading, &h.Text} },
			`SELECT d.source, c.page, c.heading, c.text FROM chunks c CROSS JOIN documents d ON d.id = c.id >> 20
			WHERE c.id = $4 AND `+documentInView, view.agent, view.own, Team, r.id)
		if err != nil {
			return nil, "", err
		}
		if hit.Text, hit.Score = strings.TrimSpace(hit.Text), r.score; found {
			hits = append(hits, hit)
		}
	}
	note, err = e.note(view, without)
	return hits, note, err
}

const documentInView = `d.agent = $1 AND d.scope IN ($2, $3) AND d.state = 'live'`

func (e *Engine) note(view View, without error) (string, error) {
	switch {
	case e.embedder == nil:
		return "Searched by keyword only, since no embedding model is set up. Set embeddings.model to search by meaning too.", nil
	case without != nil:
		return "Searched by keyword only. " + without.Error(), nil
	}
	waiting, err := store.Value[bool](e.db, `SELECT EXISTS (SELECT 1 FROM embeddings e WHERE `+lacksVector+` AND e.space IN ($2, $3))`,
		e.embedder.Name(), space(ofChunks, view.own, view.agent), space(ofChunks, Team, view.agent))
	if !waiting {
		return "", err
	}
	return fmt.Sprintf("Some passages were searched by keyword only, since %s has not embedded them yet.", e.embedder.Name()), nil
}

// SearchFacts returns the facts in view that share words or meaning with query, best first.
func (e *Engine) SearchFacts(ctx context.Context, view View, query string, limit int) ([]Fact, error) {
	facts, _, err := e.rankFacts(ctx, view, query, limit, searching)
	return facts, err
}

// Recall is View.Recall with facts found by meaning too, if the model answers promptly.
func (e *Engine) Recall(ctx context.Context, view View, message string, opening bool, shown func(Fact) bool) ([]Fact, error) {
	if e.embedder == nil || store.Now() < e.recallResumes.Load() {
		return view.Recall(e.db, message, opening, shown)
	}
	return view.recall(e.db, opening, shown, func() ([]Fact, error) {
		facts, modelFailed, err := e.rankFacts(ctx, view, message, recallMatches, recalling)
		if modelFailed {
			e.recallResumes.Store(store.Now() + recallPause.Milliseconds())
		}
		return facts, err
	})
}

func (e *Engine) rankFacts(ctx context.Context, view View, query string, limit int, how strictness) (facts []Fact, modelFailed bool, err error) {
	texts := map[int64]string{}
	fused, without, err := finders{
		byMeaning: func() ([]int64, error) { return e.byMeaning(ctx, view, ofFacts, query, how) },
		byKeyword: func(depth int) (ids []int64, err error) {
			matches, err := view.Search(e.db, query, depth)
			for _, fact := range matches {
				ids, texts[fact.ID] = append(ids, fact.ID), fact.Text
			}
			return ids, err
		},
		textOf: func(id int64) (string, error) { return texts[id], nil },
	}.rank(query, limit)
	if err != nil {
		return nil, false, err
	}
	if without != nil {
		slog.Warn("facts were searched by keyword only", "error", without)
	}
	for _, r := range fused {
		fact, found, err := view.get(e.db, r.id)
		if err != nil {
			return nil, false, err
		}
		if found {
			facts = append(facts, fact)
		}
	}
	return facts, without != nil, nil
}
