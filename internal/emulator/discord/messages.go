package discord

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"errand/internal/emulator"
)

const nonceLife = 3 * time.Minute

func (s *Server) maySend(c *channel) *refusal {
	switch {
	case c.Type == forumChannel:
		return refuse(http.StatusBadRequest, 50008, "Cannot send messages in a non-text channel")
	case c.Type == directChannel && s.users[c.Recipients[0].ID].blocksBot:
		return refuse(http.StatusForbidden, 50007, "Cannot send messages to this user")
	case c.Thread == nil && !s.botMay(c, Send), c.Thread != nil && !s.botMay(c, SendInThreads):
		return forbidden()
	case c.Thread != nil && c.Thread.Locked:
		return refuse(http.StatusForbidden, 160005, "Thread is locked")
	}
	return nil
}

func (s *Server) createMessage(r *request, c *channel) any {
	m := &message{Author: s.bot}
	d, refused := r.applyTo(m, suppressEmbeds|silent|voiceMessage)
	if refused == nil {
		refused = s.admit(c, m, d, r.uploads)
	}
	if refused != nil {
		return refused
	}
	fault := emulator.NoFault
	if len(r.uploads) == 0 {
		fault = s.board.NextFault()
	}
	if fault != emulator.NoFault && fault != emulator.DropResponse {
		return fault
	}
	if first := s.nonces[d.Nonce]; d.EnforceNonce && first != nil && s.now().Sub(first.Timestamp) < nonceLife {
		m = first
	} else {
		m.ID, m.Nonce = s.nextID(), d.Nonce
		if d.Nonce != "" {
			s.nonces[d.Nonce] = m
		}
		s.unfurl(m)
		s.post(c, m, d.pings(m.Content) && s.botMay(c, MentionEveryone))
	}
	if fault == emulator.DropResponse {
		return fault
	}
	return s.render(c, m, true)
}

// admit completes a new message with its files and reference, if the channel takes it.
func (s *Server) admit(c *channel, m *message, d draft, uploads map[string]emulator.File) *refusal {
	if refused := s.maySend(c); refused != nil {
		return refused
	}
	if len(uploads) > 0 && !s.botMay(c, Attach) {
		return forbidden()
	}
	if refused := s.attach(m, d, uploads); refused != nil {
		return refused
	}
	if m.Flags&voiceMessage != 0 {
		if refused := checkVoice(m); refused != nil {
			return refused
		}
		if !s.botMay(c, SendVoice) {
			return refuse(http.StatusBadRequest, 50173, "You cannot send voice messages in this channel.")
		}
	}
	switch to := d.Reference; {
	case to == nil:
	case !s.botMay(c, History):
		return refuse(http.StatusBadRequest, 160002, "Cannot reply without permission to read message history")
	case c.message(parseID(to.MessageID)) != nil:
		m.Type, m.Reference = replyMessage, &reference{ChannelID: c.ID, MessageID: parseID(to.MessageID)}
	case to.FailIfNotExists == nil || *to.FailIfNotExists:
		return refuse(http.StatusBadRequest, 50035, "Invalid Form Body: message_reference: Unknown message")
	}
	return nil
}

func (s *Server) unfurl(m *message) {
	if m.Flags&suppressEmbeds == 0 && strings.Count(m.Content, "https://") > strings.Count(m.Content, "<https://") {
		s.unfurled++
	}
}

func (s *Server) editMessage(r *request, c *channel, m *message) any {
	switch {
	case m.Author.ID != s.bot.ID:
		return refuse(http.StatusForbidden, 50005, "Cannot edit a message authored by another user")
	case m.Flags&voiceMessage != 0:
		return violation(50162, "Voice messages cannot be edited.")
	case c.Thread != nil && c.Thread.Archived:
		return refuse(http.StatusBadRequest, 50083, "Thread is archived")
	}
	edited := *m
	d, refused := r.applyTo(&edited, suppressEmbeds)
	if refused != nil {
		return refused
	}
	*m = edited
	s.unfurl(m)
	pings := d.pings(m.Content) && s.botMay(c, MentionEveryone)
	s.board.Edit(c.room().Chat, m.ID.String(), func(shown *emulator.Message) { show(shown, m, pings) })
	s.dispatchMessage("MESSAGE_UPDATE", c, m)
	return s.render(c, m, true)
}

func (s *Server) deleteMessage(_ *request, c *channel, m *message) any {
	if m.Author.ID != s.bot.ID {
		return forbidden()
	}
	c.messages = slices.DeleteFunc(c.messages, func(other *message) bool { return other == m })
	s.board.Delete(c.room().Chat, m.ID.String())
	return nil
}
