package config

import (
	"errors"
	"reflect"
	"strconv"
	"strings"
)

// A KeyError lets a Validate method name the key at fault, so that the report gives that key's
// line or variable. Return several with errors.Join.
type KeyError struct {
	Key  string // from the validated block: "token", "owners[2]", "llm.model"
	What string // follows the key: "is not a bot token"
	Fix  string // "copy it again from @BotFather"
}

func (e *KeyError) Error() string {
	if e.Fix == "" {
		return e.Key + " " + e.What
	}
	return e.Key + " " + e.What + "; " + e.Fix
}

func (d *decoder) validate(secrets []string) {
	for _, block := range d.checks {
		for _, err := range validateStruct(block.value) {
			key, message := block.name, scrub(err.Error(), secrets)
			if named, ok := errors.AsType[*KeyError](err); ok {
				key = joinKeys(key, named.Key)
			}
			if block.name != "" {
				message = block.name + ": " + message
			}
			d.add(d.locate(key), message)
		}
	}
}

// validateStruct asks the inline structs too, since Go promotes at most one of their methods.
// The report drops what is thereby said twice.
func validateStruct(value reflect.Value) []error {
	var all []error
	for declared, inner := range value.Fields() {
		if isInline(declared) && declared.IsExported() {
			all = append(all, validateStruct(inner)...)
		}
	}
	if validator, ok := value.Addr().Interface().(interface{ Validate() error }); ok {
		all = appendEach(all, validator.Validate())
	}
	return all
}

func appendEach(all []error, err error) []error {
	// fmt.Errorf with several %w unwraps like errors.Join, but is one sentence.
	if joined, ok := err.(interface{ Unwrap() []error }); ok && errors.Join(joined.Unwrap()...).Error() == err.Error() {
		for _, one := range joined.Unwrap() {
			all = appendEach(all, one)
		}
	} else if err != nil {
		all = append(all, err)
	}
	return all
}

// locate returns the place of a key, or else of the closest block around it.
func (d *decoder) locate(key string) place {
	for {
		if at, ok := d.places[key]; ok || key == "" {
			return at
		}
		key = key[:max(0, strings.LastIndexAny(key, ".["))]
	}
}

func scrub(message string, secrets []string) string {
	var pairs []string
	for _, secret := range secrets {
		quoted := strconv.Quote(secret)
		pairs = append(pairs, quoted[1:len(quoted)-1], "[secret]", secret, "[secret]")
	}
	return strings.NewReplacer(pairs...).Replace(message)
}
