// Package extract reads the text of documents: PDF, Word, HTML, Markdown, plain text and CSV.
package extract

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"unicode"
)

const (
	// MaxBytes is the size of the largest file that is read.
	MaxBytes = 50 << 20
	// maxText bounds what one file can expand to, such as a table whose rows each repeat its header.
	maxText = 4 * MaxBytes
)

// A Section is a page, a table row, or the text under one heading.
type Section struct {
	Page    int    // from 1; 0 where there are none
	Heading string // the headings above it: "Travel > Trains"
	Text    string
}

// An emitter takes the next section. Its error ends the reading.
type emitter func(Section) error

var errStopped = errors.New("the caller wants no more sections")

// An Extractor is safe for concurrent use.
type Extractor struct {
	pdf *pdfReader
}

// New touches nothing. The first PDF leaves the compiled PDF engine in cacheDir;
// with none, each PDF pays some seconds to compile it.
func New(cacheDir string) *Extractor {
	return &Extractor{pdf: newPDFReader(cacheDir)}
}

// Sections yields the text as it is read. An error comes last, and may follow some sections.
func (e *Extractor) Sections(ctx context.Context, name, mime string, content io.Reader) iter.Seq2[Section, error] {
	return func(yield func(Section, error) bool) {
		err := e.read(ctx, name, mime, content, func(section Section) error {
			if section.Text != "" && !yield(section, nil) {
				return errStopped
			}
			return nil
		})
		if err != nil && !errors.Is(err, errStopped) {
			yield(Section{}, err)
		}
	}
}

// Text returns the whole document, with a line such as "[Page 2]" before each page.
func (e *Extractor) Text(ctx context.Context, name, mime string, content io.Reader) (string, error) {
	var all strings.Builder
	heading := ""
	err := e.read(ctx, name, mime, content, func(section Section) error {
		switch {
		case section.Page > 0 && section.Text == "":
			fmt.Fprintf(&all, "[Page %d has no text: it is blank or a picture]", section.Page)
		case section.Page > 0:
			fmt.Fprintf(&all, "[Page %d]\n", section.Page)
		case section.Text == "":
			return nil
		case section.Heading != heading && section.Heading != "":
			fmt.Fprintf(&all, "# %s\n\n", section.Heading)
		}
		heading = section.Heading
		all.WriteString(section.Text)
		all.WriteString("\n\n")
		return nil
	})
	if err != nil {
		return "", err
	}
	return strings.TrimSpace(all.String()), nil
}

func (e *Extractor) read(ctx context.Context, name, mime string, content io.Reader, emit emitter) error {
	if sized, ok := content.(interface{ Len() int }); ok && sized.Len() > MaxBytes {
		return errOversize.about(name, nil)
	}
	source := bufio.NewReader(&cappedReader{from: content})
	head, err := source.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	kind := formatOf(head, name, mime)
	total := 0
	err = e.parse(ctx, kind, mime, source, func(section Section) error {
		section.Heading, section.Text = clean(section.Heading), clean(section.Text)
		if section.Text != "" {
			total += len(section.Heading) + len(section.Text)
		}
		if total > maxText {
			return errExpands
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		return emit(section)
	})
	switch {
	case err == nil && total == 0 && kind == formatPDF:
		err = errScanned
	case err == nil && total == 0:
		err = errEmpty
	}
	if reason, ok := errors.AsType[*refusal](err); ok {
		return reason.about(name, err)
	}
	return err
}

func (e *Extractor) parse(ctx context.Context, kind format, mime string, source io.Reader, emit emitter) error {
	switch kind {
	case formatText:
		return readText(source, emit)
	case formatMarkdown:
		return readMarkdown(source, emit)
	case formatTable:
		return readTable(source, emit)
	case formatUnknown:
		return errFormat
	}
	// The other formats cannot be read from front to back.
	data, err := io.ReadAll(source)
	switch {
	case err != nil:
		return err
	case len(data) == 0:
		return errEmpty
	case kind == formatPDF:
		return e.pdf.read(ctx, data, emit)
	case kind == formatWord:
		return readWord(ctx, data, emit)
	}
	return readHTML(Decode(data, mime), emit)
}

// clean leaves valid UTF-8 with no control characters but newlines and tabs.
func clean(s string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case r == '\f', r == '\v':
			return '\n'
		case r == '\u00ad', unicode.IsControl(r) && r != '\n' && r != '\t':
			return -1
		}
		return r
	}, s))
}

type cappedReader struct {
	from io.Reader
	read int
}

func (r *cappedReader) Read(p []byte) (int, error) {
	n, err := r.from.Read(p)
	if r.read += n; r.read > MaxBytes {
		return 0, errOversize
	}
	return n, err
}
