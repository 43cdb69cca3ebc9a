package markdown

import (
	"fmt"
	"strings"
	"testing"
)

func benchmark(b *testing.B, name, source string) {
	for _, d := range apps {
		b.Run(name+"/"+appNames[d], func(b *testing.B) {
			b.SetBytes(int64(len(source)))
			b.ReportAllocs()
			for b.Loop() {
				Split(source, d)
			}
		})
	}
}

func BenchmarkSplit(b *testing.B) {
	benchmark(b, "line", "Done: the meeting is at 10:30 tomorrow.")
	benchmark(b, "styled line", "Done: the **meeting** is at `10:30` tomorrow.")
	benchmark(b, "long", strings.Repeat("## Step\nRun **this** as in [the guide](https://e.com):\n- one\n- two\n```sh\nmake\n```\n", 128))
}

// BenchmarkHostile runs each input at two sizes, which shows whether time grows faster than size.
func BenchmarkHostile(b *testing.B) {
	for _, c := range []struct{ name, head, piece string }{
		{"word", "", "a"},
		{"grapheme", "", "\u0301"},
		{"spaces", "```\na", " "},
		{"quotes", "", ">"},
		{"lists", "", "+ "},
		{"items", "", "- a\n"},
		{"deep blank lines", strings.Repeat("- ", 20) + "a", "\n"},
		{"deep lazy lines", strings.Repeat("1. ", 20), "a\n"},
		{"brackets", "", "["},
		{"open links", "", "[a]("},
		{"bracket lines", "", "[a]\n"},
		{"crossed styles", "", "*a b_ "},
		{"styles", "", "*a* b\n\n"},
		{"backticks", "", "`a``"},
		{"addresses", "", "http://"},
		{"references", "", "&#"},
		{"ragged table", strings.Repeat("|a", 9999) + "\n" + strings.Repeat("|-", 9999) + "\n", "|b\n"},
		{"tables", "", "|a\n|-\nb\n"},
	} {
		for _, size := range []int{256 << 10, 1 << 20} {
			benchmark(b, fmt.Sprintf("%s/%dKB", c.name, size>>10), c.head+strings.Repeat(c.piece, size/len(c.piece)))
		}
	}
}
