package runner

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"

	"errand/skills/sandbox"
	"errand/skills/sandbox/sandboxtest"
)

func TestPythonPackagesInstallOnceAndAFileComesBack(t *testing.T) {
	sandboxtest.Confined(t, func(t *testing.T, c sandbox.Config) {
		requests := serveIndex(t, &c)
		r := newRig(t, c)
		r.skill.Requirements = []string{"roman>=4,<5"}
		r.skill.Variables = map[string]string{"PIP_NO_INDEX": "1", "UV_OFFLINE": "1"} // would break an installer that got them
		r.write("requirements.txt", "inflection==0.5.1 # plurals\n")
		r.write("script.py", `#!/usr/bin/python3
# /// script
# dependencies = ["cowsay"]
# ///
import cowsay, inflection, os, roman
open('out.txt', 'w').write(roman.toRoman(int(os.environ['INPUT_N'])) + inflection.pluralize(' cat'))
print('A2ABASEAI_FILE: out.txt')`)
		r.wantFiles(r.run(r.entry(`{"n":14}`)), "out.txt=XIV cats")
		installed := requests.Load()
		r.wantText(r.command("demo", `INPUT_N=9 uv run script.py >/dev/null; cat out.txt`), "IX cats")
		if requests.Load() != installed {
			t.Error("it installed again")
		}
		if c.Execution != sandbox.Host {
			r.wantText(r.command("demo", `touch "$VIRTUAL_ENV/x" 2>/dev/null || echo read-only`), "read-only")
		}
	}, sandbox.Host)
}

func TestNodePackagesServeJavaScriptAndTypeScript(t *testing.T) {
	sandboxtest.Confined(t, func(t *testing.T, c sandbox.Config) {
		serveIndex(t, &c)
		r := newRig(t, c)
		r.write("package.json", `{"dependencies":{"is-number":"^7"}}`)
		r.write("scripts/a.js", `console.log(require('is-number')(1))`)
		r.write("scripts/b.mjs", `import isNumber from 'is-number'; console.log(isNumber('x'))`)
		r.write("scripts/c.ts", "#!/usr/bin/env npx ts-node\nimport isNumber from 'is-number'; const n: number = 3; console.log(n, isNumber(n))")
		r.wantText(r.command("demo", `scripts/a.js; node "$SKILL_DIR/scripts/b.mjs"; ./scripts/c.ts`), "true\nfalse\n3 true")
		r.skill.Entry = "scripts/b.mjs"
		r.wantText(r.entry(`{}`), "false")
	}, sandbox.Host)
}

func TestAnUndeclaredImportIsProposedAndWorksOnceApproved(t *testing.T) {
	t.Parallel()
	c := sandboxtest.Config(t, sandbox.Bubblewrap)
	serveIndex(t, &c)
	r := newRig(t, c)
	command := r.command("demo", `python -c 'import cowsay; print(cowsay.__version__)'; node -p 'require("is-number")(1)'`)
	r.wantProposals(r.run(command), `skill_add_packages{"skill_id":"demo","packages":["pip:cowsay","npm:is-number"]}`)
	r.skill.Packages = []string{"pip:cowsay", "npm:is-number"}
	r.wantText(command, "6.1\ntrue")
}

func TestAnInstallerReachesOnlyTheIndex(t *testing.T) {
	t.Parallel()
	c := sandboxtest.Config(t, sandbox.Bubblewrap)
	serveIndex(t, &c)
	var reached atomic.Bool
	own := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer own.Close()
	r := newRig(t, c)
	r.skill.Hosts = []string{own.Listener.Addr().String()}
	r.write("package.json", `{"dependencies":{"x":"`+own.URL+`/x.tgz"}}`)
	r.wantError(r.command("demo", "true"), "The installer was refused "+r.skill.Hosts[0])
	if reached.Load() {
		t.Error("the installer used the skill's grant")
	}
	r.write("package.json", `{"dependencies":{"absent":"1"}}`)
	r.wantError(r.command("demo", "true"), "404")
}

func TestOfflineRefusesThePublicIndexes(t *testing.T) {
	r := newRig(t, sandbox.Config{})
	r.runner.Offline, r.skill.Requirements = true, []string{"roman"}
	r.wantError(r.command("demo", "true"), "the bot is offline")
}

func TestDeclaredDependencies(t *testing.T) {
	r := newRig(t, sandbox.Config{})
	r.skill.Packages = []string{"npm:@scope/name@^2", "pip:a"}
	r.write("requirements.txt", "# all\r\n--index-url https://x.test\n-e .\n-r more.txt\n-r ../../../x\nb==1 \\\n  --hash=sha256:00\nc ; python_version > '3'\n")
	r.write("more.txt", "a\n-r requirements.txt")
	r.write("templates/requirements.txt", "unrelated")
	r.write("scripts/x.py", "# /// script\r\n# requires-python = \">=3\"\r\n# dependencies = [\r\n#   \"d[x,y]>=1\", # it's \"needed\"\r\n#   'e',\r\n# ]\r\n# ///\r\n")
	n, err := declared(r.skill, r.skill.folder(), []string{"requirements.txt", "templates/requirements.txt", "scripts/x.py"})
	if want := []string{"a", "b==1", "c ; python_version > '3'", "d[x,y]>=1", "e"}; err != nil || !slices.Equal(n.pip, want) || n.npm["@scope/name"] != "^2" {
		t.Errorf("%q, %v", n, err)
	}
}

func TestMissingPackages(t *testing.T) {
	got := missingPackages(`No module named 'PIL.Image'; No module named yaml; No module named '_tkinter'; Cannot find package '@a/b' imported;
		Cannot find module 'lodash/fp'; Cannot find module './local'; Cannot find module '/workspace/x.js'; No module named 'yaml'`)
	if want := []string{"pip:pillow", "pip:pyyaml", "npm:@a/b", "npm:lodash"}; !slices.Equal(got, want) {
		t.Error(got)
	}
}
