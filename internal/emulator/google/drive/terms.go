package drive

import (
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// membership reads a term such as 'ID' in parents.
func (p *parser) membership() filter {
	value := p.value()
	p.expect("in")
	switch collection := p.expect("parents", "owners", "writers", "readers"); {
	case collection == "parents" && value == "root":
		home := p.server.home(p.user).ID
		return func(file *File) bool { return file.Parent == home }
	case collection == "parents":
		return func(file *File) bool { return file.Parent == value }
	default:
		if value == "me" {
			value = p.user
		}
		return func(file *File) bool {
			return p.server.atLeast(strings.TrimSuffix(collection, "s"), file, strings.ToLower(value))
		}
	}
}

func (p *parser) term() filter {
	switch p.expect("name", "fullText", "mimeType", "modifiedTime", "createdTime", "trashed", "sharedWithMe", "appProperties") {
	case "name":
		return p.text(func(file *File) string { return file.Name }, startsWords)
	case "mimeType":
		return p.text(func(file *File) string { return file.MIME }, strings.Contains)
	case "fullText":
		p.fullText = true
		p.expect("contains")
		value := p.value()
		return func(file *File) bool { return holdsWords(file, value) }
	case "modifiedTime":
		return p.time(func(file *File) time.Time { return file.Modified })
	case "createdTime":
		return p.time(func(file *File) time.Time { return file.created })
	case "trashed":
		return p.boolean(p.server.trashed)
	case "sharedWithMe":
		shared := func(file *File) bool {
			return file.Owner != p.user && slices.ContainsFunc(file.Grants, func(g Grant) bool { return g.personal() && p.server.covers(g, p.user) })
		}
		if len(p.tokens) > 0 && strings.HasSuffix(p.tokens[0].text, "=") {
			return p.boolean(shared)
		}
		return shared
	case "appProperties":
		return p.property()
	}
	return nil
}

func (p *parser) text(field func(*File) string, contains func(text, value string) bool) filter {
	operator, value := p.expect("contains", "=", "!="), p.value()
	return func(file *File) bool {
		if operator == "contains" {
			return contains(field(file), value)
		}
		return strings.EqualFold(field(file), value) == (operator == "=")
	}
}

func (p *parser) boolean(field filter) filter {
	want := (p.expect("=", "!=") == "=") == (p.expect("true", "false") == "true")
	return func(file *File) bool { return field(file) == want }
}

func (p *parser) time(field func(*File) time.Time) filter {
	operator, value := p.expect("<", "<=", "=", "!=", ">", ">="), p.value()
	when, err := time.Parse(time.RFC3339, value)
	if err != nil {
		when, err = time.Parse(time.RFC3339, value+"Z")
	}
	p.failed = p.failed || err != nil
	return func(file *File) bool {
		sign := []string{"<", "=", ">"}[field(file).Compare(when)+1]
		if operator == "!=" {
			return sign != "="
		}
		return strings.Contains(operator, sign)
	}
}

// property reads has { key='k' and value='v' }.
func (p *parser) property() filter {
	after := func(words ...string) string {
		for _, word := range words {
			p.expect(word)
		}
		return p.value()
	}
	key, value := after("has", "{", "key", "="), after("and", "value", "=")
	p.expect("}")
	return func(file *File) bool {
		stored, ok := file.appProperties[key]
		return ok && stored == value
	}
}

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// startsWords matches prefixes only: "Hello" finds "HelloWorld", and "World" does not.
func startsWords(name, value string) bool {
	return each(words(value), func(prefix string) bool {
		return slices.ContainsFunc(words(name), func(word string) bool { return strings.HasPrefix(word, prefix) })
	})
}

// holdsWords matches whole words in any order, or a phrase in double quotes.
func holdsWords(file *File, value string) bool {
	text := file.Name
	if utf8.Valid(file.Data) {
		text += " " + string(file.Data)
	}
	text = " " + strings.Join(words(text), " ") + " "
	wanted := words(value)
	if strings.HasPrefix(value, `"`) && strings.HasSuffix(value, `"`) {
		wanted = []string{strings.Join(wanted, " ")}
	}
	return each(wanted, func(word string) bool { return strings.Contains(text, " "+word+" ") })
}

func each(words []string, holds func(string) bool) bool {
	return len(words) > 0 && !slices.ContainsFunc(words, func(word string) bool { return !holds(word) })
}
