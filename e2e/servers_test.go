package e2e

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// npmServer returns the command of a server that .ci/mcp has installed.
func (w *world) npmServer(name string, args ...string) []string {
	home, _ := os.UserHomeDir()
	program := filepath.Join(cmp.Or(os.Getenv("ERRAND_MCP_SERVERS"), filepath.Join(home, ".cache", "errand", "mcp-servers")), "node_modules", ".bin", name)
	if _, err := os.Stat(program); err != nil {
		w.missing(name)
	}
	return append([]string{program}, args...)
}

func TestMCPServersWorkFromChat(t *testing.T) {
	w := newWorld(t, "telegram").needs("bwrap", "node")
	w.write("shared/note.txt", "the gate code is 4711")
	shared := filepath.Join(w.dir, "shared")
	w.config["mcp"] = []block{
		{"name": "all", "command": w.npmServer("mcp-server-everything"), "effects": block{"get-tiny-image": "read"}},
		{"name": "disk", "command": w.npmServer("mcp-server-filesystem", shared), "folders": shared, "trust_hints": true},
	}
	ana := w.start().dm(w.ana)
	ana.ask(`call get_skill {"skill_id":"all"}`, "all_echo")
	ana.click(ana.request(`call all_echo {"message":"ping"}`), "Approve")
	w.has(seen(ana.expect("resumed:")), "Echo: ping")

	ana.say(`call all_get-tiny-image {}`)
	ana.expectFile()
	ana.expect("heard: [Images from those results]")
	if requests := w.model.Requests(); requests[len(requests)-1].Last().Images != 1 {
		t.Fatal("the model did not see the image")
	}

	read := fmt.Sprintf(`call disk_read_text_file {"path":%q}`, filepath.Join(shared, "note.txt"))
	ana.ask(read, "4711")
	w.dm(w.ben).ask(read, "not open to this person")
}

func TestAnOpenAPIDocumentWorksFromChat(t *testing.T) {
	w := newWorld(t, "telegram")
	const key = "pets-key-0123456789"
	requests := make(chan string, 10)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests <- r.Method + " " + r.URL.Path + " " + r.Header.Get("Authorization")
		fmt.Fprint(w, `{"name":"Biscuit"}`)
	}))
	defer site.Close()
	w.write("pets.yaml", `openapi: 3.0.3
info: {title: Pets, version: "1"}
paths:
  /pets/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get: {operationId: get, summary: Get a pet}
    delete: {operationId: remove, summary: Remove a pet}
`)
	w.config["openapi"] = []block{{"name": "pets", "spec": "pets.yaml", "base_url": site.URL, "bearer_token": key}}
	w.secrets = append(w.secrets, key)
	ana := w.start().dm(w.ana)
	ana.ask(`call get_skill {"skill_id":"pets"}`, "pets_get")
	ana.ask(`call pets_get {"id":"7"}`, "Biscuit")
	card := ana.request(`call pets_remove {"id":"7"}`)
	if len(requests) != 1 || len(card.Buttons) != 2 {
		t.Fatalf("%d requests before approval, and the buttons %v", len(requests), card.Buttons)
	}
	ana.click(card, "Approve")
	ana.expect("resumed:")
	if got := []string{<-requests, <-requests}; !slices.Equal(got, []string{"GET /pets/7 Bearer " + key, "DELETE /pets/7 Bearer " + key}) {
		t.Fatalf("got %v", got)
	}
	w.lacks(w.prompt()+ana.transcript(), key)
}
