package sandbox

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"
	"time"
)

// WorkspacePath is where a confined job sees its Workspace.
const WorkspacePath = "/workspace"

// A Job is one program with all that it may touch.
type Job struct {
	Command []string
	// Workspace is the writable working folder, which must exist. Without one the job starts in /tmp.
	Workspace string
	// Temp is a folder to serve as /tmp, which otherwise ends with the job, as HOME does.
	Temp string
	// Mounts have no effect in the mode Host, where a job sees each From.
	Mounts []Mount
	// Env may replace HOME. A PATH in it goes before the usual one.
	Env map[string]string
	// Secrets are variables whose values are scrubbed from the output.
	Secrets map[string]string
	// Hosts are all that the job can reach, in the forms that ParseHost takes.
	Hosts     []string
	Timeout   time.Duration // of Run; the configured one if zero
	Execution string        // overrides the configured mode
}

// A Mount shows a file or folder to a job.
type Mount struct {
	From     string
	To       string // From if empty
	Writable bool
}

// A Result is how a job ended.
type Result struct {
	Stdout, Stderr string
	Exit           int // 128 plus the signal's number, if one ended it
	TimedOut       bool
	// Limit names the limit for which the job was stopped, such as "memory limit of 2048 MB".
	Limit string
	// Blocked are the hosts that it asked for without a grant, each in the form that would grant it.
	Blocked []string
}

// Run runs a job to its end, with no input. It fails only if the job could not start or ctx ended.
func (s *Sandbox) Run(ctx context.Context, job Job) (Result, error) {
	limit := s.config.OutputKB << 10
	stderr := &output{limit: limit}
	p, err := s.start(ctx, job, stderr, runWatch)
	if err != nil {
		return Result{}, err
	}
	defer p.Close()
	_ = p.Stdin.Close()

	timeout := cmp.Or(job.Timeout, s.config.Timeout)
	tooLong := limitError("time limit of " + timeout.String())
	defer time.AfterFunc(timeout, func() { p.stop(tooLong) }).Stop()
	defer context.AfterFunc(ctx, func() { p.stop(ctx.Err()) })()

	stdout := &output{limit: limit, full: stderr.full}
	_, _ = io.Copy(stdout, p.Stdout)
	<-p.done
	result := Result{Stdout: stdout.text(p.secrets), Stderr: p.Stderr(), Exit: p.exit, Blocked: p.Blocked()}
	if reached, ok := errors.AsType[limitError](p.reason()); ok {
		result.Limit, result.TimedOut = string(reached), reached == tooLong
	}
	return result, ctx.Err()
}

// A limitError names a limit, after "its".
type limitError string

func (e limitError) Error() string { return "the program was stopped at its " + string(e) }

// quote makes text one word on one line of a shell in which $nl is a line break.
func quote(text string) string {
	return "'" + strings.NewReplacer("'", `'\''`, "\n", `'"$nl"'`).Replace(text) + "'"
}
