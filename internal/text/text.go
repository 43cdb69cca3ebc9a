// Package text has the small string operations that several packages share.
package text

import (
	"crypto/rand"
	"encoding/hex"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Head returns at most limit bytes of s, ending between characters.
func Head(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	end := max(limit, 0)
	for end > 0 && limit-end < utf8.UTFMax && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end]
}

// Clip is Head, with an ellipsis where it cut.
func Clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return Head(s, limit-len("…")) + "…"
}

// Line joins s into one line, with single spaces and no control characters.
func Line(s string) string {
	return strings.Join(strings.FieldsFunc(s, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}

// CutWord splits s after its first word.
func CutWord(s string) (word, rest string) {
	s = strings.TrimSpace(s)
	if at := strings.IndexFunc(s, unicode.IsSpace); at >= 0 {
		return s[:at], strings.TrimSpace(s[at:])
	}
	return s, ""
}

// RandomHex returns that many random hex digits.
func RandomHex(digits int) string {
	data := make([]byte, (digits+1)/2)
	_, _ = rand.Read(data) // never fails
	return hex.EncodeToString(data)[:digits]
}

// A Scrubber takes secrets out of a text.
type Scrubber interface{ Replace(string) string }
