package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"errand/skills"
	"errand/skills/foreign"
	"errand/skills/sandbox"
)

const installTime = 10 * time.Minute

// cutNPX takes apart the usual `npx -y PACKAGE ARG...`.
func cutNPX(command []string) (spec string, arguments []string, ok bool) {
	rest := command[1:]
	for len(rest) > 0 && slices.Contains([]string{"-y", "--yes", "-q", "--quiet"}, rest[0]) {
		rest = rest[1:]
	}
	if filepath.Base(command[0]) != "npx" || len(rest) == 0 || strings.IndexAny(rest[0], "-./") == 0 {
		return "", nil, false
	}
	return rest[0], rest[1:], true
}

// install stands in for npx. It installs once, in a job that has the registry but none of the server's
// secrets and folders, so that the server itself needs no way out and cannot change its own code.
func (s *server) install(ctx context.Context, spec string) (program, folder string, err error) {
	if folder, err = s.subfolder("npm"); err != nil {
		return "", "", err
	}
	marker, wanted := folder+".installed", spec+"\n"+s.box.Runtimes()
	if have, _ := os.ReadFile(marker); string(have) != wanted {
		_ = os.Remove(marker)
		if err = cmp.Or(sandbox.Remove(folder), os.Mkdir(folder, 0o700)); err == nil {
			err = s.runNPM(ctx, folder, spec)
		}
		if err == nil {
			err = os.WriteFile(marker, []byte(wanted), 0o600)
		}
		if err != nil {
			return "", "", err
		}
	}
	name := programOf(folder)
	if name == "" {
		return "", "", &skills.Problem{What: spec + " has no one program to run.", Fix: "Install it yourself, and give the program's absolute path in command."}
	}
	return filepath.Join(folder, "node_modules", ".bin", name), folder, nil
}

func (s *server) runNPM(ctx context.Context, folder, spec string) error {
	config := s.box.Config()
	registry := foreign.WebURL(config.NPMRegistry)
	port := cmp.Or(registry.Port(), map[string]string{"http": "80", "https": "443"}[registry.Scheme])
	result, err := s.box.Run(ctx, sandbox.Job{
		Command:   []string{"npm", "install", "--prefix", ".", "--no-audit", "--no-fund", "--no-update-notifier", "--", spec},
		Workspace: folder, Execution: s.Execution, Timeout: installTime,
		Secrets: map[string]string{"npm_config_registry": config.NPMRegistry}, // it may hold a login
		Hosts:   slices.Concat([]string{net.JoinHostPort(registry.Hostname(), port)}, config.IndexHosts, s.Hosts),
	})
	if err != nil || result.Exit == 0 {
		return err
	}
	return &skills.Problem{
		What: "npm could not install " + spec + lastWords(result.Stderr+" "+result.Limit),
		Fix:  cmp.Or(grantHint(result.Blocked), "Check the package's name and skills.npm_registry."),
	}
}

type manifest struct {
	Name         string            `json:"name"`
	Bin          json.RawMessage   `json:"bin"`
	Dependencies map[string]string `json:"dependencies"`
}

// programOf chooses as npx does: the package's only program, or the one of the package's name.
func programOf(folder string) string {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return ""
	}
	defer root.Close()
	read := func(name string) manifest {
		data, _ := root.ReadFile(path.Join(name, "package.json")) // without it there is no program
		return foreign.Loosely[manifest](data)
	}
	for dependency := range read(".").Dependencies {
		installed := read(path.Join("node_modules", dependency))
		programs, usual := foreign.Loosely[map[string]string](installed.Bin), path.Base(installed.Name)
		if programs[usual] != "" || foreign.Loosely[string](installed.Bin) != "" {
			return usual
		}
		if files := slices.Compact(slices.Collect(maps.Values(programs))); len(files) == 1 {
			return path.Base(slices.Min(slices.Collect(maps.Keys(programs))))
		}
	}
	return ""
}
