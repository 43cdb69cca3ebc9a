package memory

import (
	"iter"
	"strings"

	"errand/internal/text"
)

// chunkBytes is about the 256 tokens that the smallest embedding models read.
const chunkBytes = 1000

// split cuts a section into pieces that add up to it, and ends the last with a blank line.
func split(section string) iter.Seq[string] {
	return func(yield func(string) bool) {
		rest := strings.TrimSpace(strings.ToValidUTF8(section, "\uFFFD"))
		for len(rest) > chunkBytes {
			// Leave enough for the last piece to mean something.
			end := lastBreak(text.Head(rest, min(chunkBytes, len(rest)-chunkBytes/5)))
			if strings.TrimSpace(rest[:end]) != "" && !yield(rest[:end]) {
				return
			}
			rest = rest[end:]
		}
		if rest != "" {
			yield(rest + "\n\n")
		}
	}
}

// lastBreak prefers the end of a paragraph to that of a sentence, a line, a clause or a word.
func lastBreak(window string) int {
	for _, marks := range [][]string{{"\n\n"}, {".\n"}, {". ", "? ", "! ", "。", "？", "！"}, {"\n"}, {"; ", ", ", "，", "、"}, {" "}} {
		end := 0
		for _, mark := range marks {
			if at := strings.LastIndex(window, mark); at >= len(window)/3 {
				end = max(end, at+len(mark))
			}
		}
		if end > 0 {
			return end
		}
	}
	return len(window)
}
