package config

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/scanner"
	"github.com/goccy/go-yaml/token"
)

// The parser's work grows faster than its input in each of these, so they are checked before it runs.
const (
	maxTokens    = 50_000
	maxKeys      = 5_000
	maxKeyLength = 256
	maxLineTabs  = 256
	maxDepth     = 32
)

const (
	quoteIt   = "put the value in 'single quotes'"
	tabIndent = "a tab is used to indent; use spaces throughout"

	noBreakSpace = "\u00a0"
	pastedSpace  = "a no-break space was pasted in; type this line's spaces again"
)

// parseFile returns the file's top block, or nil if the report says why there is none.
func parseFile(path string, r *report) *node {
	source, ok := readSource(path, r)
	if !ok {
		return nil
	}
	tabbed, ok := findTabs(source, r)
	if !ok {
		return nil
	}
	var lexer scanner.Scanner
	lexer.Init(mask(source))
	scanned, err := lexer.Scan()
	if invalid, ok := errors.AsType[*scanner.InvalidTokenError](err); ok {
		reportSyntax(r, source, invalid.Token, invalid.Token.Error)
		return nil
	}
	if err != nil && !errors.Is(err, io.EOF) {
		reportSyntax(r, source, nil, "")
		return nil
	}
	tokens := firstDocument(scanned, r)
	if !withinLimits(tokens, r) || reportTabs(r, tabbed, tokens) {
		return nil
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		if syntax, ok := errors.AsType[yaml.Error](err); ok {
			reportSyntax(r, source, syntax.GetToken(), syntax.GetMessage())
		} else {
			reportSyntax(r, source, nil, "")
		}
		return nil
	}
	return buildTree(file, r)
}

// firstDocument returns the content up to the first --- or ... that follows any.
func firstDocument(all token.Tokens, r *report) token.Tokens {
	var content token.Tokens
	endLine, directiveLine := 0, 0
	for _, t := range all {
		switch {
		case t.Type == token.CommentType, t.Position.Line == directiveLine:
		case t.Type == token.DirectiveType && len(content) == 0:
			directiveLine = t.Position.Line
		case t.Type == token.DocumentHeaderType, t.Type == token.DocumentEndType:
			if len(content) > 0 {
				endLine = t.Position.Line
			}
		case endLine > 0:
			r.addAt(endLine, "a second document starts here", "remove this line and keep all settings in one")
			return content
		default:
			content.Add(t)
		}
	}
	return content
}

func withinLimits(tokens token.Tokens, r *report) bool {
	var keys, brackets int
	var indents []int
	enter := func(column int) {
		for len(indents) > 0 && indents[len(indents)-1] >= column {
			indents = indents[:len(indents)-1]
		}
		if brackets == 0 {
			indents = append(indents, column)
		}
	}
	for i, t := range tokens {
		keyLength := 0
		brackets += bracketStep(t)
		switch t.Type {
		case token.SequenceEntryType, token.MappingKeyType:
			enter(t.Position.Column)
		case token.MappingValueType:
			keys++
			if t.Prev != nil {
				keyLength = len(t.Prev.Value)
				enter(t.Prev.Position.Column)
			}
		}
		switch line := t.Position.Line; {
		case brackets+len(indents) > maxDepth:
			r.addAt(line, fmt.Sprintf("blocks are nested more than %d deep", maxDepth), "check the brackets and the indentation")
		case keyLength > maxKeyLength:
			r.addAt(line, fmt.Sprintf("a key is longer than %d bytes", maxKeyLength), "if this is a value, put it in 'single quotes'")
		case keys > maxKeys:
			r.addAt(line, fmt.Sprintf("the file has more than %d keys", maxKeys), "remove some")
		case i >= maxTokens:
			r.addAt(line, fmt.Sprintf("the file has more than %d values and signs", maxTokens), "shorten its lists")
		default:
			continue
		}
		return false
	}
	return true
}

// findTabs returns the numbers of the lines that have a tab in their indentation.
func findTabs(source string, r *report) (tabbed map[int]bool, ok bool) {
	tabbed = map[int]bool{}
	number := 0
	for line := range strings.Lines(source) {
		number++
		if strings.Count(line, "\t") > maxLineTabs {
			r.addAt(number, fmt.Sprintf("the line has more than %d tabs", maxLineTabs), "use spaces")
			return nil, false
		}
		if indentHasTab(line) {
			tabbed[number] = true
		}
	}
	return tabbed, true
}

// reportTabs finds the keys and items behind a tab that the lexer let through, and would put at the wrong level.
func reportTabs(r *report, tabbed map[int]bool, tokens token.Tokens) (found bool) {
	brackets := 0
	for _, t := range tokens {
		brackets += bracketStep(t)
		if brackets == 0 && tabbed[t.Position.Line] && (t.Type == token.MappingValueType || t.Type == token.SequenceEntryType) {
			r.add(place{line: t.Position.Line}, tabIndent)
			found = true
		}
	}
	return found
}

func indentHasTab(line string) bool { return strings.HasPrefix(strings.TrimLeft(line, " "), "\t") }

func bracketStep(t *token.Token) int {
	switch t.Type {
	case token.MappingStartType, token.SequenceStartType:
		return 1
	case token.MappingEndType, token.SequenceEndType:
		return -1
	}
	return 0
}

// reportSyntax words the error afresh, because the parser's own messages can quote a secret.
func reportSyntax(r *report, source string, at *token.Token, message string) {
	lines := strings.Split(strings.TrimRight(source, "\n"), "\n")
	line := 1
	if at != nil {
		line = max(1, min(at.Position.Line, len(lines)))
	}
	says := func(words string) bool { return strings.Contains(message, words) }
	switch {
	case indentHasTab(lines[line-1]), says("tab character"):
		r.add(place{line: line}, tabIndent)
	case strings.Contains(lines[line-1], noBreakSpace):
		r.add(place{line: line}, pastedSpace)
	case strings.HasPrefix(lines[line-1], "```"):
		r.addAt(line, "a Markdown code fence was pasted in", "remove the lines that start with ```")
	case says("escape"), says("surrogate"):
		r.addAt(line, `a \ between double quotes starts an unknown escape`, quoteIt)
	case says("quoted text"):
		r.addAt(line, "a quote is not closed", "add the closing quote")
	case says("reserved"), says("header option"), says("tag"), says("directive"), says("anchor"), says("alias"):
		r.addAt(line, "a value starts with a sign that has a meaning in YAML", quoteIt)
	case says("']'"), says("'}'"), says("flow map"):
		r.addAt(line, "a bracket or comma is missing or out of place", "write [a, b] or {key: value}, and quote a value that holds such signs")
	default:
		r.addAt(line, "this is not valid YAML", `line it up with its neighbours, write "key: value" with the space, and quote a value that holds ": "`)
	}
}
