package openapi

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"errand/skills"
	"errand/skills/foreign"
)

// rereadAfter spaces the attempts to read a document that failed.
const rereadAfter = 10 * time.Second

type api struct {
	Config
	// heldUntil is when, in Unix nanoseconds, the server wants to hear from us again.
	heldUntil atomic.Int64

	mu       sync.Mutex
	scrub    *strings.Replacer
	catalog  *catalog
	failure  error
	failedAt time.Time
}

// A catalog is what the document yields.
type catalog struct {
	operations []*operation
	tools      []skills.Tool
	warnings   []skills.Finding
}

// Skill returns the API's skill. The document is read when its tools are first needed.
func Skill(config Config) skills.Skill {
	a := &api{Config: config}
	skill := config.Skill("the " + config.Name + " API")
	skill.Check = a.check
	skill.Discover = func(ctx context.Context) ([]skills.Tool, error) {
		found, err := a.load(ctx)
		if err != nil {
			return nil, err
		}
		return slices.Clone(found.tools), nil
	}
	return skill
}

func (a *api) load(ctx context.Context) (*catalog, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.catalog != nil || time.Since(a.failedAt) < rereadAfter {
		return a.catalog, a.failure
	}
	a.scrub = foreign.Scrubber(a.secrets())
	d, err := a.readDocument(ctx)
	if err == nil {
		a.catalog, err = a.list(d)
	}
	if a.failure = err; err != nil && ctx.Err() == nil {
		a.failedAt = time.Now()
	}
	return a.catalog, err
}

// check calls no operation, since even a read may cost money. It asks only whether the server is there.
func (a *api) check(ctx context.Context) []skills.Finding {
	found, err := a.load(ctx)
	if err != nil {
		return []skills.Finding{skills.Failed(err)}
	}
	base := found.operations[0].base
	probe := &operation{api: a, base: base, effect: skills.Read}
	ctx, cancel := context.WithTimeout(ctx, a.Limit())
	defer cancel()
	response, err := probe.send(ctx, request{method: http.MethodHead, url: base.String(), header: http.Header{}})
	if err != nil {
		return append([]skills.Finding{skills.Failed(err)}, found.warnings...)
	}
	_ = response.Body.Close()
	what := fmt.Sprintf("%s has %d tools, and %s answers.", a.Name, len(found.tools), base.Host)
	if a.hasCredentials() {
		what += " Its credentials are first tried by a call."
	}
	return append([]skills.Finding{{What: what}}, found.warnings...)
}
