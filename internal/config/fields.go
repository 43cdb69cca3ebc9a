package config

import (
	"reflect"
	"slices"
	"strings"
)

// A field is a struct field with its tags read.
type field struct {
	key      string // empty if the file cannot set it
	variable string
	secret   bool
	isPath   bool
	index    []int
	typ      reflect.Type
}

// fieldsOf lists a struct's settings, those of its inline structs included.
func fieldsOf(typ reflect.Type) []field {
	var fields []field
	for declared := range typ.Fields() {
		if isInline(declared) {
			for _, inner := range fieldsOf(declared.Type) {
				inner.index = slices.Concat(declared.Index, inner.index)
				fields = append(fields, inner)
			}
			continue
		}
		f := field{
			variable: declared.Tag.Get("env"),
			secret:   declared.Tag.Get("secret") == "true",
			isPath:   declared.Tag.Get("path") == "true",
			index:    declared.Index,
			typ:      declared.Type,
		}
		if key, _, _ := strings.Cut(declared.Tag.Get("yaml"), ","); key != "-" {
			f.key = key
		}
		if f.key != "" || f.variable != "" || f.secret {
			fields = append(fields, f)
		}
	}
	return fields
}

func isInline(declared reflect.StructField) bool { return declared.Tag.Get("yaml") == ",inline" }

func (f field) isBlock() bool { return f.typ.Kind() == reflect.Struct }

func findField(fields []field, key string) (field, bool) {
	at := slices.IndexFunc(fields, func(f field) bool { return f.key == key })
	if key == "" || at < 0 {
		return field{}, false
	}
	return fields[at], true
}

func joinKeys(parent, key string) string {
	if parent == "" || key == "" {
		return parent + key
	}
	return parent + "." + key
}
