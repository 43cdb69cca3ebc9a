package markdown

import (
	"strings"

	"github.com/yuin/goldmark/ast"
)

// terminal returns source as it is written, with the escapes outside code resolved.
func terminal(source string) string {
	if strings.ContainsAny(source, `\&`) {
		written, done := []byte(source), 0
		var out []byte
		_ = ast.Walk(parse(written), func(n ast.Node, entering bool) (ast.WalkStatus, error) { // never fails
			if text, ok := n.(*ast.Text); ok && entering && !text.IsRaw() && text.Segment.Start >= done {
				out = append(out, written[done:text.Segment.Start]...)
				out, done = unescape(out, written[text.Segment.Start:text.Segment.Stop]), text.Segment.Stop
			}
			return ast.WalkContinue, nil
		})
		source = string(append(out, written[done:]...))
	}
	return strings.TrimRight(strings.TrimLeft(source, "\n"), " \t\n")
}
