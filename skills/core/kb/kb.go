// Package kb is the skill for the knowledge base: it adds, searches, lists and removes documents.
package kb

import (
	"context"
	"fmt"
	"strings"
	"time"

	"errand/internal/egress"
	"errand/internal/extract"
	"errand/memory"
	"errand/skills"
)

const (
	hitsPerSearch = 5
	addTimeout    = 10 * time.Minute
)

type searchArgs struct {
	Query string `json:"query"`
}

type removeArgs struct {
	Document string `json:"document" jsonschema:"its number, such as #12, or its name"`
}

type base struct {
	engine    *memory.Engine
	extractor *extract.Extractor
	client    *egress.Client
}

// Skill is the knowledge base. None of its results is trusted, since even a document's name may be an outsider's.
func Skill(engine *memory.Engine, extractor *extract.Extractor, client *egress.Client) skills.Skill {
	b := base{engine, extractor, client}
	return skills.Skill{
		ID: "kb", Description: "add, list and remove saved documents", Tier: skills.Core,
		Instructions: "Add a document only when asked to keep it. When you answer from one, name its source and page.",
		Tools: []skills.Tool{
			skills.NewTool(skills.Def[searchArgs]{
				Name: "kb_search", Description: "Search saved documents.", Effect: skills.Read, Always: true, Run: b.search,
			}),
			skills.NewTool(skills.Def[addArgs]{
				Name: "kb_add", Description: "Save a file or web page in the knowledge base. It replaces one of the same name.", Effect: skills.Write,
				Repeatable: true, Timeout: addTimeout, Prepare: b.planAdd, Run: b.add,
			}),
			skills.NewTool(skills.Def[struct{}]{
				Name: "kb_list", Description: "List the saved documents.", Effect: skills.Read, Run: b.list,
			}),
			skills.NewTool(skills.Def[removeArgs]{
				Name: "kb_remove", Description: "Remove a saved document.", Effect: skills.Write, Prepare: b.planRemove, Run: b.remove,
			}),
		},
	}
}

func (b base) search(ctx context.Context, call *skills.Call, in searchArgs) (skills.Result, error) {
	hits, note, err := b.engine.Search(ctx, memory.ViewOf(call), in.Query, hitsPerSearch)
	if err != nil {
		return skills.Result{}, err
	}
	var parts []string
	for _, hit := range hits {
		place := hit.Source
		if hit.Page > 0 {
			place += fmt.Sprintf(", page %d", hit.Page)
		}
		if hit.Heading != "" {
			place += ", under " + hit.Heading
		}
		parts = append(parts, "["+place+"]\n"+hit.Text)
	}
	if len(hits) == 0 {
		parts = append(parts, "Nothing found in the saved documents.")
	}
	// The note comes first, since a long result is cut.
	return skills.Result{Text: strings.TrimSpace(note + "\n\n" + strings.Join(parts, "\n\n"))}, nil
}

func (b base) list(_ context.Context, call *skills.Call, _ struct{}) (skills.Result, error) {
	documents, err := b.engine.Documents(memory.ViewOf(call))
	if len(documents) == 0 {
		return skills.Text("No documents are saved here."), err
	}
	lines := make([]string, len(documents))
	for i, document := range documents {
		lines[i] = describe(document) + ", added " + document.At.In(call.Asker.Zone).Format(time.DateOnly)
	}
	return skills.Result{Text: strings.Join(lines, "\n")}, nil
}

func describe(document memory.Document) string {
	count, unit := document.Pages, "page"
	if count == 0 {
		count, unit = document.Chunks, "passage"
	}
	if count > 1 {
		unit += "s"
	}
	return fmt.Sprintf("%s, %d %s", document, count, unit)
}

func (b base) planRemove(_ context.Context, call *skills.Call, in removeArgs) (skills.Plan, error) {
	document, err := b.engine.Find(memory.ViewOf(call), in.Document)
	if err != nil {
		return skills.Plan{}, err
	}
	return skills.Plan{
		Summary:    "Remove a document from the knowledge base",
		Details:    []skills.Detail{{Label: "Document", Value: document.String()}},
		NeedsOwner: document.Scope == memory.Team,
	}, nil
}

func (b base) remove(_ context.Context, call *skills.Call, in removeArgs) (skills.Result, error) {
	view := memory.ViewOf(call)
	document, err := b.engine.Find(view, in.Document)
	if err != nil {
		return skills.Result{}, err
	}
	// Since the plan, a name may have come to mean another document, such as the team's.
	if planned := call.Plan.Details; len(planned) > 0 && planned[0].Value != document.String() {
		return skills.Result{}, &skills.Problem{What: "The document changed before it could be removed.", Fix: "List the documents and try again."}
	}
	if _, err := b.engine.Remove(view, fmt.Sprintf("#%d", document.ID)); err != nil {
		return skills.Result{}, err
	}
	return skills.Text("Removed %s.", document), nil
}
