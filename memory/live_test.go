package memory

import (
	"os"
	"slices"
	"strings"
	"testing"

	"errand/internal/store/storetest"
	"errand/llm"
)

type question struct {
	text       string
	passage    int
	paraphrase bool
}

// readQuestions adds a set's passages to those given.
func readQuestions(t *testing.T, set string, passages []string) (_ []string, questions []question) {
	data, err := os.ReadFile("testdata/" + set + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		fields := strings.Split(strings.TrimSpace(line), " | ")
		for i, text := range fields[1:] {
			questions = append(questions, question{text, len(passages), i == 1})
		}
		passages = append(passages, fields[0])
	}
	return passages, questions
}

func liveEngine(t *testing.T) *Engine {
	config := llm.AudioConfig{BaseURL: os.Getenv("ERRAND_TEST_EMBEDDINGS_URL"), Model: os.Getenv("ERRAND_TEST_EMBEDDINGS_MODEL")}
	if config.BaseURL == "" || config.Model == "" {
		t.Skip("set ERRAND_TEST_EMBEDDINGS_URL and ERRAND_TEST_EMBEDDINGS_MODEL to try a real embedding model")
	}
	return NewEngine(storetest.Open(t), llm.NewEmbedder(config, llm.Config{}))
}

func TestLiveRecallAt5(t *testing.T) {
	e, view := liveEngine(t), direct(1)
	passages, tuning := readQuestions(t, "tuning", nil)
	passages, heldOut := readQuestions(t, "held-out", passages)
	document := addDocument(t, e, view, "handbook", passages...)
	catch(t, e)
	t.Logf("recall@5 of %s among %d passages", e.embedder.Name(), len(passages))
	t.Run("tuning", func(t *testing.T) { compareSearches(t, e, view, document, tuning) })
	t.Run("held-out", func(t *testing.T) { compareSearches(t, e, view, document, heldOut) })
}

func compareSearches(t *testing.T, e *Engine, view View, document Document, questions []question) {
	searches := []struct {
		name string
		find func(query string) ([]int64, error)
	}{
		{"keyword", func(query string) ([]int64, error) { return e.chunksByKeyword(view, query, 5) }},
		{"vector", func(query string) ([]int64, error) { return e.byMeaning(t.Context(), view, ofChunks, query, searching) }},
		{"fused", func(query string) (ids []int64, err error) {
			hits, note, err := e.Search(t.Context(), view, query, 5)
			if note != "" {
				t.Error(note)
			}
			for _, hit := range hits {
				ids = append(ids, document.ID<<20+int64(hit.Page-1))
			}
			return ids, err
		}},
	}
	t.Logf("%d model-labelled questions", len(questions))
	totals := map[string]int{}
	for _, search := range searches {
		found := map[bool]int{}
		for _, q := range questions {
			ids, err := search.find(q.text)
			if err != nil {
				t.Fatal(err)
			}
			if slices.Contains(ids[:min(5, len(ids))], document.ID<<20+int64(q.passage)) {
				found[q.paraphrase]++
				totals[search.name]++
			}
		}
		t.Logf("%-7s %.3f: %d of %d in the passage's words, %d of %[4]d paraphrases",
			search.name, float64(totals[search.name])/float64(len(questions)), found[false], len(questions)/2, found[true])
	}
	if totals["fused"] < max(totals["keyword"], totals["vector"]) {
		t.Errorf("fused search is worse than one of its parts: %v", totals)
	}
}

func TestLiveRecallBringsOnlyRelatedFacts(t *testing.T) {
	e, view := liveEngine(t), direct(1)
	add(t, e.db, view, "Ana has a puppy named Biscuit", "Ana is allergic to peanuts", "The staging server runs Debian", "Ben manages the Lisbon office")
	catch(t, e)
	wantRecall(t, e, view, "What is my dog called?", "[#1 (personal) Ana has a puppy named Biscuit]")
	for _, message := range []string{"hi", "thanks!", "What is 17 times 23?", "Summarise this article on volcanoes", "Will it rain tomorrow?"} {
		wantRecall(t, e, view, message, "[]")
	}
}
