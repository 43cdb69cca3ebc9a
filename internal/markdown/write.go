package markdown

import (
	"bytes"
	"slices"
	"sort"
	"strings"
	"unicode"
)

// A form is a way to show styles.
type form int

const (
	asPlain form = iota
	asSpans
	asMarkdown
)

// listIndent sets off a list's inner lines where there is no Markdown to do it.
const listIndent = "   "

// A writer writes stretches of a document as messages, reusing its buffers.
type writer struct {
	*document
	form form

	out   []byte
	size  int // of out, in UTF-16 units
	spans []Span

	part  stretch
	block *block
	open  []int // indexes of the spans that are still growing

	line   stretch // of Markdown, being written
	styled int     // how many styles are open in it
	inLink bool
}

// write writes part and reports whether it fits in a message. If not, it may stop early.
func (w *writer) write(part stretch) bool {
	w.out, w.size, w.spans, w.part, w.block = w.out[:0], 0, w.spans[:0], part, nil
	quoteSpan := 0
	for i := w.blockAfter(part.from); i < len(w.blocks) && w.blocks[i].from < part.to && !w.full(); i++ {
		b := &w.blocks[i]
		shown := w.visible(b)
		if shown.empty() {
			continue
		}
		quote := b.parent.quoted()
		sameQuote := quote != nil && w.block != nil && w.block.parent.quoted() == quote
		if w.block != nil {
			w.gap(b, sameQuote)
		}
		w.block = b
		if quote != nil && !sameQuote && w.form == asSpans {
			quoteSpan = w.begin(Span{Type: "blockquote"})
		}
		switch {
		case b.code:
			w.code(shown)
		case w.form == asMarkdown:
			w.markdownLines(shown)
		default:
			w.prefix(b.parent, true)
			w.inline(b.styles, shown)
		}
		if quote != nil && w.form == asSpans {
			w.end(quoteSpan)
		}
	}
	return !w.full()
}

func (w *writer) full() bool { return w.size > w.dialect.limit() || len(w.spans) > maxSpans }

// visible returns what the part shows of b, less the white space at a cut.
func (w *writer) visible(b *block) stretch {
	shown := b.within(w.part)
	trimmed := w.trim(shown)
	if !b.code || trimmed.empty() {
		return trimmed
	}
	if shown.from > b.from { // keep the first line's indentation
		shown.from += bytes.LastIndexByte(w.text[shown.from:trimmed.from], '\n') + 1
	}
	if shown.to < b.to || w.form != asMarkdown {
		shown.to = trimmed.to
	}
	return shown
}

func (w *writer) put(s string) {
	before := len(w.out)
	w.out = append(w.out, s...)
	w.size += units(w.out[before:])
}

func (w *writer) putBytes(s []byte) {
	w.out, w.size = append(w.out, s...), w.size+units(s)
}

func (w *writer) gap(next *block, sameQuote bool) {
	w.put("\n")
	if next.tight {
		return
	}
	if sameQuote && w.form == asMarkdown {
		w.prefix(next.parent.quoted(), false)
	}
	w.put("\n")
}

// prefix writes the markers or indentation with which a line in c begins.
// An item that began in an earlier message has neither: Markdown would take the line for code.
func (w *writer) prefix(c *container, firstLine bool) {
	if c == nil {
		return
	}
	w.prefix(c.parent, firstLine)
	begins := firstLine && c.from == w.block.from
	switch {
	case c.quote && w.form == asMarkdown:
		w.put("> ")
	case c.marker == "" || c.from < w.part.from:
	case w.form == asMarkdown && begins:
		w.put(c.marker)
	case w.form == asMarkdown:
		w.put(strings.Repeat(" ", len(c.marker)))
	case begins:
		w.put(c.bullet)
	default:
		w.put(listIndent)
	}
}

// marginCode begins a piece of code in an app that cannot indent it: a list marker gets its own line.
func (w *writer) marginCode() {
	for c := w.block.parent; c != nil; c = c.parent {
		if c.marker != "" && c.from == w.block.from && c.from >= w.part.from {
			w.prefix(c, true)
			w.put("\n")
			return
		}
	}
}

func (w *writer) code(shown stretch) {
	b, code := w.block, w.at(shown)
	if b.header > 0 && shown.from >= b.from+b.header {
		code = slices.Concat(w.text[b.from:b.from+b.header], code)
	}
	if w.form == asMarkdown {
		w.markdownCode(code)
		return
	}
	w.marginCode()
	if w.form == asPlain {
		w.putBytes(code)
		return
	}
	if w.size == 0 && unicode.IsSpace(firstRune(code)) {
		w.put(joiner) // Telegram trims a message; outside the span, this is not copied with the code
	}
	pre := w.begin(Span{Type: "pre", Language: b.language})
	w.putBytes(code)
	w.end(pre)
}

// inline writes a stretch of prose with those of styles that touch it.
func (w *writer) inline(styles []style, s stretch) {
	first := sort.Search(len(styles), func(i int) bool { return styles[i].to > s.from })
	for i := first; i < len(styles) && styles[i].from < s.to && !w.full(); i++ {
		style := &styles[i]
		shown := w.trim(style.within(s))
		if shown.empty() {
			continue
		}
		w.prose(stretch{s.from, shown.from})
		switch s.from = shown.to; w.form {
		case asMarkdown:
			w.markdownStyle(style, shown)
		case asSpans:
			w.spanStyle(style, shown)
		case asPlain:
			if w.inline(style.inner, shown); style.kind == link {
				w.put(" (" + style.url + ")")
			}
		}
	}
	w.prose(s)
}

func (w *writer) prose(s stretch) {
	if w.form == asMarkdown {
		w.escaped(s)
		return
	}
	for line := range bytes.Lines(w.at(s)) {
		if w.putBytes(line); endsLine(line) {
			w.prefix(w.block.parent, false)
		}
	}
}
