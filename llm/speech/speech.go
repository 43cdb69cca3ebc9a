// Package speech speaks long text through a service that takes only short text.
package speech

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"errand/skills"
)

const atOnce = 4

// Split cuts text into pieces of at most size characters: after a sentence, else after a clause,
// else at a space. It refuses text of more than limit characters, and text with no word in it.
func Split(text string, size, limit int) ([]string, error) {
	if length := utf8.RuneCountInString(text); length > limit {
		return nil, &skills.Problem{What: fmt.Sprintf("The text has %d characters, and speech takes at most %d.", length, limit), Fix: "Shorten it, or speak it in parts."}
	}
	var pieces []string
	for rest := []rune(strings.Join(strings.Fields(text), " ")); len(rest) > 0; {
		end := cut(rest, size)
		if piece := rest[:end]; slices.ContainsFunc(piece, isSpoken) {
			pieces = append(pieces, strings.TrimSpace(string(piece)))
		}
		rest = rest[end:]
		if len(rest) > 0 && rest[0] == ' ' {
			rest = rest[1:]
		}
	}
	if pieces == nil {
		return nil, &skills.Problem{What: "The text has no words to speak.", Fix: "Give text with letters or digits."}
	}
	return pieces, nil
}

func isSpoken(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

// cut returns the length of the first piece.
func cut(text []rune, size int) int {
	if len(text) <= size {
		return len(text)
	}
	// ASCII marks count only before a space, which keeps 3.14 and 10:30 whole.
	after := func(marks string) func(int) bool {
		return func(at int) bool {
			return strings.ContainsRune(marks, text[at-1]) && (text[at] == ' ' || text[at-1] > unicode.MaxASCII)
		}
	}
	for _, fits := range []func(int) bool{
		after(".!?…。！？؟।"),
		after(",;:，、；：،"),
		func(at int) bool { return text[at] == ' ' },
		func(at int) bool { return !unicode.IsMark(text[at]) },
	} {
		for at := size; at > 0; at-- {
			if fits(at) {
				return at
			}
		}
	}
	return size
}

// Join speaks a few pieces at a time, and appends their MP3 audio in order.
func Join(ctx context.Context, pieces []string, speak func(ctx context.Context, piece string) ([]byte, error)) ([]byte, error) {
	audio := make([][]byte, len(pieces))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i, piece := range pieces {
		group.Go(func() (err error) {
			audio[i], err = speak(ctx, piece)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return bytes.Join(audio, nil), nil
}
