package memory

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"errand/internal/fulltext"
)

const (
	// fusedDepth is how far down the keyword ranking counts, at least.
	fusedDepth = 20
	// rankDamping is small, so that the best of one ranking beats what is middling in both.
	rankDamping = 1
)

// finders are the two searches for facts or for chunks. Each returns ids, best first.
type finders struct {
	byMeaning func() ([]int64, error)
	byKeyword func(depth int) ([]int64, error)
	textOf    func(id int64) (string, error) // of what byKeyword found
}

type ranked struct {
	id    int64
	score float64
}

// rank searches by keyword while the model embeds the query, and adds up the reciprocal ranks.
// A tie goes to meaning. If the model fails, without says why.
func (f finders) rank(query string, limit int) (fused []ranked, without, err error) {
	var matching []int64
	var keywordErr error
	var wait sync.WaitGroup
	wait.Go(func() { matching, keywordErr = f.byKeyword(max(limit, fusedDepth)) })
	near, err := f.byMeaning()
	wait.Wait()
	if failed, ok := errors.AsType[modelError](err); ok {
		without, err = failed.error, nil
	}
	if err := errors.Join(err, keywordErr); err != nil {
		return nil, nil, err
	}

	place := map[int64]int{}
	vote := func(id int64, rank int, weight float64) {
		if _, seen := place[id]; !seen {
			place[id], fused = len(fused), append(fused, ranked{id: id})
		}
		fused[place[id]].score += weight * (rankDamping + 1) / float64(rankDamping+1+rank) / 2
	}
	for rank, id := range near {
		vote(id, rank, 1)
	}
	// Some text shares a word with any paraphrase, so against meaning a match counts by the square of its
	// share of the query's words.
	query = fulltext.Unaccented(query)
	shared := fulltext.Matcher(query)
	words := max(1, shared(query))
	for rank, id := range matching {
		weight := 1.0
		if len(near) > 0 {
			text, err := f.textOf(id)
			if err != nil {
				return nil, nil, err
			}
			share := min(1, float64(max(1, shared(fulltext.Unaccented(text))))/float64(words))
			weight = share * share
		}
		vote(id, rank, weight)
	}
	slices.SortStableFunc(fused, func(a, b ranked) int { return cmp.Compare(b.score, a.score) })
	return fused[:min(len(fused), max(0, limit))], without, nil
}
