package discord

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"
)

func (s *Server) getGateway(*request) any {
	return struct {
		URL string `json:"url"`
	}{s.socketURL()}
}

func (s *Server) getApplication(*request) any {
	flags := 1 << 19 // GATEWAY_MESSAGE_CONTENT_LIMITED
	if s.options.NoContentIntent {
		flags = 0
	}
	return struct {
		ID              snowflake `json:"id"`
		Name            string    `json:"name"`
		Flags           int       `json:"flags"`
		InteractionsURL string    `json:"interactions_endpoint_url,omitempty"`
	}{s.bot.ID, s.bot.Username, flags, s.options.InteractionsURL}
}

type partialGuild struct {
	ID   snowflake `json:"id"`
	Name string    `json:"name"`
}

func (s *Server) listGuilds() []partialGuild {
	guilds := []partialGuild{}
	for _, g := range s.botGuilds() {
		guilds = append(guilds, partialGuild{g.ID, g.Name})
	}
	return guilds
}

func (s *Server) getUser(r *request) any {
	if u, found := s.users[r.id("user_id")]; found {
		return u
	}
	return refuse(http.StatusNotFound, 10013, "Unknown User")
}

func (s *Server) openDirect(r *request) any {
	var in struct {
		Recipient string `json:"recipient_id"`
	}
	if json.Unmarshal(r.payload, &in) != nil || in.Recipient == "" {
		return invalid("recipient_id is required")
	}
	u, found := s.users[parseID(in.Recipient)]
	if !found {
		return refuse(http.StatusBadRequest, 50033, "Invalid Recipient(s)")
	}
	return s.direct(u)
}

func (s *Server) listChannels(_ *request, g *guild) any {
	channels, _ := s.contents(g)
	return channels
}

func (s *Server) listThreads(_ *request, g *guild) any {
	_, threads := s.contents(g)
	return struct {
		Threads []*channel `json:"threads"`
	}{threads}
}

func unknownMember() *refusal { return refuse(http.StatusNotFound, 10007, "Unknown Member") }

func getMember(r *request, g *guild) any {
	if m := g.members[r.id("user_id")]; m != nil {
		return m
	}
	return unknownMember()
}

func searchMembers(r *request, g *guild) any {
	limit, refused := r.limit(1, 1000)
	if refused != nil {
		return refused
	}
	prefix := strings.ToLower(r.URL.Query().Get("query"))
	if prefix == "" {
		return invalid("query is required")
	}
	found := []*member{}
	for _, m := range g.members {
		if strings.HasPrefix(m.User.Username, prefix) || strings.HasPrefix(strings.ToLower(m.User.GlobalName), prefix) {
			found = append(found, m)
		}
	}
	return found[:min(limit, len(found))]
}

func getThreadMember(r *request, c *channel) any {
	switch {
	case c.Thread == nil:
		return violation(50024, "Cannot execute action on this channel type")
	case !slices.Contains(c.invited, r.id("user_id")):
		return unknownMember()
	}
	return struct {
		ID     snowflake `json:"id"`
		UserID snowflake `json:"user_id"`
	}{c.ID, r.id("user_id")}
}

func (s *Server) showTyping(_ *request, c *channel) any {
	if refused := s.maySend(c); refused != nil {
		return refused
	}
	s.board.Type(c.room())
	return nil
}

// listMessages gives the page next to before or after, or the last one, newest first.
func (s *Server) listMessages(r *request, c *channel) any {
	limit, refused := r.limit(50, 100)
	if refused != nil {
		return refused
	}
	query := r.URL.Query()
	before, after := parseID(query.Get("before")), parseID(query.Get("after"))
	if query.Has("before") && (before == 0 || query.Has("after")) || query.Has("after") && after == 0 && query.Get("after") != "0" {
		return invalid("give one id, as before or as after")
	}
	found := slices.DeleteFunc(list(c.messages), func(m *message) bool {
		return m.ID <= after || before != 0 && m.ID >= before || !s.botMay(c, History)
	})
	if query.Has("after") {
		found = found[:min(limit, len(found))]
	}
	page := []message{}
	for _, m := range slices.Backward(found[max(0, len(found)-limit):]) {
		page = append(page, s.fromHistory(c, m))
	}
	return page
}

func (s *Server) getMessage(_ *request, c *channel, m *message) any {
	if !s.botMay(c, History) {
		return refuse(http.StatusForbidden, 50001, "Missing Access")
	}
	return s.fromHistory(c, m)
}

func (s *Server) fromHistory(c *channel, stored *message) message {
	m := s.render(c, stored, !s.options.NoContentIntent)
	if !s.options.NoncesInHistory {
		m.Nonce = ""
	}
	return m
}

func (s *Server) answerClick(r *request) any {
	var in struct {
		Type int `json:"type"`
	}
	id := r.id("interaction_id")
	pending := s.clicks[id]
	switch {
	case json.Unmarshal(r.payload, &in) != nil || !slices.Contains([]int{4, 5, 6, 7, 9}, in.Type):
		return invalid("a click takes no response of type %d", in.Type)
	case pending == nil || pending.token != r.PathValue("interaction_token") || s.now().Sub(id.time()) > 3*time.Second:
		return refuse(http.StatusNotFound, 10062, "Unknown interaction")
	case pending.answered:
		return violation(40060, "Interaction has already been acknowledged.")
	}
	pending.answered = true
	select {
	case s.acks <- pending.value:
	default: // Nobody is watching.
	}
	return nil
}
