// Package contacts is the skill that turns names and mentions into mail addresses and time zones.
package contacts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"errand/internal/text"
	"errand/skills"
)

const (
	maxNames      = 50
	maxName       = 300
	maxCandidates = 8
	sourceTimeout = 45 * time.Second
)

// A Contact is what one source knows of a person. Any field may be empty.
type Contact struct {
	Name, Email, Zone string
	Handle            string   // without the @
	Accounts          []string // such as "slack:U012AB3CD"
}

// A Source is a place to look people up.
type Source struct {
	Name string
	// Find may return more than fits, since the skill does the matching. The query is a name, a handle,
	// an address, an account such as "slack:U012AB3CD", or Me.
	Find func(ctx context.Context, call *skills.Call, query string) ([]Contact, error)
}

// Me is the query for the asker. It matches a Contact that has one of their accounts.
const Me = "me"

type findArgs struct {
	Names []string `json:"names" jsonschema:"names, mentions as written, addresses, or me"`
}

// Skill looks in all sources. Where they disagree about a person, the earlier one wins.
func Skill(sources ...Source) skills.Skill {
	return skills.Skill{ID: "people", Description: "find people's mail addresses and time zones", Tier: skills.Core, Tools: []skills.Tool{
		skills.NewTool(skills.Def[findArgs]{
			Name: "people_find", Description: "Find people's mail addresses and time zones.", Effect: skills.Read,
			Run: func(ctx context.Context, call *skills.Call, in findArgs) (skills.Result, error) {
				return find(ctx, call, sources, in.Names)
			},
		}),
	}}
}

func find(ctx context.Context, call *skills.Call, sources []Source, names []string) (skills.Result, error) {
	queries, err := parseQueries(names, call.Asker)
	if err != nil {
		return skills.Result{}, err
	}
	answers := make([]answer, len(sources))
	var running sync.WaitGroup
	for i, source := range sources {
		running.Go(func() { answers[i] = ask(ctx, call, source, queries) })
	}
	running.Wait()
	if err := ctx.Err(); err != nil {
		return skills.Result{}, err
	}
	var lines []string
	for i, q := range queries {
		var all directory
		for _, a := range answers {
			for _, contact := range a.found[i] {
				all.add(a.source, contact)
			}
		}
		lines = append(lines, q.written+": "+describe(q, all.people, call.Asker))
	}
	for _, a := range answers {
		if a.err != nil {
			lines = append(lines, fmt.Sprintf("Could not search %s: %s", a.source, a.reason()))
		}
	}
	return skills.Result{Text: strings.Join(lines, "\n")}, nil
}

type answer struct {
	source string
	found  [][]Contact // by query
	err    error
}

// ask puts the queries one after another, so that a source's cache serves all but the first.
func ask(ctx context.Context, call *skills.Call, source Source, queries []query) (a answer) {
	ctx, cancel := context.WithTimeout(ctx, sourceTimeout)
	defer cancel()
	defer func() {
		// The runtime's own recovery does not reach this goroutine.
		if cause := recover(); cause != nil {
			a.err = fmt.Errorf("panic: %v", cause)
		}
	}()
	a = answer{source: source.Name, found: make([][]Contact, len(queries))}
	for i := 0; i < len(queries) && a.err == nil; i++ {
		a.found[i], a.err = source.Find(ctx, call, queries[i].text)
	}
	return a
}

func (a answer) reason() string {
	if problem, ok := errors.AsType[*skills.Problem](a.err); ok {
		return problem.Error()
	}
	if errors.Is(a.err, skills.ErrPersonal) {
		return "It is personal, so it is searched only in a direct chat."
	}
	slog.Warn("a source of people failed", "source", a.source, "error", a.err)
	return "It failed, and the bot's log says why."
}

func describe(q query, people []*person, asker skills.Person) string {
	best, others := q.matches(people)
	switch {
	case q.text == Me:
		return describeAsker(asker, best)
	case len(best) == 0 && q.address != "":
		return q.address + ", time zone unknown (as given; no source knows it)"
	case len(best) == 0:
		return "nobody found. Ask for the address; do not guess it."
	case len(best) > 1:
		return fmt.Sprintf("%d people match. Ask which one is meant:%s", len(best), list(best))
	case len(others) > 0:
		// A stranger can sign a mail with just the name that is asked for.
		return best[0].String() + "\n  Weaker matches:" + list(others)
	}
	return best[0].String()
}

func describeAsker(asker skills.Person, matches []*person) string {
	me := person{Contact: Contact{Name: asker.Name}}
	for _, match := range matches {
		for _, source := range match.sources {
			me.absorb(source, match.Contact)
		}
	}
	if asker.Zone != nil {
		me.Zone = asker.Zone.String()
	}
	if len(me.sources) == 0 {
		me.sources = []string{"this chat"}
	}
	return me.String()
}

func list(people []*person) string {
	var lines strings.Builder
	for _, p := range people[:min(len(people), maxCandidates)] {
		lines.WriteString("\n  - " + p.String())
	}
	if more := len(people) - maxCandidates; more > 0 {
		fmt.Fprintf(&lines, "\n  and %d more; a fuller name narrows it down", more)
	}
	return lines.String()
}

// String quotes the name, which its bearer chose and could make look like an address.
func (p *person) String() string {
	line := fmt.Sprintf("%s, %s (from %s)", cmp.Or(p.Email, "address unknown"), cmp.Or(p.Zone, "time zone unknown"), strings.Join(p.sources, ", "))
	if p.Name != "" {
		line = fmt.Sprintf("%q, %s", text.Clip(text.Line(p.Name), maxName), line)
	}
	return text.Line(line)
}
