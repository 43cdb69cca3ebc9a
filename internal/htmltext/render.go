package htmltext

import (
	"net/url"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/html"
)

type renderer struct {
	writer
	base     *url.URL
	deadline time.Time
	gaveUp   bool

	inLink, inPre, inCode, inCell, inBold, inItalic, inStrike bool
}

func render(root *html.Node, base *url.URL) (string, error) {
	r := &renderer{base: base, deadline: time.Now().Add(timeLimit)}
	r.node(root)
	if r.gaveUp {
		return "", tooComplex(nil)
	}
	return r.out.String(), nil
}

func (r *renderer) exhausted() bool {
	r.gaveUp = r.gaveUp || r.out.Len() > maxOutput || time.Now().After(r.deadline)
	return r.gaveUp
}

func (r *renderer) children(parent *html.Node) {
	for node := range parent.ChildNodes() {
		r.node(node)
	}
}

// with sets a flag, and returns what restores it.
func with(flag *bool) (restore func()) {
	was := *flag
	*flag = true
	return func() { *flag = was }
}

// breaksAround is zero for what stays within a line.
func breaksAround(node *html.Node) int {
	if node.Type != html.ElementNode {
		return 0
	}
	switch node.Data {
	case "ul", "ol":
		if node.Parent != nil && is(node.Parent, "li") {
			return newLine
		}
		return newParagraph
	case "p", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "pre", "hr", "dl", "figure", "article", "section":
		return newParagraph
	case "div", "li", "table", "caption", "tr", "dt", "dd", "header", "footer", "main", "nav", "aside", "address",
		"center", "form", "fieldset", "legend", "details", "summary", "figcaption", "dialog":
		return newLine
	}
	return 0
}

func hasBlock(parent *html.Node) bool {
	for node := range parent.ChildNodes() {
		if breaksAround(node) > 0 {
			return true
		}
	}
	return false
}

func (r *renderer) node(node *html.Node) {
	switch {
	case r.exhausted():
	case node.Type == html.TextNode:
		r.text(node.Data)
	default:
		r.separate(breaksAround(node))
		r.element(node)
		r.separate(breaksAround(node))
	}
}

func (r *renderer) text(s string) {
	switch {
	case r.inCell:
		r.words(strings.ReplaceAll(s, "|", `\|`))
	case r.inPre && !r.oneLine:
		for line := range strings.Lines(strings.Map(visible, s)) {
			line, ended := strings.CutSuffix(line, "\n")
			if line != "" && !r.exhausted() {
				r.write(line)
			}
			if ended {
				r.lineBreak()
			}
		}
	default:
		r.words(s)
	}
}

func (r *renderer) lineBreak() {
	limit := newParagraph
	if r.inPre {
		limit++
	}
	r.separate(min(r.breaks+1, limit))
}

func (r *renderer) element(node *html.Node) {
	switch node.Data {
	case "head", "title":
	case "br":
		r.lineBreak()
	case "a":
		r.link(node)
	case "img":
		if r.inLink { // a picture that serves as a button
			r.text(" " + attr(node, "alt") + " ")
		}
	case "b", "strong":
		r.styled(node, "**", &r.inBold)
	case "i", "em":
		r.styled(node, "*", &r.inItalic)
	case "s", "del", "strike":
		r.styled(node, "~~", &r.inStrike)
	case "code":
		r.styled(node, "`", &r.inCode)
	case "sup":
		r.enclose("^", "", func() { r.children(node) })
	case "td", "th", "button":
		r.space = true
		r.children(node)
		r.space = true
	default:
		if r.oneLine || r.inPre {
			r.children(node)
		} else {
			r.block(node)
		}
	}
}

func (r *renderer) block(node *html.Node) {
	content := func() { r.children(node) }
	switch node.Data {
	case "h1", "h2", "h3", "h4", "h5", "h6":
		defer with(&r.oneLine)()
		r.enclose(strings.Repeat("#", int(node.Data[1]-'0'))+" ", "", content)
	case "hr":
		r.write("---")
	case "blockquote":
		r.indented(indent{"> ", "> "}, content)
	case "ul", "ol":
		r.list(node)
	case "pre":
		r.pre(node)
	case "table":
		r.table(node)
	default:
		content()
	}
}

func (r *renderer) styled(node *html.Node, mark string, active *bool) {
	if *active || r.inPre || r.inCode || hasBlock(node) {
		mark = ""
	}
	defer with(active)()
	r.enclose(mark, mark, func() { r.children(node) })
}

func (r *renderer) link(node *html.Node) {
	to := target(attr(node, "href"), r.base)
	if to == "" || r.inPre && r.inCode {
		r.children(node)
		return
	}
	if only := node.FirstChild; only != nil && only == node.LastChild && only.Type == html.TextNode {
		if label := strings.TrimSpace(only.Data); label == to || "mailto:"+label == to {
			r.text(only.Data)
			return
		}
	}
	if hasBlock(node) {
		r.separate(newLine)
		defer r.separate(newLine)
	}
	defer with(&r.oneLine)()
	defer with(&r.inLink)()
	r.enclose("[", "]("+to+")", func() { r.children(node) })
}

func (r *renderer) list(list *html.Node) {
	number, err := strconv.Atoi(attr(list, "start"))
	if err != nil {
		number = 1
	}
	for node := range list.ChildNodes() {
		if !is(node, "li") {
			r.node(node)
			continue
		}
		marker := "- "
		if list.Data == "ol" {
			marker = strconv.Itoa(number) + ". "
			number++
		}
		r.indented(indent{marker, strings.Repeat(" ", len(marker))}, func() { r.node(node) })
	}
}

func (r *renderer) pre(node *html.Node) {
	code := textOf(node)
	if strings.TrimSpace(code) == "" {
		return
	}
	fence := "```"
	for strings.Contains(code, fence) {
		fence += fence
	}
	defer with(&r.inPre)()
	r.write(fence)
	r.breaks = newLine
	r.children(node)
	r.breaks = newLine
	r.write(fence)
}
