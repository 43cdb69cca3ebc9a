package drive

import (
	"slices"
	"strings"
	"unicode"
)

// A filter is a parsed query.
type filter func(*File) bool

// A token is a word, an operator, a bracket or a quoted string.
type token struct {
	text   string
	quoted bool
}

func tokenize(q string) (tokens []token, err error) {
	for q = strings.TrimSpace(q); q != ""; q = strings.TrimSpace(q) {
		var size int
		switch {
		case q[0] == '\'' || q[0] == '"':
			var value string
			if value, q, err = unquote(q); err != nil {
				return nil, err
			}
			tokens = append(tokens, token{value, true})
			continue
		case strings.HasPrefix(q, "!="), strings.HasPrefix(q, "<="), strings.HasPrefix(q, ">="):
			size = 2
		case strings.Contains("(){}=<>", q[:1]):
			size = 1
		default:
			size = len(q) - len(strings.TrimLeftFunc(q, unicode.IsLetter))
		}
		if size == 0 {
			return nil, badQuery()
		}
		tokens, q = append(tokens, token{text: q[:size]}), q[size:]
	}
	return tokens, nil
}

// unquote reads the string that starts q. A backslash may stand only before the quote or another backslash.
func unquote(q string) (value, rest string, err error) {
	var out []byte
	for at := 1; at < len(q); at++ {
		switch q[at] {
		case q[0]:
			return string(out), q[at+1:], nil
		case '\\':
			if at++; at == len(q) || q[at] != q[0] && q[at] != '\\' {
				return "", "", badQuery()
			}
		}
		out = append(out, q[at])
	}
	return "", "", badQuery()
}

func badQuery() error { return invalid("Invalid Value: q") }

// A parser reads one user's query. After a mistake it sets failed, and its filters are void.
type parser struct {
	server   *Server
	user     string
	tokens   []token
	failed   bool
	fullText bool // the query has a fullText term
}

func (s *Server) parse(user, q string) (match filter, fullText bool, err error) {
	tokens, err := tokenize(q)
	if err != nil || len(tokens) == 0 {
		return func(*File) bool { return true }, false, err
	}
	p := &parser{server: s, user: user, tokens: tokens}
	if match = p.either(); p.failed || len(p.tokens) > 0 {
		return nil, false, badQuery()
	}
	return match, p.fullText, nil
}

func (p *parser) either() filter {
	left := p.both()
	if !p.accept("or") {
		return left
	}
	right := p.either()
	return func(file *File) bool { return left(file) || right(file) }
}

func (p *parser) both() filter {
	left := p.single()
	if !p.accept("and") {
		return left
	}
	right := p.both()
	return func(file *File) bool { return left(file) && right(file) }
}

func (p *parser) single() filter {
	switch {
	case p.accept("not"):
		inner := p.single()
		return func(file *File) bool { return !inner(file) }
	case p.accept("("):
		inner := p.either()
		p.expect(")")
		return inner
	case len(p.tokens) > 0 && p.tokens[0].quoted:
		return p.membership()
	}
	return p.term()
}

func (p *parser) accept(word string) bool {
	if len(p.tokens) == 0 || p.tokens[0] != (token{text: word}) {
		return false
	}
	p.tokens = p.tokens[1:]
	return true
}

// expect takes the next token, which must be one of these words.
func (p *parser) expect(words ...string) string {
	if at := slices.IndexFunc(words, p.accept); at >= 0 {
		return words[at]
	}
	p.failed = true
	return ""
}

func (p *parser) value() string {
	if len(p.tokens) == 0 || !p.tokens[0].quoted {
		p.failed = true
		return ""
	}
	value := p.tokens[0].text
	p.tokens = p.tokens[1:]
	return value
}
