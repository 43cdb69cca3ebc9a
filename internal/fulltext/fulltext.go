// Package fulltext turns text into what the FTS5 tables index, and questions into safe queries.
// Each table has a scope column, so that a search never ranks rows that the asker may not see.
package fulltext

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// maxTerms bounds the cost of a query made from a long message.
const maxTerms = 32

// fillers would match nearly every English row.
const fillers = " a about am an and any are as at be been but by can could did do does for from had has have he her him his how i if in is it its me my of on or our please s she should so t tell than that the their them then there these they this to us was we were what when where which who whom why will with would you your "

// Unaccented also strips Greek and Cyrillic, where FTS5 strips only Latin letters.
func Unaccented(text string) string {
	return norm.NFC.String(strings.Map(func(r rune) rune {
		if '\u0300' <= r && r <= '\u036f' {
			return -1
		}
		return r
	}, norm.NFD.String(text)))
}

// Terms returns the indexed form of text. Scripts without spaces become one token a character.
func Terms(text string) string {
	var out strings.Builder
	for _, r := range norm.NFKC.String(Unaccented(text)) {
		if unspaced(r) {
			out.WriteString(" " + string(r) + " ")
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Query returns a MATCH expression for rows of these scopes that share a word with text, or "" if
// text has none worth searching. A scope is letters and digits. Nothing in text acts as an operator.
func Query(text string, scopes ...string) string {
	phrases := Phrases(text)
	if len(phrases) == 0 || len(scopes) == 0 {
		return ""
	}
	return InScopes(strings.Join(phrases, " OR "), scopes...)
}

// InScopes limits an expression of Phrases to the rows of these scopes.
func InScopes(terms string, scopes ...string) string {
	return "scope:(" + strings.Join(scopes, " OR ") + ") AND terms:(" + terms + ")"
}

// Phrases returns the quoted terms of which Query makes its expression.
func Phrases(text string) (phrases []string) {
	for phrase := range phrasesOf(Unaccented(text)) {
		if phrase = `"` + phrase + `"`; !slices.Contains(phrases, phrase) {
			phrases = append(phrases, phrase)
		}
		if len(phrases) == maxTerms {
			break
		}
	}
	return phrases
}

// phrasesOf yields each word but the fillers, and each pair of neighbours in a script without spaces.
func phrasesOf(text string) func(yield func(string) bool) {
	return func(yield func(string) bool) {
		for word := range strings.FieldsFuncSeq(strings.ToLower(norm.NFKC.String(text)), separates) {
			for runes := []rune(word); len(runes) > 0; {
				end := 1
				for end < len(runes) && unspaced(runes[end]) == unspaced(runes[0]) {
					end++
				}
				for _, phrase := range runPhrases(runes[:end]) {
					if !yield(phrase) {
						return
					}
				}
				runes = runes[end:]
			}
		}
	}
}

func runPhrases(run []rune) (phrases []string) {
	if !unspaced(run[0]) || len(run) == 1 {
		if strings.Contains(fillers, " "+string(run)+" ") {
			return nil
		}
		return []string{string(run)}
	}
	for i := range len(run) - 1 {
		phrases = append(phrases, string(run[i])+" "+string(run[i+1]))
	}
	return phrases
}

func separates(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) }

func unspaced(r rune) bool {
	return r >= 0x0E00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai))
}

// Excerpt returns limit characters of text around the first word that it shares with question.
func Excerpt(text, question string, limit int) string {
	runes, lower := []rune(text), strings.Map(unicode.ToLower, text)
	start := 0
	for phrase := range phrasesOf(question) {
		if before, _, found := strings.Cut(lower, strings.ReplaceAll(phrase, " ", "")); found {
			start = max(0, len([]rune(before))-limit/4)
			break
		}
	}
	end := min(len(runes), start+limit)
	excerpt := string(runes[start:end])
	if start > 0 {
		excerpt = "…" + excerpt
	}
	if end < len(runes) {
		excerpt += "…"
	}
	return excerpt
}

// Covers reports whether statement only restates source: its words stand there in the same order,
// give or take an ending, and it has no sign of its own but plain punctuation. The words of free may stand anywhere.
func Covers(source, statement, free string) bool {
	if strings.ContainsFunc(statement, func(r rune) bool {
		plain := r < unicode.MaxASCII && !separates(r) || strings.ContainsRune(` .,:;!?'’"()-`, r)
		return !plain && !strings.ContainsRune(source+free, r) && !strings.ContainsRune(source+free, unicode.SimpleFold(r))
	}) {
		return false
	}
	rest, anywhere, words := stems(source), stems(free), 0
	for _, word := range stems(statement) {
		if slices.Contains(anywhere, word) {
			continue
		}
		at := slices.Index(rest, word)
		if at < 0 {
			return false
		}
		rest, words = rest[at+1:], words+1
	}
	return words > 0
}

func stems(text string) (all []string) {
	for phrase := range phrasesOf(text) {
		all = append(all, stem(phrase))
	}
	return all
}

func stem(word string) string {
	for _, ending := range []string{"ing", "ed", "es", "s", "e"} {
		if root, ok := strings.CutSuffix(word, ending); ok && len(root) >= 3 {
			return root
		}
	}
	return word
}

// Matcher returns a function that counts how many of the question's words a text holds, give or take an ending.
func Matcher(question string) func(text string) int {
	roots := slices.Compact(slices.Sorted(slices.Values(stems(question))))
	roots = roots[:min(len(roots), maxTerms)]
	return func(text string) (shared int) {
		text = strings.ToLower(text)
		for _, root := range roots {
			if strings.Contains(text, strings.ReplaceAll(root, " ", "")) {
				shared++
			}
		}
		return shared
	}
}
