package sandbox

import (
	"encoding/binary"
	"runtime"

	"golang.org/x/sys/unix"

	"errand/skills"
)

// systemCallFilter compiles the seccomp program. It refuses the calls with which a job could take memory
// or disk that the watch does not see in time, and parts of the kernel that no script needs.
func systemCallFilter() ([]byte, error) {
	architecture := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	if architecture == 0 {
		return nil, &skills.Problem{What: "The sandbox supports only amd64 and arm64.", Fix: "Set skills.execution to container."}
	}
	const (
		numberAt, architectureAt, firstArgumentAt = 0, 4, 16 // in struct seccomp_data

		x32Calls = 0x40000000
	)
	load := func(at uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: at}
	}
	jump := func(test uint16, value uint32, skipIf, skipUnless uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | test, K: value, Jt: skipIf, Jf: skipUnless}
	}
	fail := func(errno unix.Errno) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(errno)}
	}
	program := []unix.SockFilter{
		load(architectureAt), jump(unix.BPF_JEQ, architecture, 1, 0), fail(unix.ENOSYS),
		load(numberAt), jump(unix.BPF_JGE, x32Calls, 0, 1), fail(unix.ENOSYS),
		// The C library then writes the blocks itself.
		jump(unix.BPF_JEQ, unix.SYS_FALLOCATE, 0, 1), fail(unix.EOPNOTSUPP),
	}
	for _, call := range []uint32{
		unix.SYS_CLONE3, // its flags cannot be read here, and callers fall back to clone
		unix.SYS_MEMFD_CREATE, unix.SYS_SHMGET, unix.SYS_MSGGET, unix.SYS_IO_URING_SETUP,
		unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN,
		unix.SYS_USERFAULTFD, unix.SYS_PTRACE, unix.SYS_SYSLOG,
	} {
		program = append(program, jump(unix.BPF_JEQ, call, 0, 1), fail(unix.ENOSYS))
	}
	program = append(program,
		// A virtual machine's socket to its host belongs to no network namespace.
		jump(unix.BPF_JEQ, unix.SYS_SOCKET, 0, 3), load(firstArgumentAt), jump(unix.BPF_JEQ, unix.AF_VSOCK, 0, 6), fail(unix.EAFNOSUPPORT),
		// In a user namespace of its own, a job could mount folders without a size.
		jump(unix.BPF_JEQ, unix.SYS_CLONE, 1, 0), jump(unix.BPF_JEQ, unix.SYS_UNSHARE, 0, 3),
		load(firstArgumentAt), jump(unix.BPF_JSET, unix.CLONE_NEWUSER, 0, 1), fail(unix.EPERM),
		unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW})
	return binary.Append(nil, binary.NativeEndian, program)
}
