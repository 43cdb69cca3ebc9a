package markdown

import (
	"bytes"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
)

// linkRoom is what a link's URL must leave free in a message, for markers and some of its label.
const linkRoom = 400

// inlines adds the text in a node and appends its styles to styles. Active are those around it.
func (b *builder) inlines(styles []style, parent ast.Node, active kind) []style {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch n := node.(type) {
		case *ast.Text:
			styles, node = b.texts(styles, n, active)
		case *ast.Emphasis:
			styles = b.styled(styles, n, [...]kind{1: italic, 2: bold}[n.Level], active)
		case *gfm.Strikethrough:
			styles = b.styled(styles, n, struck, active)
		case *ast.CodeSpan:
			styles = b.styled(styles, n, monospace, active)
		case *ast.Link:
			styles = b.link(styles, n, n.Destination, n.Title, active)
		case *ast.Image:
			styles = b.link(styles, n, n.Destination, n.Title, active)
		case *ast.AutoLink:
			if target := n.Label(b.source); isAddress(target) {
				styles = b.target(styles, target, active)
			} else { // such as <ana@example.com> or <std::string>
				b.text = append(append(append(b.text, '<'), target...), '>')
			}
		}
	}
	return styles
}

func (b *builder) styled(styles []style, n ast.Node, k, active kind) []style {
	codeInLink := k == monospace && active&link != 0
	if active&k != 0 || codeInLink && b.dialect == Telegram { // Telegram forbids the second
		return b.inlines(styles, n, active)
	}
	from := len(b.text)
	inner := b.inlines(nil, n, active|k)
	return append(styles, style{stretch: stretch{from, len(b.text)}, kind: k, inner: inner})
}

// texts adds a text node and those that adjoin it on its line, and returns the last of them.
func (b *builder) texts(styles []style, n *ast.Text, active kind) ([]style, ast.Node) {
	start, endsLine := n.Segment.Start, func() bool { return n.SoftLineBreak() || n.HardLineBreak() }
	for !endsLine() {
		next, ok := n.NextSibling().(*ast.Text)
		if !ok || next.Segment.Start != n.Segment.Stop {
			break
		}
		n = next
	}
	switch written := b.source[start:n.Segment.Stop]; {
	case n.IsRaw() && inCell(n):
		b.text = append(b.text, bytes.ReplaceAll(written, []byte(`\|`), []byte("|"))...)
	case n.IsRaw():
		b.text = append(b.text, written...)
	case b.dialect == Telegram && active&link == 0 && disarmed(written):
		styles = b.disarm(styles, written)
	default:
		b.text = unescape(b.text, written)
	}
	if endsLine() {
		b.text = append(b.text, '\n')
	}
	return styles, n
}

func inCell(n ast.Node) bool {
	for n.Type() == ast.TypeInline {
		n = n.Parent()
	}
	return n.Kind() == gfm.KindTableCell
}

// disarm adds text and sets its disarmed words as code, the one place where Telegram does not
// look for addresses, mentions and commands by itself.
func (b *builder) disarm(styles []style, written []byte) []style {
	for word := range bytes.SplitAfterSeq(written, []byte(" ")) {
		from := len(b.text)
		if b.text = unescape(b.text, word); disarmed(word) {
			core := bytes.TrimRight(b.text[from:], ` "').,:;!?`)
			to := from + len(core)
			styles = append(styles, style{stretch: stretch{to - len(bytes.TrimLeft(core, `"'(`)), to}, kind: monospace})
		}
	}
	return styles
}

// link adds a link or an image. A target that cannot hide behind its label is written after it.
func (b *builder) link(styles []style, n ast.Node, destination, title []byte, active kind) []style {
	from, target := len(b.text), unescape(nil, destination)
	inner := b.inlines(nil, n, active|link)
	label := b.text[from:]
	copy(label, bytes.ReplaceAll(label, []byte("\n"), []byte(" ")))
	posesAsAddress := bytes.Contains(label, []byte("://"))
	switch href := encodeURL(target); {
	case bytes.Equal(label, target) || len(bytes.TrimSpace(label)) == 0:
		b.text = b.text[:from]
		styles = b.target(styles, target, active)
	case active&link == 0 && !posesAsAddress && isPublic(href) && len(b.dialect.destination(href)) <= b.dialect.limit()-linkRoom:
		styles = append(styles, style{stretch: stretch{from, len(b.text)}, kind: link, url: href, inner: inner})
	case len(target) > 0:
		b.text = append(b.text, " ("...)
		styles = b.target(append(styles, inner...), target, active)
		b.text = append(b.text, ')')
	default:
		styles = append(styles, inner...)
	}
	if len(title) > 0 {
		b.text = append(unescape(append(b.text, " ("...), title), ')')
	}
	return styles
}

// target adds where a link leads as visible text.
func (b *builder) target(styles []style, target []byte, active kind) []style {
	from := len(b.text)
	b.text = append(b.text, target...)
	if active&link != 0 || !isAddress(target) {
		return styles
	}
	return append(styles, style{stretch: stretch{from, len(b.text)}, kind: address})
}

func isAddress(s []byte) bool {
	scheme, _, ok := bytes.Cut(s, []byte("://"))
	odd := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("<>`\\", r) }
	return ok && len(scheme) > 0 && schemeSize(scheme) == len(scheme) && !bytes.ContainsFunc(s, odd)
}

// isPublic reports whether every app takes href as a link's target. Telegram refuses the whole
// message for a host without a dot, and makes a mention of tg://user.
func isPublic(href string) bool {
	u, err := url.Parse(href)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.User != nil {
		return false
	}
	if port, err := strconv.ParseUint(u.Port(), 10, 16); u.Host != u.Hostname() && (err != nil || port == 0) {
		return false
	}
	odd := func(r rune) bool { return !unicode.In(r, unicode.L, unicode.Nd) && !strings.ContainsRune(".-_", r) }
	return strings.Contains(strings.Trim(u.Hostname(), "."), ".") && !strings.ContainsFunc(u.Hostname(), odd)
}
