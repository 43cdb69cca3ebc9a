package runner

import (
	"context"
	"path"
	"strings"

	"errand/skills"
	"errand/skills/sandbox"
)

const shellInstructions = `shell_run runs a command in this conversation's workspace, which holds the chat's files in files/ and lasts between commands, as /tmp does. No process outlasts its command.
With skill_id, the command also has that skill's files (read-only, in $SKILL_DIR), packages, variables and hosts. Run its scripts by their path. A skill with variables or hosts has a workspace of its own, which other commands' files reach only by being sent to the chat.
Without a skill there is no network, and you cannot install packages. When a skill lacks a package or a host, an owner is asked.
shell_send_file sends a file that a command made to the chat.`

// uvRun stands in for "uv run SCRIPT", which would download the packages that are already installed.
const uvRun = `uv() { case "$1 $2" in "run "*.py) shift; python3 "$@";; "run python"*) shift 2; python3 "$@";; *) command uv "$@";; esac; }; `

type runArgs struct {
	Command string `json:"command" jsonschema:"for bash"`
	SkillID string `json:"skill_id,omitempty" jsonschema:"the skill whose files, packages, variables and hosts the command needs"`
}

type sendArgs struct {
	Path string `json:"path" jsonschema:"in the workspace or /tmp"`
}

// Shell returns the skill shell.
func (r *Runner) Shell() skills.Skill {
	skill := skills.Skill{
		ID: "shell", Description: "Run commands and scripts", Instructions: shellInstructions, Tier: skills.Core, RunsCode: true,
		Tools: []skills.Tool{
			skills.NewTool(skills.Def[runArgs]{
				Name: "shell_run", Description: "Run a shell command in a workspace that holds this chat's files.",
				Effect: skills.Send, Timeout: r.timeLimit(), Prepare: r.planCommand, Run: r.runCommand,
			}),
			skills.NewTool(skills.Def[sendArgs]{
				Name: "shell_send_file", Description: "Send a file from the shell's workspace to this chat.",
				Effect: skills.Write, Repeatable: true, Prepare: planSend, Run: r.sendFile,
			}),
		},
	}
	if r.Sandbox.Config().Execution == sandbox.Disabled {
		skill.Off = "Set skills.execution to sandbox."
	}
	return skill
}

func (r *Runner) planCommand(_ context.Context, call *skills.Call, in runArgs) (skills.Plan, error) {
	skill, err := r.find(call, in.SkillID)
	if err != nil {
		return skills.Plan{}, err
	}
	summary := "Run a command"
	if skill.ID != "" {
		summary += " with the skill " + skill.ID
	}
	plan, granted := r.plan(skill, summary, skills.Detail{Label: "Command", Value: in.Command})
	if granted {
		plan.Public, plan.Task, plan.Destinations = true, true, []string{skills.SkillDestination(skill.ID)}
	}
	return plan, nil
}

func (r *Runner) runCommand(ctx context.Context, call *skills.Call, in runArgs) (skills.Result, error) {
	skill, err := r.find(call, in.SkillID)
	if err != nil {
		return skills.Result{}, err
	}
	job, skillFiles, err := r.job(ctx, skill)
	if err != nil {
		return skills.Result{}, err
	}
	w, renamed, leave, err := r.enter(ctx, call, workspaceName(skill))
	if err != nil {
		return skills.Result{}, err
	}
	defer leave()
	if skill.ID != "" {
		dir, _ := r.Directory(skill)
		takeBack, err := w.lend(skillFiles, dir, in.Command)
		if err != nil {
			return skills.Result{}, err
		}
		defer takeBack()
	}
	job.Workspace, job.Temp, job.Command = w.work.From, w.temp.From, []string{"sh", "-c", uvRun + in.Command}
	if r.Sandbox.HasProgram("bash") {
		job.Command[0] = "bash"
	}
	run, err := r.Sandbox.Run(ctx, job)
	if err != nil {
		return skills.Result{}, err
	}
	result := r.report(skill, run)
	result.Text = strings.Join(append(renamed, result.Text), "\n")
	return result, nil
}

func planSend(context.Context, *skills.Call, sendArgs) (skills.Plan, error) {
	return skills.Plan{Summary: "Send a file to this chat", Quiet: true}, nil
}

func (r *Runner) sendFile(ctx context.Context, call *skills.Call, in sendArgs) (skills.Result, error) {
	w, _, leave, err := r.enter(ctx, call, r.newestWith(call, in.Path))
	if err != nil {
		return skills.Result{}, err
	}
	defer leave()
	content, err := r.open(w, in.Path)
	if err != nil {
		return skills.Result{}, err
	}
	defer content.Close()
	file, err := call.Files.Save(ctx, path.Base(in.Path), "", content)
	if err != nil {
		return skills.Result{}, err
	}
	return skills.Result{Text: attached(file), Files: []skills.File{file}}, w.noteReceived(file)
}

func attached(file skills.File) string {
	return "Attached " + file.Name + " (handle " + file.Handle + ")."
}
