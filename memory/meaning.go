package memory

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"errand/internal/text"
	"errand/skills"
)

const maxQueryBytes = 2000

// A strictness says how long a search by meaning may take, and how near its finds must be.
type strictness struct {
	wait time.Duration
	// closeness runs from 0, as similar as unrelated texts are, to 1, the same.
	closeness float64
}

// Nobody asked for a recall, so it is quicker to give up and brings only what is clearly related.
var (
	searching = strictness{wait: 10 * time.Second, closeness: 0.15}
	recalling = strictness{wait: 600 * time.Millisecond, closeness: 0.3}
)

// strangers have nothing in common. Models differ widely in how similar they find such texts.
var strangers = [...]string{
	"Glaciers carve valleys over millennia.",
	"She tuned her violin before rehearsal.",
	"Compound interest favours patient savers.",
	"Knead dough until it feels elastic.",
	"Their goalkeeper saved two penalties.",
}

// A modelError says that the embedding model gave no vector, so that a search must do without.
type modelError struct{ error }

// byMeaning returns the facts or chunks in view that are near query, nearest first.
// It calls the model only if there is a vector to compare with.
func (e *Engine) byMeaning(ctx context.Context, view View, of kind, query string, how strictness) ([]int64, error) {
	if query = text.Head(strings.TrimSpace(query), maxQueryBytes); e.embedder == nil || query == "" {
		return nil, nil
	}
	spaces, err := e.embeddedSpaces(view, of)
	if len(spaces) == 0 {
		return nil, err
	}
	call, cancel := context.WithTimeout(ctx, how.wait)
	defer cancel()
	vector, chance, err := e.embedQuery(call, query)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, context.DeadlineExceeded):
		return nil, modelError{&skills.Problem{What: fmt.Sprintf("The embedding model %s gave no vector within %s.", e.embedder.Name(), how.wait)}}
	case err != nil:
		return nil, modelError{err}
	}
	return e.nearest(spaces, vector, chance+how.closeness*(1-chance))
}

// embedQuery sends the strangers along with the first query, to learn what similarity is mere chance.
func (e *Engine) embedQuery(ctx context.Context, query string) (vector []float32, chance float64, err error) {
	texts, known := []string{query}, e.chance.Load()
	if known == nil {
		texts = append(texts, strangers[:]...)
	}
	vectors, err := e.embed(ctx, texts)
	if err != nil {
		return nil, 0, err
	}
	if known == nil {
		known = new(meanSimilarity(vectors[1:]))
		e.chance.Store(known)
	}
	return vectors[0], *known, nil
}

func meanSimilarity(vectors [][]float32) float64 {
	var sum, pairs float64
	for i, a := range vectors {
		for _, b := range vectors[:i] {
			if lengths := math.Sqrt(dot(a, a) * dot(b, b)); lengths > 0 {
				sum += dot(a, b) / lengths
			}
			pairs++
		}
	}
	return max(0, sum/pairs)
}

func dot(a, b []float32) (sum float64) {
	for i := range min(len(a), len(b)) {
		sum += float64(a[i]) * float64(b[i])
	}
	return sum
}
