package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"errand/skills"
	"errand/skills/sandbox"
)

const (
	installTimeout = 10 * time.Minute
	// pythonPath is the same while installing and in runs, since a virtual environment cannot move.
	pythonPath = "/opt/errand-python"
	// nodePath lies above every script, which is the only way for an import statement to find it.
	nodePath = "/node_modules"
)

// The installers work in their cache, and download into its folder tmp: /tmp is memory.
const (
	installPython = `
if command -v uv >/dev/null; then
	uv venv --quiet --system-site-packages --python python3 "$VENV" && uv pip install --quiet --python "$VENV" -- "$@"
else
	python3 -m venv --system-site-packages "$VENV" && "$VENV/bin/pip" install --quiet -- "$@"
fi`
	installNode = `npm install --no-audit --no-fund --no-update-notifier --legacy-peer-deps --loglevel error --cache "$TMPDIR/npm" && mkdir -p node_modules`
)

// provide installs what is not cached yet, and lets the job read it.
func (r *Runner) provide(ctx context.Context, skill Skill, n needs, job *sandbox.Job) error {
	var bins []string
	if len(n.pip) > 0 {
		venv, err := r.python(ctx, skill, n.pip)
		if err != nil {
			return err
		}
		job.Mounts = append(job.Mounts, venv)
		job.Env["VIRTUAL_ENV"], bins = r.seen(venv), append(bins, r.seen(venv)+"/bin")
	}
	if len(n.npm) > 0 {
		modules, err := r.node(ctx, skill, n.npm)
		if err != nil {
			return err
		}
		job.Mounts = append(job.Mounts, modules)
		job.Env["NODE_PATH"], bins = r.seen(modules), append(bins, r.seen(modules)+"/.bin")
	}
	if len(bins) > 0 {
		job.Env["PATH"] = strings.Join(bins, ":")
	}
	return nil
}

// seen is where a job finds what is mounted.
func (r *Runner) seen(m sandbox.Mount) string {
	if r.unconfined() {
		return m.From
	}
	return m.To
}

func (r *Runner) python(ctx context.Context, skill Skill, specifiers []string) (sandbox.Mount, error) {
	index := r.Sandbox.Config().PipIndex
	folder, err := r.built(skill, "python", fmt.Sprintf("%q", append([]string{r.Sandbox.Runtimes(), index}, specifiers...)), func(folder string) error {
		venv := sandbox.Mount{From: filepath.Join(folder, "venv"), To: pythonPath, Writable: true}
		if err := os.Mkdir(venv.From, 0o755); err != nil {
			return err
		}
		at, _ := url.Parse(index)
		env := map[string]string{
			"VENV": r.seen(venv), "PIP_INDEX_URL": index, "PIP_NO_CACHE_DIR": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1", "PIP_NO_INPUT": "1",
			"UV_INDEX_URL": index, "UV_NO_CACHE": "1", "UV_LINK_MODE": "copy", "UV_PYTHON_DOWNLOADS": "never", "UV_COMPILE_BYTECODE": "1",
		}
		if at.Scheme == "http" {
			env["PIP_TRUSTED_HOST"] = at.Host
		}
		return r.install(ctx, skill, "Python", at, venv.From, sandbox.Job{
			Command: append([]string{"/bin/sh", "-c", installPython, "sh"}, specifiers...),
			Mounts:  []sandbox.Mount{venv}, Workspace: folder, Env: env,
		})
	})
	return sandbox.Mount{From: filepath.Join(folder, "venv"), To: pythonPath}, err
}

func (r *Runner) node(ctx context.Context, skill Skill, dependencies map[string]string) (sandbox.Mount, error) {
	registry := r.Sandbox.Config().NPMRegistry
	manifest, _ := json.Marshal(map[string]map[string]string{"dependencies": dependencies})
	folder, err := r.built(skill, "node", r.Sandbox.Runtimes()+registry+string(manifest), func(folder string) error {
		if err := os.WriteFile(filepath.Join(folder, "package.json"), manifest, 0o644); err != nil {
			return err
		}
		at, _ := url.Parse(registry)
		return r.install(ctx, skill, "Node", at, filepath.Join(folder, "node_modules"), sandbox.Job{
			Command: []string{"/bin/sh", "-c", installNode}, Workspace: folder, Env: map[string]string{"npm_config_registry": registry},
		})
	})
	modules := sandbox.Mount{From: filepath.Join(folder, "node_modules"), To: nodePath}
	if err == nil && r.unconfined() {
		err = relink(modules.From, r.cache(skill, "node_modules")) // above the skill's copy
	}
	return modules, err
}

// install runs an installer, which has nothing of the skill but the packages' names, and leaves them in product.
func (r *Runner) install(ctx context.Context, skill Skill, language string, index *url.URL, product string, job sandbox.Job) error {
	if r.Offline && (index.Host == "pypi.org" || index.Host == "registry.npmjs.org") {
		return &skills.Problem{
			What: fmt.Sprintf("The skill %s needs %s packages, and the bot is offline.", skill.ID, language),
			Fix:  "An owner can name a local index in skills.pip_index or skills.npm_registry.",
		}
	}
	job.Temp, job.Timeout = job.Workspace+".tmp", installTimeout
	if err := os.MkdirAll(job.Temp, 0o700); err != nil {
		return err
	}
	defer func() { _ = sandbox.Remove(job.Temp) }()
	port := cmp.Or(index.Port(), map[string]string{"http": "80", "https": "443"}[index.Scheme])
	job.Hosts = append(slices.Clone(r.Sandbox.Config().IndexHosts), net.JoinHostPort(index.Hostname(), port))
	if password, ok := index.User.Password(); ok {
		job.Secrets = map[string]string{"INDEX_PASSWORD": password}
	}
	result, err := r.Sandbox.Run(ctx, job)
	if err != nil {
		return err
	}
	// An installer's own code could leave a link here, which later runs would get mounted.
	if info, err := os.Lstat(product); result.Exit == 0 && result.Limit == "" && err == nil && info.IsDir() {
		return nil
	}
	problem := &skills.Problem{
		What: fmt.Sprintf("The %s packages of the skill %s could not be installed. %s\n%s\n", language, skill.ID, ending(result), lastPart(result.Stdout+result.Stderr, 2000)),
		Fix:  "An owner can check the packages' names, and run `bot check`.",
	}
	if len(result.Blocked) > 0 {
		problem.Fix = fmt.Sprintf("The installer was refused %s. An owner can add that to skills.index_hosts.", strings.Join(result.Blocked, ", "))
	}
	return problem
}
