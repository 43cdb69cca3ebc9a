package llm

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// listTimeout bounds a request that involves no model.
const listTimeout = 10 * time.Second

type serverKind int

const (
	otherServer serverKind = iota
	ollama
	llamaCpp
	lmStudio
	vLLM
)

// serverInfo is what a server tells of itself.
type serverInfo struct {
	kind   serverKind
	tokens int // the context in force, or 0
}

// Models lists the server's models by name. The config need not name one.
func Models(ctx context.Context, config Config) ([]string, error) {
	var list modelList
	if err := newServer(config.endpoint(), "llm", "", listTimeout).fetchJSON(ctx, "models", payload{}, &list); err != nil {
		return nil, public(err)
	}
	names := make([]string, len(list.Data))
	for i, entry := range list.Data {
		names[i] = entry.ID
	}
	slices.Sort(names)
	return names, nil
}

// ServerContextTokens asks for the context that is really in force. It is 0 if the server does not tell.
// Ollama knows it only of a model in memory, so this loads the model.
func ServerContextTokens(ctx context.Context, config Config) (int, error) {
	info, err := New(config).models[0].inspect(ctx)
	return info.tokens, public(err)
}

// inspect tries each server's own endpoint, which stands beside /v1, and then the list of models.
func (s server) inspect(ctx context.Context) (serverInfo, error) {
	if s.isOpenAI() {
		return serverInfo{}, nil
	}
	for _, probe := range []func(context.Context) (serverInfo, error){s.askOllama, s.askLlamaCpp, s.askLMStudio, s.askList} {
		if info, err := probe(ctx); err != nil || info != (serverInfo{}) {
			return info, err
		}
	}
	return serverInfo{}, nil
}

// probe leaves into empty if the server is up but has no such endpoint.
func (s server) probe(ctx context.Context, path string, into any) error {
	s.timeout = min(s.timeout, listTimeout)
	err := s.fetchJSON(ctx, path, payload{}, into)
	if f, ok := errors.AsType[*failure](err); ok && f.status != 0 && f.status < http.StatusBadGateway {
		return nil
	}
	return err
}

func (s server) askOllama(ctx context.Context) (serverInfo, error) {
	info, err := s.askOllamaLoaded(ctx)
	if err != nil || info.kind != ollama || info.tokens > 0 {
		return info, err
	}
	// A request without a prompt only loads the model.
	load, err := jsonPayload(struct {
		Model string `json:"model"`
	}{s.name})
	if err == nil {
		_, err = s.fetch(ctx, "../api/generate", load)
	}
	if err != nil {
		return info, err
	}
	return s.askOllamaLoaded(ctx)
}

func (s server) askOllamaLoaded(ctx context.Context) (info serverInfo, err error) {
	var loaded struct {
		Models []struct {
			Name   string `json:"name"`
			Tokens int    `json:"context_length"`
		} `json:"models"`
	}
	if err := s.probe(ctx, "../api/ps", &loaded); err != nil || loaded.Models == nil {
		return info, err
	}
	info.kind = ollama
	for _, entry := range loaded.Models {
		if strings.EqualFold(entry.Name, s.name) || strings.EqualFold(entry.Name, s.name+":latest") {
			info.tokens = entry.Tokens
		}
	}
	return info, nil
}

func (s server) askLlamaCpp(ctx context.Context) (serverInfo, error) {
	var props struct {
		Slot *struct {
			Tokens int `json:"n_ctx"`
		} `json:"default_generation_settings"`
	}
	// A server with several models tells nothing without the name.
	if err := s.probe(ctx, "../props?model="+url.QueryEscape(s.name), &props); err != nil || props.Slot == nil {
		return serverInfo{}, err
	}
	return serverInfo{llamaCpp, props.Slot.Tokens}, nil
}

type modelList struct {
	Data []modelEntry `json:"data"`
}

type modelEntry struct {
	ID            string `json:"id"`
	State         string `json:"state"`                 // LM Studio
	Loaded        int    `json:"loaded_context_length"` // LM Studio
	MaxModelLen   int    `json:"max_model_len"`         // vLLM
	ContextLength int    `json:"context_length"`        // OpenRouter
}

func (s server) listed(ctx context.Context, path string) (modelEntry, error) {
	var list modelList
	err := s.probe(ctx, path, &list)
	for _, entry := range list.Data {
		if entry.ID == s.name {
			return entry, err
		}
	}
	return modelEntry{}, err
}

func (s server) askLMStudio(ctx context.Context) (serverInfo, error) {
	entry, err := s.listed(ctx, "../api/v0/models")
	if entry.State == "" {
		return serverInfo{}, err
	}
	return serverInfo{lmStudio, entry.Loaded}, err
}

func (s server) askList(ctx context.Context) (serverInfo, error) {
	entry, err := s.listed(ctx, "models")
	info := serverInfo{tokens: cmp.Or(entry.MaxModelLen, entry.ContextLength)}
	if entry.MaxModelLen > 0 {
		info.kind = vLLM
	}
	return info, err
}
