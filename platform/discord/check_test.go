package discord

import (
	"fmt"
	"os"
	"strings"
	"testing"

	fake "errand/internal/emulator/discord"
	"errand/skills"
)

func TestCheck(t *testing.T) {
	w := newWorld(t)
	check := func(worst skills.Level, want string) {
		t.Helper()
		findings, level := Skill(w.client).Check(t.Context()), skills.Fine
		for _, finding := range findings {
			level = max(level, finding.Level)
		}
		if got := fmt.Sprint(findings); level != worst || !strings.Contains(got, want) {
			t.Errorf("got %s, want level %d and %q", got, worst, want)
		}
	}
	// View, send, attach, history, send in threads, voice messages.
	link := fmt.Sprintf("client_id=%s&scope=bot&permissions=%d", w.Bot().ID, int64(1<<10|1<<11|1<<15|1<<16|1<<38|1<<46))
	check(skills.Fine, "as Errand")
	check(skills.Fine, link)
	w.Set(fake.Options{NoContentIntent: true})
	check(skills.Broken, "Message Content Intent")
	w.Set(fake.Options{InteractionsURL: "https://example.com"})
	check(skills.Warning, "Interactions Endpoint URL")
	w.Set(fake.Options{TokenReset: true})
	check(skills.Broken, "DISCORD_BOT_TOKEN")
	w.Set(fake.Options{})
	w.Kick()
	check(skills.Warning, link)
}

func TestTheManualHasTheInviteLink(t *testing.T) {
	manual, err := os.ReadFile("../../docs/discord.md")
	if link := inviteLink("APPLICATION_ID"); err != nil || !strings.Contains(string(manual), link+"\n") {
		t.Errorf("docs/discord.md lacks %s (%v)", link, err)
	}
}

func TestConfig(t *testing.T) {
	if off := Skill(New(Config{})).Off; !strings.Contains(off, "DISCORD_BOT_TOKEN") {
		t.Errorf("without a token, Off is %q", off)
	}
	if got := New(Config{Token: " Bot abc\n"}).Config().Token; got != "abc" {
		t.Errorf("token %q", got)
	}
	for address, valid := range map[string]bool{"": true, "http://127.0.0.1:1/x": true, "discord.com": false, "ftp://a": false, "http://%": false} {
		if err := (Config{APIURL: address}).Validate(); (err == nil) != valid {
			t.Errorf("api_url %q: %v", address, err)
		}
	}
}
