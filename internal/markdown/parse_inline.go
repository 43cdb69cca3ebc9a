package markdown

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// emphasisParser reads bold, italics and strikethrough. Unlike CommonMark, it leaves alone what in
// a chat is nearly always text (2*3*4, 5~10, __init__) and finds styles in text without spaces.
type emphasisParser struct{}

func (emphasisParser) Trigger() []byte { return []byte("*_~") }

func (emphasisParser) Parse(_ ast.Node, block text.Reader, pc parser.Context) ast.Node {
	before := block.PrecendingCharacter()
	line, segment := block.PeekLine()
	run := parser.ScanDelimiter(line, before, 1, mark(line[0]))
	after := firstRune(line[run.Length:])
	asText := 0
	switch {
	case run.Length > 3, run.Char == '~' && run.Length != 2, isOperator(before, run, after):
		asText = run.Length
	case hasPrefix(line, "__"):
		asText = dunderSize(line)
	case isUnspaced(before) || isUnspaced(after):
		if run.Char != '_' {
			run.CanOpen, run.CanClose = !unicode.IsSpace(after), !unicode.IsSpace(before)
		}
	}
	if asText > 0 {
		block.Advance(asText)
		return ast.NewTextSegment(segment.WithStop(segment.Start + asText))
	}
	run.Segment = segment.WithStop(segment.Start + run.Length)
	block.Advance(run.Length)
	pc.PushDelimiter(run)
	return run
}

// isOperator reports whether a run is arithmetic, as in a*b or x**2.
func isOperator(before rune, run *parser.Delimiter, after rune) bool {
	return run.Char == '*' && isASCIIWord(before) && isASCIIWord(after) && (run.Length == 1 || unicode.IsDigit(after))
}

// dunderSize returns the length of a name such as __init__ at the start of line, or 0.
func dunderSize(line []byte) int {
	size := len(line) - len(bytes.TrimLeft(line, "_abcdefghijklmnopqrstuvwxyz"))
	if !bytes.HasSuffix(line[2:size], []byte("__")) {
		return 0
	}
	return size
}

func isASCIIWord(r rune) bool { return r < utf8.RuneSelf && util.IsAlphaNumeric(byte(r)) }

// isUnspaced reports whether r is of a script in which no space need follow a styled phrase.
func isUnspaced(r rune) bool {
	return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul)
}

// A mark is the character that a style is written with.
type mark byte

func (m mark) IsDelimiter(c byte) bool { return c == byte(m) }

func (mark) CanOpenCloser(opener, closer *parser.Delimiter) bool { return opener.Char == closer.Char }

func (m mark) OnMatch(length int) ast.Node {
	if m == '~' {
		return gfm.NewStrikethrough()
	}
	return ast.NewEmphasis(length)
}

// addressParser reads a bare web address whole, so that nothing in it is taken for a style.
type addressParser struct{}

func (addressParser) Trigger() []byte { return []byte(":") }

func (addressParser) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	line, segment := block.PeekLine()
	before, ok := parent.LastChild().(*ast.Text)
	if !ok || before.Segment.Stop != segment.Start || !hasPrefix(line, "://") {
		return nil
	}
	scheme := schemeSize(before.Segment.Value(block.Source()))
	if scheme == 0 {
		return nil
	}
	trailing := ".,:;!?'"
	if pc.LastDelimiter() != nil {
		trailing += "*_~" // these may close a style
	}
	size := len(bytes.TrimRight(line[:addressSize(line)], trailing))
	if size <= len("://") {
		return nil
	}
	before.Segment.Stop -= scheme
	block.Advance(size)
	return ast.NewAutoLink(ast.AutoLinkURL, ast.NewTextSegment(text.NewSegment(before.Segment.Stop, segment.Start+size)))
}

// schemeSize returns the length of the "http" or "https" that s ends with, or 0.
func schemeSize(s []byte) int {
	for _, scheme := range []string{"http", "https"} {
		if bytes.EqualFold(s[max(len(s)-len(scheme), 0):], []byte(scheme)) {
			return len(scheme)
		}
	}
	return 0
}

// addressSize returns how much of line can belong to the address that it starts with.
func addressSize(line []byte) int {
	depth := 0
	for i := 0; i < len(line); {
		r, size := utf8.DecodeRune(line[i:])
		switch r {
		case '(', '[':
			depth++
		case ')', ']':
			depth--
		}
		foreignMark := r >= utf8.RuneSelf && !unicode.In(r, unicode.L, unicode.M, unicode.N)
		markup := hasPrefix(line[i:], "**") || r == '&' && isReference(line[i:]) && !hasPrefix(line[i:], "&amp;")
		if depth < 0 || r <= ' ' || foreignMark || markup || strings.ContainsRune("<>\"`\\", r) {
			return i
		}
		i += size
	}
	return len(line)
}
