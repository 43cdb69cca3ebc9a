package gate

import (
	"encoding/json"
	"errors"
	"html"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"errand/internal/journal"
	"errand/llm"
)

var urlPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\b(?:https?|ftp|wss?)://[^\s<>"` + "`" + `]+`) })

// sentenceEnd is what may follow a URL in prose or Markdown without being part of it.
const sentenceEnd = `.,;:!?)]}'*/\`

// urlsIn returns the URLs of a text, with any punctuation that follows them.
func urlsIn(text string) []string {
	if !strings.Contains(text, "://") {
		return nil
	}
	return urlPattern().FindAllString(strings.ReplaceAll(text, "](", "] ("), -1)
}

// stringsIn returns every string of a JSON text, keys too, so that no escape can hide one.
func stringsIn(arguments string) (all []string) {
	decoder := json.NewDecoder(strings.NewReader(arguments))
	decoder.UseNumber()
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return all
		} else if err != nil {
			return append(all, arguments)
		}
		if s, ok := token.(string); ok {
			all = append(all, s)
		}
	}
}

// urlsInArguments takes an argument that is a URL as it stands, and one in prose without the end of its sentence.
func urlsInArguments(arguments string) (urls []string) {
	const longestEnd = 3 // more than that could spell something
	for _, value := range stringsIn(arguments) {
		for _, found := range urlsIn(value) {
			if found != strings.TrimSpace(value) {
				found = found[:max(len(strings.TrimRight(found, sentenceEnd)), len(found)-longestEnd)]
			}
			urls = append(urls, found)
		}
	}
	return urls
}

// Vouched reports whether a URL came whole from a person or from incoming content before the model
// wrote it. Such a URL cannot carry anything that the model has learned.
func Vouched(entries []journal.Entry, address string) bool {
	address = strings.TrimSpace(address)
	bare, computed := skeleton(withoutScheme(address)), false
	for _, entry := range entries {
		source := entry.Text
		if entry.Role == llm.Assistant {
			for _, call := range entry.Calls {
				source += strings.Join(stringsIn(call.Arguments), "\n")
			}
			if strings.Contains(skeleton(source), bare) {
				return false
			}
			continue
		}
		// The model's own code can write a URL into any file or draft, to be read back later.
		if computed = computed || entry.Computed; computed || entry.Relayed || entry.Failed {
			source = entry.Words
		}
		if slices.ContainsFunc(urlsIn(source), func(found string) bool { return same(found, address) }) {
			return true
		}
		// People leave the scheme out.
		for word := range strings.FieldsSeq(entry.Words) {
			if same(withoutScheme(strings.TrimLeft(word, `("'<`)), withoutScheme(address)) {
				return true
			}
		}
	}
	return false
}

// same lets the model drop punctuation that follows a URL, and add nothing but a slash.
func same(found, address string) bool {
	core := strings.TrimRight(found, sentenceEnd)
	return address == core+"/" || strings.HasPrefix(found, address) && len(address) >= len(core)
}

func withoutScheme(address string) string {
	return strings.TrimPrefix(strings.TrimPrefix(address, "https://"), "http://")
}

// skeleton keeps only letters and digits, so that the model cannot write a URL in disguise,
// have a tool hand it back plain, and pass that off as incoming.
func skeleton(text string) string {
	text = html.UnescapeString(text)
	text = percentPattern().ReplaceAllStringFunc(text, func(escape string) string {
		plain, _ := url.PathUnescape(escape) // the pattern admits only valid escapes
		return plain
	})
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

var percentPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:%[0-9a-fA-F]{2})+`) })
