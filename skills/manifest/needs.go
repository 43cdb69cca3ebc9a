package manifest

import (
	"cmp"
	"slices"
	"strings"
)

// Needs is what must be present where a skill's scripts run.
type Needs struct {
	Programs    []string // all of these
	AnyPrograms []string // one of these
	Env         []string // each is among the Variables too
	OS          []string // one of these, spelled as in runtime.GOOS
	MCP         []string
	Always      bool // waives every need but OS
}

// A Variable is an environment variable that a skill's scripts read.
type Variable struct {
	Name        string
	Description string
	Secret      bool
	Required    bool
}

// IsVariableName reports whether a shell can name such a variable.
func IsVariableName(name string) bool {
	return name != "" && (name[0] < '0' || name[0] > '9') && !strings.ContainsFunc(name, notWord)
}

func notWord(r rune) bool {
	return r != '_' && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9')
}

// A finder looks for a key in each place where some dialect keeps it.
type finder func(key string) *value

func (p *Package) finder() finder {
	metadata := p.front.get("metadata").structure()
	var places []*value
	for _, vendor := range []string{"openclaw", "clawdbot", "clawdis", "moltbot", "nanobot"} {
		places = append(places, metadata.get(vendor).structure())
	}
	places = append(places, metadata, p.front)
	return func(key string) *value {
		for _, place := range places {
			if found := place.get(key); found != nil {
				return found.structure()
			}
		}
		return nil
	}
}

func (p *Package) readNeeds(find finder, sidecar *value) {
	requires, prerequisites := find("requires"), find("prerequisites")
	p.Emoji = find("emoji").line()
	p.Always = find("always").flag(false)
	p.Programs = unique(requires.get("bins").words(), prerequisites.get("commands").words())
	p.AnyPrograms = unique(requires.get("anyBins").words())
	p.OS = systems(cmp.Or(find("os"), find("platforms")).words())
	for _, tool := range sidecar.get("dependencies").get("tools").list() {
		if name := tool.get("value").line(); name != "" && strings.EqualFold(tool.get("type").string(), "mcp") {
			p.MCP = append(p.MCP, name)
		}
	}
	for _, hint := range find("install").list() {
		p.InstallHints = append(p.InstallHints, installHints(hint)...)
	}

	for _, resource := range find("resource_requirements").list() {
		label, about := resource.get("name").line(), resource.get("description").line()
		p.addVariable(Variable{
			Name:        cmp.Or(resource.get("env_var"), resource).line(),
			Description: strings.Trim(label+": "+about, ": "),
			Secret:      resource.get("secret").flag(true),
			Required:    resource.get("required").flag(!resource.get("optional").flag(false)),
		})
	}
	for _, name := range unique(requires.get("env").words(), prerequisites.get("env_vars").words()) {
		if p.addVariable(Variable{Name: name, Secret: true, Required: true}) {
			p.Env = append(p.Env, name)
		}
	}
	if name := find("primaryEnv").line(); name != "" {
		p.addVariable(Variable{Name: name, Secret: true})
	}
}

func (p *Package) addVariable(v Variable) (added bool) {
	const most = 256
	switch {
	case !IsVariableName(v.Name):
		p.warn("%q is not the name of a variable and is ignored.", v.Name)
	case len(p.Variables) == most:
		p.warn("The variable %s is ignored: a skill may have %d.", v.Name, most)
	case !slices.ContainsFunc(p.Variables, func(known Variable) bool { return known.Name == v.Name }):
		p.Variables = append(p.Variables, v)
		return true
	}
	return false
}

// systems keeps the operating systems: some skills list assistants under platforms.
func systems(names []string) (known []string) {
	for _, name := range names {
		switch name = strings.ToLower(name); name {
		case "darwin", "macos", "mac", "osx":
			known = append(known, "darwin")
		case "win32", "windows", "win":
			known = append(known, "windows")
		case "linux", "freebsd", "openbsd", "android", "ios":
			known = append(known, name)
		case "all", "any":
			return nil
		}
	}
	return unique(known)
}

func installHints(hint *value) (hints []string) {
	if hint.is(scalar) {
		return []string{hint.line()}
	}
	for _, manager := range []string{"brew", "apt"} {
		if name := hint.get(manager).line(); name != "" {
			hints = append(hints, manager+" install "+name)
		}
	}
	what := cmp.Or(hint.get("formula"), hint.get("package"), hint.get("module"), hint.get("cask")).line()
	switch kind := hint.get("kind").line(); {
	case what == "" || kind == "":
		if other := cmp.Or(hint.get("url"), hint.get("label")).line(); other != "" && len(hints) == 0 {
			hints = append(hints, other)
		}
	case kind == "node", kind == "npm":
		hints = append(hints, "npm install -g "+what)
	case kind == "uv":
		hints = append(hints, "uv tool install "+what)
	default:
		hints = append(hints, kind+" install "+what)
	}
	return hints
}

// unique joins lists, keeping the first of each name.
func unique(lists ...[]string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Concat(lists...), func(name string) bool {
		repeated := seen[name]
		seen[name] = true
		return repeated
	})
}
