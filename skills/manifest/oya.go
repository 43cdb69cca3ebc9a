package manifest

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"path"
	"slices"
	"strings"

	"errand/internal/text"
)

// A Tool is a function that an Oya skill offers the model.
type Tool struct {
	Name        string
	Description string
	Parameters  json.RawMessage // the JSON Schema of an object
}

func (p *Package) readOya(find finder, files fs.FS, dir string) {
	p.readSettings(find("config_schema"))
	schema, entryPoint := find("tool_schema"), find("entry_point").string()
	skillType := find("skill_type").string()
	if schema == nil && entryPoint == "" && !slices.Contains([]string{"sandbox", "tool", "mcp", "browser"}, skillType) {
		return
	}
	p.readRequirements(find("requirements"))
	for _, script := range []string{path.Clean(entryPoint), "scripts/main.py", "script.py"} {
		if fs.ValidPath(script) && isFile(files, path.Join(dir, script)) {
			p.Entry = script
			break
		}
	}
	if entryPoint != "" && p.Entry != path.Clean(entryPoint) {
		p.warn("The entry_point %s is not a file of this skill.", entryPoint)
	}
	named := map[string]bool{}
	for _, declared := range schema.list() {
		if tool := p.tool(cmp.Or(declared.get("function"), declared)); !named[tool.Name] {
			named[tool.Name] = true
			p.Tools = append(p.Tools, tool)
		}
	}
	if len(p.Tools) == 0 && p.Entry != "" {
		p.Tools = []Tool{p.tool(nil)}
	}
}

func (p *Package) tool(declared *value) Tool {
	parameters := &value{kind: mapping}
	parameters.set("type", nil) // so that it comes first
	for key, field := range declared.get("parameters").structure().all {
		if field != nil {
			parameters.set(key, field)
		}
	}
	parameters.set("type", &value{text: "object"})
	if !parameters.get("properties").is(mapping) {
		parameters.set("properties", &value{kind: mapping})
	}
	return Tool{
		Name:        cmp.Or(toolName(declared.get("name").string()), toolName(strings.ReplaceAll(p.ID, "-", "_"))),
		Description: cmp.Or(declared.get("description").string(), p.Description),
		Parameters:  parameters.json(),
	}
}

// toolName keeps to what every model provider accepts.
func toolName(name string) string {
	return text.Head(strings.Join(strings.FieldsFunc(name, func(r rune) bool { return r != '-' && notWord(r) }), "_"), maxID)
}

func (p *Package) readRequirements(declared *value) {
	for _, item := range declared.list() {
		for line := range strings.Lines(item.string()) {
			line, _, _ = strings.Cut(" "+line, " #")
			found := splitRequirements(strings.TrimSpace(line))
			if slices.ContainsFunc(found, func(requirement string) bool { return notWord(rune(requirement[0])) }) {
				p.warn("The requirements %q are ignored: only packages may be listed.", strings.TrimSpace(line))
				continue
			}
			p.Requirements = append(p.Requirements, found...)
		}
	}
}

// splitRequirements keeps "a>=1,<2", "a >= 1" and "a[x,y]" whole, and a marker with the last package.
func splitRequirements(line string) (found []string) {
	const operators = "<>=!~"
	line, marker, marked := strings.Cut(line, ";")
	var parts [][]string
	for _, word := range splitOutside(line, '[', ']') {
		if len(parts) == 0 {
			parts = [][]string{{word}}
			continue
		}
		last := &parts[len(parts)-1]
		before := (*last)[len(*last)-1]
		switch {
		case strings.ContainsAny(before[len(before)-1:], operators+"@"), word == "@":
			*last = append(*last, word)
		case !strings.ContainsAny(word[:1], operators):
			parts = append(parts, []string{word})
		case len(*last) > 1 || strings.ContainsAny(before, operators):
			*last = append(*last, ","+word)
		default:
			*last = append(*last, word)
		}
	}
	for _, part := range parts {
		found = append(found, strings.Join(part, ""))
	}
	if marked && len(found) > 0 {
		found[len(found)-1] += ";" + marker
	}
	return found
}
