package markdown

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
)

const (
	rule        = "──────────"
	maxLanguage = 32
)

// A builder lays a parsed reply out as a document.
type builder struct {
	document
	source []byte
	parent *container
	tight  bool // whether the next block follows without a blank line
}

func build(source []byte, d Dialect) *document {
	b := &builder{document: document{dialect: d, text: make([]byte, 0, len(source)+1)}, source: source}
	b.children(parse(source), false)
	if len(b.blocks) == 0 { // marks alone, such as "#" or "```", are still an answer
		b.paragraph(source)
	}
	return &b.document
}

// children adds the blocks in a node, with blank lines between them unless tight.
func (b *builder) children(parent ast.Node, tight bool) {
	before := len(b.blocks)
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		if len(b.blocks) > before {
			hangs := n.Kind() == ast.KindList && ast.IsParagraph(n.PreviousSibling()) && !n.HasBlankPreviousLines()
			b.tight = tight || hangs
		}
		b.block(n)
	}
}

func (b *builder) block(node ast.Node) {
	switch n := node.(type) {
	case *ast.Blockquote:
		b.inside(&container{quote: b.parent.quoted() == nil}, func() { b.children(n, false) })
	case *ast.List:
		b.inside(&container{}, func() { b.list(n) })
	case *gfm.Table:
		b.table(n)
	case *ast.FencedCodeBlock:
		b.code(n, b.language(n))
	case *ast.CodeBlock:
		b.code(n, "")
	case *ast.ThematicBreak:
		b.paragraph([]byte(rule))
	case *ast.Heading:
		from := len(b.text)
		if b.dialect == Telegram {
			b.add(from, block{heading: n.Level, styles: b.styled(nil, n, bold, 0)})
		} else {
			b.add(from, block{heading: n.Level, styles: b.inlines(nil, n, 0)})
		}
	default:
		from := len(b.text)
		styles := b.inlines(nil, n, 0)
		if box := b.checkbox(n); box != "" {
			copy(b.text[from:], box) // as long as the "[x]" that it replaces
		}
		b.add(from, block{styles: styles})
	}
}

// add makes a block of the text from a position on, unless that is blank.
func (b *builder) add(from int, next block) {
	all := stretch{from, len(b.text)}
	if next.stretch = b.trim(all); next.empty() {
		b.text = b.text[:from]
		return
	}
	if next.code {
		next.stretch = all
	}
	next.parent, next.tight = b.parent, b.tight
	for c := b.parent; c != nil; c = c.parent {
		if c.empty() {
			c.from = next.from
		}
		c.to = next.to
	}
	b.blocks, b.text, b.tight = append(b.blocks, next), append(b.text, '\n'), false
}

func (b *builder) paragraph(text []byte) {
	from := len(b.text)
	b.text = append(b.text, text...)
	b.add(from, block{})
}

func (b *builder) inside(c *container, fill func()) {
	c.parent, b.parent = b.parent, c
	fill()
	b.parent = c.parent
}

func (b *builder) list(list *ast.List) {
	depth := 0
	for c := b.parent; c != nil; c = c.parent {
		if c.marker != "" {
			depth++
		}
	}
	bullet, number := []string{"• ", "◦ ", "▪ "}[min(depth, 2)], list.Start-1
	for n := list.FirstChild(); n != nil; n = n.NextSibling() {
		item := &container{marker: "- ", bullet: bullet}
		if written, ok := n.AttributeString(numberAttribute); ok {
			if number++; written != list.Start { // a list written 1, 1, 1 counts up
				number = written.(int)
			}
			item.marker = strconv.Itoa(number) + string(list.Marker) + " "
			item.bullet = item.marker
		} else if b.checkbox(n.FirstChild()) != "" {
			item.bullet = ""
		}
		if n != list.FirstChild() {
			b.tight = list.IsTight
		}
		if b.inside(item, func() { b.children(n, list.IsTight) }); item.empty() {
			b.paragraph([]byte(item.bullet)) // "42." is an answer
		}
	}
}

// checkbox returns the sign for the [ ] or [x] with which n begins a list item, if it does.
func (b *builder) checkbox(n ast.Node) string {
	if n == nil || n.Kind() != ast.KindParagraph && n.Kind() != ast.KindTextBlock ||
		n.Parent().Kind() != ast.KindListItem || n.PreviousSibling() != nil {
		return ""
	}
	switch line := b.source[n.Lines().At(0).Start:]; {
	case hasPrefix(line, "[ ] "):
		return "☐"
	case hasPrefix(line, "[x] "), hasPrefix(line, "[X] "):
		return "☑"
	}
	return ""
}

// language returns the language that a fence names. Any other words there become a caption.
func (b *builder) language(fence *ast.FencedCodeBlock) string {
	if fence.Info == nil {
		return ""
	}
	info := fence.Info.Value(b.source)
	name, _, _ := bytes.Cut(info, []byte(" "))
	odd := func(r rune) bool { return !isASCIIWord(r) && !strings.ContainsRune("+#.-_", r) }
	if len(name) > maxLanguage || bytes.ContainsFunc(name, odd) {
		name = nil
	}
	if len(name) < len(info) {
		b.paragraph(info)
	}
	return string(name)
}

func (b *builder) code(n ast.Node, language string) {
	from := len(b.text)
	b.text = append(b.text, bytes.TrimSuffix(n.Lines().Value(b.source), []byte("\n"))...)
	b.add(from, block{code: true, language: language})
}
