package extract

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns the text of a web page or other HTTP body, in the encoding that it declares.
func Decode(body []byte, contentType string) string {
	declared, name, certain := charset.DetermineEncoding(body, contentType)
	// Its last resort rests on the first kilobyte alone, and would garble JSON that starts in ASCII.
	if certain || name != "windows-1252" || !utf8.Valid(body) {
		body, _ = declared.NewDecoder().Bytes(body) // these decoders replace what they cannot read
	}
	return strings.TrimPrefix(string(body), "\ufeff")
}

func readText(source io.Reader, emit emitter) error {
	out := &outline{emit: emit}
	if err := eachLine(source, out.line); err != nil {
		return err
	}
	return out.end()
}

func eachLine(source io.Reader, take func(string) error) error {
	lines := scanLines(source)
	for lines.Scan() {
		if err := take(lines.Text()); err != nil {
			return err
		}
	}
	return textError(lines.Err())
}

func textError(err error) error {
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		return errEncoding
	}
	return err
}

// scanLines reads UTF-8, or what a byte order mark announces, with any system's line ends.
func scanLines(source io.Reader) *bufio.Scanner {
	lines := bufio.NewScanner(transform.NewReader(source, unicode.BOMOverride(encoding.UTF8Validator)))
	lines.Buffer(nil, maxText)
	searched := 0 // so that a very long line is searched once
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		end := bytes.IndexAny(data[searched:], "\r\n\x00")
		if end < 0 {
			end = len(data) - searched
		}
		searched += end
		line, rest := data[:searched], data[searched:]
		switch {
		case len(data) == 0, !atEOF && len(rest) < 2:
			return 0, nil, nil
		case bytes.HasPrefix(rest, []byte{0}):
			return 0, nil, errEncoding
		}
		searched = 0
		if bytes.HasPrefix(rest, []byte("\r\n")) {
			return len(line) + 2, line, nil
		}
		return len(line) + min(1, len(rest)), line, nil
	})
	return lines
}
