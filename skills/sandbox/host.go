package sandbox

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// onHost confines nothing. The job gets a clean environment, a home of its own and a process group that ends with it.
func (s *Sandbox) onHost(job Job) (launch, error) {
	home, err := s.scratch()
	if err != nil {
		return launch{}, err
	}
	guard, err := startGuard(`read -r group && { read -r _; kill -s KILL -- "-$group"; }`)
	if err != nil {
		_ = Remove(home)
		return launch{}, err
	}
	command := prelude(job.Command)
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = cmp.Or(job.Workspace, home)
	cmd.Env = []string{"PATH=" + s.toolchain().path(os.Getenv("PATH")), "HOME=" + home, "TMPDIR=" + cmp.Or(job.Temp, home)}
	cmd.SysProcAttr = childAttributes()
	return launch{
		cmd: cmd, leaky: true, fix: "Check that the working folder exists.",
		started: func() { fmt.Fprintln(guard, cmd.Process.Pid) },
		cleanUp: func() { guard.fire(); _ = Remove(home) },
	}, nil
}

// scratch makes a private folder for one job.
func (s *Sandbox) scratch() (string, error) {
	parent, err := filepath.Abs(filepath.Join(s.cacheDir, "jobs"))
	if err == nil {
		err = os.MkdirAll(parent, 0o700)
	}
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, "")
}

// A guard is a shell that cleans up when its input closes, which also happens if the daemon is killed.
type guard struct {
	io.WriteCloser
	cmd *exec.Cmd
}

func startGuard(script string, args ...string) (guard, error) {
	cmd := exec.Command("/bin/sh", append([]string{"-c", "trap '' HUP INT TERM; " + script, "sh"}, args...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	input, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	return guard{input, cmd}, err
}

func (g guard) fire() {
	_ = g.Close()
	_ = g.cmd.Wait()
}
