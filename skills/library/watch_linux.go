package library

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// A watcher has the kernel note changes, which cost nothing until fired asks for them.
type watcher struct {
	fd      int
	cleanup runtime.Cleanup
}

func newWatcher() *watcher {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil
	}
	w := &watcher{fd: fd}
	w.cleanup = runtime.AddCleanup(w, func(fd int) { _ = unix.Close(fd) }, fd)
	return w
}

// add fails on a file system that another machine may change, since that goes unannounced.
func (w *watcher) add(dir string) bool {
	const zfs = 0x2fc12fc1
	var system unix.Statfs_t
	if unix.Statfs(dir, &system) != nil {
		return false
	}
	switch uint32(system.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfs:
		_, err := unix.InotifyAddWatch(w.fd, dir, unix.IN_CREATE|unix.IN_DELETE|unix.IN_MODIFY|unix.IN_ATTRIB|unix.IN_MOVE|unix.IN_DELETE_SELF)
		return err == nil
	}
	return false
}

// fired reports whether anything changed since it last did.
func (w *watcher) fired() (fired bool) {
	var events [4096]byte
	for {
		if n, _ := unix.Read(w.fd, events[:]); n <= 0 {
			return fired
		}
		fired = true
	}
}

func (w *watcher) close() {
	if w != nil {
		w.cleanup.Stop()
		_ = unix.Close(w.fd)
	}
}
