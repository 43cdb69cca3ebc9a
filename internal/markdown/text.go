package markdown

import (
	"bytes"
	"html"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/util"
)

// joiner is invisible. It breaks up a token that no escape can disarm.
const joiner = "\u2060"

// clean repairs UTF-8, unifies line ends and drops the other control characters but tabs.
func clean(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return '\n'
		case unicode.IsControl(r) && r != '\n' && r != '\t':
			return -1
		}
		return r
	}, strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\r\n", "\n"))
}

// unescape appends source to out with its backslash escapes and character references resolved.
func unescape(out, source []byte) []byte {
	for {
		i := bytes.IndexAny(source, `\&`)
		if i < 0 {
			return append(out, source...)
		}
		out, source = append(out, source[:i]...), source[i:]
		if value, size := reference(source); size > 0 {
			out, source = append(out, value...), source[size:]
			continue
		}
		if source[0] == '\\' && len(source) > 1 && util.IsPunct(source[1]) {
			source = source[1:]
		}
		out, source = append(out, source[0]), source[1:]
	}
}

// reference reads a character reference such as &amp; or &#32; at the start of s. Size 0 is none.
func reference(s []byte) (value string, size int) {
	const longest = len("&CounterClockwiseContourIntegral;")
	end := bytes.IndexByte(s[:min(len(s), longest)], ';')
	if end < 2 || s[0] != '&' {
		return "", 0
	}
	if s[1] == '#' {
		if value = html.UnescapeString(string(s[:end+1])); utf8.RuneCountInString(value) == 1 {
			return clean(value), end + 1
		}
	} else if entity, ok := util.LookUpHTML5EntityByName(string(s[1:end])); ok {
		return string(entity.Characters), end + 1
	}
	return "", 0
}

func isReference(s []byte) bool {
	_, size := reference(s)
	return size > 0
}

// units counts UTF-16 units, which is never fewer than any app counts.
func units(s []byte) int {
	n := 0
	for _, c := range s {
		if utf8.RuneStart(c) {
			n++
		}
		if c >= 0xF0 {
			n++
		}
	}
	return n
}

// backticks returns a run of at least atLeast backticks that is longer than any in code.
func backticks(code []byte, atLeast int) string {
	run := 0
	for _, c := range code {
		if run++; c != '`' {
			run = 0
		}
		atLeast = max(atLeast, run+1)
	}
	return strings.Repeat("`", atLeast)
}

// numberEnd returns the index of the "." or ")" with which line would begin a numbered list, or -1.
func numberEnd(line []byte) int {
	rest := bytes.TrimLeft(line, "0123456789")
	if len(rest) == len(line) || len(rest) == 0 || rest[0] != '.' && rest[0] != ')' {
		return -1
	}
	if len(rest) > 1 && !util.IsSpace(rest[1]) {
		return -1
	}
	return len(line) - len(rest)
}

func firstRune(s []byte) rune {
	r, _ := utf8.DecodeRune(s)
	return r
}

func lastRune(s []byte) rune {
	r, _ := utf8.DecodeLastRune(s)
	return r
}

func hasPrefix(s []byte, prefix string) bool {
	return len(s) >= len(prefix) && string(s[:len(prefix)]) == prefix
}
