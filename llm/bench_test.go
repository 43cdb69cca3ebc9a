package llm_test

import (
	"fmt"
	"strings"
	"testing"

	"errand/llm"
)

// BenchmarkComplete includes the work of its loopback server.
func BenchmarkComplete(b *testing.B) {
	chunk := func(rest string) string {
		return `{"id":"chatcmpl-1","object":"chat.completion.chunk","created":1700000000,"model":"m",` + rest + `}`
	}
	for _, c := range []struct{ messages, chunks int }{{1, 1}, {100, 1}, {1, 500}} {
		b.Run(fmt.Sprintf("messages=%d/chunks=%d", c.messages, c.chunks), func(b *testing.B) {
			stream := []string{chunk(`"choices":[{"index":0,"delta":{"role":"assistant","content":""}}]`)}
			for range c.chunks {
				stream = append(stream, chunk(`"choices":[{"index":0,"delta":{"content":"a few words "}}]`))
			}
			stream = append(stream, chunk(`"choices":[{"index":0,"delta":{},"finish_reason":"stop"}]`),
				chunk(`"choices":[],"usage":{"prompt_tokens":900,"completion_tokens":5}`), "[DONE]")
			client := llm.New(serve(b, events(stream...)))
			req := llm.Request{System: strings.Repeat("Be of help. ", 100), OnText: func(string) {}}
			for range 8 {
				req.Tools = append(req.Tools, weather)
			}
			for range c.messages {
				req.Messages = append(req.Messages, llm.Message{Role: llm.User, Text: strings.Repeat("word ", 40)})
			}
			b.ReportAllocs()
			for b.Loop() {
				complete(b, client, req)
			}
		})
	}
}
