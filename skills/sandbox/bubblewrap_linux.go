package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"errand/skills"
	"errand/skills/sandbox/internal/launcher"
)

const bubblewrapFix = "Install bubblewrap 0.7 or later and let it create user namespaces (docs/sandbox.md says how), or set skills.execution to container."

func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}

// A bubble is one bwrap command.
type bubble struct {
	cmd *exec.Cmd
	err error
	// pid and pidfd are those of the sandbox's first process, whose end takes all the others along.
	pid, pidfd int
}

func (s *Sandbox) inBubblewrap(job Job, mounts []mount) (launch, error) {
	if !installed("bwrap") {
		return launch{}, &skills.Problem{What: "Scripts cannot run, because neither bubblewrap nor a container engine is installed.", Fix: bubblewrapFix}
	}
	filter, err := systemCallFilter()
	if err != nil {
		return launch{}, err
	}
	info, infoEnd, err := os.Pipe()
	if err != nil {
		return launch{}, err
	}
	b := &bubble{cmd: exec.Command("bwrap"), pidfd: -1}
	b.cmd.Env = []string{"PATH=" + s.toolchain().path(systemPath+":"+extraBin)}
	b.cmd.SysProcAttr = childAttributes()
	b.add("--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try", "--hostname", "sandbox",
		"--die-with-parent", "--info-fd", b.pass(infoEnd), "--seccomp", b.data(filter), "--cap-drop", "ALL")
	b.chooseUser()
	b.add("--proc", "/proc", "--dev", "/dev", "--file", b.data([]byte("127.0.0.1 localhost sandbox\n")), "/etc/hosts")
	for name, target := range s.toolchain().links {
		b.add("--symlink", target, name)
	}
	b.mount(mounts, s.memoryFolderBytes())
	b.add("--chdir", workingFolder(job), "--", launcher.Path, strconv.Itoa(s.config.Processes))
	b.add(prelude(job.Command)...)

	cleanUp := func() {
		b.closeFiles()
		_ = info.Close()
		b.end()
	}
	if b.err != nil {
		cleanUp()
		return launch{}, b.err
	}
	return launch{
		cmd: b.cmd, fix: bubblewrapFix, cleanUp: cleanUp,
		started: func() { b.closeFiles(); b.findFirstProcess(info) },
		usage:   func() usage { return usageUnder(fmt.Sprintf("/proc/%d/root/proc", b.pid)) },
	}, nil
}

func (b *bubble) add(args ...string) { b.cmd.Args = append(b.cmd.Args, args...) }

// pass gives bwrap a file, and returns its number there.
func (b *bubble) pass(file *os.File) string {
	b.cmd.ExtraFiles = append(b.cmd.ExtraFiles, file)
	return strconv.Itoa(2 + len(b.cmd.ExtraFiles))
}

// data passes content that is small enough to wait in a pipe.
func (b *bubble) data(content []byte) string {
	read, write, err := os.Pipe()
	if err == nil {
		_, err = write.Write(content)
		_ = write.Close()
	}
	b.err = errors.Join(b.err, err)
	return b.pass(read)
}

func (b *bubble) closeFiles() {
	for _, file := range b.cmd.ExtraFiles {
		_ = file.Close()
	}
}

func (b *bubble) chooseUser() {
	user, group := os.Getuid(), os.Getgid()
	if user == 0 {
		// bwrap's own user namespace would hold root alone, and the launcher needs someone to become.
		ids := []syscall.SysProcIDMap{{Size: 1}, {ContainerID: 1, HostID: 1, Size: launcher.Nobody}}
		attributes := b.cmd.SysProcAttr
		attributes.Cloneflags, attributes.UidMappings, attributes.GidMappings = syscall.CLONE_NEWUSER, ids, ids
		attributes.GidMappingsEnableSetgroups = true
		b.add("--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID", "--cap-add", "CAP_SETPCAP", "--cap-add", "CAP_DAC_OVERRIDE")
		user, group = launcher.Nobody, launcher.Nobody
	} else {
		b.add("--unshare-user")
	}
	b.add("--file", b.data(fmt.Appendf(nil, "errand:x:%d:%d::%s:/bin/sh\n", user, group, homePath)), "/etc/passwd",
		"--file", b.data(fmt.Appendf(nil, "errand:x:%d:\n", group)), "/etc/group")
}

func (b *bubble) mount(mounts []mount, memoryBytes int) {
	readOnly := []string{"/", "/dev", "/proc"}
	for _, m := range mounts {
		switch {
		case m.kind == memory:
			b.add("--size", strconv.Itoa(memoryBytes), "--tmpfs", m.To)
		case m.kind == emptyDir:
			b.add("--tmpfs", m.To)
			readOnly = append(readOnly, m.To)
		case m.kind == emptyFile:
			b.add("--ro-bind", os.DevNull, m.To)
		case m.Writable:
			b.add("--bind", m.From, m.To)
		default:
			b.add("--ro-bind", m.From, m.To)
		}
	}
	for _, folder := range readOnly {
		b.add("--remount-ro", folder)
	}
}

func (b *bubble) findFirstProcess(info *os.File) {
	var report struct {
		PID int `json:"child-pid"`
	}
	if json.NewDecoder(info).Decode(&report) == nil {
		b.pid = report.PID
		if pidfd, err := unix.PidfdOpen(b.pid, 0); err == nil {
			b.pidfd = pidfd
		}
	}
}

// end waits for the sandbox to be empty, which bwrap does not.
func (b *bubble) end() {
	if b.pidfd < 0 {
		return
	}
	defer unix.Close(b.pidfd)
	_ = unix.PidfdSendSignal(b.pidfd, unix.SIGKILL, nil, 0)
	for {
		if _, err := unix.Poll([]unix.PollFd{{Fd: int32(b.pidfd), Events: unix.POLLIN}}, -1); !errors.Is(err, unix.EINTR) {
			return
		}
	}
}
