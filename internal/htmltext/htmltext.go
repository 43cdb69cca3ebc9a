// Package htmltext turns HTML into Markdown for a model to read. Nothing is escaped,
// so that an address or a link can be copied from the result as it stands.
package htmltext

import (
	"net/url"
	"strings"
	"time"

	readability "codeberg.org/readeck/go-readability/v2"
	"golang.org/x/net/html"

	"errand/internal/text"
	"errand/skills"
)

const (
	maxInput  = 10 << 20
	maxOutput = 2 * maxInput
	maxTags   = 500_000
	timeLimit = 5 * time.Second
	// maxEffort keeps the search for an article, which cannot be interrupted, to a second or two.
	maxEffort = 3_000_000
)

func tooComplex(cause error) error {
	return &skills.Problem{What: "This HTML is too large or too deeply nested to read.", Fix: "Open it in a browser.", Cause: cause}
}

// Markdown converts all that a reader would see of any HTML, such as a mail.
func Markdown(source string) (string, error) {
	doc, err := parse(source, time.Now().Add(timeLimit))
	if err != nil {
		return "", err
	}
	return render(doc, baseOf(doc, nil))
}

// Article converts the readable part of the page at base, or the whole page if it has no article.
func Article(source string, base *url.URL) (title, markdown string, err error) {
	doc, err := parse(source, time.Now().Add(timeLimit))
	if err != nil {
		return "", "", err
	}
	if node := find(doc, "title"); node != nil {
		title = text.Line(textOf(node))
	}
	markdown, err = render(readable(doc), baseOf(doc, base))
	return title, markdown, err
}

func readable(doc *html.Node) *html.Node {
	parser := readability.NewParser()
	if effort(doc, 0) > maxEffort || !parser.CheckDocument(doc) {
		return doc
	}
	// Without a base it leaves links as they are written.
	article, err := parser.ParseDocument(doc, nil)
	if err != nil || article.Node == nil {
		return doc
	}
	// So small a part of the page may be a cookie notice that was taken for the article.
	if 10*wordCount(article.Node) < wordCount(doc) {
		return doc
	}
	if byline := article.Byline(); byline != "" {
		article.Node.InsertBefore(&html.Node{Type: html.TextNode, Data: byline}, article.Node.FirstChild)
	}
	return article.Node
}

func wordCount(node *html.Node) (count int) {
	for range strings.FieldsSeq(textOf(node)) {
		count++
	}
	return count
}

// effort estimates the work of finding an article, which visits a node again for each of its ancestors.
func effort(node *html.Node, depth int) int {
	size := len(node.Data)
	for _, a := range node.Attr {
		size += len(a.Key) + len(a.Val)
	}
	sum := (depth + 20) * (1 + size/32)
	for child := range node.ChildNodes() {
		sum += effort(child, depth+1)
	}
	return sum
}

// baseOf returns what relative links start from. It may be nil.
func baseOf(doc *html.Node, page *url.URL) *url.URL {
	if node := find(doc, "base"); node != nil {
		if base, err := url.Parse(target(attr(node, "href"), page)); err == nil && base.IsAbs() {
			return base
		}
	}
	return page
}

// target returns where a link leads, or "" if it leads nowhere else. An absolute link stays as it is written.
func target(href string, base *url.URL) string {
	href = strings.Join(strings.FieldsFunc(strings.TrimSpace(href), func(r rune) bool { return r < ' ' }), "")
	href = strings.ReplaceAll(href, " ", "%20")
	scheme, _, _ := strings.Cut(href, ":")
	switch strings.ToLower(scheme) {
	case "", "javascript", "data", "cid":
		return ""
	}
	if href[0] == '#' {
		return ""
	}
	if link, err := url.Parse(href); err == nil && !link.IsAbs() && base != nil {
		return base.ResolveReference(link).String()
	}
	return href
}
