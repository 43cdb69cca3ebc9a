package sandbox

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	"errand/skills/sandbox/internal/launcher"
)

const (
	runWatch    = 50 * time.Millisecond
	serverWatch = time.Second
	blockSize   = 512
	// entrySize is the least that a file counts for, so that empty ones are limited too.
	entrySize = 4096
)

// usage is what a job's processes hold, in bytes. Their disk is the deleted files that they keep open.
type usage struct{ memory, disk int64 }

// A watch enforces the limits on a job's totals, which without cgroups and quotas the kernel sets
// only for each process and each file.
type watch struct {
	config  Config
	folders []string
	usage   func() usage
	before  map[entryKey]*syscall.Stat_t // when the job started
	allowed int64
}

type entryKey struct{ folder, name string }

func (s *Sandbox) newWatch(job Job, mode string, processes func() usage) *watch {
	w := &watch{config: s.config, usage: processes, before: map[entryKey]*syscall.Stat_t{}}
	if mode == Host {
		return w
	}
	w.folders = realPaths([]string{job.Workspace, job.Temp})
	adopt := mode == Bubblewrap && os.Getuid() == 0
	var used int64
	w.each(func(root *os.Root, name string, file *syscall.Stat_t) {
		w.before[entryKey{root.Name(), name}] = file
		used += size(file)
		if adopt && file.Uid == 0 {
			_ = root.Lchown(name, launcher.Nobody, launcher.Nobody) // or the job could not chmod it
		}
	})
	// A workspace that is too full already can still be tidied.
	w.allowed = max(int64(s.config.DiskMB)<<20, used)
	return w
}

func (w *watch) keep(life context.Context, every time.Duration, stop func(error)) {
	for pause := every; w.usage != nil || len(w.folders) > 0; {
		select {
		case <-life.Done():
			return
		case <-time.After(pause):
		}
		start := time.Now()
		var now usage
		if w.usage != nil {
			now = w.usage()
		}
		if now.memory > int64(w.config.MemoryMB)<<20 {
			stop(limitError(fmt.Sprintf("memory limit of %d MB", w.config.MemoryMB)))
		}
		if now.disk+w.used() > w.allowed {
			stop(w.diskFull())
		}
		pause = max(every, 3*time.Since(start))
	}
}

func (w *watch) diskFull() error {
	return limitError(fmt.Sprintf("disk limit of %d MB", w.config.DiskMB))
}

// finish undoes the growth that an ended job caused, if it went past the limit.
func (w *watch) finish() error {
	if w.used() <= w.allowed {
		return nil
	}
	w.each(func(root *os.Root, name string, file *syscall.Stat_t) {
		before, existed := w.before[entryKey{root.Name(), name}]
		if !existed {
			_ = root.RemoveAll(name)
		} else if size(file) > size(before) && file.Mode&syscall.S_IFMT == syscall.S_IFREG {
			if grown, err := root.OpenFile(name, os.O_WRONLY|syscall.O_NONBLOCK, 0); err == nil {
				_, _ = grown.Truncate(before.Size), grown.Close()
			}
		}
	})
	return w.diskFull()
}

func (w *watch) used() (bytes int64) {
	w.each(func(_ *os.Root, _ string, file *syscall.Stat_t) { bytes += size(file) })
	return bytes
}

func size(file *syscall.Stat_t) int64 { return max(file.Blocks*blockSize, entrySize) }

func (w *watch) each(visit func(root *os.Root, name string, file *syscall.Stat_t)) {
	for _, folder := range w.folders {
		walk(folder, visit)
	}
}

// walk visits all that a job left in a folder, opening up the folders that it locked.
func walk(folder string, visit func(root *os.Root, name string, file *syscall.Stat_t)) {
	if info, err := os.Stat(folder); err == nil && info.Mode()&0o700 != 0o700 {
		_ = os.Chmod(folder, info.Mode()|0o700)
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return
	}
	defer root.Close()
	var enter func(name string, info fs.FileInfo)
	enter = func(name string, info fs.FileInfo) {
		visit(root, name, info.Sys().(*syscall.Stat_t))
		if !info.IsDir() {
			return
		}
		if info.Mode()&0o700 != 0o700 {
			_ = root.Chmod(name, info.Mode()|0o700)
		}
		// Unlike fs.WalkDir, this takes names that are not UTF-8, and never opens a pipe.
		dir, err := root.OpenFile(name, os.O_RDONLY|syscall.O_DIRECTORY, 0)
		if err != nil {
			return
		}
		entries, _ := dir.Readdir(-1)
		_ = dir.Close()
		for _, entry := range entries {
			enter(name+"/"+entry.Name(), entry)
		}
	}
	if info, err := root.Stat("."); err == nil {
		enter(".", info)
	}
}

// Remove deletes a folder that a job has written in, whatever permissions it left.
func Remove(folder string) error {
	if os.RemoveAll(folder) == nil {
		return nil
	}
	walk(folder, func(*os.Root, string, *syscall.Stat_t) {})
	return os.RemoveAll(folder)
}
