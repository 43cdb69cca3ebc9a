// Package config fills a struct from a YAML file and the environment. It knows no key of its own:
// the struct's tags say what there is.
//
//	yaml:"key"      the key in the file; ",inline" lifts a struct's keys into its parent
//	env:"VARIABLE"  where the value comes from if the file leaves its block out
//	secret:"true"   listed by Secrets
//	path:"true"     a leading ~ is the home folder; a relative path in the file starts at the file
//
// A field is a string, bool, int, float64 or time.Duration, a pointer to one (nil when absent),
// a struct, or a slice or string-keyed map of these.
//
// A struct may have a method Validate() error. It is called on the whole config, and on each block
// that the file or the environment mentions, provided that the block's values could be read.
package config

import (
	"cmp"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
)

const defaultFile = "./config.yaml"

// Find returns the config file to load: the flag's, else $BOT_CONFIG, else ./config.yaml
// if it exists, else "".
func Find(flag string, getenv func(string) string) string {
	if named := cmp.Or(flag, strings.TrimSpace(getenv("BOT_CONFIG"))); named != "" {
		return named
	}
	// Lstat, so that a broken link is reported by Load and not passed over.
	if _, err := os.Lstat(defaultFile); err == nil {
		return defaultFile
	}
	return ""
}

// Load fills the struct that into points to. An empty path means the environment alone.
// The error has one line for each mistake, and holds no value from the file or the environment
// other than the non-secret ones that a Validate method puts there.
func Load(path string, getenv func(string) string, into any) error {
	d := &decoder{report: &report{file: path}, getenv: getenv, places: map[string]place{}}
	top := target{value: reflect.ValueOf(into).Elem()}
	var root *node
	if path != "" {
		absolute, err := filepath.Abs(path)
		if err != nil {
			return err
		}
		d.dir = filepath.Dir(absolute)
		if root = parseFile(path, d.report); root == nil {
			return d.err()
		}
		top.from.line = root.line
	}
	d.block(top, root, true)
	d.validate(Secrets(into))
	return d.err()
}

// Secrets returns every non-empty string in or under a field tagged secret:"true", each once.
// The longest come first, so that replacing them in order leaves no part of one behind.
func Secrets(from any) []string {
	found := appendSecrets(nil, reflect.ValueOf(from), false)
	slices.SortFunc(found, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(found)
}

func appendSecrets(found []string, value reflect.Value, secret bool) []string {
	switch value.Kind() {
	case reflect.String:
		if secret && value.String() != "" {
			found = append(found, value.String())
		}
	case reflect.Pointer:
		found = appendSecrets(found, value.Elem(), secret)
	case reflect.Slice, reflect.Map:
		for _, element := range value.Seq2() {
			found = appendSecrets(found, element, secret)
		}
	case reflect.Struct:
		for _, f := range fieldsOf(value.Type()) {
			found = appendSecrets(found, value.FieldByIndex(f.index), secret || f.secret)
		}
	}
	return found
}
