package slack

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"errand/internal/emulator"
)

// NewUser adds a full member, who has a mail address and no time zone.
func (s *Server) NewUser(name string) emulator.User { return s.addUser(name, user{Team: teamID}) }

// NewGuest adds a guest of the workspace.
func (s *Server) NewGuest(name string) emulator.User {
	return s.addUser(name, user{Team: teamID, Guest: true})
}

// NewOutsider adds someone of another workspace. A channel that holds one is shared.
func (s *Server) NewOutsider(name string) emulator.User {
	return s.addUser(name, user{Team: "T0ELSEWHERE"})
}

func (s *Server) addUser(name string, u user) emulator.User {
	defer s.lock()()
	u.ID, u.RealName, u.Handle = s.newID("U"), name, strings.ToLower(strings.ReplaceAll(name, " ", "."))
	u.Profile = profile{RealName: name, Email: u.Handle + "@example.com"}
	s.users = append(s.users, &u)
	return emulator.User{ID: u.ID, Name: name}
}

// SetZone puts a time zone in a user's profile.
func (s *Server) SetZone(u emulator.User, zone string) {
	defer s.lock()()
	s.user(u.ID).Zone = zone
}

// Deactivate closes a user's account.
func (s *Server) Deactivate(u emulator.User) {
	defer s.lock()()
	s.user(u.ID).Deleted = true
}

func (s *Server) Direct(u emulator.User) emulator.Room {
	defer s.lock()()
	return emulator.Room{Chat: s.direct(u.ID).ID}
}

func (s *Server) NewGroup(name string, private bool, members ...emulator.User) emulator.Room {
	return s.addChannel(channel{Name: name, Private: private}, members)
}

// NewGroupDM makes a direct message of several users and the bot.
func (s *Server) NewGroupDM(members ...emulator.User) emulator.Room {
	name := "mpdm-"
	for _, member := range members {
		name += strings.ToLower(member.Name) + "--"
	}
	return s.addChannel(channel{Name: name + BotName + "-1", Private: true, MPIM: true}, members)
}

func (s *Server) addChannel(c channel, members []emulator.User) emulator.Room {
	defer s.lock()()
	c.ID, c.members = s.newID("C"), []string{BotUserID}
	for _, member := range members {
		c.members = append(c.members, member.ID)
		c.Shared = c.Shared || s.user(member.ID).Team != teamID
	}
	s.channels = append(s.channels, &c)
	return emulator.Room{Chat: c.ID}
}

// RemoveBot takes the bot out of a channel.
func (s *Server) RemoveBot(from emulator.Room) {
	defer s.lock()()
	c := s.channel(from.Chat)
	c.members = slices.DeleteFunc(c.members, func(id string) bool { return id == BotUserID })
}

func (s *Server) NewThread(group emulator.Room, by emulator.User, text string) emulator.Room {
	return emulator.Room{Chat: group.Chat, Thread: s.Say(emulator.Room{Chat: group.Chat}, by, emulator.Post{Text: text})}
}

// Say posts a message. Slack has no replies but threads, so ReplyTo puts it in that message's thread.
func (s *Server) Say(in emulator.Room, by emulator.User, post emulator.Post) string {
	text := typed(post.Text)
	if post.Mention {
		text = strings.TrimSpace("<@" + BotUserID + "> " + text)
	}
	return s.say(in, by, post, &message{Text: text})
}

// SayRaw posts text that is in Slack's wire markup already, under a subtype such as channel_join or none.
func (s *Server) SayRaw(in emulator.Room, by emulator.User, subtype, text string) string {
	return s.say(in, by, emulator.Post{Text: text}, &message{Subtype: subtype, Text: text})
}

// Alert posts as another app, with its words in an attachment as monitoring tools put them.
func (s *Server) Alert(in emulator.Room, app, title, text string) string {
	return s.say(in, emulator.User{Name: app}, emulator.Post{Text: text}, &message{
		Subtype: "bot_message", BotID: "B0OTHERAPP1", Username: app,
		Attachments: []attachment{{Title: title, Text: typed(text)}},
	})
}

func (s *Server) say(in emulator.Room, by emulator.User, post emulator.Post, m *message) string {
	defer s.lock()()
	c := s.channel(in.Chat)
	m.User, m.ThreadTS = by.ID, in.Thread
	if target := c.message(post.ReplyTo); target != nil {
		m.ThreadTS = cmp.Or(target.ThreadTS, target.TS)
	}
	if post.Forwarded != "" {
		m.Attachments = []attachment{{Author: "Someone Else", Text: typed(post.Forwarded), Share: true, Unfurl: true}}
	}
	for _, upload := range post.Files {
		f := s.newFile(upload.Name, upload.MIME, len(upload.Data))
		f.data, f.channel = upload.Data, c
		if upload.Voice {
			f.Subtype, f.Wave = "slack_audio", []int{3, 41, 87, 12}
		}
		m.Subtype, m.Files = "file_share", append(m.Files, f)
	}
	s.publish(c, m, emulator.Message{From: by, Text: post.Text, ReplyTo: post.ReplyTo})
	return m.TS
}

// Rewrite edits a user's message so that it mentions the bot.
func (s *Server) Rewrite(in emulator.Room, ts, text string) {
	defer s.lock()()
	c := s.channel(in.Chat)
	m := c.message(ts)
	m.Text, m.Edited = "<@"+BotUserID+"> "+typed(text), &edit{User: m.User, TS: s.newTS()}
	s.raiseChange(c, m)
	s.raiseMention(c, m)
	s.board.Edit(c.ID, ts, func(shown *emulator.Message) { shown.Text = text })
}

// Remove deletes anyone's message.
func (s *Server) Remove(in emulator.Room, ts string) {
	defer s.lock()()
	c := s.channel(in.Chat)
	s.remove(c, c.message(ts))
}

// Click is lost unless the app is connected.
func (s *Server) Click(on emulator.Message, by emulator.User, label string) {
	defer s.lock()()
	at := slices.IndexFunc(on.Buttons, func(b emulator.Button) bool { return b.Label == label })
	m := s.channel(on.Room.Chat).message(on.ID)
	if at < 0 || m == nil {
		panic(fmt.Sprintf("message %s has no button %q", on.ID, label))
	}
	s.deliver(&envelope{Type: "interactive", Payload: encode(object{
		"type": "block_actions", "api_app_id": appID, "trigger_id": s.newID("1"),
		"team":      object{"id": teamID},
		"user":      object{"id": by.ID, "username": s.user(by.ID).Handle, "team_id": s.user(by.ID).Team},
		"channel":   object{"id": on.Room.Chat},
		"container": object{"type": "message", "message_ts": m.TS, "channel_id": on.Room.Chat},
		"message":   m,
		"actions": []object{{
			"type": "button", "block_id": "Xy1", "action_id": "a", "action_ts": s.newTS(),
			"value": on.Buttons[at].Value, "text": object{"type": "plain_text", "text": label},
		}},
	})})
}

var typedLink = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`https?://[^\s|]*[\w/]`) })

// typed is what Slack's composer makes of keystrokes.
func typed(text string) string {
	text = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(text)
	return typedLink().ReplaceAllString(text, "<$0>")
}
