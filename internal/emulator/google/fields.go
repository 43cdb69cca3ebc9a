package google

import (
	"fmt"
	"strings"
)

// A mask is a parsed `fields` parameter, such as "nextPageToken,files(id,owners/emailAddress)".
// The member "*" keeps everything.
type mask map[string]mask

func (m *method) parseMask(fields string) (mask, error) {
	root := mask{}
	if fields == "" || m.Response == nil {
		return mask{"*": nil}, nil
	}
	rest, err := m.document.parseList(root, m.Response, strings.ReplaceAll(fields, " ", ""))
	if err == nil && rest != "" {
		err = fmt.Errorf("invalid field selection at %q", rest)
	}
	return root, err
}

func (d *document) parseList(into mask, s *schema, text string) (rest string, err error) {
	for more := true; more && err == nil; text, more = strings.CutPrefix(rest, ",") {
		rest, err = d.parseField(into, s, text)
	}
	return rest, err
}

func (d *document) parseField(into mask, s *schema, text string) (rest string, err error) {
	end := strings.IndexAny(text+",", ",/()")
	name, rest := text[:end], text[end:]
	if name == "*" {
		into[name] = nil
		return rest, nil
	}
	if s = d.resolve(s); s.Items != nil {
		s = d.resolve(s.Items)
	}
	property := s.property(name)
	if property == nil {
		return "", fmt.Errorf("invalid field selection %q", name)
	}
	if into[name] == nil {
		into[name] = mask{}
	}
	if inner, ok := strings.CutPrefix(rest, "/"); ok {
		return d.parseField(into[name], property, inner)
	}
	inner, ok := strings.CutPrefix(rest, "(")
	if !ok {
		into[name]["*"] = nil
		return rest, nil
	}
	rest, err = d.parseList(into[name], property, inner)
	if rest, ok = strings.CutPrefix(rest, ")"); err == nil && !ok {
		err = fmt.Errorf("the selection in %q is not closed", name)
	}
	return rest, err
}

// apply removes from parsed JSON what the mask does not select.
func (m mask) apply(value any) {
	if _, all := m["*"]; all {
		return
	}
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			m.apply(item)
		}
	case map[string]any:
		for name, member := range value {
			if inner, selected := m[name]; selected {
				inner.apply(member)
			} else {
				delete(value, name)
			}
		}
	}
}
