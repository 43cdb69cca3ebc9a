package config

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxBytes   = 1 << 20
	saveAsUTF8 = "save the file as UTF-8"
)

// readSource returns the file's text, with every line ended by \n.
func readSource(path string, r *report) (string, bool) {
	data, err := readHead(path, maxBytes+1)
	if err == nil && len(data) > maxBytes {
		r.addAt(0, "the file is larger than 1 MiB", "check that this is the config file")
		return "", false
	}
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	}
	if err != nil {
		if inPath, ok := errors.AsType[*fs.PathError](err); ok {
			err = inPath.Err
		}
		r.addAt(0, "cannot read the file ("+err.Error()+")", "check its path and permissions")
		return "", false
	}
	source := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)) + "\n"
	if at := strings.IndexAny(source, "\x00"+standIns); at >= 0 {
		r.addAt(1+strings.Count(source[:at], "\n"), "this is not text", saveAsUTF8)
		return "", false
	}
	return source, true
}

func readHead(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

// Each sign has a stand-in among the code points that Unicode keeps for a program's internal use.
const (
	signs        = "{}[],:#"
	standIns     = "\uFDD0\uFDD1\uFDD2\uFDD3\uFDD4\uFDD5\uFDD6"
	firstStandIn = '\uFDD0'
)

// mask hides from the parser the signs that are part of a value and that it would take for structure
// between { and }: those of a ${VARIABLE:-default}, and the colon of a host:port.
func mask(source string) string {
	var out strings.Builder
	out.Grow(len(source))
	for line := range strings.Lines(source) {
		// The parser refuses a tab on a blank line or before a comment, where YAML allows it.
		if rest := strings.TrimLeft(line, " \t"); rest == "\n" || line[0] == '\t' && rest[0] == '#' {
			line = rest
		}
		referenceEnd, unclosed := 0, false
		for i := range len(line) {
			if i >= referenceEnd && !unclosed && strings.HasPrefix(line[i:], "${") {
				length := referenceLength(line[i:])
				referenceEnd, unclosed = i+length, length == 0
			}
			if sign := strings.IndexByte(signs, line[i]); sign >= 0 && (i < referenceEnd || isInnerColon(line, i)) {
				out.WriteRune(firstStandIn + rune(sign))
			} else {
				out.WriteByte(line[i])
			}
		}
	}
	return out.String()
}

// isInnerColon is false for a colon that ends a key, as in `a: b` and JSON's `"a":1`.
func isInnerColon(line string, i int) bool {
	return line[i] == ':' &&
		strings.IndexByte(" \t\n{}[],", line[i+1]) < 0 &&
		(i == 0 || line[i-1] != '"' && line[i-1] != '\'')
}

func unmask(text string) string {
	return strings.Map(func(r rune) rune {
		if sign := int(r - firstStandIn); sign >= 0 && sign < len(signs) {
			return rune(signs[sign])
		}
		return r
	}, text)
}
