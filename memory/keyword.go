package memory

import (
	"cmp"
	"slices"
	"strings"

	"errand/internal/fulltext"
	"errand/internal/store"
)

// maxScored is about how many chunks BM25 scores for one query, at some microseconds each.
const maxScored = 2000

// chunksByKeyword returns the chunks in view that share words with query, best first.
func (e *Engine) chunksByKeyword(view View, query string, limit int) ([]int64, error) {
	const (
		matching = `SELECT s.rowid FROM chunks_search s CROSS JOIN documents d ON d.id = s.rowid >> 20
			WHERE chunks_search MATCH $4 AND ` + documentInView
		// The plus keeps FTS5 from running the whole query once for each rowid.
		among = ` AND +s.rowid IN (SELECT rowid FROM chunks_search WHERE chunks_search MATCH $6)`
		best  = ` ORDER BY bm25(chunks_search), s.rowid LIMIT $5`
	)
	// The scope is the document's: as a term, it would make BM25 count every chunk of the team.
	phrases := fulltext.Phrases(query)
	if len(phrases) == 0 {
		return nil, nil
	}
	promising, err := e.promising(phrases)
	if err != nil {
		return nil, err
	}
	args := []any{view.agent, view.own, Team, strings.Join(phrases, " OR "), limit}
	if promising != "" {
		if ids, err := store.All(e.db, store.Column[int64], matching+among+best, append(args, promising)...); len(ids) == limit || err != nil {
			return ids, err
		}
	}
	return store.All(e.db, store.Column[int64], matching+best, args...)
}

// promising returns an expression for the chunks that hold one of the rarest phrases, or the next two together.
// It is empty if all the matches are few enough to score.
func (e *Engine) promising(phrases []string) (match string, err error) {
	if len(phrases) == 1 {
		return "", nil
	}
	counts := map[string]int{}
	for _, phrase := range phrases {
		if counts[phrase], err = store.Value[int](e.db, `SELECT count(*) FROM chunks_search WHERE chunks_search MATCH $1`, phrase); err != nil {
			return "", err
		}
	}
	rarest := slices.SortedStableFunc(slices.Values(phrases), func(a, b string) int { return cmp.Compare(counts[a], counts[b]) })
	total := 0
	for i, phrase := range rarest {
		if total += counts[phrase]; total <= maxScored {
			continue
		}
		either := rarest[:i:i]
		if i+1 < len(rarest) {
			either = append(either, "("+phrase+" AND "+rarest[i+1]+")")
		}
		return strings.Join(either, " OR "), nil
	}
	return "", nil
}
