package markdown

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
)

const discordHeadings = 3

// markdownLines writes a paragraph or a heading. Each line closes its own styles.
func (w *writer) markdownLines(shown stretch) {
	level := w.block.heading
	if w.dialect == Discord {
		level = min(level, discordHeadings)
	}
	from := shown.from
	for line := range bytes.Lines(w.at(shown)) {
		if w.full() {
			return
		}
		if from > shown.from {
			w.put("\n")
		}
		w.prefix(w.block.parent, from == shown.from)
		if level > 0 {
			w.put("###### "[6-level:])
		}
		w.line = w.trim(stretch{from, from + len(line)})
		w.inline(w.block.styles, w.line)
		from += len(line)
	}
}

func (w *writer) markdownStyle(s *style, shown stretch) {
	switch s.kind {
	case monospace:
		w.markdownCodeSpan(w.at(shown))
	case address:
		w.markdownAddress(s, shown)
	case link:
		w.markdownLink(s.inner, shown, s.url)
	default:
		w.markdownEmphasis(s, shown)
	}
}

func (w *writer) markdownEmphasis(s *style, shown stretch) {
	mark := [...]string{bold: "**", italic: "*", struck: "~~"}[s.kind]
	w.put(mark)
	start := len(w.out)
	w.styled++
	w.inline(s.inner, shown)
	w.styled--
	if w.dialect == Slack { // standard Markdown ignores a mark between punctuation and a letter
		if stranded(lastRune(w.text[w.line.from:shown.from]), firstRune(bytes.TrimLeft(w.out[start:], "*"))) {
			w.insert(start, joiner)
		}
		if stranded(firstRune(w.text[shown.to:w.line.to]), lastRune(bytes.TrimRight(w.out[start:], "*"))) {
			w.put(joiner)
		}
	}
	w.put(mark)
}

func stranded(outside, inside rune) bool {
	return unicode.In(outside, unicode.L, unicode.M, unicode.N) && unicode.In(inside, unicode.P, unicode.S)
}

// insert puts one character into what is already written.
func (w *writer) insert(at int, character string) {
	w.out, w.size = slices.Insert(w.out, at, []byte(character)...), w.size+1
}

func (w *writer) markdownLink(inner []style, label stretch, href string) {
	if lastRune(w.out) == '!' { // or it would be an image
		w.insert(len(w.out)-1, `\`)
	}
	w.put("[")
	w.styled, w.inLink = w.styled+1, true
	w.inline(inner, label)
	w.styled, w.inLink = w.styled-1, false
	w.put("](" + w.dialect.destination(href) + ")")
}

// markdownAddress writes a URL so that no escape gets into it.
func (w *writer) markdownAddress(s *style, shown stretch) {
	url := w.at(shown)
	switch {
	case shown.from > s.from || !isAddress(url): // cut apart
		w.escaped(shown)
	case w.dialect == Discord:
		w.put("<" + string(url) + ">") // the brackets also stop a preview
	case w.standsBare(s.stretch):
		w.putBytes(url)
	default:
		w.markdownLink(nil, shown, encodeURL(url))
	}
}

// standsBare reports whether Slack finds just this address, and no style in it, if it is left unmarked.
func (w *writer) standsBare(url stretch) bool {
	for i := url.from; i < min(url.to, w.line.to); i++ {
		if c := w.text[i]; c == '|' || c != ':' && c != '@' && w.escape(w.at(url), i-url.from) != "" {
			return false
		}
	}
	after := bytes.TrimLeft(w.text[min(url.to, w.line.to):w.line.to], ".,:;!?)")
	return len(after) == 0 || unicode.IsSpace(firstRune(after))
}

func (w *writer) markdownCodeSpan(code []byte) {
	code = w.dialect.disarmCode(code, 2)
	fence, pad := backticks(code, 1), ""
	if code[0] == '`' || code[len(code)-1] == '`' {
		pad = " "
	}
	w.put(fence + pad)
	w.putBytes(code)
	w.put(pad + fence)
}

func (w *writer) markdownCode(code []byte) {
	code = w.dialect.disarmCode(code, 3)
	fence, parent := backticks(code, 3), w.block.parent
	prefix := func(firstLine bool) { w.prefix(parent, firstLine) }
	if w.dialect == Discord { // it would show a list's indentation as part of the code
		w.marginCode()
		prefix = func(bool) {
			if parent.quoted() != nil {
				w.put("> ")
			}
		}
	}
	prefix(true)
	w.put(fence + w.block.language + "\n")
	for line := range bytes.SplitSeq(code, []byte("\n")) {
		if w.full() {
			return
		}
		prefix(false)
		w.putBytes(line)
		w.put("\n")
	}
	prefix(false)
	w.put(fence)
}

// destination returns an encoded URL as it stands between a link's parentheses.
func (d Dialect) destination(href string) string {
	switch d {
	case Discord:
		return "<" + href + ">"
	case Slack:
		var out strings.Builder
		for i, url := 0, []byte(href); i < len(url); i++ {
			if out.WriteByte(url[i]); url[i] == '&' && isReference(url[i:]) {
				out.WriteString("amp;")
			}
		}
		return out.String()
	}
	return href
}
