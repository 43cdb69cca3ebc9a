package memory

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"errand/internal/store"
	"errand/internal/store/storetest"
)

func TestSearchFusesKeywordsAndMeaning(t *testing.T) {
	e, server := start(t)
	view := direct(1)
	addDocument(t, e, view, "a.txt", "lunch menu", "policies", "automobile lease", "car policy")
	if note := wantHits(t, e, view, "car", "car policy"); !strings.Contains(note, "not embedded them yet") || len(server.Embeddings()) > 0 {
		t.Errorf("got the note %q", note)
	}
	catch(t, e)
	if note := wantHits(t, e, view, "car policy", "car policy", "automobile lease", "policies"); note != "" {
		t.Errorf("got the note %q", note)
	}
	wantHits(t, e, view, "zebra")
	server.FailEmbeddings(503)
	if note := wantHits(t, e, view, "car", "car policy"); !strings.Contains(note, "keyword only") || !strings.Contains(note, "503") {
		t.Errorf("got the note %q", note)
	}
}

func TestCatchResumesAndRepeatsNothing(t *testing.T) {
	e, server := start(t)
	addDocument(t, e, direct(1), "a.txt", slices.Repeat([]string{"car"}, 69)...)
	add(t, e.db, direct(1), "a fact")
	if err := e.Catch(t.Context(), func(int, int) { server.FailEmbeddings(503) }); err == nil {
		t.Fatal("no error")
	}
	var steps []int
	err := NewEngine(e.db, e.embedder).Catch(t.Context(), func(done, total int) { steps = append(steps, done, total) })
	catch(t, e)
	if err != nil || !slices.Equal(steps, []int{32, 38, 38, 38}) || len(embedded(server)) != 70 {
		t.Fatalf("embedded %d in the steps %v, %v", len(embedded(server)), steps, err)
	}
}

func TestAChangedModelEmbedsAgainWhileSearchWorks(t *testing.T) {
	e, server := start(t)
	view := direct(1)
	addDocument(t, e, view, "a.txt", "car")
	catch(t, e)
	e = NewEngine(e.db, embedderAt(server, "large"))
	if note := wantHits(t, e, view, "car", "car"); !strings.Contains(note, "large has not embedded") {
		t.Errorf("got the note %q", note)
	}
	catch(t, e)
	wantHits(t, e, view, "automobile", "car")
	wantRows(t, e, 1, "embedding_signs")
}

func TestCatchEndsThoughAnotherModelUndoesIt(t *testing.T) {
	e, server := start(t)
	addDocument(t, e, direct(1), "a.txt", "car")
	other := NewEngine(e.db, embedderAt(server, "large"))
	if err := e.Catch(t.Context(), func(int, int) { catch(t, other) }); err != nil || len(server.Embeddings()) != 2 {
		t.Fatalf("made %d requests, %v", len(server.Embeddings()), err)
	}
}

func TestOtherDimensionsUnderTheSameNameEmbedAgain(t *testing.T) {
	e, _ := start(t)
	view, inner := direct(1), e.embedder
	addDocument(t, e, view, "a.txt", "car")
	catch(t, e)
	for _, dimensions := range []int{1536, 301} {
		e.embedder = embedderFunc(func(ctx context.Context, texts []string) ([][]float32, error) {
			vectors, err := inner.Embed(ctx, texts)
			for i := range vectors {
				vectors[i] = slices.Repeat(vectors[i], 4)[:dimensions]
			}
			return vectors, err
		})
		if note := wantHits(t, e, view, "car", "car"); !strings.Contains(note, "keyword only") {
			t.Errorf("got the note %q", note)
		}
		catch(t, e)
		wantHits(t, e, view, "automobile", "car")
	}
}

func TestRunEmbedsWhenWokenAndAfterAFailure(t *testing.T) {
	e, _ := start(t)
	inner, calls, failed := e.embedder, make(chan string), false
	e.embedder = embedderFunc(func(ctx context.Context, texts []string) ([][]float32, error) {
		calls <- strings.Join(texts, ",")
		if texts[0] == "fact" && !failed {
			failed = true
			return nil, errors.New("down")
		}
		return inner.Embed(ctx, texts)
	})
	ctx, cancel := context.WithCancel(t.Context())
	stopped := make(chan struct{})
	go func() { e.Run(ctx); close(stopped) }()
	addDocument(t, e, direct(1), "a.txt", "page")
	got := []string{<-calls}
	add(t, e.db, direct(1), "fact")
	e.Wake()
	got = append(got, <-calls, <-calls)
	cancel()
	<-stopped
	if !slices.Equal(got, []string{"page", "fact", "fact"}) {
		t.Fatalf("got %q", got)
	}
}

func TestAFactThatChangesWhileItIsEmbeddedGetsTheNewVector(t *testing.T) {
	e, _ := start(t)
	view, inner := direct(1), e.embedder
	add(t, e.db, view, "bike")
	e.embedder = embedderFunc(func(ctx context.Context, texts []string) ([][]float32, error) {
		if texts[0] == "bike" {
			storetest.Write(t, e.db, func(tx *store.Tx) error { _, err := view.Update(tx, 1, "car"); return err })
		}
		return inner.Embed(ctx, texts)
	})
	catch(t, e)
	catch(t, e)
	if facts, err := e.SearchFacts(t.Context(), view, "automobile", 5); len(facts) != 1 {
		t.Errorf("got %v, %v", facts, err)
	}
	storetest.Write(t, e.db, func(tx *store.Tx) error { _, err := view.Forget(tx, 1); return err })
	wantRows(t, e, 0, "embeddings", "embedding_signs")
}

func wantRecall(t *testing.T, e *Engine, view View, message, want string) {
	t.Helper()
	if facts, err := e.Recall(t.Context(), view, message, false, neverShown); fmt.Sprint(facts) != want || err != nil {
		t.Errorf("%q recalled %v, %v", message, facts, err)
	}
}

func TestRecallBringsOnlyRelatedFacts(t *testing.T) {
	// An offset makes all texts similar, as they are to some models.
	for _, offset := range []float32{0, 0.1} {
		e, server := start(t)
		inner := e.embedder
		e.embedder = embedderFunc(func(ctx context.Context, texts []string) ([][]float32, error) {
			vectors, err := inner.Embed(ctx, texts)
			for _, vector := range vectors {
				for i := range vector {
					vector[i] += offset
				}
			}
			return vectors, err
		})
		add(t, e.db, direct(1), "The car is blue", "Ana likes tea")
		catch(t, e)
		wantRecall(t, e, direct(2), "my automobile?", "[]")
		wantRecall(t, e, direct(1), " ", "[]")
		if sent := embedded(server); len(sent) != 2 {
			t.Errorf("embedded %q", sent)
		}
		wantRecall(t, e, direct(1), "my automobile?", "[#1 (personal) The car is blue]")
		wantRecall(t, e, direct(1), "weather today?", "[]")
	}
}

func TestRecallGivesUpOnASlowModelAndThenLeavesItAlone(t *testing.T) {
	e, _ := start(t)
	add(t, e.db, direct(1), "The car is blue")
	catch(t, e)
	calls := 0
	e.embedder = embedderFunc(func(ctx context.Context, _ []string) ([][]float32, error) {
		calls++
		<-ctx.Done()
		return nil, ctx.Err()
	})
	wantRecall(t, e, direct(1), "my car?", "[#1 (personal) The car is blue]")
	wantRecall(t, e, direct(1), "my car?", "[#1 (personal) The car is blue]")
	if calls != 1 {
		t.Fatalf("called the model %d times", calls)
	}
}

func TestAStrayWordDoesNotDisplaceWhatIsNearButAFullMatchDoes(t *testing.T) {
	for text, want := range map[string]string{"the ferry": "[1 2 3 4 5]", "ferry ticket prices": "[1 9 2 3 4]"} {
		fused, _, err := finders{
			byMeaning: func() ([]int64, error) { return []int64{1, 2, 3, 4, 5}, nil },
			byKeyword: func(int) ([]int64, error) { return []int64{9}, nil },
			textOf:    func(int64) (string, error) { return text, nil },
		}.rank("What is the price of a ferry ticket?", 5)
		var ids []int64
		for _, r := range fused {
			ids = append(ids, r.id)
		}
		if fmt.Sprint(ids) != want || err != nil {
			t.Errorf("%q: got %v, %v", text, ids, err)
		}
	}
}
