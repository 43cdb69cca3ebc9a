package config

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

type decoder struct {
	*report
	getenv func(string) string
	dir    string
	places map[string]place // by full key, for the errors of Validate
	checks []target         // the blocks to validate, inner ones first
	above  []target         // the blocks being filled, outer ones first
	faults int              // values that could not be read
}

// A target is a value to fill.
type target struct {
	value  reflect.Value
	name   string // its full key: "servers[0].url"
	from   place
	secret bool
	isPath bool
}

func (t target) field(f field) target {
	return target{
		value: t.value.FieldByIndex(f.index), name: joinKeys(t.name, cmp.Or(f.key, f.variable)),
		secret: t.secret || f.secret, isPath: f.isPath,
	}
}

// element returns a fresh element of a slice or map, to be filled and then stored.
func (t target) element(name string, line int) target {
	t.value, t.name, t.from = reflect.New(t.value.Type().Elem()).Elem(), name, place{line: line}
	return t
}

func (d *decoder) fail(t target, message string) {
	d.faults++
	d.add(t.from, cmp.Or(t.name, "the file")+" "+message)
}

// fits reports whether n is absent or of the wanted kind, and says so where it is neither.
func (d *decoder) fits(t target, n *node, want kind) bool {
	switch {
	case n.isAbsent(), n.kind == want:
		return true
	case n.kind == broken:
		d.faults++
	case want == mapping:
		d.fail(t, `must be a block of keys; write "key: value" lines, with a space after each colon`)
	case n.kind == list:
		d.fail(t, "must be one value, not a list; keep one, or quote a value that starts with [")
	default:
		d.fail(t, `must be one value, not a block; check the indentation below it, or quote a value that starts with { or holds ": "`)
	}
	return false
}

func (d *decoder) decode(t target, n *node) {
	d.places[t.name] = t.from
	switch t.value.Kind() {
	case reflect.Struct:
		if n.isAbsent() {
			n = &node{kind: mapping} // its name alone makes it an element, which is validated
		}
		d.block(t, n, false)
	case reflect.Map:
		d.dictionary(t, n)
	case reflect.Slice:
		d.list(t, n)
	default:
		if text, ok := d.text(&t, n); ok {
			d.set(t, text)
		}
	}
}

// text expands a scalar, and adds the variables that it names to the target's place.
func (d *decoder) text(t *target, n *node) (string, bool) {
	if !d.fits(*t, n, scalar) {
		return "", false
	}
	if n.wrapped && t.secret {
		d.fail(*t, "runs on into the next line; keep it on one, and check the indentation below it")
		return "", false
	}
	text, err := d.expand(n.text, &t.from)
	if err != nil {
		d.fail(*t, err.Error())
		return "", false
	}
	d.places[t.name] = t.from
	return text, true
}

func (d *decoder) set(t target, text string) {
	if err := d.setScalar(t, text); err != nil {
		d.fail(t, err.Error())
	}
}

// block fills a struct from n, which may be absent. Where mayUseEnv allows, the environment fills
// what the file leaves out; the names of the variables that did so are returned.
func (d *decoder) block(t target, n *node, mayUseEnv bool) (variables []string) {
	if !d.fits(t, n, mapping) {
		return nil
	}
	isTop, faultsBefore := len(d.above) == 0, d.faults
	fields := fieldsOf(t.value.Type())
	given := d.match(t, fields, n)
	// A block with a value of its own may name a server, so no variable may join it at any depth.
	// One that only groups other blocks leaves each of them its own choice.
	if !isTop && slices.ContainsFunc(fields, func(f field) bool { return !f.isBlock() && !given[f.key].value.isAbsent() }) {
		mayUseEnv = false
	}
	d.above = append(d.above, t)
	for _, f := range fields {
		inner, e := t.field(f), given[f.key]
		inner.from.line = e.line
		switch {
		case f.isBlock():
			variables = append(variables, d.block(inner, e.value, mayUseEnv)...)
		case !e.value.isAbsent():
			d.decode(inner, e.value)
		case mayUseEnv && (isTop || n.isAbsent()) && f.variable != "":
			if d.fromVariable(inner, f.variable) {
				variables = append(variables, f.variable)
			}
		case e.line > 0:
			d.places[inner.name] = inner.from
		}
	}
	d.above = d.above[:len(d.above)-1]

	if n.isAbsent() && len(variables) > 0 {
		t.from = place{variables: variables}
	}
	mentioned := isTop || !n.isAbsent() || len(variables) > 0
	if mentioned || t.from.line > 0 {
		d.places[t.name] = t.from
	}
	if mentioned && d.faults == faultsBefore {
		d.checks = append(d.checks, t)
	}
	return variables
}

// match returns n's entries by key, and reports those that no field takes.
func (d *decoder) match(t target, fields []field, n *node) map[string]entry {
	if n.isAbsent() {
		return nil
	}
	given := map[string]entry{}
	for _, e := range n.entries {
		_, known := findField(fields, e.key)
		holdsAnchor := t.name == "" && e.anchored && strings.HasPrefix(e.key, "x-")
		if known {
			given[e.key] = e
		} else if !holdsAnchor {
			d.reportUnknown(t, fields, e)
		}
	}
	return given
}

func (d *decoder) fromVariable(t target, name string) bool {
	t.from = place{variables: []string{name}}
	d.places[t.name] = t.from
	text := d.variable(name)
	switch {
	case text == "":
		return false
	case t.value.Kind() == reflect.Slice:
		d.split(t, text)
	default:
		d.set(t, text)
	}
	return true
}

func (d *decoder) dictionary(t target, n *node) {
	if !d.fits(t, n, mapping) {
		return
	}
	t.value.Set(reflect.MakeMap(t.value.Type()))
	for _, e := range n.entries {
		name := e.key
		if !looksLikeKey(name) {
			name = "*"
		}
		element := t.element(joinKeys(t.name, name), e.line)
		d.decode(element, e.value)
		t.value.SetMapIndex(reflect.ValueOf(e.key).Convert(t.value.Type().Key()), element.value)
	}
}

func (d *decoder) list(t target, n *node) {
	t.value.SetZero()
	ofBlocks := t.value.Type().Elem().Kind() == reflect.Struct
	if n.kind == scalar && !n.wrapped && !ofBlocks {
		d.listOfOne(t, n)
		return
	}
	for _, item := range n.asList() {
		element := t.element(t.name+"["+strconv.Itoa(t.value.Len())+"]", item.line)
		switch {
		case item.kind == null:
			continue
		case ofBlocks:
			d.block(element, item, false)
		case item.wrapped:
			d.fail(element, `runs on into the next line; start each item with "- " at the same indentation, or part them with commas inside [ ]`)
		default:
			text, ok := d.text(&element, item)
			if ok && text == "" && len(element.from.variables) > 0 {
				continue // an unset variable adds no item
			}
			d.set(element, text)
		}
		t.value.Set(reflect.Append(t.value, element.value))
	}
}

// listOfOne reads a single value where a list is expected. Only a variable can make it several.
func (d *decoder) listOfOne(t target, n *node) {
	switch text, ok := d.text(&t, n); {
	case !ok, strings.TrimSpace(text) == "":
	case len(t.from.variables) > 0:
		d.split(t, text)
	case !n.quoted && strings.Contains(text, ","):
		d.fail(t, "holds a comma; write several values as [a, b], or quote a single one")
	default:
		d.appendItem(t, text)
	}
}

// split parts a variable's text at commas and spaces. A path may hold spaces, so only commas part those.
func (d *decoder) split(t target, text string) {
	t.value.SetZero()
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) && !t.isPath }) {
		if strings.TrimSpace(item) != "" {
			d.appendItem(t, item)
		}
	}
}

func (d *decoder) appendItem(t target, text string) {
	element := t.element(t.name, 0)
	element.from = t.from
	d.set(element, text)
	t.value.Set(reflect.Append(t.value, element.value))
}
