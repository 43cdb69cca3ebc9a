package config

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"
)

type kind int

const (
	null kind = iota
	scalar
	list
	mapping
	broken // already reported
)

// A node is a YAML value with its aliases and merges resolved. A scalar is kept as it was written,
// since only the field that receives it can say whether 007 is a number.
type node struct {
	kind    kind
	line    int
	text    string
	quoted  bool
	wrapped bool // unquoted text that runs over several lines
	items   []*node
	entries []entry
	weight  int // roughly its bytes, with aliases written out
}

type entry struct {
	key      string
	line     int
	anchored bool
	value    *node
}

const (
	nodeWeight = 32
	maxWeight  = 4 << 20
)

func (n *node) isAbsent() bool { return n == nil || n.kind == null }

type builder struct {
	*report
	anchors  map[string]*node
	tooLarge bool
}

func buildTree(file *ast.File, r *report) *node {
	if len(file.Docs) == 0 || file.Docs[0].Body == nil {
		return &node{}
	}
	b := builder{report: r, anchors: map[string]*node{}}
	root := b.build(file.Docs[0].Body)
	if b.tooLarge {
		return nil
	}
	return root
}

func (b *builder) build(from ast.Node) *node {
	n := b.convert(from)
	if n.weight > maxWeight && !b.tooLarge {
		b.tooLarge = true
		b.addAt(n.line, fmt.Sprintf("aliases expand to more than %d MiB", maxWeight>>20), "use fewer")
	}
	if b.tooLarge {
		return &node{kind: broken}
	}
	return n
}

func (b *builder) refuse(line int, what, fix string) *node {
	b.addAt(line, what, fix)
	return &node{kind: broken, line: line, weight: nodeWeight}
}

func (b *builder) convert(from ast.Node) *node {
	line := lineOf(from)
	switch from := from.(type) {
	case *ast.NullNode:
		return &node{line: line, weight: nodeWeight}
	case *ast.MappingNode:
		return b.mapping(from)
	case *ast.SequenceNode:
		n := &node{kind: list, line: line, weight: nodeWeight, items: make([]*node, len(from.Values))}
		for i, item := range from.Values {
			n.items[i] = b.build(item)
			n.weight += n.items[i].weight
		}
		return n
	case *ast.AnchorNode:
		n := b.build(from.Value)
		if n.kind == null {
			return b.refuse(line, "a value that starts with & is read as an anchor", quoteIt)
		}
		b.anchors[from.Name.GetToken().Value] = n
		return n
	case *ast.AliasNode:
		if n := b.anchors[from.Value.GetToken().Value]; n != nil {
			return n
		}
		return b.refuse(line, "a value that starts with * names no earlier &anchor", "define the anchor above, or "+quoteIt)
	case *ast.TagNode:
		switch from.Start.Value {
		case "!!str", "!!int", "!!float", "!!bool", "!!null", "!!seq", "!!map":
			return b.build(from.Value)
		}
		return b.refuse(line, "a value that starts with ! is read as a tag", quoteIt)
	case *ast.MappingKeyNode:
		return b.build(from.Value)
	case *ast.LiteralNode:
		return b.scalar(from.Value.Token, line, true)
	case ast.ScalarNode:
		return b.scalar(from.GetToken(), line, from.GetToken().Indicator == token.QuotedScalarIndicator)
	}
	return b.refuse(line, "this is not a value", quoteIt)
}

func lineOf(n ast.Node) int { return n.GetToken().Position.Line }

func (b *builder) scalar(t *token.Token, line int, quoted bool) *node {
	written := strings.TrimSpace(t.Origin)
	switch {
	case strings.ContainsRune(t.Value, utf8.RuneError):
		return b.refuse(line, "this text is not UTF-8", saveAsUTF8)
	case !quoted && strings.Contains(written, "\t"):
		// The parser would drop the tab and join the words.
		return b.refuse(line, "a tab stands inside an unquoted value", "use spaces, or "+quoteIt)
	}
	return &node{
		kind: scalar, line: line, text: unmask(t.Value), weight: nodeWeight + len(t.Value),
		quoted: quoted, wrapped: !quoted && strings.Contains(written, "\n"),
	}
}

func (b *builder) mapping(from *ast.MappingNode) *node {
	n := &node{kind: mapping, line: lineOf(from), weight: nodeWeight}
	lines := map[string]int{}
	var merged []entry
	for _, pair := range from.Values {
		line, value := lineOf(pair.Key), b.build(pair.Value)
		if n.weight += value.weight; n.weight > maxWeight {
			n.line = line
			return n
		}
		if pair.Key.IsMergeKey() {
			merged = append(merged, b.entriesToMerge(value, line)...)
			continue
		}
		key := b.build(pair.Key)
		switch first, taken := lines[key.text]; {
		case key.kind == broken:
		case key.kind != scalar, pair.Start.Type != token.MappingValueType:
			// This may be the tail of a password that holds a comma, so it is not named.
			b.addAt(line, "an entry is not a key with a value", `write "key: value" with the space, and quote a value that holds a comma`)
		case taken:
			b.addAt(line, fmt.Sprintf("duplicate %s, first set on line %d", nameKey(key.text), first), "keep one of them")
		default:
			lines[key.text] = line
			n.entries = append(n.entries, entry{key.text, line, pair.Value.Type() == ast.AnchorType, value})
		}
	}
	for _, e := range merged {
		if _, taken := lines[e.key]; !taken {
			lines[e.key] = e.line
			n.entries = append(n.entries, e)
		}
	}
	return n
}

func (b *builder) entriesToMerge(n *node, line int) []entry {
	var entries []entry
	for _, source := range n.asList() {
		if source.kind != mapping && source.kind != broken {
			b.addAt(line, "<< merges only blocks", "write <<: *anchor, with the anchor on a block")
		}
		entries = append(entries, source.entries...)
	}
	return entries
}

// asList reads one value as a list of one.
func (n *node) asList() []*node {
	if n.kind == list {
		return n.items
	}
	return []*node{n}
}
