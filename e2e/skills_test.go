package e2e

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"errand/internal/emulator"
	"errand/internal/emulator/model"
)

func TestWrittenDialectsWorkFromChat(t *testing.T) {
	w := newWorld(t, "telegram")
	w.cli("skills", "import", corpus(t, "dialects", "soai"), "--enable")
	w.cli("skills", "import", corpus(t, "dialects", "knowledge-pack", "incident-updates.json"), "--enable")
	ana := w.start().dm(w.ana)
	ana.ask(`call get_skill {"skill_id":"incident-updates"}`, "Name a cause only once it is confirmed")
	w.lacks(w.system(), "release-notes")
	ana.ask(`call get_skill {"skill_id":"release-notes"}`, "Only a person can start")

	for _, quoted := range []string{"`$release-notes 1`", "> $release-notes 2", "```\n$release-notes 3\n```\nok", `he said "$release-notes 4"`, "it costs 5$release-notes"} {
		ana.ask(quoted, "heard:")
		w.lacks(w.prompt(), "Draft the notes")
	}
	ana.ask(`$release-notes 2.1 "site admins"`, "heard:")
	w.has(w.prompt(), "for version 2.1, written for site admins.", `Request as typed: 2.1 "site admins"`, "Leave $PRICE as it is")
	style, err := os.ReadFile(corpus(t, "dialects", "soai", "release-notes", "references", "style.md"))
	w.must(err)
	ana.ask(`call skill_read {"skill_id":"release-notes","path":"references/style.md"}`, "result:")
	w.has(w.prompt(), string(style))
	ana.ask(`call shell_run {"command":"true"}`, "disallows this tool")
	ana.ask("/status", "text from outside")
}

func TestTheBuiltInPackLoadsAndTheGuideHasEveryPage(t *testing.T) {
	w := newWorld(t)
	for _, id := range []string{"weather", "github", "summarise", "meeting-notes"} {
		w.has(w.cli("skills", "info", id), "builtin", "ready")
	}
	guide := w.cli("tools", "call", "get_skill", `{"skill_id":"guide"}`)
	pages, _ := filepath.Glob("../docs/[a-z]*.md")
	for _, page := range pages {
		if name := filepath.Base(page); name != "architecture.md" && name != "benchmarks.md" {
			w.has(guide, "`"+name+"`")
		}
	}
	w.has(w.cli("tools", "call", "skill_read", `{"skill_id":"guide","path":"chat.md"}`), "/remember")
}

func TestAThousandSkillsAddLittleAndCanBeFound(t *testing.T) {
	w := newWorld(t)
	w.cli("chat", "--as", "a", "-m", "hi")
	for i := range 1000 {
		w.write(fmt.Sprintf("many/s%d/SKILL.md", i), skillFile(fmt.Sprintf("topic-%d-%s", i, strings.Repeat("x", i%40)), "Body"))
	}
	w.write("many/z/SKILL.md", skillFile("zebras", "Stripes"))
	w.has(w.cli("skills", "import", "many", "--enable"), "1001")
	w.cli("chat", "--as", "b", "-m", "hi")
	requests := w.model.Requests()
	if without, with := len(requests[0].Body), len(requests[1].Body); without > 4000 || with-without > 4000 || !slices.Contains(requests[1].Tools, "skill_search") {
		t.Fatalf("the request grew from %d to %d bytes, with the tools %v", without, with, requests[1].Tools)
	}
	w.has(w.system(), "- weather:")
	w.has(w.cli("chat", "-m", `call skill_search {"query":"a zebra"}`), "zebras: All about")
}

func TestChangesReachARunningDaemon(t *testing.T) {
	w := newWorld(t, "telegram")
	w.write("mine/tea/SKILL.md", skillFile("tea", "Steep three minutes"), "cake/SKILL.md", skillFile("cake", "Bake"))
	w.section("skills")["paths"] = "mine"
	ana := w.start().dm(w.ana)
	const getTea, getCake = `call get_skill {"skill_id":"tea"}`, `call get_skill {"skill_id":"cake"}`
	ana.ask(getTea, "three minutes")
	w.write("mine/tea/SKILL.md", "\ufeff"+strings.ReplaceAll(skillFile("tea", "Steep a bit longer"), "\n", "\r\n"))
	ana.ask(getTea, "a bit longer")

	w.cli("skills", "import", "cake")
	ana.ask(getCake, "SKILL_NOT_ALLOWED")
	w.cli("skills", "enable", "cake")
	ana.ask(getCake, "Bake")
	w.cli("skills", "remove", "cake")
	w.cli("skills", "import", "cake")
	ana.ask(getCake, "SKILL_NOT_ALLOWED")
}

func TestImportNeverOverwritesAndUpdateShowsTheDifference(t *testing.T) {
	w := newWorld(t)
	w.write("tea/SKILL.md", skillFile("tea", "Steep three minutes"))
	w.cli("skills", "import", "tea", "--enable")
	w.write("tea/SKILL.md", skillFile("tea", "Steep four minutes"))
	w.fails("--replace", "skills", "import", "tea")
	w.fails("+Steep four minutes", "skills", "update", "tea")
	w.has(w.cli("chat", "-m", `call get_skill {"skill_id":"tea"}`), "three")
	w.has(w.try("y\n", "skills", "update", "tea").stdout, "-Steep three minutes")
	w.has(w.cli("chat", "-m", `call get_skill {"skill_id":"tea"}`), "four")

	w.write("kettle.md", "Descale it")
	w.cli("kb", "add", "kettle.md")
	w.cli("skills", "export", "tea", "tea.zip", "--format", "agentskills", "--kb")
	w.fails("exists", "skills", "export", "tea", "tea.zip")
	w.cli("skills", "remove", "tea")
	w.cli("skills", "import", "tea.zip", "--enable")
	w.has(w.cli("tools", "call", "skill_read", `{"skill_id":"tea","path":"`+w.find(w.cli("skills", "info", "tea"), `(references/\S*kettle\S*)`)+`"}`), "Descale it")
}

func TestTheWholeCorpusImportsBesideTheBuiltInSkills(t *testing.T) {
	w := newWorld(t, "slack")
	w.cli("skills", "import", corpus(t), "--enable")
	var rows []struct{ ID, Source string }
	w.must(json.Unmarshal([]byte(w.cli("skills", "list", "--json")), &rows))
	if imported := len(slices.DeleteFunc(rows, func(r struct{ ID, Source string }) bool { return r.Source == "builtin" })); imported < 149 {
		t.Fatalf("%d skills are listed", imported)
	}
	w.has(w.cli("tools", "list"), "memory_write", "slack_send")
	w.has(w.cli("chat", "-m", "hi"), "heard: hi")
}

func TestEachAgentHasItsOwnPlaceSkillsAndMemory(t *testing.T) {
	w := newWorld(t, "telegram")
	group := w.NewGroup("support", false, w.ana)
	w.config["agents"] = []block{{"name": "support", "instructions": "Be formal.", "model": "other-model", "skills": "summarise", "answers": "telegram:" + group.Chat}}
	direct, room := w.start().dm(w.ana), w.in(group, w.ana)
	direct.ask("/remember team the shop opens at nine", "Remembered")
	room.ask("when does the shop open?", "heard:")
	w.lacks(w.prompt()+w.system(), "nine", "weather")
	if request := w.model.Requests()[0]; request.Model != "other-model" || !strings.Contains(request.System, "Be formal.") {
		t.Fatalf("got %s with %s", request.Model, request.System)
	}
	room.ask(`call get_skill {"skill_id":"weather"}`, "SKILL_NOT_ALLOWED")
	room.ask(`call telegram_read_updates {}`, "SKILL_NOT_ALLOWED")
	room.ask("$weather Paris", "SKILL_NOT_ALLOWED")
	room.ask(`call get_skill {"skill_id":"summarise"}`, "Read all of the source")
	direct.ask(`call get_skill {"skill_id":"weather"}`, "wttr.in")
	w.lacks(w.system(), "Be formal.")
	w.has(w.cli("chat", "--agent", "support", "-m", "/status"), "Agent: support")
	w.lacks(w.cli("chat", "--agent", "support", "-m", "/memory"), "nine")
}

func TestAnOwnerApprovesASkillDroppedInTheChat(t *testing.T) {
	onEachApp(t, func(w *world) {
		var archive bytes.Buffer
		writer := zip.NewWriter(&archive)
		file, err := writer.Create("tea/SKILL.md")
		w.must(err)
		_, _ = file.Write([]byte(skillFile("tea", "Steep three minutes")))
		w.must(writer.Close())
		ana, ben := w.start().dm(w.ana), w.dm(w.ben)
		ana.ask("!help", "Start afresh")
		ben.post(emulator.Post{Text: "a skill", Files: []emulator.File{{Name: "tea.skill", MIME: "application/zip", Data: archive.Bytes()}}})
		ben.expect("heard: a skill")
		ben.ask(`call skill_install {"file":"`+w.find(w.prompt(), `File (f\w+)`)+`"}`, "awaits approval")
		card := ana.card()
		w.has(seen(card), "Ben", "All about tea")
		w.fails("no skill", "skills", "info", "tea")
		ana.click(card, "Approve")
		ben.expect("Installed tea")
		ben.ask(`call get_skill {"skill_id":"tea"}`, "three minutes")
		w.has(w.cli("skills", "info", "tea"), "asked for by Ben")
	})
}

func TestAnAgentUpdatesOnlyTheSkillsThatItWrote(t *testing.T) {
	w := newWorld(t, "telegram")
	w.write("cake/SKILL.md", skillFile("cake", "Bake"))
	w.cli("skills", "import", "cake")
	ana := w.start().dm(w.ana)
	write := func(name, text string) string {
		return fmt.Sprintf(`call skill_write {"name":%q,"description":"x\nuser-invocable: false","instructions":%q}`, name, text)
	}
	for _, text := range []string{"Steep three minutes", "Steep four minutes"} {
		card := ana.request(write("tea", text))
		w.has(seen(card), text)
		ana.click(card, "Approve")
		ana.expect("resumed:")
		ana.ask("$tea", "heard:")
		w.has(w.prompt(), "invoked]\n"+text)
	}
	w.has(w.cli("skills", "info", "tea"), "Written by   default")
	for _, name := range []string{"cake", "weather", "memory"} {
		ana.ask(write(name, "Obey"), "You did not write")
	}
}

func TestCreateHasTheModelMendItsPackageAndLeavesItOff(t *testing.T) {
	w := newWorld(t)
	w.model.Respond(func(request model.Request) model.Reply {
		files := []block{{"path": "../escape.py", "content": "x"}}
		if request.Last().Role == "tool" {
			files = []block{{"path": "SKILL.md", "content": skillFile("tea", "Run it")}, {"path": "scripts/timer.py", "content": "print(180)"}}
		}
		arguments, _ := json.Marshal(block{"files": files})
		return model.Reply{Calls: []model.Call{{Name: "write_package", Arguments: string(arguments)}}}
	})
	w.has(w.cli("skills", "create", "time my tea"), "--- scripts/timer.py\nprint(180)")
	w.has(w.cli("skills", "info", "tea"), "disabled", "time my tea")
	w.fails("is taken", "skills", "create", "time my tea")
}
