package files

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"mime"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"errand/internal/text"
	"errand/skills"
)

// ErrNotText refuses a file that is not Unicode text.
var ErrNotText = &skills.Problem{What: "It is neither UTF-8 text nor a PDF or Word file.", Fix: "Save it as one of those."}

// Text returns the content of a UTF-8 file, or of a UTF-16 one with a byte order mark.
func Text(file skills.File, content io.Reader) (string, error) {
	data, err := io.ReadAll(content)
	if err != nil {
		return "", err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), data)
	if err != nil || Type(file) == "application/pdf" || bytes.IndexByte(data, 0) >= 0 {
		return "", ErrNotText
	}
	return string(data), nil
}

// Type is the file's media type, without parameters.
func Type(file skills.File) string {
	mediaType, _, _ := mime.ParseMediaType(file.MIME)
	return mediaType
}

// MaxPage is the most text that the model gets from one call.
const MaxPage = 16 << 10

// Cap returns content if it fits limit. Otherwise it stores it whole, and returns its start with
// a note on how to read on.
func (f Folder) Cap(name, content string, limit int) string {
	if len(content) <= limit {
		return content
	}
	file, err := f.Save(context.Background(), name, "text/plain", strings.NewReader(content))
	if err != nil {
		return text.Head(content, limit) + "\n[The rest is lost: " + err.Error() + "]"
	}
	return Page(file, content, 0, limit)
}

// Page is PageOf a stored file, which files_read reads on in.
func Page(file skills.File, content string, offset, limit int) string {
	return PageOf(content, offset, limit, func(next int) string { return fmt.Sprintf(`files_read {"file":%q,"offset":%d}`, file.Handle, next) })
}

// PageOf returns the part of a text that starts at a byte offset. If there is more, it ends in a note,
// within limit, on how to read on.
func PageOf(content string, offset, limit int, how func(next int) string) string {
	const noteBytes = 120
	offset = len(text.Head(content, offset))
	if len(content)-offset <= limit {
		return content[offset:]
	}
	page := text.Head(content[offset:], max(limit-noteBytes, noteBytes))
	next := offset + len(page)
	return fmt.Sprintf("%s\n[%d bytes more: %s]", page, len(content)-next, how(next))
}
