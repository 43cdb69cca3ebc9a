package launcher

import (
	"os"
	"strconv"
	"syscall"
	"unsafe"
)

// From the kernel's headers; golang.org/x/sys would initialise too late.
const (
	rlimitProcesses = 6
	capDACOverride  = 1
	capVersion3     = 0x20080522
	prCapAmbient    = 47
	prAmbientRaise  = 2
	// secureBits are NOROOT and NO_SETUID_FIXUP, both locked: capabilities no longer follow the user id.
	secureBits = 0b1111
)

func init() {
	if len(os.Args) < 3 || os.Args[0] != Path {
		return
	}
	handOverListener()
	if processes, _ := strconv.ParseUint(os.Args[1], 10, 64); processes > 0 {
		if os.Getuid() == 0 {
			leaveRoot()
		}
		var limit syscall.Rlimit
		must("read the limit on processes", syscall.Getrlimit(rlimitProcesses, &limit))
		processes = min(processes, limit.Max)
		must("limit processes", syscall.Setrlimit(rlimitProcesses, &syscall.Rlimit{Cur: processes, Max: processes}))
	}
	must("run "+os.Args[2], syscall.Exec(os.Args[2], os.Args[2:], os.Environ()))
}

func handOverListener() {
	listener, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	must("open the proxy's port", err)
	must("bind the proxy's port", syscall.Bind(listener, &syscall.SockaddrInet4{Port: Port, Addr: [4]byte{127, 0, 0, 1}}))
	must("listen on the proxy's port", syscall.Listen(listener, syscall.SOMAXCONN))
	daemon, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_DGRAM|syscall.SOCK_CLOEXEC, 0)
	must("open a socket", err)
	must("reach the proxy", syscall.Sendmsg(daemon, []byte{0}, syscall.UnixRights(listener), &syscall.SockaddrUnix{Name: Socket}, 0))
}

// leaveRoot is needed because the kernel exempts root from the limit on processes. The job keeps
// one capability, in its own user namespace, with which to use root's files in what was mounted for it.
func leaveRoot() {
	must("fix capabilities", prctl(syscall.PR_SET_SECUREBITS, secureBits, 0))
	must("leave root's groups", syscall.Setgroups(nil))
	must("leave root's group", syscall.Setresgid(Nobody, Nobody, Nobody))
	must("leave root", syscall.Setresuid(Nobody, Nobody, Nobody))
	const kept = 1 << capDACOverride
	header, sets := [2]uint32{capVersion3}, [6]uint32{kept, kept, kept}
	if _, _, errno := syscall.RawSyscall(syscall.SYS_CAPSET, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&sets)), 0); errno != 0 {
		must("drop capabilities", errno)
	}
	must("keep file access", prctl(prCapAmbient, prAmbientRaise, capDACOverride))
}

func prctl(option, first, second uintptr) error {
	if _, _, errno := syscall.RawSyscall6(syscall.SYS_PRCTL, option, first, second, 0, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

func must(step string, err error) {
	if err != nil {
		_, _ = os.Stderr.WriteString("cannot " + step + ": " + err.Error() + "\n")
		os.Exit(1)
	}
}
