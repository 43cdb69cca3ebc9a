package extract

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// lineEndHyphen is PDFium's mark in a word that was broken across two lines.
const lineEndHyphen = '\ufffe'

// mend undoes what typesetting does to words: TeX draws "é" as "´" and then "e", and bullets come from symbol fonts.
func mend(page string) string {
	const accents, marks = "´¨ˆ˜ˇ˘˚˙˝¸", "\u0301\u0308\u0302\u0303\u030c\u0306\u030a\u0307\u030b\u0327"
	in, combining := []rune(page), []rune(marks)
	var out strings.Builder
	for i := 0; i < len(in); i++ {
		at := strings.IndexRune(accents, in[i])
		// In "it´s", "we´ll" and "I´m" it is an apostrophe.
		if at >= 0 && i+1 < len(in) && (in[i] != '´' || !strings.ContainsRune("slm", in[i+1])) {
			letter := strings.ReplaceAll(string(in[i+1]), "ı", "i")
			if joined := []rune(norm.NFC.String(letter + string(combining[at/len("´")]))); len(joined) == 1 {
				out.WriteRune(joined[0])
				i++
				continue
			}
		}
		if in[i] != lineEndHyphen && !unicode.Is(unicode.Co, in[i]) {
			out.WriteRune(in[i])
		}
	}
	return out.String()
}
