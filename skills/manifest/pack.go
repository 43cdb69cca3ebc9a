package manifest

import (
	"cmp"
	"fmt"
	"strings"

	"errand/skills"
)

// ParsePack reads a JSON knowledge pack.
func ParsePack(data []byte) (*Package, error) {
	source, err := asText("The knowledge pack", data)
	if err != nil {
		return nil, err
	}
	pack, err := parseJSON(source)
	if err != nil {
		return nil, &skills.Problem{What: fmt.Sprintf("The knowledge pack is not valid JSON: %v.", err), Fix: "Correct it and try again.", Cause: err}
	}
	id, name := pack.get("id").line(), pack.get("name").line()
	var instructions []string
	for _, part := range pack.get("instructions").list() {
		instructions = append(instructions, part.string())
	}
	body := strings.TrimSpace(strings.Join(instructions, "\n") + section("Examples", pack.get("examples")) + section("Guidelines", pack.get("guidelines")))
	if body == "" || id+name == "" {
		return nil, &skills.Problem{What: "This JSON is not a knowledge pack.", Fix: `A pack is an object with "id", "name" and "instructions".`}
	}
	p := &Package{
		ID: cmp.Or(ID(id), ID(name), hashedID(id+name)), Name: cmp.Or(name, id), Title: cmp.Or(name, id),
		Description: cmp.Or(pack.get("description").string(), summary(body), name, id), Body: body,
		ModelMayLoad: true, UserMayCall: true, front: &value{kind: mapping},
	}
	for key, field := range pack.all {
		if key != "instructions" && key != "examples" && key != "guidelines" {
			p.front.set(key, field)
		}
	}
	return p, nil
}

func section(heading string, items *value) string {
	var lines []string
	for _, item := range items.list() {
		if line := item.string(); line != "" {
			lines = append(lines, "- "+strings.ReplaceAll(line, "\n", "\n  "))
		}
	}
	if len(lines) == 0 {
		return ""
	}
	return "\n\n## " + heading + "\n\n" + strings.Join(lines, "\n")
}
