package speech

import (
	"context"
	"slices"
	"strings"
	"testing"
)

func TestSplit(t *testing.T) {
	for text, want := range map[string][]string{
		"Hi. You, there now":       {"Hi.", "You,", "there now"},
		"pi is\n\n3.1415 roughly":  {"pi is", "3.1415", "roughly"},
		"今日は晴れです。明日は雨です。":          {"今日は晴れです。", "明日は雨です。"},
		"abcdefghijklm":            {"abcdefghij", "klm"},
		"abcdefghie\u0301":         {"abcdefghi", "e\u0301"},
		"Yes indeed ---------- no": {"Yes indeed", "no"},
	} {
		if got, err := Split(text, 10, 100); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{" ?! ": "no words", "": "no words", strings.Repeat("é", 101): "has 101 characters"} {
		if _, err := Split(text, 10, 100); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestJoinKeepsTheOrderOfTheText(t *testing.T) {
	lastBegan := make(chan struct{})
	audio, err := Join(t.Context(), strings.Split("abcdef", ""), func(_ context.Context, piece string) ([]byte, error) {
		switch piece {
		case "a":
			<-lastBegan
		case "f":
			close(lastBegan)
		}
		return []byte(piece), nil
	})
	if err != nil || string(audio) != "abcdef" {
		t.Errorf("got %q, %v", audio, err)
	}
}
