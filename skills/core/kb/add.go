package kb

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	"errand/internal/egress"
	"errand/internal/extract"
	"errand/memory"
	"errand/skills"
)

type addArgs struct {
	File string `json:"file,omitempty" jsonschema:"a file's handle"`
	URL  string `json:"url,omitempty" jsonschema:"instead of file"`
	Team bool   `json:"team,omitempty" jsonschema:"only if asked to save it for everyone"`
}

func (b base) planAdd(ctx context.Context, call *skills.Call, in addArgs) (skills.Plan, error) {
	plan := skills.Plan{Summary: "Add a document to the knowledge base", NeedsOwner: in.Team}
	var source string
	switch {
	case (in.File == "") == (in.URL == ""):
		return plan, &skills.Problem{What: "A document is either a file or a URL.", Fix: "Give one of the two."}
	case in.URL != "":
		if _, err := b.client.Route(call, egress.Request{URL: in.URL}); err != nil {
			return plan, err
		}
		source, plan.URLs = in.URL, []string{in.URL}
	default:
		file, _, err := call.Files.Open(ctx, in.File)
		if err != nil {
			return plan, err
		}
		source, plan.Files = file.Name, []skills.File{file}
	}
	view := memory.ViewOf(call)
	plan.Details = []skills.Detail{{Label: "Document", Value: source}, {Label: "Scope", Value: view.ScopeFor(in.Team).Label()}}
	old, found, err := b.engine.Replaces(view, in.Team, source)
	if found {
		plan.Details = append(plan.Details, skills.Detail{Label: "Replaces", Value: describe(old)})
	}
	return plan, err
}

func (b base) add(ctx context.Context, call *skills.Call, in addArgs) (skills.Result, error) {
	document, err := b.store(ctx, call, in)
	if err != nil {
		return skills.Result{}, err
	}
	return skills.Text("Added %s.", describe(document)), nil
}

func (b base) store(ctx context.Context, call *skills.Call, in addArgs) (memory.Document, error) {
	view := memory.ViewOf(call)
	if in.URL != "" {
		return AddURL(ctx, b.engine, b.extractor, b.client, call, view, in.Team, in.URL)
	}
	file, content, err := call.Files.Open(ctx, in.File)
	if err != nil {
		return memory.Document{}, err
	}
	return b.engine.Add(ctx, view, in.Team, file.Name, b.extractor.Sections(ctx, file.Name, file.MIME, content))
}

// AddURL fetches a page or file with the credentials that call may use. The document's source is url, wherever it redirects.
func AddURL(ctx context.Context, engine *memory.Engine, extractor *extract.Extractor, client *egress.Client,
	call *skills.Call, view memory.View, team bool, url string) (memory.Document, error) {
	response, err := client.Do(ctx, call, egress.Request{URL: url})
	if err != nil {
		return memory.Document{}, err
	}
	if response.Status != http.StatusOK {
		return memory.Document{}, &skills.Problem{
			What: strings.TrimSpace(fmt.Sprintf("%s answered HTTP %d %s", url, response.Status, http.StatusText(response.Status))) + ".",
			Fix:  cmp.Or(response.Withheld, "Check the URL, or download the document and add the file."),
		}
	}
	// The extension that tells the format stands before any query.
	name, _, _ := strings.Cut(response.URL, "#")
	name, _, _ = strings.Cut(name, "?")
	return engine.Add(ctx, view, team, url, func(yield func(extract.Section, error) bool) {
		for section, err := range extractor.Sections(ctx, name, response.Header.Get("Content-Type"), bytes.NewReader(response.Body)) {
			section.Heading, section.Text = response.Scrub(section.Heading), response.Scrub(section.Text)
			if !yield(section, err) {
				return
			}
		}
	})
}
