package manage

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"errand/internal/text"
	"errand/skills"
	"errand/skills/library"
)

// maxFromChat keeps a card short enough to be read.
const maxFromChat = 20

type installArgs struct {
	Source  string   `json:"source,omitempty" jsonschema:"a URL"`
	File    string   `json:"file,omitempty" jsonschema:"or an upload's handle"`
	Only    []string `json:"only,omitempty" jsonschema:"ids to pick from a collection"`
	Replace bool     `json:"replace,omitempty" jsonschema:"overwrite installed skills of the same id"`
}

type writeArgs struct {
	Name         string `json:"name" jsonschema:"lower case, with hyphens"`
	Description  string `json:"description" jsonschema:"what it does and when to use it"`
	Instructions string `json:"instructions" jsonschema:"Markdown"`
}

func (m manager) stage(ctx context.Context, call *skills.Call, in installArgs) (batch *library.Batch, err error) {
	if batch, err = m.fetch(ctx, call, in); err != nil {
		return nil, err
	}
	batch.Skills = slices.DeleteFunc(batch.Skills, func(s library.Staged) bool { return len(in.Only) > 0 && !slices.Contains(in.Only, s.ID) })
	switch count := len(batch.Skills); {
	case count == 0:
		return nil, &skills.Problem{What: "It holds no such skill that can be loaded.", Fix: text.Clip(fmt.Sprint(batch.Refused), 1000)}
	case count > maxFromChat:
		return nil, &skills.Problem{What: fmt.Sprintf("It holds %d skills, and a card takes %d.", count, maxFromChat), Fix: "Pick some with `only`, or have an owner run `bot skills import`."}
	}
	for _, staged := range batch.Skills {
		if staged.Exists && !staged.Unchanged && !in.Replace {
			return nil, &skills.Problem{What: "Another skill " + staged.ID + " is installed.", Fix: "Set `replace` if the person wants it overwritten."}
		}
	}
	return batch, nil
}

func (m manager) fetch(ctx context.Context, call *skills.Call, in installArgs) (*library.Batch, error) {
	if (in.File == "") == (in.Source == "") {
		return nil, &skills.Problem{What: "Give either source or file."}
	}
	if in.File != "" {
		file, content, err := call.Files.Open(ctx, in.File)
		if err != nil {
			return nil, err
		}
		return m.library.StageFile(file.Name, content)
	}
	// The card needs the source's contents, so it is fetched before anyone has approved.
	if allowed, err := call.MayFetch(in.Source); err != nil {
		return nil, err
	} else if !allowed {
		return nil, &skills.Problem{What: "This conversation has read text from outside, and that address came from nobody.", Fix: "Ask the person to paste it after /new."}
	}
	return m.library.StageRemote(ctx, in.Source, nil)
}

func (m manager) planInstall(ctx context.Context, call *skills.Call, in installArgs) (skills.Plan, error) {
	batch, err := m.stage(ctx, call, in)
	if err != nil {
		return skills.Plan{}, err
	}
	return forOwners("Install and enable for the agent "+call.Agent, describe(batch)...), nil
}

// describe names each skill with its hash, so that an approval holds only for these very files.
func describe(batch *library.Batch) []skills.Detail {
	details := []skills.Detail{{Label: "From", Value: batch.Source}}
	for _, staged := range batch.Skills {
		facts := []string{fmt.Sprintf("%d files", len(staged.Files())), "hash " + text.Head(staged.ReachHash(), 32)}
		if staged.HasScripts {
			facts = append(facts, "has scripts")
		}
		if staged.Exists && !staged.Unchanged {
			facts = append(facts, "overwrites the installed one")
		}
		if staged.Beside != "" {
			facts = append(facts, "has the id of one from "+staged.Beside)
		}
		details = append(details, skills.Detail{Label: staged.ID, Value: text.Clip(text.Line(staged.Description), 300) + " (" + strings.Join(facts, ", ") + ")"})
	}
	return details
}

func (m manager) install(ctx context.Context, call *skills.Call, in installArgs) (skills.Result, error) {
	batch, err := m.stage(ctx, call, in)
	if err != nil {
		return skills.Result{}, err
	}
	if !slices.Equal(describe(batch), call.Plan.Details) {
		return skills.Result{}, &skills.Problem{What: "The source changed just now, so nothing was installed.", Fix: "Ask again."}
	}
	return m.keep(call, batch, library.Options{Replace: in.Replace})
}

func (m manager) keep(call *skills.Call, batch *library.Batch, options library.Options) (skills.Result, error) {
	options.EnableFor, options.Provenance = []string{call.Agent}, "asked for by "+call.Asker.Name+" on "+call.Room.Gateway
	summary, err := m.library.Import(batch, options)
	if err != nil {
		return skills.Result{}, err
	}
	kept := slices.Concat(summary.Added, summary.Replaced, summary.Unchanged)
	if len(kept) == 0 {
		return skills.Result{}, &skills.Problem{What: summary.String()}
	}
	lines := []string{"Installed " + strings.Join(kept, ", ") + "."}
	for _, id := range kept {
		if entry, err := m.library.Find(id); err == nil && entry.Off != "" {
			lines = append(lines, id+" is not ready: "+entry.Off)
		}
	}
	return skills.Result{Text: strings.Join(lines, "\n")}, nil
}

func (m manager) stageWritten(call *skills.Call, in writeArgs) (*library.Batch, error) {
	// JSON strings are YAML, so neither value can add a key.
	name, _ := json.Marshal(in.Name)
	description, _ := json.Marshal(text.Line(in.Description))
	batch, err := m.library.StageMarkdown(fmt.Sprintf("---\nname: %s\ndescription: %s\n---\n\n%s\n", name, description, in.Instructions))
	if err != nil {
		return nil, err
	}
	if len(batch.Skills) != 1 {
		return nil, &skills.Problem{What: fmt.Sprint("That is no valid skill: ", batch.Refused)}
	}
	id := batch.Skills[0].ID
	existing, missing := m.library.Find(id)
	if _, known := call.Skills.Skill(id); missing == nil && existing.Author != call.Agent || missing != nil && known {
		return nil, &skills.Problem{What: "You did not write the skill " + id + ", so you cannot change it.", Fix: "Choose another name."}
	}
	return batch, nil
}

func (m manager) planWrite(_ context.Context, call *skills.Call, in writeArgs) (skills.Plan, error) {
	batch, err := m.stageWritten(call, in)
	if err != nil {
		return skills.Plan{}, err
	}
	staged, verb := batch.Skills[0], "Save"
	if staged.Exists {
		verb = "Update"
	}
	return forOwners(verb+" the skill "+staged.ID+" for the agent "+call.Agent,
		skills.Detail{Label: "Description", Value: staged.Description}, skills.Detail{Label: "Instructions", Value: in.Instructions}), nil
}

func (m manager) write(_ context.Context, call *skills.Call, in writeArgs) (skills.Result, error) {
	batch, err := m.stageWritten(call, in)
	if err != nil {
		return skills.Result{}, err
	}
	return m.keep(call, batch, library.Options{Replace: true, Author: call.Agent})
}
