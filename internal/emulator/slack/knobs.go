package slack

import (
	"slices"
	"sync"

	"errand/internal/emulator"
)

// UserToken issues a token that searches as this user.
func (s *Server) UserToken(u emulator.User) string {
	defer s.lock()()
	return s.issue("xoxp-7301948265013", token{kind: userKind, user: u.ID, scopes: []string{"identify", "search:read"}})
}

// Revoke ends a token.
func (s *Server) Revoke(token string) {
	defer s.lock()()
	s.tokens[token].revoked = true
}

// RemoveScopes takes scopes from whichever tokens have them.
func (s *Server) RemoveScopes(scopes ...string) {
	defer s.lock()()
	for _, t := range s.tokens {
		t.scopes = slices.DeleteFunc(t.scopes, func(scope string) bool { return slices.Contains(scopes, scope) })
	}
}

// SetPageSize makes every page this short, whatever limit was asked for.
func (s *Server) SetPageSize(size int) {
	defer s.lock()()
	s.pageSize = size
}

// A refusal is one of Slack's error codes, or else a fault.
type refusal struct {
	code  string
	fault emulator.Fault
}

// Refuse answers the next calls of a method with these error codes, one each.
func (s *Server) Refuse(method string, codes ...string) {
	defer s.lock()()
	for _, code := range codes {
		s.refusals[method] = append(s.refusals[method], refusal{code: code})
	}
}

// Spoil acts out faults on the next calls of any method, one each.
func (s *Server) Spoil(method string, faults ...emulator.Fault) {
	defer s.lock()()
	for _, fault := range faults {
		s.refusals[method] = append(s.refusals[method], refusal{fault: fault})
	}
}

// Hold keeps the calls of a method waiting until release is called.
func (s *Server) Hold(method string) (release func()) {
	defer s.lock()()
	hold := make(chan struct{})
	s.holds[method] = hold
	return sync.OnceFunc(func() { close(hold) })
}

// Calls counts the requests for a method. Board.Wait notices each.
func (s *Server) Calls(method string) int {
	defer s.lock()()
	return s.calls[method]
}

// Reactions returns the bot's reactions on a message. Board.Wait notices each change.
func (s *Server) Reactions(in emulator.Room, ts string) []string {
	defer s.lock()()
	return slices.Clone(s.channel(in.Chat).message(ts).reactions)
}

// Unacked counts the events that wait for an acknowledgement. Board.Wait notices each one that comes.
func (s *Server) Unacked() int {
	defer s.lock()()
	return len(s.unacked)
}

// Retry delivers those events again now, as Slack does after a minute.
func (s *Server) Retry() {
	defer s.lock()()
	for _, e := range s.unacked {
		s.retry(e)
	}
}

// RaiseUnknown sends an event of a type that client libraries do not know.
func (s *Server) RaiseUnknown() {
	defer s.lock()()
	s.callBack(object{"type": "hologram_shared", "user": object{"id": BotUserID}})
}

// Disconnect asks the app to open a new socket, for a reason such as refresh_requested.
func (s *Server) Disconnect(reason string) {
	defer s.lock()()
	for _, socket := range s.sockets {
		socket.send(object{"type": "disconnect", "reason": reason})
	}
}

// StopPings makes sockets look half open.
func (s *Server) StopPings() {
	defer s.lock()()
	s.silent = true
}

// Unfurls counts the posts that left link previews on.
func (s *Server) Unfurls() int {
	defer s.lock()()
	return s.unfurls
}
