package markdown

import (
	"bytes"
	"sort"
	"unicode"
)

// A document is a reply's visible text in one piece, with the structure laid over it,
// so that any stretch of it can be written as a message of its own.
type document struct {
	dialect Dialect
	text    []byte
	blocks  []block
}

// A stretch is a range of bytes in a document's text.
type stretch struct{ from, to int }

func (s stretch) empty() bool { return s.from >= s.to }

func (s stretch) within(outer stretch) stretch {
	return stretch{max(s.from, outer.from), min(s.to, outer.to)}
}

// A block is a paragraph, a heading or a piece of code. It is never blank.
type block struct {
	stretch
	parent  *container
	tight   bool // no blank line before it
	styles  []style
	heading int

	code     bool
	language string
	header   int // length of a table's header lines, which each of its parts repeats
}

// A container is a list, a list item, a quote, or the records of a table.
type container struct {
	stretch
	parent *container
	quote  bool   // set on the outermost quote alone, since no app nests them
	marker string // of an item, in Markdown
	bullet string // of an item, in plain text
}

// quoted returns the quote that c is or lies in, or nil.
func (c *container) quoted() *container {
	for c != nil && !c.quote {
		c = c.parent
	}
	return c
}

// A style covers a stretch of a block and holds the styles inside it, in order.
type style struct {
	stretch
	kind  kind
	url   string // of a link
	inner []style
}

// A kind is a style, or a set of them.
type kind uint8

const (
	bold kind = 1 << iota
	italic
	struck
	monospace
	link
	address // a URL that is its own label
)

func (d *document) at(s stretch) []byte { return d.text[s.from:s.to] }

// blockAfter returns the index of the first block that ends after position.
func (d *document) blockAfter(position int) int {
	return sort.Search(len(d.blocks), func(i int) bool { return d.blocks[i].to > position })
}

func (d *document) trimRight(s stretch) stretch {
	return stretch{s.from, s.from + len(bytes.TrimRightFunc(d.at(s), unicode.IsSpace))}
}

func (d *document) trim(s stretch) stretch {
	s = d.trimRight(s)
	return stretch{s.to - len(bytes.TrimLeftFunc(d.at(s), unicode.IsSpace)), s.to}
}
