package sandbox

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	systemPath = "/usr/local/bin:/usr/bin:/bin"
	// extraBin holds single programs: uv from a user's home, and python where only python3 exists.
	extraBin = "/run/errand/bin"
)

// A toolchain is the part of this machine that bubblewrap shows: programs and their shared data.
type toolchain struct {
	mounts  []Mount
	links   map[string]string // target by path
	bins    []string          // searched before the system's folders
	private []string          // settings inside the mounts, which may hold tokens
}

func findToolchain(programs []string) toolchain {
	t := toolchain{links: map[string]string{}, private: []string{"/usr/local/etc", "/usr/etc"}}
	for _, pattern := range []string{
		"/usr", "/bin", "/sbin", "/lib", "/lib64", "/nix/store",
		"/etc/alternatives", "/etc/ld.so.cache", "/etc/fonts", "/etc/ImageMagick-*", "/etc/java-*", "/etc/libreoffice",
		"/etc/ssl/openssl.cnf", "/etc/crypto-policies", "/etc/mime.types",
	} {
		found, _ := filepath.Glob(pattern)
		for _, name := range found {
			// A link is cheaper than a mount.
			if target, err := realPath(name); strings.HasPrefix(target, "/usr/") {
				t.links[name] = target
			} else if err == nil {
				t.mounts = append(t.mounts, Mount{From: name})
			}
		}
	}
	for _, folder := range programs {
		t.add(folder)
	}
	// A version manager's shim cannot work without the user's home, so the runtime says where it really is.
	t.addRuntime("python3", "-I", "-c", "import sys; print(sys.base_prefix)")
	t.addRuntime("node", "-p", "path.resolve(process.execPath, '../..')")
	if uv := outsideSystem("uv"); uv != "" && !strings.Contains(uv, "/shims/") {
		t.mounts = append(t.mounts, Mount{From: uv, To: extraBin + "/uv"})
	}
	if python := t.find("python3"); python != "" {
		t.links[extraBin+"/python"] = python
	}
	return t
}

func (t *toolchain) add(folder string) {
	bin := filepath.Join(folder, "bin")
	if !exists(bin) {
		bin = folder
	}
	t.mounts, t.bins = append(t.mounts, Mount{From: folder}), append(t.bins, bin)
	t.private = append(t.private, filepath.Join(folder, "etc", "npmrc"), filepath.Join(folder, "pip.conf"))
}

// addRuntime adds a runtime's own folder, unless that is one where a user keeps other things too.
func (t *toolchain) addRuntime(program string, printFolder ...string) {
	if outsideSystem(program) == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	answer, err := exec.CommandContext(ctx, program, printFolder...).Output()
	folder := strings.TrimSpace(string(answer))
	home, _ := os.UserHomeDir()
	_, holdsHome := within(folder, filepath.Join(home, ".local"))
	if err == nil && !holdsHome && strings.Count(folder, "/") > 1 && exists(filepath.Join(folder, "bin", program)) {
		t.add(folder)
	}
}

// outsideSystem returns the daemon's own choice of a program, if a job would not find it by itself.
func outsideSystem(program string) string {
	found, err := exec.LookPath(program)
	target, _ := realPath(found)
	if err != nil || strings.HasPrefix(target, "/usr/") && slices.Contains(filepath.SplitList(systemPath), filepath.Dir(found)) {
		return ""
	}
	return found
}

// path puts the toolchain's folders before the rest of a PATH.
func (t toolchain) path(rest string) string {
	return strings.Join(append(slices.Clone(t.bins), rest), ":")
}

// find returns where a job in bubblewrap finds a program, or nothing.
func (t toolchain) find(program string) string {
	for _, bin := range filepath.SplitList(t.path(systemPath)) {
		if file := filepath.Join(bin, program); installed(file) && t.shows(file) {
			return file
		}
	}
	extra := filepath.Join(extraBin, program)
	if t.links[extra] != "" || slices.ContainsFunc(t.mounts, func(m Mount) bool { return m.To == extra }) {
		return extra
	}
	return ""
}

// shows reports whether a file, or what it links to, is mounted.
func (t toolchain) shows(file string) bool {
	target, _ := realPath(file)
	return slices.ContainsFunc(t.mounts, func(m Mount) bool {
		from, _ := realPath(m.From)
		_, inside := within(from, target)
		return inside && m.To == ""
	})
}
