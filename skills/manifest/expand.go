package manifest

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

var placeholder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\{baseDir\}|\$\{CLAUDE_(?:SKILL_DIR|PLUGIN_ROOT)\}|\$ARGUMENTS\[\d+\]|\$\d+|\$\w[\w-]*`)
})

// Expand returns the body with its placeholders filled in, once and literally.
// arguments is the raw text after $skill-name.
func (p *Package) Expand(directory, importRoot, arguments string) string {
	words := shellWords(arguments)
	declared := len(p.arguments) > 0 || p.ArgumentHint != ""
	return placeholder().ReplaceAllStringFunc(p.Body, func(found string) string {
		switch found {
		case "{baseDir}", "${CLAUDE_SKILL_DIR}":
			return directory
		case "${CLAUDE_PLUGIN_ROOT}":
			return importRoot
		}
		if index, ok := strings.CutPrefix(found, "$ARGUMENTS["); ok {
			if at, err := strconv.Atoi(strings.TrimSuffix(index, "]")); err == nil && at < len(words) {
				return words[at]
			}
			return ""
		}
		// A hyphen may be part of a declared name, or the text that follows a name.
		head, _, _ := strings.Cut(found[1:], "-")
		for _, name := range []string{found[1:], head} {
			at, err := strconv.Atoi(name)
			if err != nil {
				at = slices.Index(p.arguments, name)
			}
			if rest := found[1+len(name):]; name == "ARGUMENTS" {
				return arguments + rest
			} else if declared && at >= 0 && at < len(words) {
				return words[at] + rest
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
