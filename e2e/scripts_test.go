package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"errand/internal/emulator"
)

func TestAnOyaToolGetsItsSettingsAndSendsItsFile(t *testing.T) {
	w := newWorld(t, "telegram").needs("bwrap", "python3")
	w.cli("skills", "import", corpus(t, "dialects", "oya"))
	w.fails("EXPENSE_SIGNING_KEY", "skills", "check", "expense-report")
	if r := w.try("test\n", "skills", "enable", "expense-report"); r.code != 0 || !strings.Contains(r.stderr, "Signs the report") {
		t.Fatalf("got %+v", r)
	}
	w.fails("EUR", "skills", "set", "expense-report", "currency", "JPY")
	w.cli("skills", "set", "expense-report", "file_name", "lisbon")
	w.cli("skills", "check", "expense-report")

	ana := w.start().dm(w.ana)
	ana.click(ana.request(`call expense_report {"title":"Lisbon","items":[{"label":"Night train","amount":89.5},{"label":"Hotel Sol","amount":240},{"label":"Team lunch","amount":42.25}]}`), "Approve")
	if file := ana.expectFile(); file.Name != "lisbon.csv" || !strings.Contains(string(file.Data), "lodging,240.00,EUR") {
		t.Fatalf("got %s with %s", file.Name, file.Data)
	}
	w.has(seen(ana.expect("resumed:")), "371.75", "07ca537084ea")
}

func TestAConfinedCommandNeedsNoApproval(t *testing.T) {
	w := newWorld(t, "telegram").needs("bwrap")
	w.cli("skills", "import", corpus(t, "dialects", "oscova"), "--enable")
	ana := w.start().dm(w.ana)
	folder := w.find(ana.ask(`call get_skill {"skill_id":"word-count"}`, "Its folder is"), `Its folder is (\S+)`)
	ana.ask(`call shell_run {"skill_id":"word-count","command":"echo count=$(`+folder+`/scripts/count.sh one 'two three')"}`, "count=3")

	ana.post(emulator.Post{Text: `call shell_run {"command":"tr a-z A-Z < $(find . -name in.txt) > out.txt"}` + "\n" + `call shell_send_file {"path":"out.txt"}`,
		Files: []emulator.File{{Name: "in.txt", MIME: "text/plain", Data: []byte("quiet")}}})
	if file := ana.expectFile(); string(file.Data) != "QUIET" {
		t.Fatalf("got %q", file.Data)
	}
	ana.expect("result:")
	w.lacks(w.dm(w.ben).ask(`call shell_run {"command":"cat out.txt `+w.dir+`/config.yaml; ls `+w.dir+`/data"}`, "result:"), "QUIET", "gateways", "errand.db")
	ana.said("Approve?", 0)
}

func TestABlockedHostGoesToAnOwnerAndCommandsThenAskForTheTask(t *testing.T) {
	w := newWorld(t, "telegram").needs("bwrap", "curl", "jq")
	var visits atomic.Int64
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"status":"green %d"}`, visits.Add(1))
	}))
	defer site.Close()
	w.cli("skills", "import", corpus(t, "dialects", "omniagent"), "--enable")
	w.has(w.cli("skills", "list"), "JSON_PEEK_URL")
	w.try(site.URL+"/status-4711\n", "skills", "set", "json-peek", "JSON_PEEK_URL")
	ana, ben := w.start().dm(w.ana), w.dm(w.ben)
	ana.ask("/help", "Start afresh")
	const peek = `call shell_run {"skill_id":"json-peek","command":"echo $JSON_PEEK_URL; curl -fsS $JSON_PEEK_URL | jq .status"}`

	ben.click(ben.request(peek), "Allow for this task")
	w.lacks(seen(ben.expect("resumed:")), "status-4711")
	grant := ana.card()
	w.has(seen(grant), "json-peek", strings.TrimPrefix(site.URL, "http://"))
	if visits.Load() != 0 {
		t.Fatal("the host was reached before its grant")
	}
	ana.click(grant, "Approve")
	ben.expect("can now reach")
	ben.ask(peek, "green 1")

	ben.ask("/new", "Started afresh")
	ben.request(peek)
	w.cli("skills", "loosen", "json-peek")
	ben.ask(peek, "green 2")
}

func TestOtherExecutionModes(t *testing.T) {
	w := newWorld(t).needs("sh")
	run := []string{"tools", "call", "shell_run", `{"command":"echo key=$OPENAI_API_KEY."}`}
	w.env = append(w.env, "OPENAI_API_KEY=inherited")
	w.section("skills")["execution"] = "disabled"
	w.fails("execution", append(run, "--yes")...)
	w.section("skills")["execution"] = "host"
	w.fails("--yes", run...)
	w.has(w.cli(append(run, "--yes")...), "key=.")
}
