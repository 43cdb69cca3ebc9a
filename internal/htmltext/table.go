package htmltext

import (
	"strconv"
	"strings"

	"golang.org/x/net/html"
)

// maxSpan bounds the empty cells that stand for one merged cell.
const maxSpan = 50

func (r *renderer) table(table *html.Node) {
	rows := dataRows(table)
	if rows == nil {
		r.children(table)
		return
	}
	if caption := find(table, "caption"); caption != nil {
		r.node(caption)
	}
	r.separate(newParagraph)
	freeFrom := map[int]int{} // by column, the first row that no cell from above reaches into
	for y, row := range rows {
		if r.exhausted() {
			return
		}
		r.write("|")
		x := 0
		for _, cell := range row {
			for ; freeFrom[x] > y; x++ {
				r.write(" |")
			}
			r.cell(cell)
			for range span(cell, "colspan") {
				r.write(" |")
				if height := span(cell, "rowspan"); height > 1 && x < maxSpan {
					freeFrom[x] = y + height
				}
				x++
			}
		}
		r.separate(newLine)
		if y == 0 {
			r.write("|" + strings.Repeat("---|", x))
			r.separate(newLine)
		}
	}
	r.separate(newParagraph)
}

func (r *renderer) cell(cell *html.Node) {
	defer with(&r.oneLine)()
	defer with(&r.inCell)()
	r.node(cell)
	r.space = false
}

func span(cell *html.Node, key string) int {
	count, _ := strconv.Atoi(attr(cell, key))
	return min(max(count, 1), maxSpan)
}

// dataRows returns the cells of a table of data, and nil for one that only lays out a page.
func dataRows(table *html.Node) [][]*html.Node {
	if role := attr(table, "role"); role == "presentation" || role == "none" || find(table, "table") != nil {
		return nil
	}
	var rows [][]*html.Node
	var headed, blocks bool
	fullRows := 0 // those with text in several cells
	for row := range table.Descendants() {
		if !is(row, "tr") {
			continue
		}
		var cells []*html.Node
		filled := 0
		for cell := range row.ChildNodes() {
			if !is(cell, "td") && !is(cell, "th") {
				continue
			}
			cells = append(cells, cell)
			headed = headed || is(cell, "th")
			blocks = blocks || hasBlock(cell)
			if strings.TrimSpace(textOf(cell)) != "" {
				filled++
			}
		}
		if len(cells) > 0 {
			rows = append(rows, cells)
		}
		if filled > 1 {
			fullRows++
		}
	}
	if fullRows < 2 || blocks && !headed {
		return nil
	}
	return rows
}
