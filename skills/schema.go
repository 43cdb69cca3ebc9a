package skills

import (
	"encoding/json"
	"fmt"
	"maps"

	"github.com/google/jsonschema-go/jsonschema"
)

// schemaOf panics on a type that JSON cannot hold, which is a mistake in the tool's declaration.
func schemaOf[In any]() *jsonschema.Schema {
	schema := must(jsonschema.For[In](nil))
	dropNullTypes(schema)
	if schema.Properties == nil {
		// Some servers refuse an object schema without properties.
		schema.Properties = map[string]*jsonschema.Schema{}
	}
	return schema
}

// dropNullTypes turns ["null","array"] into "array": several providers refuse a list of types.
func dropNullTypes(schema *jsonschema.Schema) {
	if schema == nil {
		return
	}
	if len(schema.Types) == 2 && schema.Types[0] == "null" {
		schema.Type, schema.Types = schema.Types[1], nil
	}
	dropNullTypes(schema.Items)
	for _, property := range schema.Properties {
		dropNullTypes(property)
	}
}

// resolve falls back to a schema that accepts any object.
func resolve(text json.RawMessage) *jsonschema.Resolved {
	var schema jsonschema.Schema
	if json.Unmarshal(text, &schema) == nil {
		if resolved, err := schema.Resolve(nil); err == nil {
			return resolved
		}
	}
	return must(new(jsonschema.Schema).Resolve(nil))
}

func decodeArguments(schema *jsonschema.Resolved, args json.RawMessage, into any) error {
	var fields map[string]any
	if err := json.Unmarshal(args, &fields); err != nil {
		return fmt.Errorf("not a JSON object (%w)", err)
	}
	// Models write null for an argument that they mean to leave out.
	maps.DeleteFunc(fields, func(_ string, value any) bool { return value == nil })
	if err := schema.Validate(fields); err != nil {
		return err
	}
	return json.Unmarshal(args, into)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
