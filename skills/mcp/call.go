package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"errand/internal/text"
	"errand/skills"
	"errand/skills/foreign"
)

const maxFailure = 4 << 10

type arguments = map[string]json.RawMessage

type tool struct {
	server *server
	name   string // the server's own
	effect skills.Effect
	schema foreign.Arguments
}

// An attempt is how far one call came. The transports find it in the call's context.
type attempt struct {
	sent   atomic.Bool
	status atomic.Int64 // of HTTP
}

type attemptKey struct{}

func attemptOf(ctx context.Context) *attempt {
	found, _ := ctx.Value(attemptKey{}).(*attempt)
	return cmp.Or(found, &attempt{})
}

// outgoing drops the nulls that models write for an argument that they mean to leave out.
func (t *tool) outgoing(in arguments) json.RawMessage {
	kept := arguments{}
	maps.Copy(kept, in)
	maps.DeleteFunc(kept, func(name string, value json.RawMessage) bool {
		return string(value) == "null" && !t.schema.Nullable(name)
	})
	return encode(kept)
}

// encode takes what was decoded from JSON, and leaves <, > and & readable.
func encode(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes())
}

func (t *tool) plan(_ context.Context, _ *skills.Call, in arguments) (skills.Plan, error) {
	to := t.server.destination()
	return skills.Plan{
		Summary: fmt.Sprintf("Call %s at %s", text.Clip(text.Line(t.name), 128), to), Destinations: []string{to},
		Details: []skills.Detail{{Label: "Arguments", Value: string(t.outgoing(in))}},
	}, nil
}

func (t *tool) run(ctx context.Context, call *skills.Call, in arguments) (skills.Result, error) {
	limited, cancel := context.WithTimeoutCause(ctx, t.server.Limit(), errTimeout)
	defer cancel()
	for again := true; ; again = false {
		l, err := t.server.connect(limited)
		if err != nil {
			return skills.Result{}, err
		}
		a := &attempt{}
		noting := context.WithValue(limited, attemptKey{}, a)
		answer, err := await(noting, func() (*sdk.CallToolResult, error) {
			return l.session.CallTool(noting, &sdk.CallToolParams{Name: t.name, Arguments: t.outgoing(in)})
		})
		if err == nil {
			return t.server.result(ctx, call, l, answer)
		}
		// A call that met a closed connection, or a server that has forgotten the session, never ran.
		missed := !a.sent.Load() && errors.Is(err, sdk.ErrConnectionClosed) || a.status.Load() == http.StatusNotFound && l.session.ID() != ""
		if !missed || !again {
			return skills.Result{}, t.failure(limited, l, a, err)
		}
		_ = l.end(err)
	}
}

func (t *tool) failure(ctx context.Context, l *link, a *attempt, err error) error {
	s, status := t.server, a.status.Load()
	refusal, answered := errors.AsType[*jsonrpc.Error](err)
	turnedAway := status >= 400 && status < 500 ||
		answered && status < 500 && slices.Contains([]int64{jsonrpc.CodeInvalidRequest, jsonrpc.CodeMethodNotFound, jsonrpc.CodeInvalidParams}, refusal.Code)
	problem := s.problem("failed: "+err.Error(), "Try later.")
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		problem.Fix = "An owner can check its headers in the config."
	case turnedAway && status != http.StatusTooManyRequests:
		s.catalog.stale.Store(true)
		problem.Fix = "Check the arguments."
	case errors.Is(err, errTimeout):
		s.probe(l)
		problem = s.problem("did not answer within "+s.Limit().String(), "Ask for less, or have an owner raise its timeout.")
	case l.process != nil && !answered && ctx.Err() == nil:
		problem = l.end(err)
	}
	return foreign.Failure(text.Clip(problem.What, maxFailure), problem.Fix, t.effect != skills.Read && a.sent.Load() && !turnedAway)
}
