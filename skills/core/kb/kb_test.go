package kb_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"errand/internal/egress"
	"errand/internal/extract"
	"errand/internal/files"
	"errand/internal/store/storetest"
	"errand/memory"
	"errand/skills"
	"errand/skills/core/kb"
)

const samples = "../../../internal/extract/testdata/"

type chat struct {
	*testing.T
	skill skills.Skill
	call  *skills.Call
}

func newChat(t *testing.T, config egress.Config) chat {
	db := storetest.Open(t)
	return chat{t, kb.Skill(memory.NewEngine(db, nil), extract.New(t.TempDir()), egress.New(config)), &skills.Call{
		Agent: "a", Asker: skills.Person{ID: 1, Owner: true, Zone: time.UTC}, Room: skills.Room{ID: 1, Direct: true}, Files: files.Folder{DB: db, Conversation: 1},
	}}
}

// prepare returns the call's plan, and a function that runs it and returns its text or error.
func (c chat) prepare(tool, args string) (skills.Plan, func() string) {
	c.Helper()
	call := *c.call
	bound, err := c.skill.Tools[slices.IndexFunc(c.skill.Tools, func(t skills.Tool) bool { return t.Name == tool })].Bind(&call, json.RawMessage(args))
	if err != nil {
		c.Fatal(err)
	}
	call.Plan, err = bound.Prepare(c.Context())
	return call.Plan, func() string {
		var result skills.Result
		if err == nil {
			result, err = bound.Run(c.Context())
		}
		if err != nil {
			return "error: " + err.Error()
		}
		return result.Text
	}
}

func (c chat) want(tool, args, phrase string) (skills.Plan, string) {
	c.Helper()
	plan, run := c.prepare(tool, args)
	got := run()
	if !strings.Contains(got, phrase) {
		c.Errorf("%s %s: got %q, want %q", tool, args, got, phrase)
	}
	return plan, got
}

func (c chat) upload(name string, content io.Reader, team bool) (args string) {
	c.Helper()
	file, err := c.call.Files.Save(c.Context(), name, "", content)
	if err != nil {
		c.Fatal(err)
	}
	return fmt.Sprintf(`{"file":%q,"team":%t}`, file.Handle, team)
}

func (c chat) sample(name string) io.Reader {
	c.Helper()
	file, err := os.Open(samples + name)
	if err != nil {
		c.Fatal(err)
	}
	c.Cleanup(func() { _ = file.Close() })
	return file
}

func TestQuestionsOnRealPDFsGiveTheRightPage(t *testing.T) {
	c := newChat(t, egress.Config{})
	handbook := map[string]int{"When is first class allowed?": 1, "the ZURICH office": 1, "What is the allowance in Porto?": 2, "Is breakfast covered?": 2, "dinner with a customer": 2}
	for name, questions := range map[string]map[string]int{
		"libreoffice.pdf": handbook, "chromium.pdf": handbook,
		"tex.pdf": {"When is the channel dredged?": 1, "Where do visiting yachts moor?": 1, "cafe": 1, "When does the diesel pump close?": 2},
	} {
		c.want("kb_add", c.upload(name, c.sample(name), false), name+", 2 pages.")
		for question, page := range questions {
			_, got := c.want("kb_search", fmt.Sprintf(`{"query":%q}`, question), "keyword only")
			if _, hits, _ := strings.Cut(got, "\n\n"); !strings.HasPrefix(hits, fmt.Sprintf("[%s, page %d]\n", name, page)) {
				t.Errorf("%q, on page %d of %s: got %q", question, page, name, got)
			}
		}
		c.want("kb_remove", fmt.Sprintf(`{"document":%q}`, name), "Removed")
	}
	c.want("kb_add", c.upload("locked.pdf", c.sample("encrypted.pdf"), false), "password")
	c.want("kb_list", ``, "No documents")
}

func TestPlansNameTheDocumentItsScopeAndWhatItReplaces(t *testing.T) {
	c := newChat(t, egress.Config{})
	for _, step := range []struct {
		team    bool
		details string
	}{
		{true, "[{Document a.md} {Scope team}]"},
		{false, "[{Document a.md} {Scope personal}]"},
		{false, "[{Document a.md} {Scope personal} {Replaces #2 (personal) a.md, 1 passage}]"},
	} {
		plan, _ := c.want("kb_add", c.upload("a.md", strings.NewReader("# Keys\nAsk Ana."), step.team), "Added")
		if fmt.Sprint(plan.Details) != step.details || plan.NeedsOwner != step.team || plan.Quiet || plan.Effect != skills.Write {
			t.Errorf("got %+v", plan)
		}
	}
	c.want("kb_search", `{"query":"keys"}`, "[a.md, under Keys]\nAsk Ana.")
	c.want("kb_list", ``, "#3 (personal) a.md, 1 passage, added 2")
	c.want("kb_add", `{}`, "either a file or a URL")

	_, late := c.prepare("kb_remove", `{"document":"a.md"}`)
	own, _ := c.want("kb_remove", `{"document":"a.md"}`, "Removed #3 (personal) a.md.")
	if got := late(); !strings.Contains(got, "changed") {
		t.Errorf("the plan for the person's document reached the team's: %s", got)
	}
	if teams, _ := c.want("kb_remove", `{"document":"#1"}`, "Removed #1 (team) a.md."); own.NeedsOwner || !teams.NeedsOwner {
		t.Errorf("got %+v and %+v", own, teams)
	}
	c.want("kb_search", `{"query":"keys"}`, "Nothing found")
}

func TestAURLIsFetchedOnlyByRun(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) > 1 {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprint(w, "<h1>Parking</h1><p>Visitors use level two. You sent &#115;ecret-value-123.</p>")
	}))
	defer server.Close()
	url, host := server.URL+"/page?id=1", server.Listener.Addr().String()
	args := fmt.Sprintf(`{"url":%q}`, url)
	newChat(t, egress.Config{}).want("kb_add", args, "allow_private")

	c := newChat(t, egress.Config{AllowPrivate: []string{host}, Credentials: []egress.Credential{{Host: host, Header: "X-Key", Value: "secret-value-123"}}})
	if plan, _ := c.prepare("kb_add", args); !slices.Equal(plan.URLs, []string{url}) || requests.Load() > 0 {
		t.Fatalf("got %+v after %d requests", plan, requests.Load())
	}
	c.want("kb_add", args, "Added #1 (personal) "+url)
	c.want("kb_add", args, "HTTP 404")
	if _, got := c.want("kb_search", `{"query":"visitor"}`, "Visitors use level two."); strings.Contains(got, "ecret-value") {
		t.Errorf("the credential was stored: %s", got)
	}
}
