package library

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"errand/internal/emulator/github"
)

func withGitHub(t *testing.T, config Config) (*Library, *github.Server) {
	server := github.Start()
	t.Cleanup(func() {
		server.Close()
		equal(t, "violations", server.Violations(), nil)
	})
	config.APIURL = server.URL
	return open(t, config, Host{}), server
}

func TestWaysToNameARepository(t *testing.T) {
	l, server := withGitHub(t, Config{})
	server.Push("acme/kit", "main", contents{"skills/a/SKILL.md": skill("a", ""), "skills/b c/SKILL.md": "Text.", "dist/z.skill": string(zipOf("SKILL.md", "Text."))})
	server.Push("acme/kit", "feature/x", contents{"SKILL.md": "Text.", "s/SKILL.md": skill("new", "")})
	const web = "https://github.com/acme/kit"
	for source, want := range (contents{
		"acme/kit": "a b-c", "github:acme/kit/skills/a": "a", "github.com/acme/kit.git": "a b-c", "acme/kit@feature/x": "kit new",
		web + "/tree/main/skills/b%20c/": "b-c", web + "/blob/main/skills/a/SKILL.md": "a", web + "/tree/feature/x/s": "new",
		web + "/archive/refs/heads/feature/x.tar.gz": "kit new", web + "/blob/main/dist/z.skill": "z",
	}) {
		batch := must(l.StageRemote(t.Context(), source, nil))
		equal(t, source, strings.Join(staged(batch), " "), want)
		equal(t, batch.Source, staged(must(l.Stage(t.Context(), batch.Source, nil))), staged(batch))
	}
	for source, want := range (contents{
		"acme/none": "no repository or branch", "acme/kit@gone": "no repository or branch", "acme/kit/docs": `no folder "docs"`,
		"acme/kit@../../user": "not a remote source", "acme/..": "not a remote source",
	}) {
		says(t, failure(l.StageRemote(t.Context(), source, nil)), want)
	}
}

func TestGitHubRefusals(t *testing.T) {
	l, server := withGitHub(t, Config{})
	server.Push("acme/kit", "main", contents{"SKILL.md": "Text."})
	server.MakePrivate("acme/kit")
	stage := func(token string) error {
		l.config.GitHubToken = token
		return failure(l.Stage(t.Context(), "acme/kit", nil))
	}
	says(t, stage("wrong"), "rejected the token")
	for range github.AnonymousLimit {
		says(t, stage(""), "if the repository is private")
	}
	says(t, stage(""), "rate limit", "UTC", "for a higher limit")
	server.FailDownloads(0, http.StatusBadGateway)
	err := stage(github.Token)
	says(t, err, "Cannot fetch")
	equal(t, "a token in the error", strings.Contains(err.Error(), github.DownloadToken), false)
	says(t, stage(github.Token), "502")
	ok(t, stage(github.Token))
}

func TestUpdate(t *testing.T) {
	l, server := withGitHub(t, Config{})
	files := contents{"a/SKILL.md": skill("a", ""), "b/SKILL.md": skill("a", "one\n../lib/run.py"), "b/old.txt": "old\n", "lib/run.py": "v1\n"}
	server.Push("acme/kit", "main", files)
	install(t, l, "acme/kit", Options{Provenance: "asked in chat"})
	ok(t, l.Set("a-2", "KEY", "x"))
	update := func() string {
		t.Helper()
		server.Push("acme/kit", "main", files)
		batch, diff, err := l.PlanUpdate(t.Context(), "a-2")
		ok(t, err)
		equal(t, "replaced", len(must(l.Import(batch, Options{Replace: true})).Replaced) == 1, diff != "")
		return diff
	}
	equal(t, "nothing new", update(), "")

	files["lib/run.py"] = "v2\x1b[2K\n"
	says(t, update(), "-v1\n+v2\ufffd[2K\n")
	equal(t, "a shared file", string(must(must(l.Find("a-2")).Read("../lib/run.py"))), files["lib/run.py"])

	files["a/SKILL.md"], files["b/SKILL.md"], files["b/logo.png"], files["b/empty"] = skill("a", "not asked for"), skill("a", "two"), "\x00\x01", ""
	delete(files, "b/old.txt")
	says(t, update(), "-one\n", "+two\n", "--- a/old.txt\n+++ /dev/null", "+(2 bytes, not shown", "+++ b/empty")
	e := must(l.Find("a-2"))
	equal(t, "after", []string{e.Body, e.Granted[0], e.Provenance, must(l.Find("a")).Body}, []string{"two", "KEY", "asked in chat", ""})

	delete(files, "b/SKILL.md")
	server.Push("acme/kit", "main", files)
	_, _, err := l.PlanUpdate(t.Context(), "a-2")
	says(t, err, "is no longer in https://github.com/acme/kit")
	must(l.Import(must(l.StageMarkdown(skill("m", ""))), Options{}))
	_, _, err = l.PlanUpdate(t.Context(), "m")
	says(t, err, "no origin")
}

func TestSearch(t *testing.T) {
	l, server := withGitHub(t, Config{})
	server.Push(defaultSource, "main", contents{
		"skills/pdf-forms/SKILL.md": skill("pdf-forms", ""), "skills/git/SKILL.md": skill("git", ""), "skills/broken/SKILL.md": "",
		"skills/c# docs/SKILL.md": "---\nname: docs\ndescription: Merge PDF files.\n---\n",
	})
	search := func(query string) (ids []string) {
		for _, hit := range must(l.Search(t.Context(), query)) {
			ids = append(ids, hit.ID)
		}
		return ids
	}
	equal(t, "by id first", search("PDF"), []string{"pdf-forms", "docs"})
	equal(t, "by most words", search("merge pdf"), []string{"docs", "pdf-forms"})
	equal(t, "none", search("kubernetes"), nil)
	equal(t, "requests", server.Requests(), 1)
	passTime(l, catalogLife)
	hit := must(l.Search(t.Context(), "merge"))[0]
	equal(t, "requests later", server.Requests(), 2)
	equal(t, hit.Source, install(t, l, hit.Source, Options{}).Added, []string{"docs"})

	l.config.Sources = []string{"acme/gone", defaultSource + "/skills/git"}
	hits, err := l.Search(t.Context(), "")
	says(t, err, "acme/gone")
	equal(t, "the other source", hits, []Found{{"git", "About git.", "https://github.com/github/awesome-copilot/tree/HEAD/skills/git"}})
}

func TestURLs(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/download":
			_, _ = w.Write(zipOf("SKILL.md", skill("a", "")))
		case "/huge.zip":
			w.Header().Set("Content-Length", "300000000")
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	guarded := 0
	l := open(t, Config{}, Host{Download: func(ctx context.Context, url string) (io.ReadCloser, error) {
		guarded++
		return download(ctx, url)
	}})
	says(t, failure(l.Stage(t.Context(), server.URL+"/none.zip", nil)), "404")
	says(t, failure(l.Stage(t.Context(), server.URL+"/huge.zip", nil)), "250 MiB")
	says(t, failure(l.Stage(t.Context(), strings.Replace(server.URL, "//", "//u:p@", 1), nil)), "password")
	equal(t, "an owner's URLs", guarded, 0)

	must(l.Import(must(l.StageRemote(t.Context(), server.URL+"/download?key=secret", nil)), Options{}))
	equal(t, "source", must(l.Find("a")).Source, server.URL+"/download")
	_, _, err := l.PlanUpdate(t.Context(), "a")
	ok(t, err)
	equal(t, "a model's URL, and its update", guarded, 2)

	l.host.Offline = true
	says(t, failure(l.Stage(t.Context(), server.URL+"/download", nil)), "offline")
}
