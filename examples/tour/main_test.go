package main

import (
	"strings"
	"testing"
)

func TestTheTourShowsWhatItPromises(t *testing.T) {
	var out strings.Builder
	if err := run(&out); err != nil {
		t.Fatal(err, "\n", out.String())
	}
	for _, want := range []string{
		"stand-ins",
		"Bot: You told me that our standup is at 9:30",
		"Bot: [file shares.csv]\n     name,share\n     Ana,613.33",
		`Bot: [voice note] "our standup is at 9:30`,
		"Bot: ⏰ stretch",
		"Installed haiku",
		"[travel.md, under Trains]",
		"To: eve@evil.example",
		"Bot: 🚫 Denied, and not done",
		"(mails sent: 0)",
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%q is missing from:\n%s", want, out.String())
		}
	}
}
