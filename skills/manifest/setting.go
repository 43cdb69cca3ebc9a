package manifest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"errand/skills"
)

// A Setting is one property of a skill's config_schema.
type Setting struct {
	Key         string
	Type        string // string, text, number, integer, boolean or select
	Label       string
	Description string
	Placeholder string
	Group       string
	Options     []string
	Default     json.RawMessage // nil if there is none
	Required    bool
}

func (p *Package) readSettings(schema *value) {
	required := map[string]bool{}
	for _, key := range schema.get("required").words() {
		required[key] = true
	}
	for key, property := range schema.get("properties").all {
		s := Setting{
			Key:         key,
			Type:        cmp.Or(property.get("type").line(), "string"),
			Label:       cmp.Or(property.get("label").line(), property.get("title").line(), key),
			Description: property.get("description").line(),
			Placeholder: property.get("placeholder").string(),
			Group:       property.get("group").line(),
			Required:    property.get("required").flag(required[key]),
		}
		for _, option := range cmp.Or(property.get("options"), property.get("enum")).list() {
			s.Options = append(s.Options, cmp.Or(option.get("value"), option).string())
		}
		if fallback := property.get("default"); fallback != nil {
			var err error
			if s.Default, err = s.Parse(fallback.text); err != nil || fallback.kind != scalar {
				s.Default = fallback.json()
			}
		}
		p.Settings = append(p.Settings, s)
	}
}

// Parse checks what a person typed for the setting, and returns it as JSON.
func (s Setting) Parse(typed string) (json.RawMessage, error) {
	word := strings.TrimSpace(typed)
	if len(s.Options) > 0 && !slices.Contains(s.Options, word) {
		return nil, s.wants("one of " + strings.Join(s.Options, ", "))
	}
	switch s.Type {
	case "integer":
		number, err := strconv.ParseInt(word, 10, 64)
		if err != nil {
			return nil, s.wants("a whole number")
		}
		return strconv.AppendInt(nil, number, 10), nil
	case "number":
		if _, err := strconv.ParseFloat(word, 64); err != nil || !json.Valid([]byte(word)) {
			return nil, s.wants("a number, such as 2.5")
		}
		return json.RawMessage(word), nil
	case "boolean":
		flag, ok := parseFlag(word)
		if !ok {
			return nil, s.wants("true or false")
		}
		return strconv.AppendBool(nil, flag), nil
	case "select":
		return quote(word), nil
	}
	return quote(typed), nil
}

func (s Setting) wants(what string) error {
	return &skills.Problem{What: fmt.Sprintf("That value does not fit the setting %s.", s.Key), Fix: "Give " + what + "."}
}
