package extract

import (
	"io"
	"strings"
	"unicode/utf8"

	"errand/internal/htmltext"
)

func readHTML(source string, emit emitter) error {
	title, markdown, err := htmltext.Article(source, nil)
	if err != nil {
		return err
	}
	reader := &markdownReader{out: outline{emit: emit}}
	if markdown != "" && !strings.HasPrefix(markdown, "# ") {
		if err := reader.out.heading(0, title); err != nil {
			return err
		}
	}
	return reader.read(strings.NewReader(markdown))
}

func readMarkdown(source io.Reader, emit emitter) error {
	return (&markdownReader{out: outline{emit: emit}}).read(source)
}

// A markdownReader finds headings line by line, where a parser would hold the whole document.
type markdownReader struct {
	out     outline
	started bool
	fence   string // what ends the code block or front matter that is open
	held    string // a paragraph's first line, which an underline would make a heading
	inBlock bool   // the line before was text
}

func (m *markdownReader) read(source io.Reader) error {
	if err := eachLine(source, m.line); err != nil {
		return err
	}
	if err := m.release(); err != nil {
		return err
	}
	return m.out.end()
}

func (m *markdownReader) release() error {
	held := m.held
	if m.held = ""; held == "" {
		return nil
	}
	return m.out.line(held)
}

func (m *markdownReader) line(line string) error {
	bare := strings.TrimSpace(line)
	if level := underline(bare); level > 0 && m.held != "" {
		title := m.held
		m.held, m.inBlock = "", false
		return m.out.heading(level, title)
	}
	if err := m.release(); err != nil {
		return err
	}
	first, continues := !m.started, m.inBlock
	m.started, m.inBlock = true, false
	indented := strings.HasPrefix(line, "    ") || strings.HasPrefix(line, "\t")
	opener, _ := utf8.DecodeRuneInString(bare)
	rest := strings.TrimLeft(bare, string(opener))
	marks := bare[:len(bare)-len(rest)]
	switch {
	case m.fence != "":
		if rest == "" && strings.HasPrefix(marks, m.fence) {
			m.fence = ""
		}
	case bare == "":
	case first && bare == "---", strings.HasPrefix(marks, "~~~"), strings.HasPrefix(marks, "```") && !strings.Contains(rest, "`"):
		m.fence = marks
	case !indented && opener == '#' && len(marks) <= 6 && strings.IndexAny(rest, " \t") == 0:
		if open := strings.TrimRight(rest, "#"); strings.HasSuffix(open, " ") {
			rest = open
		}
		return m.out.heading(len(marks), rest)
	default:
		m.inBlock = true
		if !continues && !indented && !strings.ContainsAny(marks, "-*+>|<") {
			m.held = line
			return nil
		}
	}
	return m.out.line(line)
}

// underline returns the level of the heading that this line would underline, or 0.
func underline(line string) int {
	switch {
	case line == "":
		return 0
	case strings.Trim(line, "=") == "":
		return 1
	case strings.Trim(line, "-") == "":
		return 2
	}
	return 0
}
