package runner

import (
	"archive/tar"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"errand/skills/sandbox"
	"errand/skills/sandbox/sandboxtest"
)

// serveIndex makes c use a pip index and an npm registry of the packages that .ci/sandbox downloaded.
func serveIndex(t *testing.T, c *sandbox.Config) (requests *atomic.Int32) {
	cache, _ := os.UserCacheDir()
	folder := filepath.Join(cache, "errand-test", "packages-1")
	if _, err := os.Stat(folder); err != nil {
		sandboxtest.Missing(t, folder)
	}
	mux := http.NewServeMux()
	mux.Handle("/files/", http.StripPrefix("/files/", http.FileServer(http.Dir(folder))))
	mux.HandleFunc("/pip/{name}/", func(w http.ResponseWriter, r *http.Request) {
		wheels, _ := filepath.Glob(filepath.Join(folder, r.PathValue("name")+"-*.whl"))
		w.Header().Set("Content-Type", "text/html")
		for _, wheel := range wheels {
			fmt.Fprintf(w, `<!DOCTYPE html><a href="/files/%s">%[1]s</a>`, filepath.Base(wheel))
		}
	})
	mux.HandleFunc("/npm/{name...}", func(w http.ResponseWriter, r *http.Request) {
		name := r.PathValue("name")
		archives, _ := filepath.Glob(filepath.Join(folder, strings.NewReplacer("@", "", "/", "-").Replace(name)+"-[0-9]*.tgz"))
		if len(archives) == 0 {
			http.NotFound(w, r)
			return
		}
		manifest := manifestIn(t, archives[0])
		manifest["dist"] = fmt.Appendf(nil, `{"tarball":"http://%s/files/%s"}`, r.Host, filepath.Base(archives[0]))
		encoded, _ := json.Marshal(manifest)
		fmt.Fprintf(w, `{"name":%q,"dist-tags":{"latest":%s},"versions":{%[2]s:%s}}`, name, manifest["version"], encoded)
	})
	requests = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	c.PipIndex, c.NPMRegistry = server.URL+"/pip/", server.URL+"/npm/"
	return requests
}

func manifestIn(t *testing.T, archive string) map[string]json.RawMessage {
	manifest := map[string]json.RawMessage{}
	file, _ := os.Open(archive)
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	for entries := tar.NewReader(unzipped); err == nil && len(manifest) == 0; {
		var entry *tar.Header
		if entry, err = entries.Next(); err == nil && entry.Name == "package/package.json" {
			err = json.NewDecoder(entries).Decode(&manifest)
		}
	}
	if err != nil {
		t.Error(archive, err)
	}
	return manifest
}
