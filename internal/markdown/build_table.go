package markdown

import (
	"bytes"
	"slices"
	"strings"

	"github.com/rivo/uniseg"
	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
)

const (
	phoneWidth = 42 // columns of monospace that a phone shows without wrapping
	columnGap  = "  "
	// maxHeader is the most bytes of header that a grid repeats in each part.
	maxHeader = 400
	// maxLabelling is how many times longer than the table itself its records' labels may be.
	maxLabelling = 10
)

// table adds a table as a monospace grid, or else as one record a row.
func (b *builder) table(table *gfm.Table) {
	if b.grid(table) {
		return
	}
	size := 0
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		size += rowSize(row)
	}
	header := table.FirstChild()
	b.inside(&container{}, func() {
		if records := table.ChildCount() - 1; records > 0 && rowSize(header) <= maxLabelling*size/records {
			for row := header.NextSibling(); row != nil; row = row.NextSibling() {
				b.record(header, row)
			}
		} else {
			b.rows(table)
		}
	})
}

func rowSize(row ast.Node) int {
	size := 0
	for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
		size += sourceSize(cell) + len(" | ")
	}
	return size
}

type gridCell struct {
	text  string
	width int
}

// measure returns a table's cells and column widths, or nil if it does not suit a grid.
func (b *builder) measure(table *gfm.Table) (rows [][]gridCell, widths []int) {
	from, total := len(b.text), -len(columnGap)
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		var cells []gridCell
		for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
			styles := b.inlines(nil, cell, 0)
			text := strings.Join(strings.Fields(string(b.text[from:])), " ")
			b.text = b.text[:from]
			column, width := len(cells), uniseg.StringWidth(text)
			if column == len(widths) {
				widths, total = append(widths, 0), total+len(columnGap)
			}
			if width > widths[column] {
				widths[column], total = width, total+width-widths[column]
			}
			if total > phoneWidth || carriesMeaning(styles) {
				return nil, nil
			}
			cells = append(cells, gridCell{text, width})
		}
		rows = append(rows, cells)
	}
	return rows, widths
}

// carriesMeaning reports whether monospace, which has no styles, would lose more than looks.
func carriesMeaning(styles []style) bool {
	return slices.ContainsFunc(styles, func(s style) bool {
		return s.kind&(link|address|struck) != 0 || carriesMeaning(s.inner)
	})
}

// grid adds a table as aligned monospace, if it suits one.
func (b *builder) grid(table *gfm.Table) bool {
	rows, widths := b.measure(table)
	if rows == nil {
		return false
	}
	dashes := make([]gridCell, len(widths))
	for i, width := range widths {
		dashes[i] = gridCell{strings.Repeat("-", width), width}
	}
	line := func(out []byte, cells []gridCell) []byte {
		for i, cell := range cells {
			spare, left := widths[i]-cell.width, 0
			if i < len(table.Alignments) && table.Alignments[i] == gfm.AlignRight {
				left = spare
			} else if i < len(table.Alignments) && table.Alignments[i] == gfm.AlignCenter {
				left = spare / 2
			}
			out = append(out, strings.Repeat(" ", left)+cell.text+strings.Repeat(" ", spare-left)+columnGap...)
		}
		return append(bytes.TrimRight(out, " "), '\n')
	}
	header := line(line(nil, rows[0]), dashes)
	if len(header) > maxHeader {
		return false
	}
	from := len(b.text)
	b.text = append(b.text, header...)
	for _, cells := range rows[1:] {
		b.text = line(b.text, cells)
	}
	b.text = b.text[:len(b.text)-1]
	b.add(from, block{code: true, header: len(header)})
	return true
}

// record adds a row as lines of "label: value".
func (b *builder) record(header, row ast.Node) {
	from := len(b.text)
	var styles []style
	for label, cell := header.FirstChild(), row.FirstChild(); label != nil || cell != nil; {
		start := len(b.text)
		if label != nil {
			styles, label = b.styled(styles, label, bold, 0), label.NextSibling()
		}
		if len(b.text) > start {
			b.text = append(bytes.TrimSuffix(b.text, []byte(":")), ": "...) // one colon is enough
		}
		if cell != nil {
			styles, cell = b.inlines(styles, cell, 0), cell.NextSibling()
		}
		if len(b.text) > start {
			b.text = append(b.text, '\n')
		}
	}
	b.add(from, block{styles: styles})
}

// rows adds a table as plain lines, when its header has no rows or is too long to repeat.
func (b *builder) rows(table *gfm.Table) {
	from := len(b.text)
	var styles []style
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
			if styles = b.inlines(styles, cell, 0); cell.NextSibling() != nil {
				b.text = append(b.text, " | "...)
			}
		}
		b.text = append(b.text, '\n')
	}
	b.add(from, block{styles: styles})
}
