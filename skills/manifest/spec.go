package manifest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// The limits of the Agent Skills specification, in characters.
const (
	specDescription   = 1024
	specCompatibility = 500
)

func inSpec(key string) bool {
	return slices.Contains([]string{"name", "description", "license", "compatibility", "allowed-tools", "metadata"}, key)
}

// Lint lists where a skill departs from the Agent Skills specification. It loads all the same.
func Lint(p *Package) (faults []string) {
	check := func(wrong bool, format string, args ...any) {
		if wrong {
			faults = append(faults, fmt.Sprintf(format, args...))
		}
	}
	name, description, metadata := p.front.get("name").string(), p.front.get("description").string(), p.front.get("metadata")
	check(p.malformed, "The file does not open with valid YAML between two --- lines.")
	check(name == "", "name is missing.")
	check(name != ID(name), "name must be at most %d lower-case letters, digits and single hyphens, such as %s.", maxID, p.ID)
	check(name != "" && p.folder != "" && name != p.folder, "name differs from the folder's, %s.", p.folder)
	check(description == "", "description is missing.")
	check(utf8.RuneCountInString(description) > specDescription, "description is longer than %d characters.", specDescription)
	check(utf8.RuneCountInString(p.front.get("compatibility").string()) > specCompatibility, "compatibility is longer than %d characters.", specCompatibility)
	check(metadata != nil && !metadata.is(mapping), "metadata must be a mapping.")
	for key, field := range p.front.all {
		check(!inSpec(key), "%s is not a key of the specification.", key)
		check(inSpec(key) && key != "metadata" && field != nil && !field.is(scalar), "%s must be a string.", key)
	}
	for key, field := range metadata.all {
		check(!field.is(scalar) || field.bare, "metadata.%s must be a string.", key)
	}
	return faults
}

// Standard writes the skill as a SKILL.md that meets the Agent Skills specification.
// The keys of other dialects move under metadata, as text, where Parse finds most of them again.
func (p *Package) Standard() []byte {
	out := []byte("---\n")
	// Go's escapes are all YAML's too.
	write := func(key, content string) {
		if content != "" {
			out = fmt.Appendf(out, "%s: %s\n", key, strconv.Quote(content))
		}
	}
	write("name", p.ID)
	write("description", fmt.Sprintf("%.*s", specDescription, p.Description))
	write("license", p.front.get("license").string())
	write("compatibility", fmt.Sprintf("%.*s", specCompatibility, p.front.get("compatibility").string()))
	write("allowed-tools", strings.Join(p.AllowedTools, " "))

	metadata := &value{kind: mapping}
	if p.Title != p.ID {
		metadata.set("display_name", &value{text: p.Title})
	}
	for key, field := range p.front.all {
		if !inSpec(key) {
			metadata.set(key, field)
		}
	}
	for key, field := range p.front.get("metadata").structure().all {
		metadata.set(key, field)
	}
	heading := "metadata:\n"
	for key, field := range metadata.all {
		content := field.string()
		if field.is(list) || field.is(mapping) {
			content = string(field.json())
		}
		if content != "" {
			out, heading = append(out, heading...), ""
			write("  "+strconv.Quote(fmt.Sprintf("%.*s", maxID, key)), content)
		}
	}
	return fmt.Appendf(out, "---\n\n%s\n", p.Body)
}
