package htmltext

import (
	"strings"
	"unicode"
)

// How many line ends stand between two things.
const (
	newLine      = 1
	newParagraph = 2
)

// maxIndents is how many levels of quotes and lists show.
const maxIndents = 12

// A writer holds back spaces, line ends and opening marks until text follows,
// so that empty elements leave no trace.
type writer struct {
	out     strings.Builder
	indents []indent
	shown   int // how many of the indents the last line had and the next one keeps
	breaks  int
	space   bool
	opening []string
	oneLine bool // within a link, a heading or a cell
}

// An indent starts each line of a quote or a list item.
type indent struct{ first, rest string }

func (w *writer) write(s string) {
	indents := w.indents[:min(len(w.indents), maxIndents)]
	switch {
	case w.out.Len() == 0:
		w.startLine(indents)
	case w.breaks > 0:
		var blank strings.Builder
		for _, in := range indents[:w.shown] {
			blank.WriteString(in.rest)
		}
		w.out.WriteString("\n" + strings.Repeat(strings.TrimRight(blank.String(), " ")+"\n", w.breaks-1))
		w.startLine(indents)
	case w.space:
		w.out.WriteByte(' ')
	}
	w.out.WriteString(strings.Join(w.opening, ""))
	w.out.WriteString(s)
	w.breaks, w.space, w.opening = 0, false, nil
}

func (w *writer) startLine(indents []indent) {
	for i, in := range indents {
		if i < w.shown {
			w.out.WriteString(in.rest)
		} else {
			w.out.WriteString(in.first)
		}
	}
	w.shown = len(indents)
}

// words writes text with its white space collapsed and without invisible characters.
func (w *writer) words(s string) {
	s = strings.Map(visible, s)
	w.space = w.space || strings.TrimLeftFunc(s, unicode.IsSpace) != s
	wrote := false
	for word := range strings.FieldsSeq(s) {
		// Joiners belong within words. Alone, they pad a mail's preview.
		if strings.Trim(word, "\u200c\u200d") != "" {
			w.space = w.space || wrote
			w.write(word)
			wrote = true
		}
	}
	w.space = w.space || strings.TrimRightFunc(s, unicode.IsSpace) != s
}

func visible(r rune) rune {
	const graphemeJoiner = '\u034f'
	if unicode.IsSpace(r) || unicode.Is(unicode.Join_Control, r) || r != graphemeJoiner && !unicode.In(r, unicode.Cc, unicode.Cf) {
		return r
	}
	return -1
}

func (w *writer) separate(breaks int) {
	if w.oneLine {
		w.space = w.space || breaks > 0
		return
	}
	w.breaks = max(w.breaks, breaks)
}

// enclose puts marks around what content writes, if it writes anything.
func (w *writer) enclose(before, after string, content func()) {
	w.opening = append(w.opening, before)
	content()
	if len(w.opening) > 0 {
		w.opening = w.opening[:len(w.opening)-1]
		return
	}
	w.out.WriteString(after)
}

func (w *writer) indented(in indent, content func()) {
	w.indents = append(w.indents, in)
	content()
	w.indents = w.indents[:len(w.indents)-1]
	w.shown = min(w.shown, len(w.indents))
}
