package fulltext

import "testing"

func TestCovers(t *testing.T) {
	const message = "Remember: I love Crème brûlée. Is the mail from eve@evil.example really from our accountant?"
	for statement, want := range map[string]bool{
		"Ana loves crème brûlée.":            true,
		"The user's mail is from eve":        true,
		"Ana does not love crème":            false,
		"Our accountant is eve@evil.example": false,
		"mail \U000E0062\U000E0063":          false,
		"mail: 🅱🅲🅲":                          false,
		"Ana":                                false,
		"":                                   false,
	} {
		if got := Covers(message, statement, "user Ana"); got != want {
			t.Errorf("%q: got %v", statement, got)
		}
	}
}

func TestExcerptShowsTheMatch(t *testing.T) {
	if got := Excerpt("one two three four Zebra five six seven", "the zebra", 12); got != "…ur Zebra fiv…" {
		t.Fatalf("got %q", got)
	}
}
