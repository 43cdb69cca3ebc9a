package markdown

import (
	"bytes"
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
		w.enclose("[", s.inner, shown, "]("+w.dialect.destination(s.url)+")")
	default:
		mark := [...]string{bold: "**", italic: "*", struck: "~~"}[s.kind]
		w.enclose(mark, s.inner, shown, mark)
	}
}

func (w *writer) enclose(opener string, inner []style, shown stretch, closer string) {
	if opener == "[" && bytes.HasSuffix(w.out, []byte("!")) { // together they would begin an image
		w.out, w.size = w.out[:len(w.out)-1], w.size-1
		w.put(`\!`)
	}
	w.put(opener)
	w.styled++
	w.inline(inner, shown)
	w.styled--
	w.put(closer)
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
		w.enclose("[", nil, shown, "]("+w.dialect.destination(encodeURL(url))+")")
	}
}

// standsBare reports whether Slack finds just this address, and no style in it, if it is left unmarked.
func (w *writer) standsBare(url stretch) bool {
	for i := url.from; i < min(url.to, w.line.to); i++ {
		if c := w.text[i]; c != ':' && c != '@' && w.escape(w.at(url), i-url.from) != "" {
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
