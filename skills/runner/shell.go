package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"errand/internal/files"
	"errand/skills"
	"errand/skills/sandbox"
)

const uploadsFolder = "files"

type shellArgs struct {
	Command string `json:"command"`
	SkillID string `json:"skill_id,omitempty" jsonschema:"gives it that skill's files, packages, secrets and hosts"`
}

type sendArgs struct {
	Path string `json:"path" jsonschema:"in the workspace"`
}

// Shell is the skill for running commands in a conversation's workspace.
func (r *Runner) Shell() skills.Skill {
	skill := skills.Skill{
		ID: "shell", Description: "run commands and scripts", Tier: skills.Core, RunsCode: true,
		Instructions: "Commands run in sh, in a workspace that lasts for this conversation. The chat's files are in " + uploadsFolder + "/. There is no network but a skill's granted hosts. Run TypeScript with tsx.",
		Tools: []skills.Tool{
			skills.NewTool(skills.Def[shellArgs]{Name: "shell_run", Description: "Run a shell command.", Effect: skills.Send, Timeout: r.timeout(), Prepare: r.planCommand, Run: r.command}),
			skills.NewTool(skills.Def[sendArgs]{Name: "shell_send_file", Description: "Send a file of the workspace to this chat.", Effect: skills.Write, Repeatable: true, Prepare: planSend, Run: r.sendFile}),
		},
	}
	if r.Sandbox.Config().Execution == sandbox.Disabled {
		skill.Off = sandbox.ErrDisabled.Fix
	}
	return skill
}

func (r *Runner) resolve(call *skills.Call, id string) (Skill, error) {
	if r.Sandbox.Mode() == sandbox.Disabled {
		return Skill{}, sandbox.ErrDisabled
	}
	if id == "" {
		return Skill{}, nil
	}
	return r.Skill(call, id)
}

func (r *Runner) planCommand(_ context.Context, call *skills.Call, in shellArgs) (skills.Plan, error) {
	s, err := r.resolve(call, in.SkillID)
	return r.plan(s, "Run a command", skills.Detail{Label: "Command", Value: in.Command}, true), err
}

func (r *Runner) command(ctx context.Context, call *skills.Call, in shellArgs) (skills.Result, error) {
	s, err := r.resolve(call, in.SkillID)
	if err != nil {
		return skills.Result{}, err
	}
	job, err := r.job(ctx, s)
	if err != nil {
		return skills.Result{}, err
	}
	job.Command, job.Workspace = []string{"sh", "-c", in.Command}, r.workspace(call)
	if r.Sandbox.HasProgram("bash") {
		job.Command[0] = "bash"
	}
	if err := r.stock(call); err != nil {
		return skills.Result{}, err
	}
	ran, err := r.Sandbox.Run(ctx, job)
	return report(s, ran), err
}

func (r *Runner) workspace(call *skills.Call) string {
	return filepath.Join(r.Dir, "workspaces", fmt.Sprint(call.Conversation))
}

// stock copies in the conversation's files that are not there yet. Of two with one name, the later gets its handle before it.
func (r *Runner) stock(call *skills.Call) error {
	if err := os.MkdirAll(r.workspace(call), 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(r.workspace(call))
	if err != nil {
		return err
	}
	defer root.Close()
	all, err := files.Folder{DB: r.DB, Conversation: call.Conversation}.List()
	taken := map[string]bool{}
	for _, file := range all {
		name := path.Join(uploadsFolder, file.Name)
		if taken[name] {
			name = path.Join(uploadsFolder, file.Handle+"-"+file.Name)
		}
		taken[name] = true
		// A command may have put anything in the way, which costs it only that file.
		_ = root.Mkdir(uploadsFolder, 0o700)
		copied, blocked := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if blocked != nil {
			continue
		}
		_, err := io.Copy(copied, files.Content(r.DB, file))
		if err = errors.Join(err, copied.Close()); err != nil {
			return errors.Join(err, root.Remove(name))
		}
	}
	return err
}

func planSend(context.Context, *skills.Call, sendArgs) (skills.Plan, error) {
	return skills.Plan{Summary: "Send a file to this chat", Quiet: true}, nil
}

func (r *Runner) sendFile(ctx context.Context, call *skills.Call, in sendArgs) (skills.Result, error) {
	name := strings.TrimPrefix(strings.TrimPrefix(in.Path, sandbox.WorkspacePath+"/"), r.workspace(call)+"/")
	file, err := take(ctx, call, r.workspace(call), name, func(fs.FileInfo) bool { return true })
	if err != nil {
		return skills.Result{}, err
	}
	return skills.Result{Text: fmt.Sprintf("Sent %s to the chat (handle %s).", file.Name, file.Handle), Files: []skills.File{file}}, nil
}

// take stores a regular file of a folder that a job has written in. No link leads out of it, and no pipe holds it up.
func take(ctx context.Context, call *skills.Call, folder, name string, accept func(fs.FileInfo) bool) (skills.File, error) {
	refusal := &skills.Problem{What: fmt.Sprintf("%q is not a file that was written here.", name), Fix: "Give the path of a regular file that is not empty."}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return skills.File{}, refusal
	}
	defer root.Close()
	content, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return skills.File{}, refusal
	}
	defer content.Close()
	if info, err := content.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() == 0 || !accept(info) {
		return skills.File{}, refusal
	}
	return call.Files.Save(ctx, name, "", content)
}
