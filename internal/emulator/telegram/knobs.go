package telegram

import (
	"context"
	"slices"
	"time"

	"errand/internal/emulator"
)

// State is what Telegram knows about the bot and no chat shows.
type State struct {
	Polling    bool // a getUpdates call is waiting
	Pending    int  // updates that the bot has not confirmed
	OpenClicks int  // clicks that it has not answered
	Menu       []string
}

// Wait returns once done does, trying it after each change. done must not call the Server.
func (s *Server) Wait(ctx context.Context, done func(State) bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.await(ctx, func() bool {
		return done(State{s.queue.waiting != nil, len(s.queue.updates), len(s.clicks), s.menu})
	})
}

// Advance moves Telegram's clock on, so that old updates expire.
func (s *Server) Advance(by time.Duration) {
	defer s.lock()()
	s.skew += by
	s.queue.updates = slices.DeleteFunc(s.queue.updates, func(u update) bool { return s.now().After(u.expires) })
}

// SetPrivacy switches privacy mode, which is on for a new bot at Telegram.
func (s *Server) SetPrivacy(on bool) {
	defer s.lock()()
	s.privacy = on
}

// SetWebhook acts as another program that claims the bot's updates. The URL is never called.
func (s *Server) SetWebhook(url string) {
	defer s.lock()()
	s.webhook = url
	s.queue.interrupt(conflict("terminated by setWebhook request"))
}

// RevokeToken makes every further call fail with 401.
func (s *Server) RevokeToken() {
	defer s.lock()()
	s.revoked = true
}

// Block has a user block the bot.
func (s *Server) Block(u emulator.User) { s.bar(u.ID, "bot was blocked by the user") }

// NeverStarted makes a user one who has not opened a chat with the bot.
func (s *Server) NeverStarted(u emulator.User) {
	s.bar(u.ID, "bot can't initiate conversation with a user")
}

// Kick removes the bot from a group.
func (s *Server) Kick(group emulator.Room) {
	s.bar(group.Chat, "bot was kicked from the supergroup chat")
}

func (s *Server) bar(chat, why string) {
	defer s.lock()()
	s.chats[number(chat)].barred = forbidden(why)
}

// ForbidVoice has a user refuse voice messages.
func (s *Server) ForbidVoice(u emulator.User) {
	defer s.lock()()
	s.chats[number(u.ID)].noVoice = true
}

// Leave takes a user out of a group.
func (s *Server) Leave(group emulator.Room, u emulator.User) {
	defer s.lock()()
	in := s.chats[number(group.Chat)]
	in.members = slices.DeleteFunc(slices.Clone(in.members), func(member int64) bool { return member == number(u.ID) })
}

// DeleteTopic removes a forum topic.
func (s *Server) DeleteTopic(topic emulator.Room) {
	defer s.lock()()
	delete(s.chats[number(topic.Chat)].messages, number(topic.Thread))
}
