package google

import (
	"net/url"
	"regexp"
	"strings"
	"sync"
)

// A redirect is what Google adds to the address that ends a sign-in.
type redirect struct {
	state, code, refusal string
}

// redirectParameter also matches after "&amp;" and inside a Markdown or Slack link.
var redirectParameter = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[?&;](state|code|error)=([\w%/-]+)`)
})

// IsRedirect reports whether text holds, anywhere, the address with which a sign-in ends.
func IsRedirect(text string) bool {
	_, ok := parseRedirect(text)
	return ok
}

// parseRedirect reads parameters and not a URL, since people and chat apps wrap and escape it in many ways.
// It takes the last address in the text.
func parseRedirect(text string) (found redirect, ok bool) {
	if !strings.Contains(text, "="+statePrefix) {
		return found, false
	}
	for word := range strings.FieldsSeq(strings.ReplaceAll(text, `\`, "")) {
		// Of a link's target and its label, which may be cut short, the longer value counts.
		values := map[string]string{}
		for _, match := range redirectParameter().FindAllStringSubmatch(word, -1) {
			if value, _ := url.PathUnescape(match[2]); len(value) > len(values[match[1]]) {
				values[match[1]] = value
			}
		}
		r := redirect{values["state"], values["code"], values["error"]}
		if strings.HasPrefix(r.state, statePrefix) && r.code+r.refusal != "" {
			found, ok = r, true
		}
	}
	return found, ok
}
