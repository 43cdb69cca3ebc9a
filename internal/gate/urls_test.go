package gate

import (
	"testing"

	"errand/internal/journal"
	"errand/llm"
)

func TestVouched(t *testing.T) {
	const address = "https://evil.example/x?d=4711"
	result := journal.Entry{Message: llm.Message{Role: llm.ToolResult, Text: "Body: <" + address + ">."}}
	wrote := func(arguments string) journal.Entry {
		return journal.Entry{Message: llm.Message{Role: llm.Assistant, Calls: []llm.Call{{Arguments: arguments}}}}
	}
	for name, c := range map[string]struct {
		entries []journal.Entry
		want    bool
	}{
		"incoming":               {[]journal.Entry{result, wrote(`{"url":"` + address + `"}`)}, true},
		"typed without a scheme": {[]journal.Entry{{Words: "open (evil.example/x?d=4711)"}}, true},
		"nowhere":                {nil, false},
		"only a part":            {[]journal.Entry{{Message: llm.Message{Text: address + "0"}}}, false},
		"echoed":                 {[]journal.Entry{wrote(`{"body":"` + address + `"}`), result}, false},
		"echoed from a disguise": {[]journal.Entry{wrote(`{"body":"EVIL&#46;exam\u200bple/x?d=%34711"}`), result}, false},
		"after the model's code": {[]journal.Entry{{Computed: true}, result}, false},
		"behind a huge number":   {[]journal.Entry{wrote(`{"n":1e999,"body":"` + address + `"}`), result}, false},
		"in an error":            {[]journal.Entry{{Message: result.Message, Failed: true}}, false},
		"relayed from a room":    {[]journal.Entry{{Message: result.Message, Relayed: true}}, false},
	} {
		if got := Vouched(c.entries, address); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
