package markdown

import (
	"bytes"
	"strconv"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

const (
	// maxNesting is how deep lists and quotes go. Deeper markers stay as text.
	maxNesting = 8

	// Goldmark may scan a whole paragraph for each mark in it, which is quadratic. So each mark in
	// a paragraph above freeParagraph bytes is charged that size, and stays as text once a reply
	// has spent scanBudget. That allows 8,000 marks in one paragraph of 16 KB.
	freeParagraph = 512
	scanBudget    = 1 << 27

	// Goldmark keeps a record for each line of each open list or quote, blank lines included.
	// Past lineBudget of them, each such line stands alone.
	lineBudget = 1 << 19
)

// The grammar leaves out HTML and link definitions, which therefore stay visible as text.
var grammar = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(inOrder(
			parser.NewSetextHeadingParser(),
			parser.NewThematicBreakParser(),
			shallow{parser.NewListParser()},
			numbered{parser.NewListItemParser()},
			parser.NewCodeBlockParser(),
			parser.NewATXHeadingParser(),
			parser.NewFencedCodeBlockParser(),
			shallow{parser.NewBlockquoteParser()},
			parser.NewParagraphParser(),
		)...),
		parser.WithInlineParsers(inOrder(
			metered{parser.NewCodeSpanParser()},
			metered{parser.NewLinkParser()},
			metered{parser.NewAutoLinkParser()},
			metered{emphasisParser{}},
			addressParser{},
		)...),
		parser.WithParagraphTransformers(inOrder(tableFinder{})...),
	)
})

func inOrder(parsers ...any) []util.PrioritizedValue {
	ordered := make([]util.PrioritizedValue, len(parsers))
	for i, p := range parsers {
		ordered[i] = util.Prioritized(p, i)
	}
	return ordered
}

func parse(source []byte) ast.Node {
	return grammar().Parse(text.NewReader(source), parser.WithContext(&meter{Context: parser.NewContext()}))
}

// A meter is the context of one parse, with what it has spent of the budgets.
type meter struct {
	parser.Context
	scanned int64
	lines   int
}

// metered holds an inline parser to scanBudget.
type metered struct{ parser.InlineParser }

func (m metered) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	if size := sourceSize(parent); size > freeParagraph {
		meter := pc.(*meter)
		if meter.scanned += int64(size); meter.scanned > scanBudget {
			return nil
		}
	}
	return m.InlineParser.Parse(parent, block, pc)
}

func (m metered) CloseBlock(parent ast.Node, block text.Reader, pc parser.Context) {
	if closer, ok := m.InlineParser.(parser.CloseBlocker); ok {
		closer.CloseBlock(parent, block, pc)
	}
}

// sourceSize is the number of bytes that a block with at least one line spans.
func sourceSize(block ast.Node) int {
	lines := block.Lines()
	return lines.At(lines.Len()-1).Stop - lines.At(0).Start
}

// shallow holds a list or quote parser to maxNesting and lineBudget.
type shallow struct{ parser.BlockParser }

func (s shallow) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for n := parent; n != nil; n = n.Parent() {
		if n.Kind() == ast.KindListItem || n.Kind() == ast.KindBlockquote {
			depth++
		}
	}
	if depth >= maxNesting {
		return nil, parser.NoChildren
	}
	return s.BlockParser.Open(parent, reader, pc)
}

func (s shallow) Continue(node ast.Node, reader text.Reader, pc parser.Context) parser.State {
	meter := pc.(*meter)
	if meter.lines++; meter.lines > lineBudget {
		return parser.Close
	}
	return s.BlockParser.Continue(node, reader, pc)
}

const numberAttribute = "number"

// numbered notes the number that each list item was written with, which goldmark discards.
type numbered struct{ parser.BlockParser }

func (n numbered) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	line, _ := reader.PeekLine()
	item, state := n.BlockParser.Open(parent, reader, pc)
	if line = bytes.TrimSpace(line); item != nil {
		if number, err := strconv.Atoi(string(line[:max(numberEnd(line), 0)])); err == nil {
			item.SetAttributeString(numberAttribute, number)
		}
	}
	return item, state
}
