package telegram

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"errand/internal/emulator"
)

// Say posts as Telegram's apps do. Several files are an album, a message for each; JPEG images go
// as photos and all else as documents. A forward is a message of its own, after any comment on it.
// The id is that of the first message.
func (s *Server) Say(in emulator.Room, by emulator.User, post emulator.Post) string {
	defer s.lock()()
	return s.say(in, by, post, nil)
}

// SayWith posts a message with further Bot API fields, given as a JSON object,
// such as {"sticker": {...}} or {"media_group_id": "7"}.
func (s *Server) SayWith(in emulator.Room, by emulator.User, post emulator.Post, fields string) string {
	defer s.lock()()
	return s.say(in, by, post, func(m *message) any {
		var merged map[string]json.RawMessage
		for _, object := range [][]byte{marshal(m), []byte(fields)} {
			if err := json.Unmarshal(object, &merged); err != nil {
				panic(err)
			}
		}
		return merged
	})
}

// SayAnonymously posts as an admin who writes in the group's name.
func (s *Server) SayAnonymously(in emulator.Room, post emulator.Post) string {
	defer s.lock()()
	return s.say(in, emulator.User{ID: "1087968824", Name: "Group"}, post, func(m *message) any {
		m.From.IsBot, m.From.Username, m.SenderChat = true, "GroupAnonymousBot", &m.Chat
		return m
	})
}

// say lets alter, if there is one, decide what the bot receives for each message.
func (s *Server) say(room emulator.Room, by emulator.User, post emulator.Post, alter func(*message) any) string {
	in := s.chats[number(room.Chat)]
	var first string
	send := func(compose func(*message), files ...emulator.File) {
		m := s.newMessage(in, account(by), number(room.Thread), number(post.ReplyTo))
		compose(m)
		if first == "" {
			first = id(m.ID)
		}
		var content any = m
		if alter != nil {
			content = alter(m)
		}
		s.show(m, files...)
		if s.botSees(m) {
			s.push("message", content)
		}
	}

	text := post.Text
	if post.Mention {
		text = "@" + Username + " " + text
	}
	text = strings.TrimSpace(text)
	if len(post.Files) == 0 && (text != "" || post.Forwarded == "") {
		send(func(m *message) { m.Text, m.Entities = text, findEntities(text) })
	}
	var album string
	if len(post.Files) > 1 {
		album = id(13_900_000_000_000_000 + s.next())
	}
	photos := !slices.ContainsFunc(post.Files, func(f emulator.File) bool { return f.MIME != "image/jpeg" })
	for i, f := range post.Files {
		send(func(m *message) {
			m.MediaGroupID = album
			s.attach(m, f, photos)
			if i == 0 {
				m.Caption, m.CaptionEntities = text, findEntities(text)
			}
		}, f)
	}
	if post.Forwarded != "" {
		send(func(m *message) {
			m.Text, m.Entities = post.Forwarded, findEntities(post.Forwarded)
			m.ForwardOrigin = &origin{Type: "hidden_user", Date: m.Date - 3600, Name: "Someone"}
		})
	}
	return first
}

// botSees applies privacy mode, under which a plain mention does not reach the bot.
func (s *Server) botSees(m *message) bool {
	if !s.privacy || m.Chat.Type == "private" || m.ReplyTo != nil && m.ReplyTo.From.ID == botID {
		return true
	}
	command, _, _ := strings.Cut(m.Text, " ")
	_, target, named := strings.Cut(command, "@")
	return strings.HasPrefix(command, "/") && (!named || strings.EqualFold(target, Username))
}

// Click works on buttons that have since been removed, as it does on a screen that is out of date.
func (s *Server) Click(on emulator.Message, by emulator.User, label string) {
	defer s.lock()()
	at := slices.IndexFunc(on.Buttons, func(b emulator.Button) bool { return b.Label == label })
	m := s.chats[number(on.Room.Chat)].messages[number(on.ID)]
	if at < 0 || m == nil {
		panic(fmt.Sprintf("telegram emulator: message %s has no button %q", on.ID, label))
	}
	query := id(4_400_000_000_000_000_000 + s.next())
	s.clicks[query] = s.now()
	s.push("callback_query", callbackQuery{
		ID: query, From: account(by), Message: *m, ChatInstance: on.Room.Chat, Data: on.Buttons[at].Value,
	})
}

// Amend edits a person's message.
func (s *Server) Amend(in emulator.Room, messageID, text string) {
	defer s.lock()()
	m := s.chats[number(in.Chat)].messages[number(messageID)]
	m.Text, m.Entities = text, findEntities(text)
	s.board.Edit(in.Chat, messageID, m.fill)
	s.push("edited_message", m)
}
