package runner

import (
	"archive/tar"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"errand/internal/files"
	"errand/internal/store/storetest"
	"errand/internal/text"
	"errand/skills"
	"errand/skills/sandbox"
)

// testImage and the packages come from .ci/sandbox.
const testImage = "localhost/errand-test:1"

func missing(t *testing.T, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal("this test needs " + what)
	}
	t.Skip("this test needs " + what + "; .ci/sandbox installs it")
}

// A harness is a runner with one skill, in a data folder beside a config file.
type harness struct {
	*testing.T
	*Runner
	skill      Skill
	configFile string
}

// inBothModes runs a test in real bubblewrap and in real Podman.
func inBothModes(t *testing.T, config sandbox.Config, test func(*harness)) {
	for _, mode := range []string{sandbox.Bubblewrap, sandbox.Container} {
		t.Run(mode, func(t *testing.T) {
			config := config
			config.Execution, config.Engine, config.EngineArgs, config.Image = mode, "podman", []string{"--runtime", "runc"}, testImage
			if _, err := exec.LookPath("bwrap"); err != nil && mode == sandbox.Bubblewrap {
				missing(t, "bwrap")
			}
			if mode == sandbox.Container && exec.Command("podman", "--runtime", "runc", "image", "exists", testImage).Run() != nil {
				missing(t, "podman, runc and the image "+testImage)
			}
			test(newHarness(t, config))
		})
	}
}

func newHarness(t *testing.T, config sandbox.Config) *harness {
	db := storetest.Open(t)
	cache := filepath.Join(db.Dir(), "cache")
	t.Cleanup(func() { _ = sandbox.Remove(cache) })
	h := &harness{T: t, configFile: filepath.Join(t.TempDir(), "config.yaml"), skill: Skill{ID: "demo", Root: filepath.Join(cache, "demo"), Settings: json.RawMessage("{}")}}
	h.skill.Dir = h.skill.Root
	h.must(os.WriteFile(h.configFile, []byte("token: config-secret"), 0o644))
	h.write("SKILL.md", "A skill.")
	h.Runner = &Runner{Sandbox: sandbox.New(config, cache, db.Dir(), h.configFile), DB: db, Dir: cache, Skill: func(*skills.Call, string) (Skill, error) { return h.skill, nil }}
	return h
}

func (h *harness) must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

// write adds files to the skill, given as name, content, name, content.
func (h *harness) write(pairs ...string) {
	for i := 0; i < len(pairs); i += 2 {
		name := filepath.Join(h.skill.Dir, pairs[i])
		h.must(os.MkdirAll(filepath.Dir(name), 0o755))
		h.must(os.WriteFile(name, []byte(pairs[i+1]), 0o644))
	}
}

func (h *harness) call(conversation int64) *skills.Call {
	return &skills.Call{Key: text.RandomHex(24), Conversation: conversation, Files: files.Folder{DB: h.DB, Conversation: conversation}}
}

// sh runs a command for the skill in conversation 1.
func (h *harness) sh(command string) skills.Result {
	h.Helper()
	result, err := h.command(h.Context(), h.call(1), shellArgs{Command: command, SkillID: "demo"})
	h.must(err)
	return result
}

func (h *harness) entry(name, arguments string) skills.Result {
	h.Helper()
	h.skill.Entry = name
	result, err := h.runEntry(h.Context(), h.call(1), h.skill, json.RawMessage(arguments))
	h.must(err)
	return result
}

func (h *harness) has(result skills.Result, wanted ...string) {
	h.Helper()
	for _, want := range wanted {
		if !strings.Contains(result.Text, want) {
			h.Fatalf("%q is missing from:\n%.2000s", want, result.Text)
		}
	}
}

func (h *harness) lacks(result skills.Result, unwanted ...string) {
	h.Helper()
	for _, word := range unwanted {
		if strings.Contains(result.Text, word) {
			h.Fatalf("%q must not be in:\n%.2000s", word, result.Text)
		}
	}
}

func (h *harness) content(file skills.File) string {
	data, err := io.ReadAll(files.Content(h.DB, file))
	h.must(err)
	return string(data)
}

// withIndex serves real packages from loopback, as pip's index and as npm's registry, and counts the requests.
func withIndex(t *testing.T) (sandbox.Config, *atomic.Int64) {
	cache, _ := os.UserCacheDir()
	folder := filepath.Join(cache, "errand-test", "packages-1")
	entries, err := os.ReadDir(folder)
	if err != nil {
		missing(t, "the packages in "+folder)
	}
	var requests atomic.Int64
	routes := http.NewServeMux()
	routes.Handle("/files/", http.StripPrefix("/files/", http.FileServer(http.Dir(folder))))
	routes.HandleFunc("/simple/{name}/", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), r.PathValue("name")+"-") {
				fmt.Fprintf(w, `<a href="/files/%s">%[1]s</a>`, entry.Name())
			}
		}
	})
	routes.HandleFunc("/npm/{name...}", func(w http.ResponseWriter, r *http.Request) {
		for _, entry := range entries {
			if manifest := packageJSON(filepath.Join(folder, entry.Name())); manifest["name"] == r.PathValue("name") {
				manifest["dist"] = map[string]string{"tarball": "http://" + r.Host + "/files/" + entry.Name()}
				_ = json.NewEncoder(w).Encode(map[string]any{
					"name": manifest["name"], "dist-tags": map[string]any{"latest": manifest["version"]}, "versions": map[string]any{manifest["version"].(string): manifest},
				})
				return
			}
		}
		http.NotFound(w, r)
	})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		routes.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return sandbox.Config{PipIndex: server.URL + "/simple/", NPMRegistry: server.URL + "/npm/"}, &requests
}

func packageJSON(tarball string) (manifest map[string]any) {
	file, err := os.Open(tarball)
	if err != nil {
		return nil
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return nil
	}
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		if err != nil || header.Name == "package/package.json" {
			_ = json.NewDecoder(archive).Decode(&manifest)
			return manifest
		}
	}
}
