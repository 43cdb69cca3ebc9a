package telegram

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"errand/gateways"
	"errand/platform/telegram"
)

// A translator turns updates into events, for one bot account.
type translator struct {
	me      telegram.User
	gateway string
	menu    []Command
}

func (t translator) events(posts []post) (events []gateways.Event) {
	for _, p := range posts {
		switch m, click := p[0].Message, p[0].Click; {
		case click != nil && click.Data != "":
			events = append(events, t.click(click))
		case m == nil:
		// Both chats get a notice, and either may come first.
		case m.MigrateTo != 0:
			events = append(events, t.move(m.Chat.ID, m.MigrateTo))
		case m.MigrateFrom != 0:
			events = append(events, t.move(m.MigrateFrom, m.Chat.ID))
		case m.From.IsBot && m.SenderChat == nil:
		default:
			if event, said := t.message(p); said {
				events = append(events, event)
			}
		}
	}
	return events
}

func id(n int64) string { return strconv.FormatInt(n, 10) }

// key leaves update ids out, since Telegram can start them anew.
func (t translator) key(scope, item string) string { return id(t.me.ID) + ":" + scope + ":" + item }

func (t translator) move(from, to int64) gateways.Event {
	return gateways.Event{Key: t.key("moved", id(from)), Place: gateways.Place{Gateway: t.gateway, Chat: id(from)}, MovedTo: id(to)}
}

// locate starts an event with where m stands.
func (t translator) locate(m *telegram.Message) gateways.Event {
	event := gateways.Event{
		Place:  gateways.Place{Gateway: t.gateway, Chat: id(m.Chat.ID)},
		Direct: m.Chat.Type == "private", ChatTitle: m.Chat.Title, MessageID: id(m.ID),
	}
	if m.IsTopic {
		event.Place.Thread = id(m.ThreadID)
	}
	return event
}

func (t translator) click(click *telegram.Click) gateways.Event {
	// Without its message a click has no chat, so the answer goes to whoever clicked.
	event := gateways.Event{Place: gateways.Place{Gateway: t.gateway, Chat: id(click.From.ID)}, Direct: true}
	if click.Message != nil {
		event = t.locate(click.Message)
	}
	event.Key, event.From, event.At = t.key("click", click.ID), person(click.From), time.Now()
	event.Click, event.Addressed = click.Data, true
	return event
}

// message reports false for a service notice.
func (t translator) message(p post) (event gateways.Event, said bool) {
	first := p[0].Message
	event = t.locate(first)
	// An album that has grown since it was stored gets a new key, so that its late files are not dropped.
	event.Key = t.key(event.Place.Chat, id(p.last().Message.ID))
	event.From, event.At = sender(first), time.Unix(first.Date, 0)

	var forOtherBot bool
	for _, u := range p {
		m := u.Message
		event.Files = append(event.Files, attachments(m)...)
		event.Unreadable = cmp.Or(event.Unreadable, unreadable(m))
		if author, passedOn := passedOnFrom(m); passedOn {
			event.Quoted = join(event.Quoted, quote(author, m))
			continue
		}
		typed := t.read(m)
		event.Text = join(event.Text, typed.text)
		event.Addressed = event.Addressed || typed.forUs
		forOtherBot = forOtherBot || typed.forOtherBot
	}
	said = event.Addressed || event.Text != "" || event.Quoted != "" || event.Unreadable != "" || len(event.Files) > 0
	t.addReply(&event, first)
	event.Addressed = event.Addressed && !forOtherBot
	return event, said
}

func (t translator) addReply(event *gateways.Event, m *telegram.Message) {
	switch parent := m.ReplyTo; {
	case m.ReplyElsewhere != nil && m.Quote.Text != "":
		event.Quoted = join(m.ReplyElsewhere.Origin.Name()+": "+m.Quote.Text, event.Quoted)
	case parent == nil || parent.TopicCreated != nil: // A topic's messages all "reply" to its creation.
	case parent.From.ID == t.me.ID:
		event.Addressed, event.Answers = true, parent.Text
	default:
		author, _ := passedOnFrom(parent)
		event.Quoted = join(quote(cmp.Or(author, sender(parent).Name), parent), event.Quoted)
		event.Files = append(event.Files, attachments(parent)...)
	}
}

func person(u telegram.User) gateways.Sender { return gateways.Sender{ID: id(u.ID), Name: u.Name()} }

func sender(m *telegram.Message) gateways.Sender {
	if m.SenderChat != nil || m.From.ID == 0 {
		return gateways.Sender{Name: cmp.Or(m.SenderChat, &m.Chat).Title}
	}
	return person(m.From)
}

// passedOnFrom names the author of a message whose sender did not write it.
func passedOnFrom(m *telegram.Message) (author string, passedOn bool) {
	switch {
	case m.Forward != nil:
		return m.Forward.Name(), true
	case m.ViaBot != nil:
		return m.ViaBot.Name(), true
	}
	return "", false
}

// quote names a file that comes without words, so that it is not taken for the sender's own.
func quote(author string, m *telegram.Message) string {
	words := withLinks(m)
	if files := attachments(m); words == "" && len(files) > 0 {
		words = "[" + files[0].Name + "]"
	} else if kind := unreadable(m); words == "" && kind != "" {
		words = "[" + kind + "]"
	}
	if words == "" {
		return ""
	}
	return author + ": " + words
}

func join(a, b string) string { return strings.Trim(a+"\n"+b, "\n") }
