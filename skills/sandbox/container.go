package sandbox

import (
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"errand/internal/text"
	"errand/skills"
	"errand/skills/sandbox/internal/launcher"
)

const containerFix = "Check that Podman or Docker works for this user, and build the image with `bot skills build-image`."

func (s *Sandbox) engine() string {
	if s.config.Engine == "" && installed("podman") {
		return "podman"
	}
	return cmp.Or(s.config.Engine, "docker")
}

func (s *Sandbox) engineCommand(ctx context.Context, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, s.engine(), slices.Concat(s.config.EngineArgs, args)...)
}

func (s *Sandbox) needEngine() error {
	if installed(s.engine()) {
		return nil
	}
	return &skills.Problem{What: fmt.Sprintf("The container engine %s is not installed.", s.engine()), Fix: "Install Podman or Docker, or name yours in skills.engine."}
}

func (s *Sandbox) inContainer(job Job, mounts []mount) (launch, error) {
	if err := s.needEngine(); err != nil {
		return launch{}, err
	}
	name := "errand-" + text.RandomHex(16)
	args := []string{
		"run", "--name", name, "--interactive", "--pull", "never", "--log-driver", "none", "--stop-timeout", "0",
		"--network", "none", "--hostname", "sandbox", "--read-only", "--workdir", workingFolder(job),
		"--cap-drop", "ALL", "--security-opt", "no-new-privileges", "--security-opt", "label=disable",
		"--memory", fmt.Sprint(s.config.MemoryMB, "m"), "--memory-swap", fmt.Sprint(s.config.MemoryMB, "m"),
		"--pids-limit", fmt.Sprint(s.config.Processes),
	}
	args = slices.Concat(args, ownLimits(), s.userArgs())
	for _, m := range mounts {
		args = append(args, s.mountArgs(m)...)
	}
	command := prelude(job.Command)
	if runtime.GOOS == "linux" {
		command = append([]string{launcher.Path, "0"}, command...)
	}
	args = slices.Concat(args, []string{"--entrypoint", command[0], s.config.Image}, command[1:])

	// Podman leaves a file named oom where it was started.
	folder, err := s.scratch()
	if err != nil {
		return launch{}, err
	}
	// A container outlives the command that ran it.
	guard, err := startGuard(`read -r _; exec "$@"`, s.engineCommand(context.Background(), "rm", "--force", "--volumes", name).Args...)
	if err != nil {
		_ = os.Remove(folder)
		return launch{}, err
	}
	cmd := s.engineCommand(context.Background(), args...)
	cmd.Dir, cmd.SysProcAttr = folder, childAttributes()
	return launch{cmd: cmd, fix: containerFix, started: func() {}, cleanUp: func() { guard.fire(); _ = os.RemoveAll(folder) }}, nil
}

// ownLimits replace an engine's defaults, which can be higher than it is allowed to set.
func ownLimits() (args []string) {
	for name, resource := range map[string]int{"nofile": unix.RLIMIT_NOFILE, "nproc": unix.RLIMIT_NPROC} {
		var limit unix.Rlimit
		_ = unix.Getrlimit(resource, &limit)
		args = append(args, "--ulimit", fmt.Sprintf("%s=%d:%[2]d", name, min(limit.Max, 1<<15)))
	}
	return args
}

// userArgs make the job the daemon's user, so that both can use the workspace.
func (s *Sandbox) userArgs() []string {
	args := []string{"--user", fmt.Sprint(os.Getuid(), ":", os.Getgid())}
	if os.Getuid() == 0 {
		args = append(args, "--cap-add", "DAC_OVERRIDE")
	}
	if s.isPodman() {
		// By default Podman adds folders without a size, and passes on the daemon's proxy variables.
		args = append(args, "--read-only-tmpfs=false", "--http-proxy=false")
		if os.Getuid() != 0 {
			args = append(args, "--userns", "keep-id")
		}
	}
	return args
}

func (s *Sandbox) mountArgs(m mount) []string {
	var fields []string
	switch m.kind {
	case memory:
		return []string{"--tmpfs", fmt.Sprintf("%s:exec,mode=1777,size=%d", m.To, s.memoryFolderBytes())}
	case emptyDir:
		fields = []string{"type=tmpfs", "tmpfs-size=4096"}
		if s.isPodman() {
			fields = append(fields, "notmpcopyup") // or it fills the cover with what lies under it
		}
	case emptyFile:
		fields = []string{"type=bind", "source=" + os.DevNull, "readonly"}
	case bound:
		if fields = []string{"type=bind", "source=" + m.From}; !m.Writable {
			fields = append(fields, "readonly")
		}
	}
	var line strings.Builder
	_ = csv.NewWriter(&line).WriteAll([][]string{append(fields, "target="+m.To)})
	return []string{"--mount", strings.TrimSuffix(line.String(), "\n")}
}

func (s *Sandbox) isPodman() bool { return strings.Contains(filepath.Base(s.engine()), "podman") }
