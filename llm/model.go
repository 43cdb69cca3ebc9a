package llm

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"errand/skills"
)

const (
	minShun = time.Minute
	maxShun = 30 * time.Minute
)

// A model is one block of the config, and what calls to it have taught.
type model struct {
	server
	config   Config
	fallback bool
	provider string // marks the vendor fields that it can read

	window          window
	downUntil       atomic.Pointer[time.Time]
	completionLimit atomic.Bool // it wants max_completion_tokens, not max_tokens
}

func newModel(config Config, at endpoint, block string) *model {
	if at.isOpenAI() {
		config.Model, config.API = cmp.Or(config.Model, DefaultModel), cmp.Or(config.API, Responses)
	}
	m := &model{server: newServer(at, block, config.Model, cmp.Or(config.Timeout, at.defaultTimeout())), config: config}
	m.provider = digest(Chat, at.url.String(), m.name)
	if config.API == Responses {
		// Encrypted reasoning belongs to one account: a new key must not be sent the old one's.
		m.provider = digest(Responses, at.url.String(), m.name, at.key)
	}
	m.completionLimit.Store(at.isOpenAI())
	return m
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:12])
}

// complete makes one attempt. Its error is the context's or a *failure.
func (m *model) complete(ctx context.Context, req Request) (Reply, error) {
	if err := m.checkFit(ctx, req); err != nil {
		return Reply{}, err
	}
	call := m.chat
	if m.config.API == Responses {
		call = m.responses
	}
	reply, err := call(ctx, req)
	if f, failed := errors.AsType[*failure](err); failed {
		return Reply{}, m.blameRequest(f, req)
	}
	if err == nil {
		m.downUntil.Store(nil)
		m.window.answered.Store(true)
	}
	return reply, err
}

// blameRequest tells the failures that a smaller request would mend, which come under any status.
func (m *model) blameRequest(f *failure, req Request) *failure {
	hasImages := slices.ContainsFunc(req.Messages, func(message Message) bool { return len(message.Images) > 0 })
	overflow := f.overflow()
	switch {
	case overflow != nil && overflow.Limit > 0:
		m.window.refusedAbove.Store(int64(overflow.Limit))
	case hasImages && f.status == http.StatusRequestEntityTooLarge,
		hasImages && overflow == nil && f.status != http.StatusTooManyRequests && f.says("image", "multimodal", "multi-modal"):
		return &failure{err: ErrImagesRefused, status: f.status, ofRequest: true}
	case overflow == nil:
		return f
	}
	return &failure{err: overflow, status: f.status, ofRequest: true}
}

// shun puts the model behind the others for a while: the longer, the more its failure cost.
func (m *model) shun(f *failure, took time.Duration) {
	if !f.ofRequest {
		m.downUntil.Store(new(time.Now().Add(min(max(minShun, f.wait, 5*took), maxShun))))
	}
}

func (m *model) isDown() bool {
	until := m.downUntil.Load()
	return until != nil && time.Now().Before(*until)
}

// ask sends a request of either API.
func (m *model) ask(ctx context.Context, path string, request any, a *answer, parse func(event []byte) error) error {
	body, err := jsonPayload(request)
	if err != nil {
		return &failure{ofRequest: true, err: &skills.Problem{What: "A tool's schema is not valid JSON.", Fix: "Switch off the skill that was added last.", Cause: err}}
	}
	return m.stream(ctx, path, body, a, parse)
}
