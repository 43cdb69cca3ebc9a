package llm_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"errand/internal/emulator/model"
	"errand/llm"
	"errand/skills"
)

func TestWhichSetUpsHaveAnEmbedder(t *testing.T) {
	local := llm.Config{Model: "m", BaseURL: "http://127.0.0.1:1/v1"}
	if llm.NewEmbedder(llm.AudioConfig{}, local) != nil || llm.NewEmbedder(llm.AudioConfig{}, llm.Config{}) != nil {
		t.Error("got an embedder without a model")
	}
	if name := llm.NewEmbedder(llm.AudioConfig{}, llm.Config{APIKey: "sk-x"}).Name(); name != "text-embedding-3-small" {
		t.Errorf("at OpenAI: got %q", name)
	}
	if name := llm.NewEmbedder(llm.AudioConfig{Model: "nomic"}, local).Name(); name != "nomic" {
		t.Errorf("elsewhere: got %q", name)
	}
}

func TestEmbedKeepsOrderAcrossBatchesAndRetries(t *testing.T) {
	server, config := start(t, llm.Chat, model.OpenAI)
	config.RetryFor = time.Minute
	server.Synonyms("car", "automobile")
	server.FailEmbeddings(503)
	texts := []string{"car", strings.Repeat("long ", 20_000)}
	for i := range 70 {
		texts = append(texts, fmt.Sprint("word", i))
	}
	vectors, err := llm.NewEmbedder(llm.AudioConfig{Model: "e"}, config).Embed(t.Context(), append(texts, "Automobile"))
	if err != nil || len(vectors) != 73 || len(server.Embeddings()) != 3 {
		t.Fatalf("got %d vectors in %d requests, %v", len(vectors), len(server.Embeddings()), err)
	}
	if !slices.Equal(vectors[0], vectors[72]) || slices.Equal(vectors[0], vectors[71]) || len(vectors[0]) != model.Dimensions {
		t.Error("the vectors are not those of the texts")
	}
}

func TestATextTooLongForTheModelIsShortenedAlone(t *testing.T) {
	server, config := start(t, llm.Chat, model.OpenAI)
	server.SetEmbeddingTokens(100)
	texts := []string{strings.Repeat("a", 300), strings.Repeat("é", 600), "short"}
	vectors, err := llm.NewEmbedder(llm.AudioConfig{Model: "e"}, config).Embed(t.Context(), texts)
	var sent []string
	for _, request := range server.Embeddings() {
		sent = append(sent, request.Inputs...)
	}
	if want := []string{texts[0], strings.Repeat("é", 150), "short"}; err != nil || len(vectors) != 3 || !slices.Equal(sent, want) {
		t.Fatalf("embedded %q, %v", sent, err)
	}
}

func TestEmbedChecksTheAnswer(t *testing.T) {
	embed := func(body string) ([][]float32, error) {
		config := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) })
		return llm.NewEmbedder(llm.AudioConfig{Model: "e"}, config).Embed(t.Context(), []string{"a", "b"})
	}
	if vectors, err := embed(`{"data":[{"index":1,"embedding":[2]},{"index":0,"embedding":[1]}]}`); fmt.Sprint(vectors) != "[[1] [2]]" {
		t.Errorf("got %v, %v", vectors, err)
	}
	for _, second := range []string{``, `,{"index":0,"embedding":[1]}`, `,{"index":2,"embedding":[1]}`, `,{"index":1,"embedding":[1,2]}`, `,{"index":1}`} {
		_, err := embed(`{"data":[{"index":0,"embedding":[1]}` + second + `]}`)
		wantProblem(t, err, "not in OpenAI's format")
	}
}

func TestEmbedderCheck(t *testing.T) {
	server, config := start(t, llm.Chat, model.OpenAI)
	embedder := llm.NewEmbedder(llm.AudioConfig{Model: "e"}, config)
	server.FailEmbeddings(400)
	first, second := embedder.Check(t.Context())[0], embedder.Check(t.Context())[0]
	if first.Level != skills.Broken || !strings.Contains(first.Fix, "embeddings.model") || second.Level != skills.Fine {
		t.Errorf("got %+v, then %+v", first, second)
	}
}
