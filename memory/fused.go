package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"errand/internal/fulltext"
	"errand/internal/store"
)

const (
	// fusedDepth is how far down the keyword ranking counts, at least.
	fusedDepth = 20
	// rankDamping is small, so that the best of one ranking beats what is middling in both.
	rankDamping = 1
	// recallPause spares each message the wait for a model that is down.
	recallPause = 30 * time.Second
)

// A Hit is a passage that a search found.
type Hit struct {
	Source  string  `json:"source"`
	Page    int     `json:"page,omitempty"` // 0 for a format without pages
	Heading string  `json:"heading,omitempty"`
	Text    string  `json:"text"`
	Score   float64 `json:"score"` // 1 for the first by both keyword and meaning
}

type ranked struct {
	id    int64
	score float64
}

// fuse adds up reciprocal ranks. A tie goes to meaning.
func fuse(byMeaning, byKeyword []int64, limit int) (fused []ranked) {
	place := map[int64]int{}
	for _, ranking := range [][]int64{byMeaning, byKeyword} {
		for rank, id := range ranking {
			if _, seen := place[id]; !seen {
				place[id], fused = len(fused), append(fused, ranked{id: id})
			}
			fused[place[id]].score += (rankDamping + 1) / float64(rankDamping+1+rank) / 2
		}
	}
	slices.SortStableFunc(fused, func(a, b ranked) int { return cmp.Compare(b.score, a.score) })
	return fused[:min(len(fused), max(0, limit))]
}

// rank searches by keyword while the model embeds the query. If the model fails, without says why.
func rank(limit int, byMeaning func() ([]int64, error), byKeyword func(depth int) ([]int64, error)) (fused []ranked, without, err error) {
	var matching []int64
	var keywordErr error
	var wait sync.WaitGroup
	wait.Go(func() { matching, keywordErr = byKeyword(max(limit, fusedDepth)) })
	near, err := byMeaning()
	wait.Wait()
	if failed, ok := errors.AsType[modelError](err); ok {
		without, err = failed.error, nil
	}
	return fuse(near, matching, limit), without, errors.Join(err, keywordErr)
}

// Search returns the passages in view that best answer query. The note says if, and why, any were
// searched by keyword only.
func (e *Engine) Search(ctx context.Context, view View, query string, limit int) (hits []Hit, note string, err error) {
	fused, without, err := rank(limit,
		func() ([]int64, error) { return e.byMeaning(ctx, view, ofChunks, query, searching) },
		func(depth int) ([]int64, error) { return e.chunksByKeyword(view, query, depth) })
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

func (e *Engine) chunksByKeyword(view View, query string, limit int) ([]int64, error) {
	// The scope is the document's. As a term it would make BM25 count every chunk of the team.
	_, match, found := strings.Cut(fulltext.Query(query, string(Team)), " AND ")
	if !found {
		return nil, nil
	}
	return store.All(e.db, store.Column[int64], `SELECT s.rowid FROM chunks_search s CROSS JOIN documents d ON d.id = s.rowid >> 20
		WHERE chunks_search MATCH $4 AND `+documentInView+` ORDER BY bm25(chunks_search), s.rowid LIMIT $5`, view.agent, view.own, Team, match, limit)
}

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
	fused, without, err := rank(limit,
		func() ([]int64, error) { return e.byMeaning(ctx, view, ofFacts, query, how) },
		func(depth int) (ids []int64, err error) {
			matches, err := view.Search(e.db, query, depth)
			for _, fact := range matches {
				ids = append(ids, fact.ID)
			}
			return ids, err
		})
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
