package llm

import (
	"context"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/singleflight"
)

const (
	minContext = 1024
	// defaultContext also caps a size that a server tells: a longer prompt is a cost to choose.
	defaultContext = 128_000
	localContext   = 32_768 // a local server that has told nothing
	ollamaContext  = 4096   // Ollama's smallest default
	bytesPerToken  = 3      // on the safe side for prose, code and CJK
)

// A window is what is known of a model's context beyond the config.
type window struct {
	asking       singleflight.Group
	told         atomic.Pointer[serverInfo]
	settled      atomic.Bool  // told is final
	answered     atomic.Bool  // a call has succeeded, so the server is up and the model loaded
	refusedAbove atomic.Int64 // the limit that an overflow error named
}

func (m *model) contextTokens() int {
	tokens := m.config.ContextTokens
	if tokens == 0 {
		tokens = m.assume(m.told())
	}
	if limit := int(m.window.refusedAbove.Load()); limit >= minContext {
		return min(tokens, limit)
	}
	return tokens
}

// assume turns what a server told, if anything, into a size.
func (m *model) assume(info serverInfo) int {
	switch {
	case info.tokens > 0:
		return min(info.tokens, defaultContext)
	case info.kind == ollama && strings.HasSuffix(m.name, "cloud"):
		return defaultContext
	case info.kind == ollama:
		return ollamaContext
	case m.isLocal():
		return localContext
	}
	return defaultContext
}

// checkFit refuses a request that the server might cut without a word. The caller has sized it
// for the main model, and perhaps before that model's size was known.
func (m *model) checkFit(ctx context.Context, req Request) error {
	if m.isOpenAI() {
		return nil
	}
	mayCut := m.fallback
	if m.config.ContextTokens == 0 {
		if err := m.learnContext(ctx); err != nil {
			return err
		}
		kind := m.told().kind
		mayCut = kind == ollama || kind == lmStudio
	}
	if limit := m.contextTokens(); mayCut && req.bytes() > limit*bytesPerToken {
		return &failure{err: &OverflowError{Limit: limit}, ofRequest: true}
	}
	return nil
}

// learnContext asks the server until its answer is final. It fails only with the context:
// if the server is down, the call that follows says so.
func (m *model) learnContext(ctx context.Context) error {
	w := &m.window
	if w.settled.Load() {
		return nil
	}
	asked := w.asking.DoChan("", func() (any, error) {
		lastChance := w.answered.Load()
		// Other calls may be waiting for the same answer.
		info, err := m.inspect(context.WithoutCancel(ctx))
		if err == nil || lastChance || info.kind != otherServer {
			w.told.Store(&info)
		}
		w.settled.Store(lastChance || err == nil && (info.tokens > 0 || info.kind == otherServer))
		return nil, nil
	})
	select {
	case <-asked:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (r Request) bytes() int {
	size := len(r.System)
	for _, tool := range r.Tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.Parameters)
	}
	for _, message := range r.Messages {
		size += len(message.Text)
		for _, call := range message.Calls {
			size += len(call.Name) + len(call.Arguments)
		}
	}
	return size
}

// told is empty until the server has been asked.
func (m *model) told() serverInfo {
	if info := m.window.told.Load(); info != nil {
		return *info
	}
	return serverInfo{}
}
