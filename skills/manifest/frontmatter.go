package manifest

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"errand/internal/text"
)

const maxRepairedKeys = 1000

var (
	topKey   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^([A-Za-z_][\w.-]*)[ \t]*:`) })
	notProse = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:[-*+]\s|\d+[.)]\s|[-*_=\s]{3,}$|\||<|\[?!\[)`)
	})
)

// readDocument splits the manifest into frontmatter and body.
func (p *Package) readDocument(source string) {
	source, p.malformed = skipUploadHeaders(source)
	first, rest, _ := strings.Cut(source, "\n")
	p.Body = trimBody(source)
	if !isFence(first) {
		p.malformed = true
		return
	}
	block, body, closed := cutAtLine(rest, isFence)
	if closed && !runsIntoBody(block) {
		_, body, _ = strings.Cut(body, "\n")
	} else {
		block, body, _ = cutAtLine(rest, func(line string) bool { return strings.TrimSpace(line) == "" || isHeading(line) })
		p.malformed = true
		p.warn("The frontmatter has no closing --- line.")
	}
	front, valid := p.readYAML(block)
	p.front, p.malformed = front, p.malformed || !valid
	if valid || len(front.keys) > 0 { // else it was a rule above some prose
		p.Body = trimBody(body)
	}
}

func trimBody(body string) string {
	return strings.TrimLeft(strings.TrimRight(body, " \t\r\n"), "\r\n")
}

func isFence(line string) bool { return strings.TrimRight(line, " \t\r\n") == "---" }

func isHeading(line string) bool {
	rest := strings.TrimLeft(line, "#")
	return rest != line && (rest == "" || strings.ContainsAny(rest[:1], " \t\n"))
}

// cutAtLine splits s before the first line that matches.
func cutAtLine(s string, matches func(line string) bool) (before, rest string, found bool) {
	at := 0
	for line := range strings.Lines(s) {
		if matches(line) {
			return s[:at], s[at:], true
		}
		at += len(line)
	}
	return s, "", false
}

// runsIntoBody notices that the fence found is a rule in the text: a heading and prose come before it.
func runsIntoBody(block string) bool {
	_, below, _ := strings.Cut(block, "\n\n#")
	_, _, prose := cutAtLine(below, func(line string) bool {
		return !strings.ContainsAny(line[:1], " \t\n#-{}[]\"'") && !topKey().MatchString(line)
	})
	if !prose {
		return false
	}
	_, err := new(decoder).parse(block)
	return err != nil
}

// skipUploadHeaders drops blank lines, and the wrapping of a form upload that was saved with the file.
func skipUploadHeaders(source string) (rest string, wrapped bool) {
	headers, rest, _ := cutAtLine(source, func(line string) bool {
		line = strings.TrimSpace(line)
		return isFence(line) || line != "" && !strings.HasPrefix(line, "--") && !strings.HasPrefix(strings.ToLower(line), "content-")
	})
	boundary, _, _ := strings.Cut(strings.TrimSpace(headers), "\n")
	if first, _, _ := strings.Cut(rest, "\n"); !isFence(first) {
		return source, false
	}
	if boundary == "" {
		return rest, false
	}
	return strings.TrimSuffix(strings.TrimSpace(rest), boundary+"--"), true
}

// readYAML returns a mapping, repaired key by key if the block is not valid as a whole.
func (p *Package) readYAML(block string) (fields *value, valid bool) {
	fields, err := new(decoder).parse(block)
	if err == nil && (fields == nil || fields.kind == mapping) {
		return fields, true
	}
	p.warn("The YAML is not valid, so each key was read by itself.")
	fields = &value{kind: mapping}
	var budget decoder
	keys := topKey().FindAllStringSubmatchIndex(block, maxRepairedKeys)
	for i, at := range keys {
		end := len(block)
		if i+1 < len(keys) {
			end = keys[i+1][0]
		}
		key := block[at[2]:at[3]]
		if field, ok := repair(&budget, key, block[at[1]:end]); ok {
			fields.set(key, field)
		} else {
			p.warn("The key %s cannot be read and is ignored.", key)
		}
	}
	return fields, false
}

func repair(budget *decoder, key, raw string) (field *value, ok bool) {
	if parsed, err := budget.parse("key: " + strings.ReplaceAll(raw, "\n\t", "\n  ")); err == nil {
		return parsed.get("key"), true
	}
	if parsed, err := parseJSON(raw); err == nil {
		return parsed, true
	}
	first, below, _ := strings.Cut(raw, "\n")
	first = strings.TrimSpace(first)
	isText := slices.Contains([]string{"name", "description", "argument-hint"}, key)
	if !isText && (first == "" || strings.ContainsAny(first[:1], "{[&")) {
		return nil, false
	}
	if strings.Trim(first, "|>+-") == "" {
		first = ""
	}
	below, _, _ = cutAtLine(below, func(line string) bool { return line[0] == '#' })
	line := text.Line(first + " " + below)
	if n := len(line); n > 1 && line[0] == line[n-1] && strings.ContainsAny(line[:1], `"'`) {
		line = line[1 : n-1]
	}
	return &value{text: line}, true
}

// summary returns the first paragraph of prose, or else the first heading.
func summary(body string) string {
	var heading, fence string
	var paragraph []string
	inBlock := false // a list, table or the like, until the next blank line
	for raw := range strings.Lines(body) {
		line := strings.TrimSpace(raw)
		switch {
		case fence != "":
			if strings.HasPrefix(line, fence) {
				fence = ""
			}
		case strings.HasPrefix(line, "```"), strings.HasPrefix(line, "~~~"):
			fence = line[:3]
		case line == "":
			inBlock = false
		case isHeading(line):
			heading, inBlock = cmp.Or(heading, strings.Trim(line, "# \t")), false
		case len(paragraph) == 1 && (strings.Trim(line, "=") == "" || strings.Trim(line, "-") == ""):
			heading, paragraph = cmp.Or(heading, paragraph[0]), nil
		case notProse().MatchString(line):
			inBlock = strings.Trim(line, "-*_= ") != ""
		case len(paragraph) > 0, !inBlock && !strings.HasPrefix(raw, "  ") && raw[0] != '\t':
			paragraph = append(paragraph, strings.TrimLeft(line, "> "))
			continue
		}
		if len(paragraph) > 0 {
			break
		}
	}
	return text.Line(cmp.Or(strings.Join(paragraph, " "), heading))
}
