package model

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"unicode"
)

const (
	// Dimensions is the length of the server's vectors.
	Dimensions = 384

	maxInputs        = 2048
	maxInputTokens   = 8192
	maxRequestTokens = 300_000
)

// An Embedding is one request for vectors.
type Embedding struct {
	Model  string
	Inputs []string
}

type embeddingState struct {
	answered    []Embedding
	fails       []int
	synonyms    map[string]string
	inputTokens int
}

// Embeddings returns the embedding requests that were answered.
func (s *Server) Embeddings() (all []Embedding) {
	s.locked(func() { all = slices.Clone(s.embedding.answered) })
	return all
}

// FailEmbeddings queues statuses for the next embedding requests, one each.
func (s *Server) FailEmbeddings(statuses ...int) {
	s.locked(func() { s.embedding.fails = append(s.embedding.fails, statuses...) })
}

// SetEmbeddingTokens refuses longer texts from now on, as a small model does. A token is 4 bytes.
func (s *Server) SetEmbeddingTokens(n int) { s.locked(func() { s.embedding.inputTokens = n }) }

// Synonyms makes these words mean the same to every embedding model.
func (s *Server) Synonyms(words ...string) {
	s.locked(func() {
		if s.embedding.synonyms == nil {
			s.embedding.synonyms = map[string]string{}
		}
		for _, word := range words {
			s.embedding.synonyms[strings.ToLower(word)] = strings.ToLower(words[0])
		}
	})
}

func (s *Server) embeddings(x *exchange) (no *refusal) {
	var in struct {
		Model  string
		Input  json.RawMessage
		Format string `json:"encoding_format"`
	}
	if no := x.decode(&in); no != nil {
		return no
	}
	inputs := make([]string, 1)
	if json.Unmarshal(in.Input, &inputs[0]) != nil && json.Unmarshal(in.Input, &inputs) != nil {
		return invalid("'$.input' is invalid: expected a string or an array of strings.")
	}
	tokens, longest := 0, 0
	for _, input := range inputs {
		tokens, longest = tokens+len(input)/4, max(longest, len(input)/4)
	}
	switch {
	case in.Model == "":
		return invalid("you must provide a model parameter")
	case in.Format != "" && in.Format != "float":
		return invalid("this stand-in encodes vectors as float, not %s", in.Format)
	case len(inputs) == 0 || len(inputs) > maxInputs || slices.Contains(inputs, ""):
		return invalid("'$.input' is invalid: expected 1 to %d strings, none of them empty.", maxInputs)
	case longest > maxInputTokens || tokens > maxRequestTokens:
		return invalid("An input may have %d tokens, and a request %d.", maxInputTokens, maxRequestTokens)
	}

	var data []object
	s.locked(func() {
		switch state := &s.embedding; {
		case len(state.fails) > 0:
			no, state.fails = &refusal{status: state.fails[0], message: http.StatusText(state.fails[0])}, state.fails[1:]
		case state.inputTokens > 0 && longest > state.inputTokens:
			no = &refusal{status: http.StatusBadRequest, message: "The input exceeds this model's maximum context length."}
		default:
			state.answered = append(state.answered, Embedding{in.Model, inputs})
			for i, input := range inputs {
				data = append(data, object{"object": "embedding", "index": i, "embedding": state.vector(in.Model, input)})
			}
		}
	})
	if no == nil {
		x.send(http.StatusOK, object{"object": "list", "model": in.Model, "data": data, "usage": object{"prompt_tokens": tokens, "total_tokens": tokens}})
	}
	return no
}

// vector adds up a fixed random direction for each word, so texts are as near as the share of words that
// they have in common. Each model has directions of its own. The commonest words mean nothing.
func (e *embeddingState) vector(model, input string) []float32 {
	const meaningless = " a an and are at do does for how i in is it my of on our the to we what when where who "
	words := strings.FieldsFunc(strings.ToLower(input), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N) })
	words = slices.DeleteFunc(words, func(word string) bool { return strings.Contains(meaningless, " "+word+" ") })
	if len(words) == 0 {
		words = []string{input}
	}
	var sum [Dimensions]float64
	for _, word := range words {
		random := rand.New(rand.NewChaCha8(sha256.Sum256([]byte(model + " " + cmp.Or(e.synonyms[word], word)))))
		for i := range sum {
			sum[i] += random.NormFloat64()
		}
	}
	var squares float64
	for _, part := range sum {
		squares += part * part
	}
	vector := make([]float32, Dimensions)
	for i, part := range sum {
		vector[i] = float32(part / math.Sqrt(squares))
	}
	return vector
}
