package slack

import (
	"encoding/json"
	"slices"
	"unicode/utf8"

	"errand/internal/emulator"
)

// checkThread accepts no thread, or the ts of a top-level message.
func checkThread(c *channel, ts string) error {
	switch parent := c.message(ts); {
	case ts == "":
	case parent == nil:
		return fail("cannot_reply_to_message")
	case parent.thread() != "":
		return violation("cannot_reply_to_message", "thread_ts is a reply's, not its parent's")
	}
	return nil
}

// fill applies the arguments that posts and updates share. Those left out keep their value.
func fill(m *message, r *request, maxText int) (emulator.Message, error) {
	if r.Has("markdown_text") && (r.Has("text") || r.Has("blocks")) {
		return emulator.Message{}, violation("markdown_text_conflict", "markdown_text comes with text or blocks")
	}
	if length := utf8.RuneCountInString(r.Get("text")); length > maxText {
		return emulator.Message{}, violation("msg_too_long", "text has %d characters", length)
	}
	if r.Has("metadata") {
		m.Metadata = &metadata{}
		if json.Unmarshal([]byte(r.Get("metadata")), m.Metadata) != nil || m.Metadata.Type == "" || m.Metadata.Payload == nil {
			return emulator.Message{}, violation("invalid_metadata_format", "metadata needs event_type and event_payload")
		}
	}
	m.Text = r.Get("text")
	switch {
	case r.Has("markdown_text"):
		m.Blocks = encode([]object{{"type": "markdown", "text": r.Get("markdown_text")}})
	case r.Has("blocks"):
		m.Blocks = json.RawMessage(r.Get("blocks"))
	}
	return render(m, r)
}

func (s *Server) postMessage(r *request) (object, error) {
	c, err := s.joined(r.Get("channel"))
	if err != nil {
		return nil, err
	}
	m := &message{User: BotUserID, BotID: botID, ThreadTS: r.Get("thread_ts")}
	if err := checkThread(c, m.ThreadTS); err != nil {
		return nil, err
	}
	shown, err := fill(m, r, 40_000)
	if err != nil {
		return nil, err
	}
	if r.Get("unfurl_links") != "false" || r.Get("unfurl_media") != "false" {
		s.unfurls++
	}
	s.publish(c, m, shown)
	return object{"channel": c.ID, "ts": m.TS, "message": m}, nil
}

func (s *Server) target(channelID, ts string) (*channel, *message, error) {
	c, err := s.joined(channelID)
	if err != nil {
		return nil, nil, err
	}
	m := c.message(ts)
	if m == nil {
		return nil, nil, fail("message_not_found")
	}
	return c, m, nil
}

func (s *Server) updateMessage(r *request) (object, error) {
	c, m, err := s.target(r.Get("channel"), r.Get("ts"))
	if err != nil {
		return nil, err
	}
	if m.BotID != botID {
		return nil, fail("cant_update_message")
	}
	changed := *m
	now, err := fill(&changed, r, 4_000)
	if err != nil {
		return nil, err
	}
	*m = changed
	s.raiseChange(c, m)
	s.board.Edit(c.ID, m.TS, func(shown *emulator.Message) {
		shown.Text, shown.Styled, shown.Buttons, shown.Pings = now.Text, now.Styled, now.Buttons, shown.Pings || now.Pings
	})
	return object{"channel": c.ID, "ts": m.TS, "text": m.Text}, nil
}

func (s *Server) deleteMessage(r *request) (object, error) {
	c, m, err := s.target(r.Get("channel"), r.Get("ts"))
	if err != nil {
		return nil, err
	}
	if m.BotID != botID {
		return nil, fail("cant_delete_message")
	}
	s.remove(c, m)
	return object{"channel": c.ID, "ts": m.TS}, nil
}

// addReaction counts as the typing sign, which Slack does not give to apps.
func (s *Server) addReaction(r *request) (object, error) {
	c, m, err := s.target(r.Get("channel"), r.Get("timestamp"))
	if err != nil {
		return nil, err
	}
	if slices.Contains(m.reactions, r.Get("name")) {
		return nil, fail("already_reacted")
	}
	m.reactions = append(m.reactions, r.Get("name"))
	s.board.Type(emulator.Room{Chat: c.ID, Thread: m.thread()})
	return object{}, nil
}

func (s *Server) removeReaction(r *request) (object, error) {
	_, m, err := s.target(r.Get("channel"), r.Get("timestamp"))
	if err != nil {
		return nil, err
	}
	at := slices.Index(m.reactions, r.Get("name"))
	if at < 0 {
		return nil, fail("no_reaction")
	}
	m.reactions = slices.Delete(m.reactions, at, at+1)
	s.wake()
	return object{}, nil
}
