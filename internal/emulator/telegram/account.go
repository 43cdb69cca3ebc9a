package telegram

import (
	"regexp"
	"slices"
	"unicode/utf8"
)

func (s *Server) getMe(*request) (any, *failure) {
	s.queue.greeted = true
	me := botUser
	me.ReadsAll = !s.privacy
	return me, nil
}

func (s *Server) getWebhookInfo(*request) (any, *failure) {
	return struct {
		URL         string `json:"url"`
		Certificate bool   `json:"has_custom_certificate"`
		Pending     int    `json:"pending_update_count"`
	}{URL: s.webhook, Pending: len(s.queue.updates)}, nil
}

func (s *Server) deleteWebhook(r *request) (any, *failure) {
	s.webhook = ""
	if r.args["drop_pending_updates"] == "true" {
		s.queue.updates = nil
	}
	return true, nil
}

func (s *Server) setMyCommands(r *request) (any, *failure) {
	var commands []struct{ Command, Description string }
	if failed := r.decode("commands", &commands); failed != nil {
		return nil, failed
	}
	if len(commands) > 100 {
		return nil, invalid("BOT_COMMANDS_TOO_MUCH")
	}
	name := regexp.MustCompile(`^[a-z0-9_]{1,32}$`)
	var menu []string
	for _, c := range commands {
		if !name.MatchString(c.Command) {
			return nil, invalid("BOT_COMMAND_INVALID")
		}
		if n := utf8.RuneCountInString(c.Description); n < 1 || n > 256 {
			return nil, invalid("BOT_COMMAND_DESCRIPTION_INVALID")
		}
		menu = append(menu, c.Command)
	}
	s.menu = menu
	return true, nil
}

func (s *Server) getChatMember(r *request) (any, *failure) {
	in, failed := s.chatOf(r)
	if failed != nil {
		return nil, failed
	}
	person, known := s.chats[r.int("user_id")]
	if !known {
		return nil, refused("user not found")
	}
	status := "left"
	if slices.Contains(in.members, person.ID) {
		status = "member"
	}
	return struct {
		Status string `json:"status"`
		User   user   `json:"user"`
	}{status, user{ID: person.ID, FirstName: person.FirstName}}, nil
}

func (s *Server) answerCallbackQuery(r *request) (any, *failure) {
	if utf8.RuneCountInString(r.args["text"]) > 200 {
		return nil, invalid("MESSAGE_TOO_LONG")
	}
	query := r.args["callback_query_id"]
	if at, open := s.clicks[query]; !open || s.now().Sub(at) > clickLife {
		return nil, refused("query is too old and response timeout expired or query ID is invalid")
	}
	delete(s.clicks, query)
	return true, nil
}
