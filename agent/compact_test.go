package agent

import (
	"math/rand/v2"
	"strings"
	"testing"

	"errand/internal/journal"
	"errand/llm"
)

func randomHistory(random *rand.Rand) (entries []journal.Entry) {
	add := func(role llm.Role, calls int) {
		message := llm.Message{Role: role, Text: strings.Repeat("é", random.IntN(1+random.IntN(2000))), Calls: make([]llm.Call, calls)}
		entries = append(entries, journal.Entry{Message: message})
	}
	for turns := 1 + random.IntN(20); turns > 0; turns-- {
		add(llm.User, 0)
		for range random.IntN(4) {
			calls := 1 + random.IntN(3)
			add(llm.Assistant, calls)
			for range calls {
				add(llm.ToolResult, 0)
			}
		}
		if turns > 1 {
			add(llm.Assistant, 0)
		}
	}
	return entries
}

func TestACutFitsAndNeverPartsACallFromItsResults(t *testing.T) {
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		entries, limit := randomHistory(random), 500+random.IntN(20_000)
		cut, size := cutPoint(entries, limit*2/3, limit), 0
		for _, entry := range entries[cut:] {
			size += entryBytes(entry)
		}
		last := entries[len(entries)-1]
		switch {
		case size > limit:
			t.Fatalf("seed %d: %d bytes are kept of %d", seed, size, limit)
		case cut < len(entries) && entries[cut].Role == llm.ToolResult:
			t.Fatalf("seed %d: a result lost its call", seed)
		case cut == len(entries) && last.Role == llm.User && entryBytes(last) <= limit:
			t.Fatalf("seed %d: a message that fits was dropped", seed)
		}
		if written := notes("an older summary", entries[:cut], limit); len(written) > limit || !strings.HasPrefix(written, "an older") {
			t.Fatalf("seed %d: notes of %d bytes for a limit of %d", seed, len(written), limit)
		}
	}
}
