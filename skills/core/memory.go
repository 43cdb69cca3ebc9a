package core

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"errand/internal/store"
	"errand/memory"
	"errand/skills"
)

const factsPerPage = 50

type writeArgs struct {
	Fact string `json:"fact" jsonschema:"one statement, in the person's own words"`
	Team bool   `json:"team,omitempty" jsonschema:"only if asked for everyone"`
}

type readArgs struct {
	Query  string `json:"query,omitempty" jsonschema:"words to search for; omit to list all"`
	Offset int    `json:"offset,omitempty"`
}

type updateArgs struct {
	ID   int64  `json:"id"`
	Fact string `json:"fact" jsonschema:"the new wording"`
}

type forgetArgs struct {
	ID int64 `json:"id"`
}

type facts struct {
	db     *store.DB
	engine *memory.Engine
}

// Memory is the skill for facts. They are trusted text, since the gate guards their writing.
func Memory(db *store.DB, engine *memory.Engine) skills.Skill {
	f := facts{db, engine}
	return skills.Skill{ID: "memory", Description: "correct or forget facts", Tier: skills.Core, Tools: []skills.Tool{
		skills.NewTool(skills.Def[writeArgs]{
			Name: "memory_write", Description: "Remember a fact.", Effect: skills.Write,
			Always: true, Trusted: true, Repeatable: true, Prepare: f.planWrite, Run: f.write,
		}),
		skills.NewTool(skills.Def[readArgs]{
			Name: "memory_read", Description: "Search or list remembered facts.", Effect: skills.Read,
			Always: true, Trusted: true, Run: f.read,
		}),
		skills.NewTool(skills.Def[updateArgs]{
			Name: "memory_update", Description: "Correct a fact, by its number.", Effect: skills.Write,
			Trusted: true, Repeatable: true, Prepare: f.planUpdate, Run: f.update,
		}),
		skills.NewTool(skills.Def[forgetArgs]{
			Name: "memory_forget", Description: "Forget a fact, by its number.", Effect: skills.Write,
			Trusted: true, Prepare: f.planForget, Run: f.forget, Lookup: f.forgotten,
		}),
	}}
}

func (f facts) planWrite(_ context.Context, _ *skills.Call, in writeArgs) (skills.Plan, error) {
	statement, err := memory.Clean(in.Fact)
	plan := skills.Plan{Summary: "Remember a fact", Details: []skills.Detail{{Label: "Fact", Value: statement}}, Words: statement, NeedsOwner: in.Team}
	if in.Team {
		plan.Summary += " for the whole team"
	}
	return plan, err
}

func (f facts) write(_ context.Context, call *skills.Call, in writeArgs) (skills.Result, error) {
	return f.change("Saved", func(tx *store.Tx) (memory.Fact, error) { return memory.ViewOf(call).Add(tx, in.Fact, in.Team) })
}

func (f facts) read(ctx context.Context, call *skills.Call, in readArgs) (result skills.Result, err error) {
	view, offset := memory.ViewOf(call), min(max(0, in.Offset), 1<<30)
	var found []memory.Fact
	if query := strings.Trim(in.Query, " *"); query == "" {
		found, err = view.List(f.db, offset, factsPerPage+1)
	} else {
		found, err = f.engine.SearchFacts(ctx, view, query, offset+factsPerPage+1)
		found = found[min(offset, len(found)):]
	}
	return page(found, offset, factsPerPage, "No facts found.", memory.Fact.String), err
}

func (f facts) planUpdate(_ context.Context, call *skills.Call, in updateArgs) (skills.Plan, error) {
	plan, err := f.planChange(call, "Change a fact", in.ID)
	if err != nil {
		return plan, err
	}
	statement, err := memory.Clean(in.Fact)
	plan.Details = append(plan.Details, skills.Detail{Label: "To", Value: statement})
	return plan, err
}

func (f facts) update(_ context.Context, call *skills.Call, in updateArgs) (skills.Result, error) {
	return f.change("Updated", func(tx *store.Tx) (memory.Fact, error) { return memory.ViewOf(call).Update(tx, in.ID, in.Fact) })
}

func (f facts) planForget(_ context.Context, call *skills.Call, in forgetArgs) (skills.Plan, error) {
	return f.planChange(call, "Forget a fact", in.ID)
}

func (f facts) forget(_ context.Context, call *skills.Call, in forgetArgs) (skills.Result, error) {
	return f.change("Forgot", func(tx *store.Tx) (memory.Fact, error) { return memory.ViewOf(call).Forget(tx, in.ID) })
}

func (f facts) forgotten(_ context.Context, call *skills.Call, in forgetArgs) (skills.Result, bool, error) {
	_, err := memory.ViewOf(call).Get(f.db, in.ID)
	_, gone := errors.AsType[*skills.Problem](err)
	return skills.Text("Forgot #%d.", in.ID), gone, nil
}

func (f facts) planChange(call *skills.Call, summary string, id int64) (skills.Plan, error) {
	fact, err := memory.ViewOf(call).Get(f.db, id)
	if err != nil {
		return skills.Plan{}, err
	}
	return skills.Plan{Summary: summary, Details: []skills.Detail{{Label: "Fact", Value: fact.String()}}, NeedsOwner: fact.Scope == memory.Team}, nil
}

func (f facts) change(verb string, do func(*store.Tx) (memory.Fact, error)) (result skills.Result, err error) {
	err = f.db.Write(func(tx *store.Tx) error {
		tx.After(f.engine.Wake)
		fact, err := do(tx)
		if err == nil {
			result = skills.Text("%s %s", verb, fact)
		}
		return err
	})
	return result, err
}

// page lists up to size rows, one a line. A further row shows that there are more.
func page[T any](rows []T, offset, size int, ifNone string, line func(T) string) skills.Result {
	if len(rows) == 0 {
		return skills.Result{Text: ifNone}
	}
	var lines []string
	for _, row := range rows[:min(size, len(rows))] {
		lines = append(lines, line(row))
	}
	if len(rows) > size {
		lines = append(lines, fmt.Sprintf("[More with offset %d.]", offset+size))
	}
	return skills.Result{Text: strings.Join(lines, "\n")}
}
