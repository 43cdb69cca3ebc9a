package markdown

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// maxSpans is how many entities take effect in one Telegram message.
const maxSpans = 100

// limit is the size of a message in UTF-16 units.
func (d Dialect) limit() int {
	return [...]int{Telegram: 4096, Slack: 12000, Discord: 2000}[d]
}

// Split turns Markdown, finished or not, into the messages that show it in an app.
// The same source always gives the same parts, and a blank one gives none.
//
// A cut falls between blocks, else between list items, lines, sentences, words or graphemes, and
// never inside one of those that fits in a message. Time is linear in the source: lists and quotes
// deeper than 8, and marks past several thousand in very long paragraphs, stay as text.
func Split(source string, d Dialect) []Part {
	source = clean(source)
	if d == Terminal {
		source = terminal(source)
	}
	switch {
	case strings.TrimSpace(source) == "":
		return nil
	case d == Terminal:
		return []Part{{Text: source, Plain: source}}
	}
	s := newSplitter(build([]byte(source), d))
	var parts []Part
	for rest := (stretch{0, len(s.text)}); !rest.empty(); {
		if rest.from = s.next(rest).to; len(s.rich.out) > 0 {
			parts = append(parts, s.part())
		}
	}
	return parts
}

// A splitter finds the cuts in a document by writing stretches of it to see whether they fit.
type splitter struct {
	*document
	rich, plain writer
	maxBytes    int // no longer stretch of text can fit
}

func newSplitter(doc *document) *splitter {
	form := asMarkdown
	if doc.dialect == Telegram {
		form = asSpans
	}
	return &splitter{
		document: doc,
		rich:     writer{document: doc, form: form},
		plain:    writer{document: doc, form: asPlain},
		maxBytes: doc.dialect.limit() * utf8.UTFMax,
	}
}

func (s *splitter) fits(part stretch) bool {
	return part.to-part.from <= s.maxBytes && s.rich.write(part) && s.plain.write(part)
}

// part returns the stretch that last fitted, as a message.
func (s *splitter) part() Part {
	return Part{Text: string(s.rich.out), Spans: append([]Span(nil), s.rich.spans...), Plain: string(s.plain.out)}
}

// next returns the first message's worth of rest, and leaves it in the writers.
func (s *splitter) next(rest stretch) stretch {
	if s.fits(rest) {
		return rest
	}
	most := s.reach(rest)
	if part := (stretch{rest.from, s.seam(most)}); s.fits(part) {
		return part
	}
	s.fits(most) // in rare cases less text needs more escapes
	return most
}

// reach returns as much of rest as fits, which is at least one character.
func (s *splitter) reach(rest stretch) stretch {
	low, high := rest.from+1, rest.from
	for size := 0; high < rest.to && size <= s.dialect.limit(); high++ {
		size += units(s.text[high : high+1])
	}
	upTo := func(position int) stretch {
		for position < rest.to && !utf8.RuneStart(s.text[position]) {
			position++
		}
		return stretch{rest.from, position}
	}
	for high-low > 1 {
		if middle := (low + high) / 2; s.fits(upTo(middle)) {
			low = middle
		} else {
			high = middle
		}
	}
	return upTo(low)
}

// seam returns where to end a message that can hold most: before the largest thing
// that is cut off there and would fit whole in the next message.
func (s *splitter) seam(most stretch) int {
	i := s.blockAfter(most.to)
	if i == len(s.blocks) {
		return most.to
	}
	b := &s.blocks[i]
	position := max(most.to, b.from)
	rest := stretch{most.from, len(s.text)}
	near := b.within(stretch{most.from, position + s.maxBytes + 1})

	var wholes []stretch
	for c := b.parent; c != nil; c = c.parent {
		wholes = append(wholes, c.stretch)
	}
	slices.Reverse(wholes)
	line := s.around(position, near, endsLine)
	if line.from <= b.from+b.header { // a table's header stays with its first row
		line.from = b.from
	}
	word := s.around(position, near, endsWord)
	wholes = append(wholes, b.stretch, line, s.around(position, near, endsSentence), word)

	for _, whole := range wholes {
		switch whole = whole.within(rest); {
		case !s.fits(whole):
		case whole.from == most.from:
			return whole.to
		case s.headingLeads(whole, most):
			return s.blocks[s.blockAfter(whole.from)-1].from
		default:
			return whole.from
		}
	}
	if grapheme := s.graphemeStart(word.from, position); grapheme > most.from {
		return grapheme
	}
	return most.to
}

// headingLeads reports whether a heading just before whole can move to the next message with it.
func (s *splitter) headingLeads(whole, most stretch) bool {
	i := s.blockAfter(whole.from)
	if i == 0 || s.blocks[i].from != whole.from {
		return false
	}
	heading := &s.blocks[i-1]
	return heading.heading > 0 && heading.parent == nil && heading.from > most.from && s.fits(stretch{heading.from, whole.to})
}

// around returns the line, sentence or word at position, looking no further than near.
func (s *splitter) around(position int, near stretch, ends func(before []byte) bool) stretch {
	found := stretch{position, position + 1}
	isEnd := func(i int) bool { return utf8.RuneStart(s.text[i]) && ends(s.text[:i]) }
	for found.from > near.from && !isEnd(found.from) {
		found.from--
	}
	for found.to < near.to && !isEnd(found.to) {
		found.to++
	}
	return found
}

func endsLine(before []byte) bool { return before[len(before)-1] == '\n' }

func endsWord(before []byte) bool { return unicode.IsSpace(lastRune(before)) }

func endsSentence(before []byte) bool {
	if before, spaced := bytes.CutSuffix(before, []byte(" ")); spaced {
		return strings.ContainsRune(".!?…؟।", lastRune(before))
	}
	last := lastRune(before)
	return last == '\n' || last == '。' || last == '！' || last == '？'
}

// graphemeStart returns the start of the grapheme at position, given the start of an earlier one.
func (s *splitter) graphemeStart(start, position int) int {
	rest, state := s.text[start:min(position+utf8.UTFMax, len(s.text))], -1
	for {
		var grapheme []byte
		if grapheme, rest, _, state = uniseg.FirstGraphemeCluster(rest, state); start+len(grapheme) > position {
			return start
		}
		start += len(grapheme)
	}
}
