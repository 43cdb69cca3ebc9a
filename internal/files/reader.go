package files

import (
	"bufio"
	"context"
	"io"
	"sync"
	"time"

	"errand/internal/extract"
	"errand/skills"
)

const (
	sniffBytes = 1024
	// keptFor spares paging through a document the parsing of all of it for each page.
	keptFor = 2 * time.Minute
)

// A Reader gives the text of a text file, a PDF or a Word file.
type Reader struct {
	Documents *extract.Extractor

	recent sync.Map // a document's hash to its text
}

// Read returns all of the file's text.
func (r *Reader) Read(ctx context.Context, file skills.File, content io.Reader) (string, error) {
	if text, ok := r.recent.Load(file.SHA256); ok {
		return text.(string), nil
	}
	buffered := bufio.NewReader(content)
	// A short file gives what it has, and any other error comes again with the next read.
	if head, _ := buffered.Peek(sniffBytes); !extract.IsDocument(head, file.Name) {
		return Text(file, buffered)
	}
	text, err := r.Documents.Text(ctx, file.Name, file.MIME, buffered)
	if err == nil {
		r.recent.Store(file.SHA256, text)
		time.AfterFunc(keptFor, func() { r.recent.Delete(file.SHA256) })
	}
	return text, err
}
