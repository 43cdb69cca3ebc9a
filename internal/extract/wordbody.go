package extract

import (
	"encoding/xml"
	"slices"
	"strings"

	"errand/internal/text"
)

// maxDepth is several times the nesting of a table in a text box in a table.
const maxDepth = 200

// A wordBody turns the XML of a Word part into lines and headings, as it reads with all changes accepted.
type wordBody struct {
	file  *wordFile
	links map[string]string
	out   *outline

	open    []string // the elements around the current token
	skipped int      // the depth of an element whose content does not count, or 0
	blocks  []*block // the open paragraphs and table rows, since either can hold the other
	link    string
	linked  int // bytes of link targets so far, which the zip's size does not bound
}

type block struct {
	strings.Builder
	level  int
	listed bool
}

func newWordBody(file *wordFile, links []relationship, out *outline) *wordBody {
	body := &wordBody{file: file, out: out, links: map[string]string{}}
	for _, link := range links {
		body.links[link.ID] = link.Target
	}
	return body
}

func (b *wordBody) take(token xml.Token) error {
	switch token := token.(type) {
	case xml.StartElement:
		if len(b.open) == maxDepth {
			return errCorrupt
		}
		parent := b.innermost()
		b.open = append(b.open, token.Name.Local)
		if b.skipped == 0 {
			b.start(token, parent)
		}
	case xml.CharData:
		if b.skipped == 0 && b.innermost() == "t" {
			b.write(string(token))
		}
	case xml.EndElement:
		b.open = b.open[:len(b.open)-1]
		if b.skipped == 0 {
			return b.end(token.Name.Local)
		}
		if len(b.open) < b.skipped {
			b.skipped = 0
		}
	}
	return nil
}

func (b *wordBody) innermost() string {
	if len(b.open) == 0 {
		return ""
	}
	return b.open[len(b.open)-1]
}

// current is the innermost block, or a throwaway one for what stands outside any.
func (b *wordBody) current() *block {
	if len(b.blocks) == 0 {
		return &block{}
	}
	return b.blocks[len(b.blocks)-1]
}

func (b *wordBody) write(s string) { b.current().WriteString(s) }

func (b *wordBody) start(element xml.StartElement, parent string) {
	switch element.Name.Local {
	case "del", "moveFrom", "pPrChange", "Fallback": // a Fallback repeats its text box for old readers
		b.skipped = len(b.open)
	case "p", "tr":
		b.blocks = append(b.blocks, &block{})
	case "pStyle":
		b.current().level = b.file.level(attribute(element, "val"))
	case "outlineLvl":
		b.current().level = outlineLevel(attribute(element, "val"))
	case "numId":
		b.current().listed = attribute(element, "val") != "0"
	case "tc":
		b.write("|")
	case "tab":
		if parent == "r" { // elsewhere it defines a tab stop
			b.write("\t")
		}
	case "br", "cr":
		b.write("\n")
	case "noBreakHyphen":
		b.write("-")
	case "hyperlink":
		b.link = b.links[attribute(element, "id")]
	case "footnoteReference", "endnoteReference":
		b.write("[^" + attribute(element, "id") + "]")
	}
	if name := element.Name.Local; (name == "footnote" || name == "endnote") && attribute(element, "type") == "" {
		b.out.body.WriteString("[^" + attribute(element, "id") + "]: ")
	}
}

func (b *wordBody) end(name string) error {
	switch name {
	case "hyperlink":
		if b.linked += len(b.link); b.linked > maxText {
			return errExpands
		}
		if !strings.HasSuffix(b.current().String(), b.link) {
			b.write(" (" + b.link + ")")
		}
	case "tc":
		b.write(" ")
	case "tbl":
		return b.out.line("")
	case "p", "tr":
		return b.endBlock(name == "tr")
	}
	return nil
}

func (b *wordBody) endBlock(isRow bool) error {
	done := b.current()
	b.blocks = b.blocks[:len(b.blocks)-1]
	content := strings.TrimSpace(done.String())
	switch {
	case content == "":
		return nil
	case len(b.blocks) > 0:
		b.write(" " + content)
		return nil
	case isRow:
		return b.out.line(text.Line(content) + " |")
	case done.level > 0:
		return b.out.heading(done.level, content)
	case done.listed:
		content = "- " + content
	}
	if err := b.out.line(content); err != nil {
		return err
	}
	return b.out.line("")
}

func attribute(element xml.StartElement, name string) string {
	if i := slices.IndexFunc(element.Attr, func(a xml.Attr) bool { return a.Name.Local == name }); i >= 0 {
		return element.Attr[i].Value
	}
	return ""
}
