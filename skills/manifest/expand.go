package manifest

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

var placeholder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\{baseDir\}|\$\{CLAUDE_(?:SKILL_DIR|PLUGIN_ROOT)\}|\$ARGUMENTS\[\d+\]|\$\d+|\$\w[\w-]*`)
})

// Expand returns the body with its placeholders filled in, once and literally.
// arguments is the raw text after $skill-name. Placeholders stay once 4 MiB have been filled in.
func (p *Package) Expand(directory, importRoot, arguments string) string {
	values := map[string]string{}
	for i, word := range shellWords(arguments) {
		values["$ARGUMENTS["+strconv.Itoa(i)+"]"] = word
		if len(p.arguments) > 0 || p.ArgumentHint != "" {
			values["$"+strconv.Itoa(i)] = word
		}
		if i < len(p.arguments) {
			values["$"+p.arguments[i]] = word
		}
	}
	values["{baseDir}"], values["${CLAUDE_SKILL_DIR}"] = directory, directory
	values["${CLAUDE_PLUGIN_ROOT}"], values["$ARGUMENTS"] = importRoot, arguments
	room := maxBytes
	return placeholder().ReplaceAllStringFunc(p.Body, func(found string) string {
		// A hyphen may be part of a declared name, or the text that follows a name.
		head, _, _ := strings.Cut(found, "-")
		for _, name := range []string{found, head} {
			if value, ok := values[name]; room > 0 && (ok || strings.HasSuffix(name, "]")) {
				room -= len(value)
				return value + found[len(name):]
			}
		}
		return found
	})
}

// shellWords splits as a shell does, except that a quote that never closes is an apostrophe.
func shellWords(line string) (words []string) {
	var word strings.Builder
	var quoted rune
	started, escaped := false, false
	for i, r := range line {
		switch {
		case escaped:
			escaped = false
			word.WriteRune(r)
		case r == '\\' && quoted != '\'' && i+1 < len(line) && (quoted == 0 || line[i+1] == '"' || line[i+1] == '\\'):
			escaped = true
		case quoted != 0 && r == quoted:
			quoted = 0
		case quoted == 0 && (r == '"' || r == '\'') && strings.ContainsRune(line[i+1:], r):
			quoted = r
		case quoted == 0 && unicode.IsSpace(r):
			if started {
				words = append(words, word.String())
			}
			word.Reset()
			started = false
			continue
		default:
			word.WriteRune(r)
		}
		started = true
	}
	if started {
		words = append(words, word.String())
	}
	return words
}
