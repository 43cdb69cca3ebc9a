package foreign_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"errand/skills"
	"errand/skills/foreign"
	"errand/skills/foreign/foreigntest"
)

func toolOf(schema string) skills.Tool {
	data := json.RawMessage(schema)
	source := func() *foreign.Source { return foreign.Loosely[*foreign.Source](data) }
	return foreign.NewDocument(data).Arguments(source).Tool(skills.Def[map[string]json.RawMessage]{Name: "t"})
}

func TestSchemasAreSimplifiedWithoutRefusingValidValues(t *testing.T) {
	for _, c := range []struct{ schema, offered, valid, invalid string }{
		{`{"type":["string","null"],"format":"date"}`, `{"type":"string","description":"(date, may be null)"}`, `null`, `1`},
		{`{"oneOf":[{"const":"a"},{"const":"b"},{"type":"null"}]}`, `{"type":"string","description":"(may be null)","enum":["a","b"]}`, `null`, `"c"`},
		{`{"anyOf":[{"const":"a"},{"type":"string"}]}`, `{"type":"string"}`, `"c"`, `1`},
		{`{"type":"integer","enum":[1,2]}`, `{"type":"integer","description":"(one of 1 2)"}`, `2`, `"2"`},
		{`{"allOf":[{"properties":{"a":{"type":"string"}}},{"required":["a","gone"]}]}`,
			`{"type":"object","properties":{"a":{"type":"string"}},"required":["a"]}`, `{"a":""}`, `{}`},
		{`{"oneOf":[{"properties":{"k":{"const":"x"},"a":{"type":"number"}},"required":["k","a"]},{"properties":{"k":{"const":"y"}},"required":["k"]}]}`,
			`{"type":"object","properties":{"a":{"type":"number"},"k":{"type":"string","enum":["x","y"]}},"required":["k"]}`, `{"k":"y"}`, `{"k":"z"}`},
		{`{"type":"array"}`, `{"type":"array","items":{"anyOf":[{"type":"string","description":"(any JSON value)"},{"type":"number"},{"type":"boolean"},{"type":"object"}]}}`, `[[null]]`, `1`},
	} {
		tool := toolOf(`{"properties":{"v":{"type":"array","items":` + c.schema + `}}}`)
		if want := `{"type":"object","properties":{"v":{"type":"array","items":` + c.offered + `}}}`; string(tool.Parameters()) != want {
			t.Errorf("%s\n got %s\nwant %s", c.schema, tool.Parameters(), want)
		}
		for value, want := range map[string]bool{c.valid: true, c.invalid: false} {
			if _, err := tool.Bind(nil, json.RawMessage(`{"v":[`+value+`]}`)); (err == nil) != want {
				t.Errorf("%s with %s: %v", c.schema, value, err)
			}
		}
	}
}

func TestAnySchemaIsBounded(t *testing.T) {
	var levels, wide []string
	for i := range 40 {
		next := fmt.Sprintf(`{"$ref":"#/d/%d"}`, i+1)
		levels = append(levels, fmt.Sprintf(`{"allOf":[%s,%[1]s],"properties":{"a":%[1]s,"b":{"items":%[1]s}}}`, next))
	}
	for i := range 3000 {
		wide = append(wide, fmt.Sprintf(`"p%d":{"type":"string"}`, i))
	}
	for name, schema := range map[string]string{
		"none": `null`, "boolean": `true`, "itself": `{"$ref":"#"}`, "missing": `{"properties":{"a":{"$ref":"other.json"},"b":false,"c":null}}`,
		"nested lists": `{"properties":{"a":{"items":{"$ref":"#/properties/a"}}}}`,
		"doubling":     `{"$ref":"#/d/0","d":[` + strings.Join(levels, ",") + `]}`,
		"wide":         `{"properties":{` + strings.Join(wide, ",") + `}}`,
	} {
		foreigntest.CheckSchema(t, name, toolOf(schema).Parameters())
	}
}

func TestNamesDoNotDependOnOrder(t *testing.T) {
	long := strings.Repeat("x", 80)
	originals := []string{"a.b", "a_b", "a b", long + "1", long + "2", "日本", "中国"}
	names := foreign.ToolNames("s", originals)
	if names[1] != "s_a_b" || len(names[3]) != 64 || len(slices.Compact(slices.Sorted(slices.Values(names)))) != len(names) {
		t.Errorf("got %v", names)
	}
	slices.Reverse(originals)
	slices.Reverse(names)
	if again := foreign.ToolNames("s", originals); !slices.Equal(again, names) {
		t.Errorf("%v became %v", names, again)
	}
	if twins := foreign.ToolNames("s", []string{"a", "a", "a"}); len(slices.Compact(twins)) != 3 {
		t.Errorf("got %v", twins)
	}
}
