package contacts

import (
	"cmp"
	"fmt"
	"net/mail"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"errand/internal/text"
	"errand/skills"
)

// A query asks by accounts, by an address, or else by words.
type query struct {
	written  string
	text     string // what the sources get
	accounts []string
	address  string
	words    []string
}

var (
	slackMention = sync.OnceValue(func() *regexp.Regexp {
		const id = `([UW][A-Z0-9]{8,})`
		return regexp.MustCompile(`^@?` + id + `$|\(` + id + `\)$|^<@` + id + `(?:\|.*)?>$`)
	})
	// The gateway leaves a Discord id standing where it does not know the name.
	discordMention = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^<?@!?(\d{15,})>?$`) })
)

func parseQueries(names []string, asker skills.Person) (queries []query, err error) {
	if len(names) == 0 || len(names) > maxNames {
		return nil, &skills.Problem{What: fmt.Sprintf("%d names were given.", len(names)), Fix: fmt.Sprintf("Give 1 to %d.", maxNames)}
	}
	for _, name := range names {
		name = text.Line(name)
		if strings.Trim(name, "@ ") == "" || len(name) > maxName {
			return nil, &skills.Problem{What: "A name is empty or too long.", Fix: "Give one person in each."}
		}
		queries = append(queries, parseQuery(name, asker))
	}
	return queries, nil
}

func parseQuery(name string, asker skills.Person) query {
	bare := strings.TrimPrefix(name, "@")
	if strings.EqualFold(bare, Me) {
		return query{written: name, text: Me, accounts: accountsOf(asker)}
	}
	if account := accountIn(name); account != "" {
		return query{written: name, text: account, accounts: []string{account}}
	}
	if parsed, err := mail.ParseAddress(strings.TrimPrefix(name, "mailto:")); err == nil {
		return query{written: name, text: parsed.Address, address: parsed.Address}
	}
	return query{written: name, text: bare, words: wordsOf(bare)}
}

func accountIn(name string) string {
	// Without a digit it is a name in capitals.
	if match := slackMention().FindStringSubmatch(name); match != nil && strings.ContainsAny(cmp.Or(match[1:]...), "0123456789") {
		return "slack:" + cmp.Or(match[1:]...)
	}
	if match := discordMention().FindStringSubmatch(name); match != nil {
		return "discord:" + match[1]
	}
	if isAccount(name) {
		return name
	}
	return ""
}

func isAccount(s string) bool {
	gateway, id, _ := strings.Cut(s, ":")
	return slices.Contains([]string{"slack", "discord", "telegram", "terminal", "web"}, gateway) && id != "" && id == strings.TrimSpace(id)
}

func accountsOf(p skills.Person) (accounts []string) {
	for gateway, id := range p.Accounts {
		accounts = append(accounts, gateway+":"+id)
	}
	return accounts
}

func shareAny(a, b []string) bool {
	return slices.ContainsFunc(a, func(one string) bool { return slices.Contains(b, one) })
}

// unstroked spells out the letters that Unicode does not split into a base and an accent.
var unstroked = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("ß", "ss", "æ", "ae", "œ", "oe", "ø", "o", "ł", "l", "đ", "d", "ð", "d", "þ", "th", "ı", "i", "ς", "σ", "'", "", "’", "")
})

// wordsOf splits a name into words without case or accents.
func wordsOf(name string) []string {
	plain := strings.Map(func(r rune) rune {
		if r >= '\u0300' && r <= '\u036f' { // accents; the marks of other scripts are part of the letter
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(name))
	return strings.FieldsFunc(unstroked().Replace(plain), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.N) })
}

type fit int

const (
	none       fit = iota
	wordStarts     // "ana" for Anabel Ruiz
	wholeWords     // "ana" for Ana Silva
	exact
)

func (q query) fit(c Contact) fit {
	if shareAny(q.accounts, c.Accounts) || q.address != "" && strings.EqualFold(q.address, c.Email) {
		return exact
	}
	if len(q.words) == 0 {
		return none
	}
	name, handle := wordsOf(c.Name), wordsOf(c.Handle)
	mailbox, _, _ := strings.Cut(c.Email, "@")
	all := slices.Concat(name, handle, wordsOf(mailbox))
	switch {
	case slices.Equal(q.words, name), slices.Equal(q.words, handle):
		return exact
	case q.within(all, func(word, asked string) bool { return word == asked }):
		return wholeWords
	case q.within(all, strings.HasPrefix):
		return wordStarts
	}
	return none
}

func (q query) within(words []string, fits func(word, asked string) bool) bool {
	for _, asked := range q.words {
		if !slices.ContainsFunc(words, func(word string) bool { return fits(word, asked) }) {
			return false
		}
	}
	return true
}

// matches returns those who fit best, and the others who have the very words in their name.
func (q query) matches(people []*person) (best, others []*person) {
	var byFit [exact + 1][]*person
	for _, p := range people {
		closest := none
		for _, contact := range p.known {
			closest = max(closest, q.fit(contact))
		}
		byFit[closest] = append(byFit[closest], p)
	}
	switch {
	case len(byFit[exact]) > 0:
		return byFit[exact], byFit[wholeWords]
	case len(byFit[wholeWords]) > 0:
		return byFit[wholeWords], nil
	}
	return byFit[wordStarts], nil
}
