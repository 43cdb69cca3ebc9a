package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"errand/skills"
	"errand/skills/foreign"
)

const (
	maxTools = 2000
	// relistAfter serves the servers that change their tools without a word.
	relistAfter = 10 * time.Minute
)

// A catalog is the last listing. It stands while the server is down, and a call brings that back.
type catalog struct {
	stale atomic.Bool

	mu sync.Mutex
	listing
	listedAt time.Time
}

type listing struct {
	tools []skills.Tool
	names []string // all that effects may use
}

func (s *server) discover(ctx context.Context) ([]skills.Tool, error) {
	c := &s.catalog
	c.mu.Lock()
	tools, due := slices.Clone(c.tools), c.stale.Load() || time.Since(c.listedAt) > relistAfter
	c.mu.Unlock()
	if tools != nil && !due {
		return tools, nil
	}
	l, err := s.connect(ctx)

	c.mu.Lock()
	defer c.mu.Unlock()
	// Cleared first, so that a change during the listing is not lost.
	if err == nil && (c.stale.Swap(false) || c.tools == nil || time.Since(c.listedAt) > relistAfter) {
		var found listing
		if found, err = s.list(ctx, l); err == nil {
			c.listing = found
		} else if ctx.Err() != nil {
			c.stale.Store(true)
		} else if c.tools == nil {
			_ = l.end(err) // so that the next attempt backs off
		}
		c.listedAt = time.Now()
	}
	if c.tools == nil {
		return nil, err
	}
	return slices.Clone(c.tools), nil
}

func (s *server) list(ctx context.Context, l *link) (listing, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, max(s.Limit(), probeTime), errTimeout)
	defer cancel()
	declared, err := await(ctx, func() (all []*sdk.Tool, err error) {
		for tool, err := range l.session.Tools(ctx, nil) {
			if err != nil {
				return nil, err
			}
			if all = append(all, tool); len(all) > maxTools {
				return nil, fmt.Errorf("it has more than %d", maxTools)
			}
		}
		return all, nil
	})
	if err != nil {
		return listing{}, s.problem("did not list its tools: "+err.Error(), "An owner can check that it offers tools.")
	}
	declared = slices.DeleteFunc(declared, func(tool *sdk.Tool) bool { return tool == nil })
	slices.SortStableFunc(declared, func(a, b *sdk.Tool) int { return strings.Compare(a.Name, b.Name) })
	var originals []string
	for _, tool := range declared {
		originals = append(originals, tool.Name)
	}
	names := foreign.ToolNames(s.Name, append(originals, "instructions"))
	found := listing{tools: []skills.Tool{}}
	if instructions := l.session.InitializeResult().Instructions; instructions != "" {
		found.tools = append(found.tools, s.instructions(names[len(declared)], instructions))
	}
	for i, tool := range declared {
		known := []string{tool.Name, names[i], strings.TrimPrefix(names[i], s.Name+"_")}
		effect := skills.Send
		if s.TrustHints && tool.Annotations != nil && tool.Annotations.ReadOnlyHint {
			effect = skills.Read
		}
		found.tools = append(found.tools, s.tool(names[i], tool, s.Effect(effect, known...)))
		found.names = append(found.names, known...)
	}
	return found, nil
}

// instructions is a tool, and not the skill's own text, because these are an outsider's words.
func (s *server) instructions(name, instructions string) skills.Tool {
	none := foreign.NewDocument(nil).Arguments(func() *foreign.Source { return nil })
	return none.Tool(skills.Def[arguments]{
		Name: name, Description: "Read this first: the server's own notes on using its tools.", Effect: skills.Read,
		Run: func(context.Context, *skills.Call, arguments) (skills.Result, error) {
			return skills.Result{Text: s.scrub().Replace(instructions)}, nil
		},
	})
}

func (s *server) tool(name string, declared *sdk.Tool, effect skills.Effect) skills.Tool {
	schema, _ := json.Marshal(declared.InputSchema) // it came as JSON
	schema = []byte(s.scrub().Replace(string(schema)))
	t := &tool{server: s, name: declared.Name, effect: effect}
	t.schema = foreign.NewDocument(schema).Arguments(func() *foreign.Source { return foreign.Loosely[*foreign.Source](schema) })
	return t.schema.Tool(skills.Def[arguments]{
		Name: name, Description: s.scrub().Replace(cmp.Or(declared.Description, declared.Title, declared.Name)), Effect: effect,
		// With time to find out whether a silent server is hung.
		Timeout: s.Limit() + probeTime + 3*exitTime, Prepare: t.plan, Run: t.run,
	})
}
