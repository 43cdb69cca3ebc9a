package memory

import (
	"context"
	"iter"
	"slices"
	"testing"
	"time"

	"errand/internal/emulator/model"
	"errand/internal/extract"
	"errand/internal/store"
	"errand/internal/store/storetest"
	"errand/llm"
)

// An embedderFunc is for the behaviour that the emulator has no knob for.
type embedderFunc func(context.Context, []string) ([][]float32, error)

func (f embedderFunc) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	return f(ctx, texts)
}

func (embedderFunc) Name() string { return "small" }

func embedderAt(server *model.Server, name string) Embedder {
	return llm.NewEmbedder(llm.AudioConfig{Model: name}, llm.Config{BaseURL: server.URL, APIKey: server.Key, RetryFor: time.Nanosecond})
}

// start returns an engine on an emulated model to which a car is an automobile.
func start(t *testing.T) (*Engine, *model.Server) {
	server := model.Start()
	server.Synonyms("car", "automobile")
	t.Cleanup(func() {
		server.Close()
		if violations := server.Violations(); len(violations) > 0 {
			t.Errorf("violations: %q", violations)
		}
	})
	return NewEngine(storetest.Open(t), embedderAt(server, "small")), server
}

func pages(texts ...string) iter.Seq2[extract.Section, error] {
	return func(yield func(extract.Section, error) bool) {
		for i, text := range texts {
			if !yield(extract.Section{Page: i + 1, Text: text}, nil) {
				return
			}
		}
	}
}

func addDocument(t testing.TB, e *Engine, view View, source string, texts ...string) Document {
	t.Helper()
	document, err := e.Add(t.Context(), view, false, source, pages(texts...))
	if err != nil {
		t.Fatal(err)
	}
	return document
}

func catch(t testing.TB, e *Engine) {
	t.Helper()
	if err := e.Catch(t.Context(), nil); err != nil {
		t.Fatal(err)
	}
}

// wantHits returns the search's note.
func wantHits(t *testing.T, e *Engine, view View, query string, want ...string) string {
	t.Helper()
	hits, note, err := e.Search(t.Context(), view, query, 5)
	var got []string
	for _, hit := range hits {
		got = append(got, hit.Text)
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("%q found %q, %v; want %q", query, got, err, want)
	}
	return note
}

func wantRows(t *testing.T, e *Engine, want int, tables ...string) {
	t.Helper()
	for _, table := range tables {
		if got, err := store.Value[int](e.db, `SELECT count(*) FROM `+table); got != want || err != nil {
			t.Errorf("%s has %d rows, %v; want %d", table, got, err, want)
		}
	}
}

func embedded(server *model.Server) (texts []string) {
	for _, request := range server.Embeddings() {
		texts = append(texts, request.Inputs...)
	}
	return texts
}

func neverShown(Fact) bool { return false }
