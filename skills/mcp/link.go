package mcp

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"errand/skills"
	"errand/skills/sandbox"
)

const (
	maxMessage = 32 << 20
	maxBackoff = 5 * time.Minute
	// steady is how long a link must last for the earlier failures to be forgotten.
	steady    = time.Minute
	probeTime = 3 * time.Second
)

var (
	errStopped = errors.New("the bot is stopping")
	errTimeout = errors.New("the time ran out")
)

// A link is one connection to the server, from its start to its end.
type link struct {
	life context.Context
	stop context.CancelCauseFunc

	ready   chan struct{} // closed once the next two are set
	session *sdk.ClientSession
	process *sandbox.Process

	done     chan struct{} // closed once nothing is left of it, and the rest are set
	failure  *skills.Problem
	failures int // in a row, this one included
	retryAt  time.Time
}

// end stops the link and returns why it ended.
func (l *link) end(cause error) *skills.Problem {
	l.stop(cause)
	<-l.done
	return l.failure
}

// connect returns a live link. It starts one if there is none and the backoff has passed.
func (s *server) connect(ctx context.Context) (*link, error) {
	l, err := s.current()
	if err != nil {
		return nil, err
	}
	select {
	case <-l.ready:
		return l, nil
	case <-l.done:
		return nil, l.failure
	case <-ctx.Done():
		return nil, s.problem("is still starting", "Try again in a moment.")
	}
}

func (s *server) current() (*link, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, s.problem("is closed: "+errStopped.Error(), "")
	}
	failures := 0
	if old := s.link; old != nil {
		if old.life.Err() == nil {
			return old, nil
		}
		if <-old.done; time.Now().Before(old.retryAt) {
			wait := time.Until(old.retryAt).Truncate(time.Second) + time.Second
			return nil, &skills.Problem{What: old.failure.What + " It can be tried again in " + wait.String() + ".", Fix: old.failure.Fix}
		}
		failures = old.failures
	}
	s.link = &link{ready: make(chan struct{}), done: make(chan struct{}), failures: failures}
	s.link.life, s.link.stop = context.WithCancelCause(context.Background())
	go s.keep(s.link)
	return s.link, nil
}

// keep owns a link. It outlives the caller that wanted it, so a long start is not begun twice.
func (s *server) keep(l *link) {
	defer close(l.done)
	err := s.open(l)
	if err == nil {
		s.catalog.stale.Store(true)
		close(l.ready)
		started := time.Now()
		go func() { l.stop(cmp.Or(l.session.Wait(), sdk.ErrConnectionClosed)) }()
		if <-l.life.Done(); time.Since(started) > steady {
			l.failures = 0
		}
	}
	l.stop(err)
	l.failure = s.explainEnd(l, context.Cause(l.life))
	if l.session != nil {
		_ = l.session.Close()
	}
	// A server that ran is restarted at once the first time.
	if l.failures++; l.failures > 1 || l.session == nil {
		l.retryAt = time.Now().Add(min(time.Second<<min(l.failures-1, 16), maxBackoff))
	}
	if !errors.Is(context.Cause(l.life), errStopped) {
		slog.Warn("an MCP server is down", "server", s.Name, "failures", l.failures)
	}
}

func (s *server) open(l *link) error {
	transport, err := s.transport(l)
	if err != nil {
		return err
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "errand", Version: "1"}, &sdk.ClientOptions{
		// Without this it announces roots, and a server would swap its configured folders for our empty list.
		Capabilities:           &sdk.ClientCapabilities{},
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) { s.catalog.stale.Store(true) },
	})
	ctx, cancel := context.WithTimeoutCause(l.life, max(s.Limit(), probeTime), errTimeout)
	defer cancel()
	l.session, err = await(ctx, func() (*sdk.ClientSession, error) { return client.Connect(ctx, transport, nil) })
	return err
}

func (s *server) transport(l *link) (sdk.Transport, error) {
	if s.URL != "" {
		return s.overHTTP(l), nil
	}
	return s.overStdio(l)
}

// explainEnd also ends the link's program.
func (s *server) explainEnd(l *link, cause error) *skills.Problem {
	what := "has stopped: "
	if l.session == nil {
		what = "did not start: "
	}
	if problem, ok := errors.AsType[*skills.Problem](cause); ok && l.process == nil {
		return s.problem(what+problem.What, problem.Fix)
	}
	if l.process == nil {
		return s.problem(what+cause.Error(), "An owner can check its url and headers. It must speak streamable HTTP.")
	}
	why, fix := endProgram(l.process, cause)
	return s.problem(what+why, fix)
}

// probe ends a link whose server answers nothing at all. A refusal is an answer.
func (s *server) probe(l *link) {
	ctx, cancel := context.WithTimeoutCause(l.life, min(s.Limit(), probeTime), errTimeout)
	defer cancel()
	if _, err := await(ctx, func() (any, error) { return nil, l.session.Ping(ctx, nil) }); errors.Is(err, errTimeout) {
		_ = l.end(errTimeout)
	}
}

func (s *server) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed = true; s.link != nil {
		_ = s.link.end(errStopped)
	}
	return nil
}

// await gives up on f when ctx ends: the SDK does not while it writes to a full pipe.
func await[T any](ctx context.Context, f func() (T, error)) (value T, err error) {
	type answer struct {
		value T
		err   error
	}
	answered := make(chan answer, 1)
	go func() {
		value, err := f()
		answered <- answer{value, err}
	}()
	select {
	case a := <-answered:
		if a.err == nil || ctx.Err() == nil {
			return a.value, a.err
		}
	case <-ctx.Done():
	}
	return value, context.Cause(ctx)
}
