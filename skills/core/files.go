package core

import (
	"context"
	"strings"

	"errand/internal/files"
	"errand/skills"
)

type createArgs struct {
	Name    string `json:"name" jsonschema:"with extension"`
	Content string `json:"content"`
}

type fileArgs struct {
	File   string `json:"file" jsonschema:"handle"`
	Offset int    `json:"offset,omitempty"`
}

// Files is the skill for making a file and paging through one.
func Files(reader *files.Reader) skills.Skill {
	return skills.Skill{ID: "files", Description: "create a file for the chat, and read one", Tier: skills.Core, Tools: []skills.Tool{
		skills.NewTool(skills.Def[createArgs]{
			Name: "files_create", Description: "Create a text file and send it to this chat.", Effect: skills.Write,
			Always: true, Trusted: true, Repeatable: true, Prepare: asReply[createArgs], Run: createFile,
		}),
		skills.NewTool(skills.Def[fileArgs]{
			Name: "files_read", Description: "Read on in a file or a long result.", Effect: skills.Read, Always: true,
			Run: func(ctx context.Context, call *skills.Call, in fileArgs) (skills.Result, error) {
				return readFile(ctx, reader, call, in)
			},
		}),
	}}
}

// asReply is the plan of a tool whose product goes only where the reply goes.
func asReply[In any](context.Context, *skills.Call, In) (skills.Plan, error) {
	return skills.Plan{Summary: "Send a file to this chat", Quiet: true}, nil
}

func createFile(ctx context.Context, call *skills.Call, in createArgs) (skills.Result, error) {
	if in.Content == "" {
		return skills.Result{}, &skills.Problem{What: "Chat apps refuse an empty file.", Fix: "Give it content."}
	}
	file, err := call.Files.Save(ctx, in.Name, "", strings.NewReader(files.Defuse(in.Name, in.Content)))
	if err != nil {
		return skills.Result{}, err
	}
	result := skills.Text("Sent %s to the chat (handle %s, %d bytes).", file.Name, file.Handle, file.Size)
	result.Files = []skills.File{file}
	return result, nil
}

func readFile(ctx context.Context, reader *files.Reader, call *skills.Call, in fileArgs) (skills.Result, error) {
	file, stored, err := call.Files.Open(ctx, in.File)
	if err != nil {
		return skills.Result{}, err
	}
	content, err := reader.Read(ctx, file, stored)
	if err != nil {
		return skills.Result{}, err
	}
	if in.Offset >= len(content) {
		return skills.Text("The text ends at offset %d.", len(content)), nil
	}
	return skills.Result{Text: files.Page(file, content, max(0, in.Offset), call.ResultBytes)}, nil
}
