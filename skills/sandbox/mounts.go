package sandbox

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"errand/skills"
	"errand/skills/sandbox/internal/launcher"
)

type mountKind int

const (
	bound     mountKind = iota
	memory              // an empty, writable folder of limited size
	emptyDir            // covers a hidden folder
	emptyFile           // covers a hidden file
)

type mount struct {
	Mount
	kind mountKind
}

// mounts lists all that a confined job sees of this machine, each folder before what is mounted in it.
func (s *Sandbox) mounts(job Job, mode string, proxy *proxy) ([]mount, error) {
	var wanted []Mount
	hide := s.hide
	if mode == Bubblewrap {
		tools := s.toolchain()
		wanted, hide = slices.Clone(tools.mounts), slices.Concat(hide, tools.private)
	}
	if runtime.GOOS == "linux" {
		self, err := os.Executable()
		if err != nil {
			return nil, err
		}
		socket, err := proxy.await(s)
		if err != nil {
			return nil, err
		}
		wanted = append(wanted, Mount{From: self, To: launcher.Path}, Mount{From: socket, To: launcher.Socket})
	} else if len(job.Hosts) > 0 {
		return nil, &skills.Problem{What: "A confined script can reach hosts only when the bot runs on Linux.", Fix: "Run the bot on Linux, or set execution to host."}
	}
	all := []mount{{Mount{To: homePath}, memory}, {Mount{To: "/dev/shm"}, memory}}
	if job.Temp == "" {
		all = append(all, mount{Mount{To: "/tmp"}, memory})
	}
	for _, optional := range []Mount{{job.Workspace, WorkspacePath, true}, {job.Temp, "/tmp", true}, {trustedCertificates(job), trustPath, false}} {
		if optional.From != "" {
			wanted = append(wanted, optional)
		}
	}

	hidden := realPaths(hide)
	for _, m := range append(wanted, job.Mounts...) {
		m.To = path.Clean(cmp.Or(m.To, m.From))
		from, err := realPath(m.From)
		if err != nil || m.From == "" || !path.IsAbs(m.To) || m.To == "/" {
			return nil, &skills.Problem{
				What: fmt.Sprintf("%q cannot be shown in the sandbox as %q.", m.From, m.To),
				Fix:  "Give the absolute path of a file or folder that exists, other than /.", Cause: err,
			}
		}
		m.From = from
		all = append(append(all, mount{Mount: m}), covers(m, hidden)...)
	}
	// Of two mounts in one place the later counts.
	slices.Reverse(all)
	slices.SortStableFunc(all, func(a, b mount) int { return strings.Compare(a.To, b.To) })
	return slices.CompactFunc(all, func(a, b mount) bool { return a.To == b.To }), nil
}

// covers returns the mounts that hide what m would show of the hidden paths.
func covers(m Mount, hidden []string) (mounts []mount) {
	for _, secret := range hidden {
		inner, inside := within(m.From, secret)
		covered := slices.ContainsFunc(hidden, func(other string) bool {
			_, shown := within(m.From, other)
			_, under := within(other, secret)
			return shown && under && other != secret
		})
		if !inside || covered {
			continue
		}
		cover := mount{Mount{To: path.Join(m.To, inner)}, emptyFile}
		if info, err := os.Stat(secret); err == nil && info.IsDir() {
			cover.kind = emptyDir
		}
		mounts = append(mounts, cover)
		// A mount point cannot be renamed, which would move the secret away from the next job's cover.
		for parent := path.Dir(inner); m.Writable && parent != "."; parent = path.Dir(parent) {
			mounts = append(mounts, mount{Mount: Mount{path.Join(m.From, parent), path.Join(m.To, parent), true}})
		}
	}
	return mounts
}

// within reports whether target is folder or lies in it, and where.
func within(folder, target string) (inner string, ok bool) {
	inner, err := filepath.Rel(folder, target)
	return inner, err == nil && filepath.IsLocal(inner)
}

func realPath(name string) (string, error) {
	name, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(name)
}

// realPaths leaves out what does not exist.
func realPaths(names []string) (found []string) {
	for _, name := range names {
		if resolved, err := realPath(name); name != "" && err == nil {
			found = append(found, resolved)
		}
	}
	return found
}

func workingFolder(job Job) string {
	if job.Workspace == "" {
		return "/tmp"
	}
	return WorkspacePath
}

// memoryFolderBytes is the size of each folder that lives in memory.
func (s *Sandbox) memoryFolderBytes() int { return min(s.config.DiskMB, s.config.MemoryMB) << 20 }
