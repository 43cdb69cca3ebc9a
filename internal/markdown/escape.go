package markdown

import (
	"bytes"
	"fmt"
	"strings"
)

// escaped writes prose so that Slack or Discord shows it as it is.
func (w *writer) escaped(s stretch) {
	text, done := w.at(s), 0
	opener := -1
	if s.from == w.line.from && w.styled == 0 {
		opener = blockOpener(text)
	}
	for i, c := range text {
		escape := w.escape(text, i)
		if i == opener && escape == "" {
			escape = `\` + string(c)
		}
		if escape != "" {
			w.putBytes(text[done:i])
			w.put(escape)
			done = i + 1
		}
	}
	w.putBytes(text[done:])
}

// blockOpener returns the index of the mark that could make line more than a paragraph, or -1.
func blockOpener(line []byte) int {
	if len(line) > 0 && strings.IndexByte("#>-+=|", line[0]) >= 0 || hasPrefix(line, ":-") {
		return 0
	}
	return numberEnd(line)
}

// escape returns what must be written for text[i], or "" if it can stand.
func (w *writer) escape(text []byte, i int) string {
	c := text[i]
	switch c {
	case '\\', '`', '[', ']':
	case '~': // after a space it closes nothing
		if w.styled == 0 && i > 0 && text[i-1] == ' ' && isASCIIWord(firstRune(text[i+1:])) {
			return ""
		}
	case '|': // two make a spoiler
		if w.dialect != Discord || !hasPrefix(text[i+1:], "|") && lastRune(text[:i]) != '|' {
			return ""
		}
	case '*':
		if w.styled == 0 && i > 0 && text[i-1] == ' ' && hasPrefix(text[i+1:], " ") {
			return ""
		}
	case '_':
		if isASCIIWord(lastRune(text[:i])) && isASCIIWord(firstRune(text[i+1:])) {
			return ""
		}
	case '#': // may close a heading
		if w.block.heading == 0 || i+1 < len(text) {
			return ""
		}
	case ':': // an address that is not marked as one must not become a link
		if w.inLink || !hasPrefix(text[i:], "://") || schemeSize(text[:i]) == 0 {
			return ""
		}
	case '<', '>', '&':
		return w.dialect.escapeHTML(text[i:])
	case '@':
		if namesEveryone(text[i+1:]) {
			return "@" + joiner
		}
		return ""
	default:
		return ""
	}
	return `\` + string(c)
}

// escapeHTML escapes the <, > or & that s starts with. In both apps < begins a mention.
func (d Dialect) escapeHTML(s []byte) string {
	switch {
	case s[0] == '&' && !isReference(s), d == Discord && (s[0] == '>' || hasPrefix(s, "< ")):
		return ""
	case d == Discord:
		return `\` + string(s[0])
	case s[0] == '<':
		return "&lt;"
	case s[0] == '>':
		return "&gt;"
	}
	return "&amp;"
}

// namesEveryone reports whether s starts with a word that, after @ or <!, calls on many people.
func namesEveryone(s []byte) bool {
	for _, name := range []string{"channel", "here", "everyone", "group", "subteam"} {
		if len(s) >= len(name) && bytes.EqualFold(s[:len(name)], []byte(name)) && !isASCIIWord(firstRune(s[len(name):])) {
			return true
		}
	}
	return false
}

// disarmCode puts a joiner into the few things that code must not hold, since it has no escapes:
// on Slack a mention, and on Discord, whose fences have a fixed length, that many backticks.
func (d Dialect) disarmCode(code []byte, fence int) []byte {
	var out []byte
	done, run := 0, 0
	for i, c := range code {
		if run++; c != '`' {
			run = 0
		}
		if d == Discord && run == fence || d == Slack && i > 0 && code[i-1] == '<' && isMention(code[i:]) {
			out, done, run = append(append(out, code[done:i]...), joiner...), i, 1
		}
	}
	if out == nil {
		return code
	}
	return append(out, code[done:]...)
}

// isMention reports whether s, after a <, is a Slack mention. Ids start with a capital.
func isMention(s []byte) bool {
	return s[0] == '!' && namesEveryone(s[1:]) || s[0] == '@' && len(s) > 1 && 'A' <= s[1] && s[1] <= 'Z'
}

// encodeURL percent-encodes what would end a URL early in any dialect.
func encodeURL(url []byte) string {
	unsafe := " \t\n<>|\\`\""
	if !balanced(url) {
		unsafe += "()"
	}
	out := make([]byte, 0, len(url))
	for _, c := range url {
		if strings.IndexByte(unsafe, c) >= 0 {
			out = fmt.Appendf(out, "%%%02X", c)
		} else {
			out = append(out, c)
		}
	}
	return string(out)
}

// balanced reports whether the parentheses in url come in simple pairs.
func balanced(url []byte) bool {
	open := false
	for _, c := range url {
		if c == '(' && open || c == ')' && !open {
			return false
		}
		open = c == '(' || open && c != ')'
	}
	return !open
}
