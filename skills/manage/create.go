package manage

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"errand/llm"
	"errand/skills"
	"errand/skills/library"
)

const (
	createTries        = 3
	createInstructions = `Write a skill for a chat assistant, and hand it over with write_package.
SKILL.md is required. It starts with YAML between --- lines: name (lower case, with hyphens) and description (what it does and when to use it). The instructions follow in Markdown, addressed to the assistant.
Add files only where they help: references/ for long background, scripts/ for work that code does better. The assistant runs a script with shell_run, as "python3 {baseDir}/scripts/NAME.py", in a sandbox whose network is limited to hosts that an owner grants. List Python dependencies in requirements.txt. Read any secret from an environment variable, and name it under metadata.requires.env.`
)

type packageArgs struct {
	Files []struct {
		Path    string `json:"path"`
		Content string `json:"content"`
	} `json:"files"`
}

// Create has the model write a package, and hands its faults back until it is valid. It stores nothing.
func Create(ctx context.Context, model *llm.Client, l *library.Library, description string) (batch *library.Batch, err error) {
	tool := skills.NewTool(skills.Def[packageArgs]{
		Name: "write_package", Description: "Hand over all of the skill's files.",
		Run: func(_ context.Context, _ *skills.Call, in packageArgs) (result skills.Result, err error) {
			batch, err = validate(l, in)
			return result, err
		},
	})
	request := llm.Request{
		System: createInstructions, Messages: []llm.Message{{Role: llm.User, Text: description}},
		Tools: []llm.Tool{{Name: tool.Name, Description: tool.Description, Parameters: tool.Parameters()}},
	}
	fault := ""
	for range createTries {
		reply, err := model.Complete(ctx, request)
		if err != nil {
			return nil, err
		}
		answer := llm.Message{Role: llm.User, Text: "Call write_package."}
		if fault = "it did not hand over any files."; len(reply.Message.Calls) > 0 {
			reply.Message.Calls = reply.Message.Calls[:1]
			bound, err := tool.Bind(nil, json.RawMessage(reply.Message.Calls[0].Arguments))
			if err == nil {
				_, err = bound.Run(ctx)
			}
			if err == nil {
				return batch, nil
			}
			fault = err.Error()
			answer = llm.Message{Role: llm.ToolResult, CallID: reply.Message.Calls[0].ID, Text: "Fix this, and hand over all files again: " + fault}
		} else if reply.Message.Text == "" {
			continue
		}
		request.Messages = append(request.Messages, reply.Message, answer)
	}
	return nil, &skills.Problem{What: fmt.Sprintf("The model wrote no valid skill in %d tries: %s", createTries, fault), Fix: "Describe it in more detail, or use a stronger model."}
}

func validate(l *library.Library, in packageArgs) (*library.Batch, error) {
	files := map[string]string{}
	for _, file := range in.Files {
		files[file.Path] = file.Content
	}
	batch, err := l.StageFiles(files)
	if err != nil {
		return nil, err
	}
	if len(batch.Skills) != 1 || len(batch.Refused) > 0 {
		return nil, fmt.Errorf("it must be exactly one skill, with a SKILL.md %v", batch.Refused)
	}
	staged := batch.Skills[0]
	faults := slices.Clone(staged.Warnings)
	if staged.Exists || staged.Beside != "" {
		faults = append(faults, "the name "+staged.ID+" is taken")
	}
	if len(faults) > 0 {
		return nil, &skills.Problem{What: strings.Join(faults, "; ")}
	}
	return batch, nil
}
