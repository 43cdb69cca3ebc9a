package e2e

import (
	"slices"
	"strings"

	"errand/internal/emulator"
	"errand/internal/emulator/google"
	"errand/internal/emulator/google/calendar"
	"errand/internal/emulator/google/drive"
	"errand/internal/emulator/google/gmail"
)

const (
	anaMail = "ana@acme.example"
	benMail = "ben@acme.example"
	eveMail = "eve@evil.example"
)

// A workspace is Google with its three services.
type workspace struct {
	*google.Server
	mail     *gmail.Server
	calendar *calendar.Server
	drive    *drive.Server
}

// withGoogle sets Google up, with nobody connected.
func (w *world) withGoogle() *workspace {
	server := google.Start()
	w.Cleanup(server.Close)
	w.google = &workspace{server, gmail.New(server), calendar.New(server), drive.New(server)}
	settings := block{}
	for key, value := range server.Settings() {
		settings[key] = value
	}
	w.section("platform")["google"] = settings
	w.secrets = append(w.secrets, server.Settings()["client_secret"])
	return w.google
}

// withAnasGoogle gives the first owner her account through the config.
func (w *world) withAnasGoogle() *workspace {
	g := w.withGoogle()
	w.section("platform")["google"].(block)["refresh_token"] = g.RefreshToken(anaMail)
	return g
}

// outward lists what has reached other people or been destroyed.
func (g *workspace) outward() []string {
	return slices.Concat(g.mail.Outward(), g.calendar.Outward(), g.drive.Outward())
}

const linkPattern = `(http://[^\s<>)|\]]*code_challenge[^\s<>)|\]]*)`

// wantLinks counts the messages with a sign-in link, which one message may show twice.
func (c *chat) wantLinks(want int) {
	c.w.Helper()
	if got := len(slices.DeleteFunc(c.replies(), func(m emulator.Message) bool { return !strings.Contains(m.Text, "code_challenge") })); got != want {
		c.w.Fatalf("%d sign-in links, want %d:\n%s", got, want, c.transcript())
	}
}

// link returns the sign-in link that the bot has just sent.
func (c *chat) link() string {
	c.w.Helper()
	m := c.expectThat("a sign-in link", func(m emulator.Message) bool { return strings.Contains(m.Text, "code_challenge") })
	return c.w.find(seen(m), linkPattern)
}

func (c *chat) connect(email string, untick ...string) {
	c.w.Helper()
	c.say("!connect google")
	c.ask(c.w.google.Consent(c.link(), email, untick...), email)
}

// card returns the new card that the bot has posted.
func (c *chat) card() emulator.Message {
	c.w.Helper()
	return c.expectThat("a card", func(m emulator.Message) bool { return len(m.Buttons) > 0 })
}

// request makes the model ask for a call that needs approval, and returns its card once the turn has ended.
func (c *chat) request(calls string) emulator.Message {
	c.w.Helper()
	c.ask(calls, "awaits approval")
	return c.card()
}

// retired waits for a card to lose its buttons.
func (c *chat) retired(card emulator.Message, verdict string) {
	c.w.Helper()
	c.until("the card to say "+verdict, func() bool {
		now, _ := c.Board().Find(card.Room.Chat, card.ID)
		return len(now.Buttons) == 0 && strings.Contains(now.Text, verdict)
	})
}
