package calc

import (
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

const commaFix = "Write decimals with a point (1.5) and thousands with no separator (1000)."

type tokenKind int

const (
	end tokenKind = iota
	numeral
	word
	sign
)

type token struct {
	kind   tokenKind
	text   string
	spaced bool // a space stands before it
}

var tokenPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(0x[0-9a-f]+|0b[01]+|0o[0-7]+|[0-9.][0-9._]*(?:e[+-]?[0-9]+)?)|(x|[a-z]+[0-9]*)|(//|[-+*/^%!(),]))`)
})

var spellings = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("**", "^", "×", "*", "·", "*", "÷", "/", "−", "-", "–", "-", "π", "pi", "°", " deg ", "²", "^2 ", "³", "^3 ")
})

// tokenize ends its list with an end token. It passes over a currency sign.
func tokenize(expression string) ([]token, error) {
	rest := spellings().Replace(strings.ToLower(strings.Trim(expression, "= \t\r\n")))
	var tokens []token
	var currency rune
	for spaced := false; rest != ""; {
		r, size := utf8.DecodeRuneInString(rest)
		switch {
		case unicode.IsSpace(r):
			spaced = true
		case unicode.Is(unicode.Sc, r):
			if currency != 0 && currency != r {
				return nil, problem(fmt.Sprintf("The expression mixes %c and %c.", currency, r), "Convert with a rate, and leave the signs out.")
			}
			currency = r
		default:
			match := tokenPattern().FindStringSubmatch(rest)
			if match == nil {
				return nil, problem(fmt.Sprintf("%q is not part of arithmetic.", r), "Use numbers, + - * / ^ % ! ( ) and functions.")
			}
			kind := sign
			if match[1] != "" {
				kind = numeral
			} else if match[2] != "" {
				kind = word
			}
			tokens = append(tokens, token{kind, match[0], spaced})
			size, spaced = len(match[0]), false
		}
		rest = rest[size:]
	}
	return append(tokens, token{}), nil
}

func parseNumeral(text string) (number, error) {
	if _, exponent, found := strings.Cut(text, "e"); found && !strings.HasPrefix(text, "0x") {
		if size, err := strconv.Atoi(exponent); err != nil || size > maxDigits || size < -maxDigits {
			return number{}, errSize
		}
	}
	value, ok := new(big.Rat).SetString(text)
	if !ok {
		return number{}, problem(fmt.Sprintf("%.30s is not a number.", text), commaFix)
	}
	return number{Rat: value}.bounded()
}
