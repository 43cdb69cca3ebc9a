package files

import (
	"path"
	"regexp"
	"strings"
	"sync"
)

// formulaStart finds a cell that a spreadsheet would run, under any usual separator.
// A sign starts a formula only if a call, a link to a program or a reference follows in the cell.
var formulaStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)((?:^|[,;\t\r])\x{FEFF}?"? *)(=|[-+@][^,;\t\r\n]*?(?:\w\(|\||!\w))`)
})

// Defuse keeps the cells of a CSV or TSV file text, by putting an apostrophe before any formula.
// Other files come back as they are.
func Defuse(name, content string) string {
	if extension := strings.ToLower(path.Ext(safeName(name))); extension != ".csv" && extension != ".tsv" {
		return content
	}
	return formulaStart().ReplaceAllString(content, "$1'$2")
}
