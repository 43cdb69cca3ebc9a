package memory

import (
	"context"
	"sync/atomic"

	"errand/internal/store"
)

// An Embedder turns texts into vectors of one length.
type Embedder interface {
	Embed(ctx context.Context, texts []string) ([][]float32, error)
	// Name is the model's. Whatever was embedded under another name is embedded again.
	Name() string
}

// An Engine keeps documents, and searches them and the facts by keyword and by meaning.
type Engine struct {
	db       *store.DB
	embedder Embedder
	woken    chan struct{}

	chance        atomic.Pointer[float64] // how similar the model finds unrelated texts
	recallResumes atomic.Int64            // when recalls try the model again, after it failed one
}

// NewEngine does no work. With a nil embedder, search is by keyword.
func NewEngine(db *store.DB, embedder Embedder) *Engine {
	return &Engine{db: db, embedder: embedder, woken: make(chan struct{}, 1)}
}
