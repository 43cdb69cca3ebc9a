package llm

import (
	"context"
	"errors"
	"slices"
	"strings"

	"errand/internal/text"
	"errand/skills"
)

const (
	defaultEmbedder = "text-embedding-3-small"
	// A token is at least a byte, so these keep within OpenAI's 8192 tokens an input and 300,000 a request.
	maxEmbeddedBytes = 8000
	embedBatch       = 32
	// A server that refuses a text this short does not refuse it for its length.
	minEmbeddedBytes = 64
)

// An Embedder turns texts into vectors that are near where the texts mean the same.
type Embedder struct{ model audioModel }

// NewEmbedder returns nil if the set-up has no embedding model.
func NewEmbedder(config AudioConfig, main Config) *Embedder {
	if model := config.resolve("embeddings", defaultEmbedder, main); model != nil {
		return &Embedder{*model}
	}
	return nil
}

// Name is the model's. Vectors made under different names cannot be compared.
func (e *Embedder) Name() string { return e.model.name }

// Embed returns a vector for each text. Of a text that is too long for the model, the start counts.
func (e *Embedder) Embed(ctx context.Context, texts []string) (vectors [][]float32, err error) {
	inputs := make([]string, len(texts))
	for i, whole := range texts {
		if inputs[i] = text.Head(strings.TrimSpace(whole), maxEmbeddedBytes); inputs[i] == "" {
			return nil, &skills.Problem{What: "An empty text cannot be embedded."}
		}
	}
	for batch := range slices.Chunk(inputs, embedBatch) {
		some, err := e.model.embedWhatFits(ctx, batch)
		if err != nil {
			return nil, err
		}
		vectors = append(vectors, some...)
	}
	return vectors, nil
}

// embedWhatFits halves a refused batch, and then a refused text: servers do not tell their limits.
func (m audioModel) embedWhatFits(ctx context.Context, inputs []string) ([][]float32, error) {
	vectors, err := m.embed(ctx, inputs)
	switch half := len(inputs) / 2; {
	case !errors.Is(err, ErrRefused):
		return vectors, err
	case half > 0:
		if vectors, err = m.embedWhatFits(ctx, inputs[:half]); err != nil {
			return nil, err
		}
		rest, err := m.embedWhatFits(ctx, inputs[half:])
		return append(vectors, rest...), err
	case len(inputs[0]) > minEmbeddedBytes:
		return m.embedWhatFits(ctx, []string{text.Head(inputs[0], len(inputs[0])/2)})
	}
	return nil, err
}

func (m audioModel) embed(ctx context.Context, inputs []string) ([][]float32, error) {
	body, err := jsonPayload(struct {
		Model string   `json:"model"`
		Input []string `json:"input"`
	}{m.name, inputs})
	if err != nil {
		return nil, err
	}
	var result struct {
		Data []struct {
			Index     int       `json:"index"`
			Embedding []float32 `json:"embedding"`
		} `json:"data"`
	}
	err = retry(ctx, m.retryFor, func() error {
		err := m.fetchJSON(ctx, "embeddings", body, &result)
		// llama.cpp refuses a long text with a 500.
		if f, ok := errors.AsType[*failure](err); ok && (f.ofRequest || f.says("input is too large")) {
			return &skills.Problem{What: skills.Failed(f.err).What, Fix: "Check that " + setting(m.modelBlock, "model") + " names an embedding model.", Cause: ErrRefused}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if len(result.Data) != len(inputs) {
		return nil, m.foreign().err
	}
	vectors := make([][]float32, len(inputs))
	for _, item := range result.Data {
		if item.Index < 0 || item.Index >= len(vectors) || vectors[item.Index] != nil ||
			len(item.Embedding) == 0 || len(item.Embedding) != len(result.Data[0].Embedding) {
			return nil, m.foreign().err
		}
		vectors[item.Index] = item.Embedding
	}
	return vectors, nil
}

// Check embeds one word.
func (e *Embedder) Check(ctx context.Context) []skills.Finding {
	return e.model.check(ctx, "embeds text for search by meaning", func(ctx context.Context, m audioModel) error {
		_, err := m.embed(ctx, []string{"ready"})
		return err
	})
}
