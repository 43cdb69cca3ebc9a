package htmltext

import (
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// The parser copies each unclosed formatting element into every later paragraph, so a small page
// can take gigabytes. It does not do that to elements that it does not know, hence their disguise.
const disguise = "plain-"

var formattingTag = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`<(/?)((?i:a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)[\s/>])`)
})

// parse returns the tree of what a reader would see.
func parse(source string, deadline time.Time) (*html.Node, error) {
	if len(source) > maxInput || strings.Count(source, "<") > maxTags {
		return nil, tooComplex(nil)
	}
	source = formattingTag().ReplaceAllString(source, "<${1}"+disguise+"${2}")
	doc, err := html.ParseWithOptions(timedReader{strings.NewReader(source), deadline}, html.ParseOptionEnableScripting(false))
	if err != nil {
		return nil, tooComplex(err)
	}
	prune(doc, false)
	return doc, nil
}

// A timedReader feeds the parser in small pieces, which is the only way to interrupt it.
type timedReader struct {
	source   io.Reader
	deadline time.Time
}

func (r timedReader) Read(p []byte) (int, error) {
	if time.Now().After(r.deadline) {
		return 0, os.ErrDeadlineExceeded
	}
	return r.source.Read(p[:min(len(p), 1024)])
}

// prune removes what is not shown. Text of size zero is, but not its elements:
// mail templates set that size on a wrapper and a real one inside.
func prune(parent *html.Node, sizeZero bool) {
	var next *html.Node
	for node := parent.FirstChild; node != nil; node = next {
		next = node.NextSibling
		if node.Type == html.TextNode && (!sizeZero || strings.TrimSpace(node.Data) == "") {
			// A tag inside a title is only text.
			node.Data = strings.ReplaceAll(strings.ReplaceAll(node.Data, "<"+disguise, "<"), "</"+disguise, "</")
			continue
		}
		style := styleOf(node)
		if node.Type != html.ElementNode || hidden(node, style) {
			parent.RemoveChild(node)
			continue
		}
		node.Data = strings.TrimPrefix(node.Data, disguise)
		if node.Data == "noscript" { // shown, since no script runs here
			node.Data = "div"
		}
		node.DataAtom = atom.Lookup([]byte(node.Data))
		size, sized := style["font-size"]
		prune(node, isZero(size) || sizeZero && !sized && style["font"] == "")
	}
}

func hidden(node *html.Node, style map[string]string) bool {
	switch node.Data {
	case "script", "style", "template", "svg", "canvas", "iframe", "object", "audio", "video",
		"noembed", "noframes", "select", "datalist", "textarea":
		return true
	case "html", "body": // pages hide these only until a script has run
		return false
	}
	for _, a := range node.Attr {
		if a.Key == "hidden" && a.Val != "until-found" {
			return true
		}
	}
	return style["display"] == "none" || style["visibility"] == "hidden" || isZero(style["opacity"]) ||
		style["overflow"] == "hidden" && (isZero(style["max-height"]) || isZero(style["height"]))
}

func styleOf(node *html.Node) map[string]string {
	declarations := attr(node, "style")
	if declarations == "" {
		return nil
	}
	style := map[string]string{}
	for declaration := range strings.SplitSeq(strings.ToLower(declarations), ";") {
		property, value, _ := strings.Cut(declaration, ":")
		value, _, _ = strings.Cut(value, "!")
		style[strings.TrimSpace(property)] = strings.TrimSpace(value)
	}
	return style
}

func isZero(length string) bool {
	if length == "" {
		return false
	}
	number, err := strconv.ParseFloat(strings.TrimRight(length, "abcdefghijklmnopqrstuvwxyz%"), 64)
	return err == nil && number == 0
}

func attr(node *html.Node, key string) string {
	for _, a := range node.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}

func is(node *html.Node, tag string) bool { return node.Type == html.ElementNode && node.Data == tag }

func find(root *html.Node, tag string) *html.Node {
	for node := range root.Descendants() {
		if is(node, tag) {
			return node
		}
	}
	return nil
}

func textOf(root *html.Node) string {
	var all strings.Builder
	for node := range root.Descendants() {
		if node.Type == html.TextNode {
			all.WriteString(node.Data)
		}
	}
	return all.String()
}
