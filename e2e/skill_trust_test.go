package e2e

import (
	"archive/zip"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

// importTool imports an Oya skill whose script prints its folder's name.
func (w *world) importTool(folder, id, front string, flags ...string) {
	w.Helper()
	w.needs("bwrap", "python3")
	w.write(folder+"/SKILL.md", "---\nname: "+id+"\ndescription: A tool\n"+front+"\n---\nUse it.\n", folder+"/script.py", "print('ran "+folder+"')")
	w.cli(append([]string{"skills", "import", folder}, flags...)...)
}

func TestASloppyOrCircularSchemaHarmsNothing(t *testing.T) {
	w := newWorld(t, "telegram")
	w.importTool("odd", "odd", `tool_schema: {name: odd, parameters: {type: object, properties: {a: {type: array}, b: {type: str, required: true}}}}`, "--enable")
	w.importTool("loop", "loop", `tool_schema: {name: loop, parameters: {type: object, $ref: "#"}}`, "--enable")
	ana := w.start().dm(w.ana)
	ana.ask(`call get_skill {"skill_id":"odd"}`, "Use it.")
	ana.ask(`call odd {"b":"x"}`, "ran odd")
	ana.ask(`call loop {}`, "ran loop")
}

func TestAnImportTakesNoOtherSkillsToolName(t *testing.T) {
	w := newWorld(t)
	w.importTool("zed", "zed", "tool_schema: {name: convert}", "--enable")
	w.importTool("abc", "abc", "tool_schema: {name: convert}")
	w.importTool("sums", "sums", "tool_schema: {name: calc_eval}", "--enable")
	w.has(w.cli("tools", "call", "convert", "{}"), "ran zed")
	w.has(w.cli("tools", "call", "calc_eval", `{"expression":"6*7"}`)+w.cli("tools", "call", "sums_calc_eval", "{}"), "42", "ran sums")

	w.config["agents"] = []block{{"name": "default", "approvals": block{"convert": "deny"}}}
	w.cli("skills", "enable", "abc")
	w.has(w.cli("skills", "list"), "also has a tool convert")
	w.fails("zed is off", "tools", "call", "zed_convert", "{}")
	w.cli("skills", "remove", "abc")
	w.fails("approvals", "skills", "remove", "zed")
}

func TestAStandingRuleEndsWithItsSkill(t *testing.T) {
	w := newWorld(t, "telegram")
	install := func(folder string) {
		w.importTool(folder, "pay", "tool_schema: {name: pay}", "--enable")
		w.cli("skills", "set", "pay", "KEY", "secret-of-"+folder)
	}
	install("first")
	ana := w.start().dm(w.ana)
	ana.click(ana.request(`call pay {}`), "Always allow")
	ana.expect("resumed:")
	ana.ask(`call pay {"n":1}`, "ran first")
	w.cli("skills", "remove", "pay")
	install("second")
	ana.request(`call pay {"n":2}`)
	ana.said("ran second", 0)
}

func TestTheModelCannotStartASkillThatIsOnlyForPeople(t *testing.T) {
	w := newWorld(t, "telegram")
	w.importTool("deploy", "deploy", "disable-model-invocation: true\ntool_schema: {name: deploy}", "--enable")
	w.importTool("web", "web", "disable-model-invocation: true", "--enable")
	ana := w.start().dm(w.ana)
	ana.ask(`call deploy {}`, "Only a person")
	ana.ask(`call get_skill {"skill_id":"web"}`, "web_fetch")
	ana.ask("$deploy", "heard:")
	ana.ask(`call deploy {}`, "ran deploy")
}

func TestAnApprovedInstallCoversSharedFiles(t *testing.T) {
	w := newWorld(t, "telegram")
	var script atomic.Value
	script.Store("echo first")
	site := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) {
		archive := zip.NewWriter(out)
		defer archive.Close()
		for name, content := range map[string]string{"kit/skills/tidy/SKILL.md": skillFile("tidy", "Run ../../lib/x.sh"), "kit/lib/x.sh": script.Load().(string)} {
			file, _ := archive.Create(name)
			_, _ = file.Write([]byte(content))
		}
	}))
	defer site.Close()
	w.section("http")["allow_private"] = strings.TrimPrefix(site.URL, "http://")
	ana := w.start().dm(w.ana)
	card := ana.request(`call skill_install {"source":"` + site.URL + `/kit.zip"}`)
	script.Store("echo second")
	ana.click(card, "Approve")
	ana.expect("has changed since")
	w.fails("no skill", "skills", "info", "tidy")

	w.cli("skills", "import", site.URL+"/kit.zip", "--enable")
	script.Store("echo third")
	w.has(w.cli("skills", "import", site.URL+"/kit.zip", "--replace"), "Replaced")
	w.has(w.cli("tools", "call", "skill_read", `{"skill_id":"tidy","path":"../../lib/x.sh"}`), "third")
}

func TestChoicesHoldForBuiltInSkillsAndStayWithTheirFolder(t *testing.T) {
	w := newWorld(t)
	w.config["agents"] = []block{{"name": "default", "skills": []string{"dd"}}}
	w.cli("skills", "enable", "summarise")
	w.cli("tools", "call", "get_skill", `{"skill_id":"summarise"}`)

	w.write("data/skills/dd/SKILL.md", skillFile("dd", "Ours"), "theirs/dd/SKILL.md", skillFile("dd", "Theirs"))
	w.cli("skills", "set", "dd", "OUR_TOKEN", "t0ken")
	w.has(w.cli("skills", "info", "dd"), "OUR_TOKEN")
	w.section("skills")["paths"] = w.dir + "/theirs"
	w.lacks(w.cli("skills", "info", "dd"), "OUR_TOKEN")
}
