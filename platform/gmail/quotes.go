package gmail

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// shortQuote is the most bytes of a quotation that stay in view, since a reply may answer it line by line.
const shortQuote = 400

var (
	replyPrefix   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^(re|aw|sv|antw):`) })
	forwardPrefix = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^(fwd?|wg|tr|rv|enc):`) })
	forwardMark   = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?im)^(-+ ?forwarded message ?-+|begin forwarded message:)`)
	})
	// Outlook puts no mark on the lines that it quotes, only the headers of the earlier mail above them.
	outlookHeaders = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^(-{3,}[^\n-]*-{3,}\s+|_{5,}\s+)?\**(From|Von|De|Da|Van|Från) ?:.*\n+\**(Sent|Date|Gesendet|Datum|Envoyé|Enviado|Enviado el|Inviato|Verzonden|Skickat) ?:`)
	})
	quotedLines = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^>.*(\n+>.*)*`) })
)

// fold hides the long quoted history in a reply. What was forwarded is the point of its mail, and stays.
func fold(m message, words string) string {
	subject := m.header("Subject")
	isReply := m.header("In-Reply-To") != "" || replyPrefix().MatchString(subject)
	if !isReply || forwardPrefix().MatchString(subject) {
		return words
	}
	hide := func(quote string) string {
		if len(quote) <= shortQuote {
			return quote
		}
		lines := slices.DeleteFunc(strings.Split(quote, "\n"), func(line string) bool { return strings.Trim(line, "> ") == "" })
		return fmt.Sprintf("[%s folded; quoted=true shows them]", count(len(lines), "quoted line"))
	}
	own, rest := words, ""
	if at := forwardMark().FindStringIndex(own); at != nil {
		own, rest = words[:at[0]], words[at[0]:]
	}
	if at := outlookHeaders().FindStringIndex(own); at != nil && at[0] > 0 {
		own, rest = words[:at[0]], hide(words[at[0]:])
	}
	return quotedLines().ReplaceAllStringFunc(own, hide) + rest
}
