package memory

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"errand/internal/store"
)

const (
	embedBatch = 32
	// lacksVector is two ranges of an index, so that it costs nothing when there is nothing to do.
	lacksVector = `(e.model < $1 OR e.model > $1) AND ` + isLive
)

type unembedded struct {
	id          int64
	space, text string
}

// Wake tells Run that there may be something to embed. It never blocks.
func (e *Engine) Wake() {
	select {
	case e.woken <- struct{}{}:
	default:
	}
}

// Run embeds whatever lacks a vector of the current model, at once and after each Wake, until ctx ends.
func (e *Engine) Run(ctx context.Context) {
	pace := backoff.ExponentialBackOff{InitialInterval: time.Second, Multiplier: 2, RandomizationFactor: 0.2, MaxInterval: 10 * time.Minute}
	for {
		e.sweep()
		woken, retry := e.woken, (<-chan time.Time)(nil)
		if err := e.Catch(ctx, nil); err == nil {
			pace.Reset()
		} else if ctx.Err() == nil {
			wait := pace.NextBackOff()
			slog.Warn("cannot embed; new text is found by keyword only", "error", err, "retry_in", wait.Round(time.Second))
			woken, retry = nil, time.After(wait)
		}
		select {
		case <-woken:
		case <-retry:
		case <-ctx.Done():
			return
		}
	}
}

// Catch embeds what now lacks a vector of the current model, and keeps each batch as it comes.
// progress may be nil, and is not called if there is nothing to do.
func (e *Engine) Catch(ctx context.Context, progress func(done, total int)) error {
	if e.embedder == nil {
		return nil
	}
	// Counting first ends the work even if a process with another model keeps undoing it.
	total, err := store.Value[int](e.db, `SELECT count(*) FROM embeddings e WHERE `+lacksVector, e.embedder.Name())
	if err != nil {
		return err
	}
	for done := 0; done < total; {
		if err := ctx.Err(); err != nil {
			return err
		}
		items, err := store.All(e.db, func(u *unembedded) []any { return []any{&u.id, &u.space, &u.text} }, `
			SELECT e.id, e.space, coalesce(f.text, c.heading || char(10) || c.text) FROM embeddings e
			LEFT JOIN facts f ON f.id = e.fact LEFT JOIN chunks c ON c.id = e.chunk
			WHERE `+lacksVector+` LIMIT $2`, e.embedder.Name(), embedBatch)
		if err != nil {
			return err
		}
		if len(items) == 0 {
			done = total // another process did the rest
		} else if err := e.embedItems(ctx, items); err != nil {
			return err
		}
		if done = min(total, done+len(items)); progress != nil {
			progress(done, total)
		}
	}
	return nil
}

func (e *Engine) embedItems(ctx context.Context, items []unembedded) error {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = strings.TrimSpace(item.text)
	}
	vectors, err := e.embed(ctx, texts)
	if err != nil {
		return err
	}
	return e.db.Write(func(tx *store.Tx) error { return saveVectors(tx, e.embedder.Name(), items, vectors) })
}

func (e *Engine) embed(ctx context.Context, texts []string) ([][]float32, error) {
	vectors, err := e.embedder.Embed(ctx, texts)
	if err == nil && len(vectors) != len(texts) {
		err = fmt.Errorf("%s gave %d vectors for %d texts", e.embedder.Name(), len(vectors), len(texts))
	}
	return vectors, err
}
