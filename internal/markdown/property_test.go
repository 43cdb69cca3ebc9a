package markdown

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unicode"
)

// A reply is random Markdown whose words are all different.
type reply struct {
	*rand.Rand
	words []string
}

func (r *reply) word() string {
	word := fmt.Sprintf("n%dn", len(r.words))
	if r.IntN(400) == 0 {
		word += strings.Repeat("é😀", r.IntN(2000))
	}
	r.words = append(r.words, word)
	return word
}

func (r *reply) pick(options ...string) string { return options[r.IntN(len(options))] }

// some joins a few results of next, and now and then many.
func (r *reply) some(separator string, many int, next func() string) string {
	all := make([]string, 1+r.IntN(3))
	if r.IntN(10) == 0 {
		all = make([]string, 1+r.IntN(many))
	}
	for i := range all {
		all[i] = next()
	}
	return strings.Join(all, separator)
}

func (r *reply) line() string {
	return r.some(" ", 60, func() string {
		shape := r.pick("%s", "%s.", "**%s**", "*%s*", "~~%s~~", "`%s <!here>`", "***`%s`***", "[%s](https://e.com/a_b)",
			"[**%s**](/a)", "https://e.com/_%s", "%s <!channel> <@U1> @everyone", "%s * _ ~ < &amp;lt; \\* ]", "%s<b>", "%s - 1. #")
		return fmt.Sprintf(shape, r.word())
	})
}

func (r *reply) block(depth int) string {
	nested := func(first, rest string) string {
		return first + strings.ReplaceAll(r.some("\n\n", 3, func() string { return r.block(depth + 1) }), "\n", "\n"+rest)
	}
	switch kind := r.IntN(9 - 3*min(depth/2, 1)); kind {
	case 0:
		return r.pick("# ", "#### ") + r.line()
	case 1:
		return "````go\n" + r.some("\n", 300, func() string { return r.pick("", "  ", "\n", "``` <@U1> ") + r.word() }) + "\n````"
	case 2:
		cell := []func() string{r.word, r.line}[r.IntN(2)]
		return "| k | v |\n|--:|---|\n" + r.some("\n", 60, func() string { return "| " + r.some(" | ", 4, cell) + " |" })
	case 6:
		return nested("> ", "> ")
	case 7, 8:
		return r.some("\n", 12, func() string { return nested([]string{"-  ", "1. "}[kind-7], "   ") })
	}
	return r.some("\n", 20, r.line)
}

func TestRandomRepliesLoseNothing(t *testing.T) {
	notCompared := regexp.MustCompile(`\(https://e\.com/a_b\)|(?m)^([ •◦▪]|\d+\. )+`)
	for seed := range uint64(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := &reply{Rand: rand.New(rand.NewPCG(seed, 1))}
			var blocks []string
			for len(r.words) < 300 {
				blocks = append(blocks, r.block(0))
			}
			source := strings.Join(blocks, "\n\n")
			for _, d := range apps {
				parts := split(t, source, d)
				var shown, plain strings.Builder
				for _, p := range parts {
					text := seen(t, p, d)
					shown.WriteString(squeezed(text))
					plain.WriteString(squeezed(p.Plain))
					// Markup that failed to parse, or text that parsed as markup, would differ from Plain.
					got, want := notCompared.ReplaceAllString(text, ""), notCompared.ReplaceAllString(p.Plain, "")
					if d == Slack {
						wantSame(t, squeezed(got), squeezed(want))
					}
				}
				var numbers []string
				for _, word := range r.words {
					numbers = append(numbers, strings.TrimRight(word, "é😀"))
				}
				for _, text := range []string{shown.String(), plain.String()} {
					wantNumbers(t, text, numbers, strings.Count(source, "😀"))
				}
				if !reflect.DeepEqual(parts, Split(source, d)) {
					t.Errorf("%s: a second run differs", appNames[d])
				}
				split(t, source[:r.IntN(len(source))], d) // as it is while it streams
			}
		})
	}
}

func wantSame(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		same := 0
		for same < min(len(got), len(want)) && got[same] == want[same] {
			same++
		}
		t.Fatalf("\n got %.120q\nwant %.120q", got[max(same-40, 0):], want[max(same-40, 0):])
	}
}

func wantNumbers(t *testing.T, text string, numbers []string, emoji int) {
	t.Helper()
	wantInOrderOnce(t, text, numbers)
	if got := strings.Count(text, "😀"); got != emoji {
		t.Fatalf("%d emoji arrived of %d", got, emoji)
	}
}

func FuzzSplit(f *testing.F) {
	for _, source := range awkward {
		f.Add(source, uint8(0))
	}
	f.Add("> 1. **ä [ö](https://e.com \"ü\") `ß`**\n>    - [x] é\n\n", uint8(200))
	f.Add("ä|ö\n-|:-\né|`ü`|ß\n```à è\nì\n```\n", uint8(200))
	f.Fuzz(func(t *testing.T, piece string, repeats uint8) {
		if len(piece) > 200 {
			t.Skip("longer input comes from repeating")
		}
		wantLiteral(t, piece)
		wantBlock(t, piece)
		source := strings.Repeat(piece, 1+int(repeats))
		for _, d := range apps {
			var plain strings.Builder
			for _, p := range split(t, source, d) {
				plain.WriteString(p.Plain)
			}
			// No markup is made of letters beyond ASCII, so each must arrive.
			for _, r := range clean(piece) {
				if r > unicode.MaxASCII && unicode.IsLetter(r) && strings.Count(plain.String(), string(r)) < strings.Count(source, string(r)) {
					t.Fatalf("%s lost a %c", appNames[d], r)
				}
			}
		}
		for _, p := range Split(source, Terminal) {
			if strings.ContainsFunc(p.Text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
				t.Fatalf("a control character reaches the terminal: %q", p.Text)
			}
		}
	})
}
