package gate

import (
	"encoding/json"
	"html"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"errand/internal/journal"
	"errand/llm"
)

var urlPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\b(?:https?|ftp|wss?)://[^\s<>"` + "`" + `]+`) })

// urlsIn returns the URLs of a text, less the punctuation and Markdown around them.
func urlsIn(text string) (urls []string) {
	if !strings.Contains(text, "://") {
		return nil
	}
	for _, found := range urlPattern().FindAllString(strings.ReplaceAll(text, "](", "] ("), -1) {
		urls = append(urls, trimURL(found))
	}
	return urls
}

func trimURL(found string) string { return strings.TrimRight(found, `.,;:!?)]}'*/\`) }

// stringsIn returns every string of a JSON text, keys too, so that no escape can hide one.
func stringsIn(arguments string) string {
	var all strings.Builder
	for decoder := json.NewDecoder(strings.NewReader(arguments)); ; {
		token, err := decoder.Token()
		if err != nil {
			return all.String()
		}
		if s, ok := token.(string); ok {
			all.WriteString(s + "\n")
		}
	}
}

func urlsInArguments(arguments string) []string { return urlsIn(stringsIn(arguments)) }

// Vouched reports whether a URL came whole from a person or from incoming content before the model
// wrote it. Such a URL cannot carry anything that the model has learned.
func Vouched(entries []journal.Entry, address string) bool {
	address = trimURL(strings.TrimSpace(address))
	bare := skeleton(withoutScheme(address))
	for _, entry := range entries {
		source := entry.Text
		switch {
		case entry.Role == llm.Assistant:
			for _, call := range entry.Calls {
				source += "\n" + stringsIn(call.Arguments)
			}
			if strings.Contains(skeleton(source), bare) {
				return false
			}
			continue
		case entry.Relayed || entry.Failed:
			source = entry.Words
		}
		for _, found := range urlsIn(source) {
			if found == address {
				return true
			}
		}
		// People leave the scheme out.
		for word := range strings.FieldsSeq(entry.Words) {
			if withoutScheme(trimURL(strings.TrimLeft(word, `("'<`))) == withoutScheme(address) {
				return true
			}
		}
	}
	return false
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
