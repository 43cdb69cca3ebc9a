package markdown

import "slices"

// begin starts a span at the end of the text and returns its index.
func (w *writer) begin(span Span) int {
	span.Offset = w.size
	w.spans = append(w.spans, span)
	return len(w.spans) - 1
}

// end extends a span to the end of the text. One that is still empty, and so the last, is dropped.
func (w *writer) end(span int) {
	if w.spans[span].Length = w.size - w.spans[span].Offset; w.spans[span].Length == 0 {
		w.spans = w.spans[:span]
	}
}

func (w *writer) spanStyle(s *style, shown stretch) {
	switch s.kind {
	case address: // Telegram finds these itself
		w.prose(shown)
	case monospace:
		w.codeSpan(shown)
	default:
		name := [...]string{bold: "bold", italic: "italic", struck: "strikethrough", link: "text_link"}[s.kind]
		w.open = append(w.open, w.begin(Span{Type: name, URL: s.url}))
		w.inline(s.inner, shown)
		w.end(w.open[len(w.open)-1])
		w.open = w.open[:len(w.open)-1]
	}
}

// codeSpan writes code between two halves of each open style, since Telegram lets none hold it.
func (w *writer) codeSpan(shown stretch) {
	halves := make([]Span, len(w.open))
	for i, span := range slices.Backward(w.open) {
		halves[i] = w.spans[span]
		w.end(span)
	}
	code := w.begin(Span{Type: "code"})
	w.prose(shown)
	w.end(code)
	for i, half := range halves {
		w.open[i] = w.begin(half)
	}
}
