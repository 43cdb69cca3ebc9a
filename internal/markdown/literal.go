package markdown

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/util"
)

// Literal returns Markdown that shows text as it is inside a paragraph: no link, style or mention
// in it comes alive. Line breaks become spaces and control characters are dropped.
func Literal(text string) string {
	text = strings.ReplaceAll(clean(text), "\n", " ")
	line, out := []byte(text), make([]byte, 0, len(text)+8)
	number := numberEnd(line)
	for i, r := range text {
		before, after := line[:i], line[i+utf8.RuneLen(r):]
		switch {
		case unicode.IsSpace(r) && (len(before) == 0 || len(after) == 0):
			out = fmt.Appendf(out, "&#%d;", r) // the parser would trim a bare one
			continue
		case strings.ContainsRune("\\`*_~[]<>&|#", r),
			i == 0 && util.IsPunct(line[0]) && r < utf8.RuneSelf, i == number, // may begin a block
			r == '!' && len(after) == 0, // would make an image of a link that follows
			autolinks(r, after) && (r != '/' || !unicode.In(lastRune(before), unicode.L, unicode.N)):
			out = append(out, '\\')
		}
		out = utf8.AppendRune(out, r)
	}
	return string(out)
}

// autolinks reports whether apps take mark, followed by after, for an address, mention, tag or command.
func autolinks(mark rune, after []byte) bool {
	if mark == ':' {
		return hasPrefix(after, "//")
	}
	return strings.ContainsRune(".@#/", mark) && unicode.IsLetter(firstRune(after))
}

// disarmed reports whether word, as written in Markdown, escapes a mark that autolinks.
func disarmed(word []byte) bool {
	for {
		_, rest, _ := bytes.Cut(word, []byte{'\\'})
		if len(rest) == 0 {
			return false
		}
		if word = rest[1:]; autolinks(rune(rest[0]), word) {
			return true
		}
	}
}

// Block returns a fenced block that shows text as it is, less control characters.
// It must stand on lines of its own.
func Block(text string) string {
	text = clean(text) // first, since dropping a character can join two runs of backticks
	fence := backticks([]byte(text), 3)
	return fence + "\n" + strings.TrimSuffix(text, "\n") + "\n" + fence
}
