package markdown

import (
	"bytes"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// tableFinder finds the tables in a paragraph. Goldmark's own drops the cells beyond the header's
// count, takes the prose after the last row for more rows, and is quadratic on ragged tables.
type tableFinder struct{}

func (tableFinder) Transform(paragraph *ast.Paragraph, reader text.Reader, _ parser.Context) {
	source, lines := reader.Source(), paragraph.Lines().Sliced(0, paragraph.Lines().Len())
	parent, done := paragraph.Parent(), 0
	insertProse := func(lines []text.Segment) {
		if len(lines) > 0 {
			prose := ast.NewParagraph()
			prose.Lines().AppendAll(lines)
			parent.InsertBefore(parent, paragraph, prose)
			parser.NewParagraphParser().Close(prose, reader, nil) // trims the lines
		}
	}
	for i := 1; i < len(lines); i++ {
		alignments := parseAlignments(source, lines[i])
		if alignments == nil || i == done || !isRow(source, lines[i-1]) {
			continue
		}
		insertProse(lines[done : i-1])
		table := gfm.NewTable()
		table.Alignments = alignments
		table.AppendChild(table, parseRow(source, lines[i-1], len(alignments)))
		for i++; i < len(lines) && isRow(source, lines[i]); i++ {
			table.AppendChild(table, parseRow(source, lines[i], len(alignments)))
		}
		parent.InsertBefore(parent, paragraph, table)
		done = i
	}
	if done > 0 {
		insertProse(lines[done:])
		parent.RemoveChild(parent, paragraph)
	}
}

func isRow(source []byte, line text.Segment) bool {
	row := line.Value(source)
	return bytes.Count(row, []byte("|")) > bytes.Count(row, []byte(`\|`))
}

// parseAlignments reads a line such as |:--|--:|, and returns nil for any other.
func parseAlignments(source []byte, line text.Segment) []gfm.Alignment {
	if len(bytes.Trim(line.Value(source), "|-: \t\n")) > 0 || !isRow(source, line) {
		return nil
	}
	var alignments []gfm.Alignment
	for _, cell := range splitCells(source, line, false) {
		dashes, right := bytes.CutSuffix(cell.Value(source), []byte(":"))
		dashes, left := bytes.CutPrefix(dashes, []byte(":"))
		switch {
		case len(dashes) == 0 || len(bytes.Trim(dashes, "-")) > 0:
			return nil
		case left && right:
			alignments = append(alignments, gfm.AlignCenter)
		case right:
			alignments = append(alignments, gfm.AlignRight)
		default:
			alignments = append(alignments, gfm.AlignLeft)
		}
	}
	return alignments
}

func parseRow(source []byte, line text.Segment, columns int) ast.Node {
	cells := splitCells(source, line, false)
	if len(cells) > columns { // models often leave a pipe in code unescaped
		if fewer := splitCells(source, line, true); len(fewer) == columns {
			cells = fewer
		}
	}
	row := gfm.NewTableRow(nil)
	for _, segment := range cells {
		cell := gfm.NewTableCell()
		cell.Lines().Append(segment)
		row.AppendChild(row, cell)
	}
	return row
}

// splitCells cuts a line at its pipes, but not at escaped ones nor, with skipCode, between backticks.
func splitCells(source []byte, line text.Segment, skipCode bool) []text.Segment {
	trimmed := func(start, stop int) text.Segment {
		segment := text.NewSegment(start, stop)
		segment = segment.TrimLeftSpace(source)
		return segment.TrimRightSpace(source)
	}
	line = trimmed(line.Start, line.Stop)
	if source[line.Start] == '|' {
		line.Start++
	}
	var cells []text.Segment
	start, inCode := line.Start, false
	for i := start; i < line.Stop; i++ {
		switch c := source[i]; {
		case c == '\\':
			i++
		case c == '`':
			inCode = skipCode && !inCode
		case c == '|' && !inCode:
			cells, start = append(cells, trimmed(start, i)), i+1
		}
	}
	if start < line.Stop {
		cells = append(cells, trimmed(start, line.Stop))
	}
	return cells
}
