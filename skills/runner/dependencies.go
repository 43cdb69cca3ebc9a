package runner

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"errand/internal/text"
	"errand/skills"
	"errand/skills/sandbox"
)

const (
	installTimeout = 10 * time.Minute
	// dependencyPath is the same for the install and for each run, since a venv holds its own path.
	dependencyPath = "/dependencies"
)

// needs are a skill's packages, in the words of pip and npm.
type needs struct{ Pip, NPM []string }

var (
	inlineMetadata = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?ms)^# /// script\s*$.*?^#\s*dependencies\s*=\s*\[((?:[^\]"']|"[^"]*"|'[^']*')*)\]`)
	})
	quoted = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"([^"]+)"|'([^']+)'`) })
)

// needsOf gathers what the manifest, requirements.txt, PEP 723 blocks and package.json declare, and what an owner added.
func needsOf(s Skill) (n needs, err error) {
	n.Pip = slices.Clone(s.Requirements)
	for _, added := range s.Packages {
		if name, ok := strings.CutPrefix(added, "npm:"); ok {
			n.NPM = append(n.NPM, name)
		} else {
			n.Pip = append(n.Pip, strings.TrimPrefix(added, "pip:"))
		}
	}
	folder := os.DirFS(s.Dir)
	err = fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		// Deeper ones belong to templates and examples.
		top := path.Dir(name) == "." || path.Dir(name) == "scripts"
		switch {
		case path.Ext(name) == ".py":
			err = n.read(folder, name, n.addInline)
		case top && entry.Name() == "requirements.txt":
			err = n.read(folder, name, n.addRequirements)
		case top && entry.Name() == "package.json":
			err = n.read(folder, name, n.addPackageJSON)
		case path.Ext(name) == ".ts" && !strings.HasSuffix(name, ".d.ts") && top:
			n.NPM = append(n.NPM, "tsx")
		}
		return err
	})
	if slices.ContainsFunc(n.NPM, func(name string) bool { return strings.HasPrefix(name, "tsx@") }) {
		n.NPM = slices.DeleteFunc(n.NPM, func(name string) bool { return name == "tsx" })
	}
	// An option, such as another index, is the operator's to give.
	clean := func(list []string) []string {
		return slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(list, func(name string) bool { return name == "" || name[0] == '-' }))))
	}
	return needs{clean(n.Pip), clean(n.NPM)}, err
}

func (n *needs) read(folder fs.FS, name string, add func(content string)) error {
	content, err := fs.ReadFile(folder, name)
	add(strings.TrimPrefix(string(content), "\ufeff"))
	return err
}

func (n *needs) addInline(source string) {
	if block := inlineMetadata().FindStringSubmatch(source); block != nil {
		for _, match := range quoted().FindAllStringSubmatch(block[1], -1) {
			n.Pip = append(n.Pip, match[1]+match[2])
		}
	}
}

func (n *needs) addRequirements(content string) {
	for line := range strings.Lines(content) {
		line, _, _ = strings.Cut(line, "#")
		n.Pip = append(n.Pip, strings.Trim(line, " \t\r\n\\"))
	}
}

func (n *needs) addPackageJSON(content string) {
	var manifest struct{ Dependencies map[string]string }
	_ = json.Unmarshal([]byte(content), &manifest) // a broken one declares nothing, and Node will say so
	for name, version := range manifest.Dependencies {
		n.NPM = append(n.NPM, name+"@"+version)
	}
}

// addDependencies shows the job the skill's packages, read-only, installing them first if need be.
func (r *Runner) addDependencies(ctx context.Context, s Skill, job *sandbox.Job) error {
	n, err := needsOf(s)
	if err != nil || len(n.Pip)+len(n.NPM) == 0 {
		return err
	}
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %s %s", s.ID, n.Pip, n.NPM, r.Sandbox.Mode(), r.Sandbox.Runtimes()))
	cache := sandbox.Mount{From: filepath.Join(r.Dir, "dependencies", fmt.Sprintf("%s-%.8x", s.ID, key)), To: dependencyPath}
	if err := r.install(ctx, n, cache); err != nil {
		return err
	}
	seen := r.seen(cache)
	job.Mounts = append(job.Mounts, cache)
	job.Env["PATH"], job.Env["NODE_PATH"] = seen+"/venv/bin:"+seen+"/node_modules/.bin", seen+"/node_modules"
	if len(n.NPM) > 0 {
		// An ES module ignores NODE_PATH, and looks in the folders above itself.
		job.Mounts = append(job.Mounts, sandbox.Mount{From: filepath.Join(cache.From, "node_modules"), To: "/node_modules"})
	}
	return nil
}

// install marks success beside the folder, where no package's install script can.
func (r *Runner) install(ctx context.Context, n needs, cache sandbox.Mount) error {
	done := cache.From + ".done"
	if _, err := os.Stat(done); err == nil {
		return nil
	}
	config, public := r.Sandbox.Config(), sandbox.New(sandbox.Config{}, "").Config()
	if r.Offline && (len(n.Pip) > 0 && config.PipIndex == public.PipIndex || len(n.NPM) > 0 && config.NPMRegistry == public.NPMRegistry) {
		return &skills.Problem{What: "The skill's dependencies cannot be installed while `offline` is on.", Fix: "Name your own index in skills.pip_index or skills.npm_registry."}
	}
	if err := os.MkdirAll(filepath.Dir(done), 0o700); err != nil {
		return err
	}
	lock := flock.New(cache.From + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	if _, err := os.Stat(done); err == nil {
		return nil
	}
	if err := errors.Join(sandbox.Remove(cache.From), os.MkdirAll(filepath.Join(cache.From, "node_modules"), 0o755)); err != nil {
		return err
	}
	const (
		withPip = `if command -v uv >/dev/null; then uv venv -q --python python3 "$0/venv" && uv pip install -q --native-tls --python "$0/venv" --default-index "$INDEX" "$@"
else python3 -m venv "$0/venv" && "$0/venv/bin/pip" install -q --disable-pip-version-check --no-cache-dir --index-url "$INDEX" "$@"; fi`
		withNPM = `npm install --loglevel error --no-audit --no-fund --no-update-notifier --prefix "$0" --registry "$INDEX" "$@"`
	)
	if err := cmp.Or(r.installFrom(ctx, config.PipIndex, withPip, n.Pip, cache), r.installFrom(ctx, config.NPMRegistry, withNPM, n.NPM, cache)); err != nil {
		return err
	}
	return os.WriteFile(done, nil, 0o600)
}

// installFrom runs an installer confined, with none of the skill's files, secrets or hosts.
func (r *Runner) installFrom(ctx context.Context, index, installer string, packages []string, cache sandbox.Mount) error {
	address, err := url.Parse(index)
	if len(packages) == 0 || err != nil {
		return err
	}
	// With its port, the grant also holds for an index on a private network.
	host := net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), map[string]string{"http": "80", "https": "443"}[address.Scheme]))
	cache.Writable = true
	ran, err := r.Sandbox.Run(ctx, sandbox.Job{
		Command: append([]string{"sh", "-c", installer, r.seen(cache)}, packages...), Mounts: []sandbox.Mount{cache},
		Secrets: map[string]string{"INDEX": index}, Hosts: append([]string{host}, r.Sandbox.Config().IndexHosts...), Timeout: installTimeout,
	})
	if err != nil || ran.Exit == 0 {
		return err
	}
	return &skills.Problem{
		What: "Installing " + strings.Join(packages, ", ") + " failed: " + text.Clip(report(Skill{}, ran).Text, 2000),
		Fix:  "Check the names, and that skills.index_hosts lists where the index keeps its files.",
	}
}
