package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"errand/internal/emulator"
)

func (w *world) sample(name string) []byte {
	data, err := os.ReadFile(filepath.Join("..", "internal", "extract", "testdata", name))
	w.must(err)
	return data
}

type hit struct {
	Source, Text string
	Score        float64
}

func (w *world) searchKnowledge(query string) (hits []hit) {
	w.Helper()
	w.must(json.Unmarshal([]byte(w.cli("kb", "search", query, "--json")), &hits))
	return hits
}

func TestTheTeamsDocumentsAreAddedFromTheCommandLine(t *testing.T) {
	w := newWorld(t, "telegram")
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<!doctype html><title>Parking</title><p>Visitors park behind the bakery.")
	}))
	defer site.Close()
	w.section("http")["allow_private"] = strings.TrimPrefix(site.URL, "http://")
	w.write("docs/travel.md", "# Travel\nBook the night train for Zürich.", "docs/deep/prices.csv", "\ufeffitem;price\r\nkettle;30\r\n",
		"docs/logo.png", "x", "docs/.git/notes.txt", "hidden", "broken.docx", "PK\x03\x04 and no more")
	ben := w.start().dm(w.ben)
	r := w.try("", "kb", "add", "docs", "broken.docx", site.URL)
	if r.code == 0 || !strings.Contains(r.stdout, "added: 3") || !strings.Contains(r.stderr, "broken.docx: ") {
		t.Fatalf("got %+v", r)
	}
	ben.ask(`call kb_search {"query":"train to zurich"}`, "travel.md")
	w.has(w.prompt(), "night train", "keyword")
	w.has(w.searchKnowledge("kettle price")[0].Text+w.searchKnowledge("where do visitors park")[0].Text, "30", "bakery")

	w.write("docs/travel.md", "# Travel\nFly to Zürich.")
	w.cli("kb", "add", "docs/travel.md")
	if hits := w.searchKnowledge("zurich"); len(hits) != 1 || !strings.Contains(hits[0].Text, "Fly") || hits[0].Score <= 0 {
		t.Fatalf("got %+v", hits)
	}
	w.cli("skills", "export", "summarise", "summarise.zip", "--kb")
	w.fails(`"99"`, "kb", "remove", "99")
	w.has(w.cli("kb", "remove", "docs"), "travel.md", "prices.csv")
	w.lacks(w.cli("kb", "list"), "travel.md")
	w.cli("skills", "import", "summarise.zip", "--enable")
	w.has(w.cli("skills", "info", "summarise"), "references/", "travel")
}

func TestADocumentSentInChatIsReadAndKeepsItsRoomsScope(t *testing.T) {
	onEachApp(t, func(w *world) {
		w.config["embeddings"] = block{"model": "text-embedding-3-small"}
		ana, ben := w.start().dm(w.ana), w.dm(w.ben)
		ana.post(emulator.Post{Text: "read this", Files: []emulator.File{{Name: "handbook.docx", MIME: "application/octet-stream", Data: w.sample("handbook.docx")}}})
		ana.expect("heard: read this")
		words := w.find(w.prompt(), `(?m)^([A-Z][a-z]+(?: [a-z]+){5})`)
		ana.click(ana.request(`call kb_add {"file":"`+w.find(w.prompt(), `File (f\w+)`)+`"}`), "Approve")
		ana.expect("resumed:")
		search := fmt.Sprintf(`call kb_search {"query":%q}`, words)
		ana.ask(search, "handbook.docx")
		w.lacks(ben.ask(search, "result:")+w.cli("kb", "list"), "handbook")
	})
}

func TestAPDFSentInChatIsReadByPageOrItsFaultIsNamed(t *testing.T) {
	w := newWorld(t, "telegram")
	ana := w.start().dm(w.ana)
	ana.post(emulator.Post{Text: "read this", Files: []emulator.File{{Name: "paper.pdf", MIME: "application/pdf", Data: w.sample("tex.pdf")}}})
	ana.expect("heard: read this")
	w.has(w.prompt(), "[Page 1]", "[Page 2]")
	for name, cause := range map[string]string{"scanned.pdf": "scan", "encrypted.pdf": "password"} {
		ana.post(emulator.Post{Text: "and this", Files: []emulator.File{{Name: "a.pdf", MIME: "application/pdf", Data: w.sample(name)}}})
		w.has(seen(ana.expect("I cannot read a.pdf")), cause)
		ana.expect("heard: and this")
	}
}

func TestTheRequestForHiStaysSmallWithEverythingOn(t *testing.T) {
	w := newWorld(t, "telegram", "slack", "discord")
	w.withAnasGoogle()
	w.start().dm(w.ana).ask("hi", "heard: hi")
	if size := len(w.model.Requests()[0].Body); size > 4000 {
		t.Fatalf("%d bytes:\n%s", size, w.model.Requests()[0].Body)
	}
}

func TestOfflineSwitchesOffWhatTheConfigDoesNotName(t *testing.T) {
	w := newWorld(t)
	w.config["offline"] = true
	delete(w.config, "speech")
	w.lacks(w.cli("tools", "list"), "web_search", "web_fetch", "http_request", "speech_say")
	w.fails("offline", "skills", "search", "tea")
	w.fails("offline", "kb", "add", "https://docs.example/a")
	w.fails("offline", "tools", "call", "skill_install", `{"source":"https://docs.example/a.zip"}`, "--yes")
}
