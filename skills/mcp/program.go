package mcp

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"errand/skills"
	"errand/skills/sandbox"
)

func (s *server) mode() string {
	if s.Execution != "" {
		return s.Execution
	}
	return s.box.Mode()
}

// job gives the program a home that lasts, its own files, and its grants.
func (s *server) job(ctx context.Context) (job sandbox.Job, err error) {
	home, err := s.subfolder("home")
	if err != nil {
		return job, err
	}
	job = sandbox.Job{Workspace: home, Env: map[string]string{"HOME": sandbox.WorkspacePath}, Secrets: s.Env, Hosts: s.Hosts, Execution: s.Execution}
	if s.mode() == sandbox.Host {
		job.Env["HOME"] = home
	}
	var program, own string
	arguments := s.Command[1:]
	if spec, rest, isNPX := cutNPX(s.Command); isNPX {
		arguments = rest
		program, own, err = s.install(ctx, spec)
	} else {
		program, own, err = s.locate(s.Command[0])
	}
	job.Command = append([]string{program}, arguments...)
	if own != "" {
		job.Mounts = append(job.Mounts, sandbox.Mount{From: own})
	}
	for _, folder := range slices.Concat(s.Folders, s.Writable) {
		job.Mounts = append(job.Mounts, sandbox.Mount{From: folder, Writable: slices.Contains(s.Writable, folder)})
	}
	return job, err
}

func (s *server) subfolder(name string) (string, error) {
	folder, err := filepath.Abs(filepath.Join(s.folder, name))
	return folder, cmp.Or(err, os.MkdirAll(folder, 0o700))
}

// locate returns the path to run, and what the sandbox must show besides the system's programs.
func (s *server) locate(name string) (program, own string, err error) {
	if s.mode() == sandbox.Host || !filepath.IsAbs(name) && (s.mode() == sandbox.Container || s.box.HasProgram(name)) {
		return name, "", nil
	}
	found, err := exec.LookPath(name)
	if err != nil && s.mode() == sandbox.Container {
		return name, "", nil // it may be in the image
	}
	if err == nil {
		program, err = filepath.EvalSymlinks(found)
	}
	if err != nil {
		return "", "", &skills.Problem{What: name + " is not a program on this machine.", Fix: "Install it, or give its absolute path in command.", Cause: err}
	}
	// A virtual environment's python is a link that must not be followed; a link to one of its scripts must be.
	for _, candidate := range []string{found, program} {
		environment := filepath.Dir(filepath.Dir(candidate))
		if _, err := os.Stat(filepath.Join(environment, "pyvenv.cfg")); err == nil {
			return candidate, environment, nil
		}
	}
	if project, _, inPackage := strings.Cut(program, "/node_modules/"); inPackage {
		return program, project + "/node_modules", nil
	}
	return program, program, nil
}
