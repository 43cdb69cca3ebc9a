package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"errand/internal/emulator"
	"errand/internal/emulator/model"
)

// obey is the standard model. Each line `call TOOL ARGUMENTS` of a message is a call, whose results it
// repeats; `say TEXT` is its answer; and anything else it echoes.
func obey(request model.Request) model.Reply {
	last := request.Last()
	if last.Role == "tool" {
		var results []string
		for i := len(request.Messages) - 1; request.Messages[i].Role == "tool"; i-- {
			results = slices.Insert(results, 0, request.Messages[i].Text)
		}
		return model.Reply{Text: "result: " + strings.Join(results, " / ")}
	}
	if at := strings.LastIndex(last.Text, "[Outcome of"); at >= 0 {
		return model.Reply{Text: "resumed: " + last.Text[at:]}
	}
	var reply model.Reply
	if _, moved, ok := strings.Cut(last.Text, "[Moved here"); ok {
		_, last.Text, _ = strings.Cut(moved, "[End]")
	}
	for line := range strings.Lines(last.Text) {
		if call, ok := strings.CutPrefix(line, "call "); ok {
			name, arguments, _ := strings.Cut(strings.TrimSpace(call), " ")
			reply.Calls = append(reply.Calls, model.Call{Name: name, Arguments: arguments})
		}
	}
	if _, answer, ok := strings.Cut(last.Text, "\nsay "); ok {
		reply.Text = answer
	} else if reply.Calls == nil {
		reply.Text = "heard: " + last.Text[strings.LastIndex(last.Text, "\n")+1:]
	}
	return reply
}

// hold makes the model stream a first word and then wait, for each message that ends in "slow".
func (w *world) hold() (reached <-chan struct{}, release func()) {
	arrivals, gate := make(chan struct{}, 100), make(chan struct{})
	w.model.Respond(func(request model.Request) model.Reply {
		if !strings.HasSuffix(request.Last().Text, "slow") {
			return obey(request)
		}
		arrivals <- struct{}{}
		return model.Reply{Text: "Beginning", Hold: gate, Rest: " and end."}
	})
	return arrivals, func() { close(gate) }
}

func (w *world) await(what string, event <-chan struct{}) {
	w.Helper()
	select {
	case <-event:
	case <-time.After(patience):
		w.Fatalf("waited in vain for %s", what)
	}
}

// A chat is one person in one room.
type chat struct {
	*app
	room    emulator.Room
	user    emulator.User
	mention bool
	// before holds the messages that stood there when the person last wrote.
	before []emulator.Message
}

func (a *app) dm(user emulator.User) *chat { return &chat{app: a, room: a.Direct(user), user: user} }

// in is a group or thread, where the person mentions the bot unless quiet is used.
func (a *app) in(room emulator.Room, user emulator.User) *chat {
	return &chat{app: a, room: room, user: user, mention: true}
}

func (c *chat) post(post emulator.Post) string {
	c.before = c.Board().Messages(c.room)
	return c.Say(c.room, c.user, post)
}

func (c *chat) say(text string) string   { return c.post(emulator.Post{Text: text, Mention: c.mention}) }
func (c *chat) quiet(text string) string { return c.post(emulator.Post{Text: text}) }

// ask says something, and returns the new message of the bot that has the wanted words.
func (c *chat) ask(text, want string) string {
	c.w.Helper()
	c.say(text)
	return seen(c.expect(want))
}

func (c *chat) click(on emulator.Message, label string) {
	c.before = c.Board().Messages(c.room)
	c.Click(on, c.user, label)
}

// seen undoes the escapes of the apps that take Markdown.
func seen(m emulator.Message) string {
	return strings.NewReplacer(`\`, "", "&lt;", "<", "&gt;", ">", "&amp;", "&").Replace(m.Text)
}

func (c *chat) expect(want string) emulator.Message {
	c.w.Helper()
	return c.expectThat(fmt.Sprintf("%q", want), func(m emulator.Message) bool { return strings.Contains(seen(m), want) })
}

func (c *chat) expectFile() emulator.File {
	c.w.Helper()
	return c.expectThat("a file", func(m emulator.Message) bool { return len(m.Files) > 0 }).Files[0]
}

func (c *chat) expectThat(what string, matches func(emulator.Message) bool) (found emulator.Message) {
	c.w.Helper()
	c.until(what, func() bool {
		for _, found = range c.replies() {
			old := slices.ContainsFunc(c.before, func(m emulator.Message) bool { return m.ID == found.ID && m.Text == found.Text })
			if !old && matches(found) {
				return true
			}
		}
		return false
	})
	return found
}

func (c *chat) until(what string, done func() bool) {
	c.w.Helper()
	ctx, cancel := context.WithTimeout(c.w.Context(), patience)
	defer cancel()
	if c.Board().Wait(ctx, done) != nil {
		c.w.Fatalf("waited in vain for %s; the bot said:\n%s", what, c.transcript())
	}
}

// glimpse waits for words that the bot shows at any moment, in a draft too.
func (c *chat) glimpse(words string) {
	c.w.Helper()
	c.until("a glimpse of "+words, func() bool { return strings.Contains(strings.Join(c.Board().Glimpses(c.room), "\n"), words) })
}

func (c *chat) replies() []emulator.Message {
	return slices.DeleteFunc(c.Board().Messages(c.room), func(m emulator.Message) bool { return !m.Bot })
}

// transcript is all that the bot has said in the room.
func (c *chat) transcript() string {
	var all strings.Builder
	for _, m := range c.replies() {
		all.WriteString(seen(m) + "\n")
	}
	return all.String()
}

// said fails the test unless the bot has said these words that often.
func (c *chat) said(words string, times int) {
	c.w.Helper()
	if got := strings.Count(c.transcript(), words); got != times {
		c.w.Fatalf("the bot said %q %d times, want %d:\n%s", words, got, times, c.transcript())
	}
}
