package telegram

import (
	"strings"

	"errand/internal/emulator"
)

type chatState struct {
	chat
	members  []int64
	messages map[int64]*message
	lastID   int64
	barred   *failure // what any call about this chat gets
	noVoice  bool
}

func (s *Server) addChat(c chat, members ...int64) *chatState {
	s.chats[c.ID] = &chatState{chat: c, members: members, messages: map[int64]*message{}}
	return s.chats[c.ID]
}

// NewUser makes an account that has pressed Start in its chat with the bot.
func (s *Server) NewUser(name string) emulator.User {
	defer s.lock()()
	userID := 5_120_000_000 + s.next()
	s.addChat(chat{ID: userID, Type: "private", FirstName: name}, userID)
	return emulator.User{ID: id(userID), Name: name}
}

func (s *Server) Direct(u emulator.User) emulator.Room { return emulator.Room{Chat: u.ID} }

// NewGroup makes a supergroup. To a bot, a public one is no different.
func (s *Server) NewGroup(name string, _ bool, members ...emulator.User) emulator.Room {
	defer s.lock()()
	return emulator.Room{Chat: id(s.addSupergroup(name, userIDs(members)).ID)}
}

// NewBasicGroup makes a group of the old kind, which Upgrade can turn into a supergroup.
func (s *Server) NewBasicGroup(name string, members ...emulator.User) emulator.Room {
	defer s.lock()()
	group := s.addChat(chat{ID: -4_200_000_000 - s.next(), Type: "group", Title: name}, userIDs(members)...)
	return emulator.Room{Chat: id(group.ID)}
}

func (s *Server) addSupergroup(name string, members []int64) *chatState {
	group := s.addChat(chat{ID: -1_002_300_000_000 - s.next(), Type: "supergroup", Title: name}, members...)
	group.lastID = 1 // The notice of its creation has this id, which links use for the General topic.
	return group
}

func userIDs(users []emulator.User) (ids []int64) {
	for _, u := range users {
		ids = append(ids, number(u.ID))
	}
	return ids
}

// Upgrade gives a basic group its new id as a supergroup.
func (s *Server) Upgrade(group emulator.Room, by emulator.User) emulator.Room {
	defer s.lock()()
	old := s.chats[number(group.Chat)]
	upgraded := s.addSupergroup(old.Title, old.members)
	old.barred = refused("group chat was upgraded to a supergroup chat")
	old.barred.Parameters.MigrateToChatID = upgraded.ID

	farewell, welcome := s.newMessage(old, account(by), 0, 0), s.newMessage(upgraded, account(by), 0, 0)
	farewell.MigrateTo, welcome.MigrateFrom = upgraded.ID, old.ID
	s.push("message", farewell)
	s.push("message", welcome)
	return emulator.Room{Chat: id(upgraded.ID)}
}

// NewThread makes a forum topic, and posts text in it.
func (s *Server) NewThread(group emulator.Room, by emulator.User, text string) emulator.Room {
	defer s.lock()()
	in := s.chats[number(group.Chat)]
	in.IsForum = in.Type == "supergroup"
	created := s.newMessage(in, account(by), 0, 0)
	created.ThreadID, created.IsTopic = created.ID, true
	created.TopicCreated = &topic{Name: "Topic " + id(created.ID), IconColor: 0x6FB9F0}
	s.push("message", created)

	room := emulator.Room{Chat: group.Chat, Thread: id(created.ID)}
	s.say(room, by, emulator.Post{Text: text}, nil)
	return room
}

func account(u emulator.User) user { return user{ID: number(u.ID), FirstName: u.Name} }

func (s *Server) newMessage(in *chatState, from user, topicID, replyTo int64) *message {
	counter := &s.directID
	if in.Type == "supergroup" {
		counter = &in.lastID
	}
	*counter++
	m := &message{ID: *counter, From: from, Date: s.now().Unix(), Chat: in.chat, ThreadID: topicID, IsTopic: topicID != 0}
	parent := in.messages[replyTo]
	if parent == nil {
		parent = in.messages[topicID] // A topic's messages hang from the notice of its creation.
	}
	if parent != nil {
		shallow := *parent
		shallow.ReplyTo = nil
		m.ReplyTo = &shallow
		if topicID == 0 && in.Type == "supergroup" {
			m.ThreadID = parent.ID // An ordinary reply chain has a thread id too.
		}
	}
	in.messages[m.ID] = m
	return m
}

// show puts a message on the board. Nothing in Telegram notifies a whole group, so none pings.
func (s *Server) show(m *message, files ...emulator.File) {
	shown := emulator.Message{
		ID: id(m.ID), Room: emulator.Room{Chat: id(m.Chat.ID)},
		From: emulator.User{ID: id(m.From.ID), Name: m.From.FirstName}, Bot: m.From.ID == botID, Files: files,
	}
	if m.IsTopic {
		shown.Room.Thread = id(m.ThreadID)
	}
	if m.ReplyTo != nil && m.ReplyTo.TopicCreated == nil {
		shown.ReplyTo = id(m.ReplyTo.ID)
	}
	m.fill(&shown)
	s.board.Add(shown)
}

// fill sets what an edit can change.
func (m *message) fill(shown *emulator.Message) {
	shown.Text = strings.TrimSpace(m.Text + m.Caption)
	shown.Styled = shown.Bot && len(m.Entities) > 0
	shown.Buttons = nil
	if m.Keyboard == nil {
		return
	}
	for _, row := range m.Keyboard.Rows {
		for _, b := range row {
			shown.Buttons = append(shown.Buttons, emulator.Button{Label: b.Text, Value: b.Data})
		}
	}
}

// chatOf finds the chat that a request names, and checks its topic.
func (s *Server) chatOf(r *request) (*chatState, *failure) {
	if r.args["chat_id"] == "" {
		return nil, invalid("chat_id is empty")
	}
	in, known := s.chats[r.int("chat_id")]
	if !known {
		return nil, refused("chat not found")
	}
	if in.barred != nil {
		return nil, in.barred
	}
	if topicID := r.int("message_thread_id"); topicID != 0 {
		if created := in.messages[topicID]; created == nil || created.TopicCreated == nil {
			return nil, refused("message thread not found")
		}
	}
	return in, nil
}
