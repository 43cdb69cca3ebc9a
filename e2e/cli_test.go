package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"errand/internal/emulator/model"
)

func TestTheEnvironmentAloneRunsATerminalChat(t *testing.T) {
	w := newWorld(t)
	w.config = nil
	w.fails("OPENAI_API_KEY", "run")
	w.fails("OPENAI_BASE_URL and BOT_MODEL", "chat", "-m", "hi")

	w.env = []string{"OPENAI_API_KEY= " + w.model.Key + " ", "OPENAI_BASE_URL=" + w.model.URL, "BOT_MODEL=" + model.Name}
	if r := w.try("one\r\n\n/new\ntwo"); r.code != 0 || !strings.HasPrefix(r.stdout, "heard: one\nStarted afresh") || !strings.HasSuffix(r.stdout, "\nheard: two\n") {
		t.Fatalf("got %+v", r)
	}
	databases, _ := filepath.Glob(filepath.Join(w.dir, "*", "*", "errand", "errand.db"))
	if len(databases) != 1 {
		t.Fatalf("databases in the user's data folder: %v", databases)
	}
	if info, err := os.Stat(databases[0]); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("the database is not private: %v, %v", info, err)
	}
}

func TestChatLastsBetweenCallsAndKeepsPeopleApart(t *testing.T) {
	for _, mode := range []string{"alone", "beside a daemon"} {
		t.Run(mode, func(t *testing.T) {
			w := newWorld(t, "telegram")
			if mode != "alone" {
				w.start()
			}
			if got := w.cli("chat", "--as", "kim", "-m", "the word is quince"); got != "heard: the word is quince\n" {
				t.Fatalf("got %q", got)
			}
			w.cli("chat", "--as", "kim", "-m", "again")
			w.has(w.prompt(), "quince")
			w.cli("chat", "--as", "lee", "-m", "again")
			w.lacks(w.prompt(), "quince")

			w.must(os.WriteFile(filepath.Join(w.dir, "in.txt"), []byte("uploaded words"), 0o600))
			out := w.cli("chat", "-f", "in.txt", "-m", `call files_create {"name":"out.md","content":"made words"}`)
			w.has(w.prompt(), "uploaded words")
			if made, _ := os.ReadFile(w.find(out, `\[file\] (.*)`)); string(made) != "made words" {
				t.Fatalf("the file holds %q", made)
			}

			w.cli("chat", "-m", "/remember the owner likes figs")
			if mode == "alone" {
				w.start()
			}
			w.dm(w.ana).ask("/memory", "figs")
		})
	}
}

func TestChatFailsWhenItCannotAnswer(t *testing.T) {
	w := newWorld(t)
	if r := w.try(strings.Repeat("x", 300<<10), "chat"); !strings.Contains(r.stdout, "over my limit of 256 KB") {
		t.Fatalf("got %.300q", r.stdout)
	}
	w.fails("no agent", "chat", "--agent", "other", "-m", "hi")
	w.model.Respond(func(model.Request) model.Reply { return model.Reply{Status: 404, Error: "no such model"} })
	w.fails("was not answered", "chat", "-m", "hi")
}

func TestToolsAndSkillsNeedNoModel(t *testing.T) {
	w := newWorld(t, "slack")
	delete(w.config, "llm")
	type tool struct {
		Name, Skill, Effect, Description string
		Parameters                       struct{ Type string }
	}
	var tools []tool
	w.must(json.Unmarshal([]byte(w.cli("tools", "list", "--json")), &tools))
	effects := map[string]string{}
	for _, listed := range tools {
		if effects[listed.Name] = listed.Effect; listed.Parameters.Type != "object" || listed.Description == "" || listed.Skill == "" {
			t.Errorf("incomplete: %+v", listed)
		}
	}
	if effects["memory_read"] != "read" || effects["memory_write"] != "write" || effects["slack_send"] != "send" || effects["discord_send"] != "" {
		t.Fatalf("effects: %v", effects)
	}

	type skill struct {
		ID, Tier, Source, Reason string
		Ready                    bool
	}
	var skills []skill
	w.must(json.Unmarshal([]byte(w.cli("skills", "list", "--json")), &skills))
	discord := skills[slices.IndexFunc(skills, func(s skill) bool { return s.ID == "discord" })]
	if !slices.Contains(skills, skill{"slack", "platform", "builtin", "", true}) || discord.Ready || !strings.Contains(discord.Reason, "DISCORD_BOT_TOKEN") {
		t.Fatalf("skills: %+v", skills)
	}

	w.has(w.cli("tools", "call", "memory_write", `{"fact":"Tea at five"}`), "Saved #1")
	w.has(w.cli("tools", "call", "memory_update", `{"id":1,"fact":"Tea at six"}`), "Updated #1")
	w.has(w.cli("tools", "call", "memory_read"), "Tea at six")
	w.fails("Invalid arguments", "tools", "call", "memory_write", "{")
	w.fails("DISCORD_BOT_TOKEN", "tools", "call", "discord_send", "{}")

	channel := w.in(w.NewGroup("ops", false, w.ana), w.ana)
	post := []string{"tools", "call", "slack_send", `{"to":"#ops","text":"lunch"}`}
	w.fails("--yes", post...)
	channel.said("lunch", 0)
	w.cli(append(post, "--yes")...)
	channel.said("lunch", 1)
}

func TestCheckTriesEveryCredential(t *testing.T) {
	w := newWorld(t, "telegram", "slack", "discord")
	w.model.Respond(callsFirstTool)
	w.has(w.cli("check"), "ok    model", "ok    telegram", "ok    slack", "ok    discord")
	w.model.Respond(func(model.Request) model.Reply {
		return model.Reply{Status: 401, Error: "Incorrect API key: " + w.model.Key}
	})
	w.has(w.cli("check", "--offline"), "ok    config")
	w.fails("FAIL  model", "check")
	w.config["timezon"] = "UTC"
	w.fails("timezone", "check", "--offline")
}

func callsFirstTool(request model.Request) model.Reply {
	if len(request.Tools) == 1 && request.Last().Role != "tool" {
		return model.Reply{Calls: []model.Call{{Name: request.Tools[0], Arguments: "{}"}}}
	}
	return obey(request)
}

func TestInitSetsUpALocalServer(t *testing.T) {
	w := newWorld(t)
	w.config = nil
	w.model.Imitate(model.Ollama)
	w.model.SetContextTokens(4096)
	w.model.Respond(callsFirstTool)
	if r := w.try("3\n", "init"); r.code == 0 || !strings.Contains(r.stderr, "nothing was written") {
		t.Fatalf("an unfinished init gave %+v", r)
	}

	r := w.try(w.model.URL+"\n\n1\n", "init")
	w.has(r.stdout, "1  "+model.Name, "calls tools", "4096 tokens", "OLLAMA_CONTEXT_LENGTH", "Wrote config.yaml")
	written, err := os.ReadFile(filepath.Join(w.dir, "config.yaml"))
	w.must(err)
	w.has(string(written), "context_tokens: 4096")
	w.has(w.cli("chat", "-m", "hi"), "heard: hi")
	w.fails("exists already", "init")
}
