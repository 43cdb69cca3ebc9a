package slack

import (
	"cmp"
	"encoding/base64"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

func (s *Server) authTest(r *request) (object, error) {
	if r.token.kind == appKind {
		return object{"app_name": "Errand", "app_id": appID}, nil
	}
	result := object{"team": "Acme", "team_id": teamID, "user_id": r.token.user, "user": s.user(r.token.user).Handle}
	if r.token.kind == botKind {
		result["bot_id"] = botID
	}
	return result, nil
}

// page cuts out what the request asks for. A cursor names the first item of its page, so that
// items which arrive meanwhile shift nothing.
func page[T any](s *Server, r *request, field string, items []T, id func(T) string) (object, error) {
	limit, err := strconv.Atoi(cmp.Or(r.Get("limit"), "100"))
	if err != nil || limit < 1 || limit > 999 {
		return nil, violation("invalid_limit", "limit is %q", r.Get("limit"))
	}
	cursorOf := func(item T) string { return base64.StdEncoding.EncodeToString([]byte("next:" + id(item))) }
	if cursor := r.Get("cursor"); cursor != "" {
		at := slices.IndexFunc(items, func(item T) bool { return cursorOf(item) == cursor })
		if at < 0 {
			return nil, fail("invalid_cursor")
		}
		items = items[at:]
	}
	next := ""
	if limit = min(limit, s.pageSize); len(items) > limit {
		items, next = items[:limit], cursorOf(items[limit])
	}
	return object{field: append([]T{}, items...), "has_more": next != "", "response_metadata": object{"next_cursor": next}}, nil
}

func (r *request) view(u *user) user {
	shown := *u
	if r.need("users:read.email") != nil || u.Team != teamID {
		shown.Profile.Email = ""
	}
	return shown
}

func (s *Server) userInfo(r *request) (object, error) {
	u := s.user(r.Get("user"))
	if u == nil {
		return nil, fail("user_not_found")
	}
	return object{"user": r.view(u)}, nil
}

func (s *Server) userList(r *request) (object, error) {
	// Slackbot is in every workspace, and does not say that it is a bot.
	list := []user{{ID: "USLACKBOT", Team: teamID, Handle: "slackbot", RealName: "Slackbot"}}
	for _, u := range s.users {
		if u.Team == teamID {
			list = append(list, r.view(u))
		}
	}
	return page(s, r, "members", list, func(u user) string { return u.ID })
}

func (s *Server) userConversations(r *request) (object, error) {
	var wanted []kind
	for name := range strings.SplitSeq(cmp.Or(r.Get("types"), "public_channel"), ",") {
		at := slices.IndexFunc(kinds(), func(k kind) bool { return k.list == name })
		if at < 0 {
			return nil, violation("invalid_types", "%q is no type of conversation", name)
		}
		if err := r.need(kinds()[at].scope + ":read"); err != nil {
			return nil, err
		}
		wanted = append(wanted, kinds()[at])
	}
	var list []*channel
	for _, c := range s.channels {
		if c.has(cmp.Or(r.Get("user"), BotUserID)) && (c.public() || c.has(BotUserID)) && slices.Contains(wanted, c.kind()) {
			list = append(list, c)
		}
	}
	return page(s, r, "channels", list, func(c *channel) string { return c.ID })
}

// visible finds a conversation whose existence the bot may know of.
func (s *Server) visible(id string) (*channel, error) {
	c := s.channel(id)
	if c == nil || !c.public() && !c.has(BotUserID) {
		return nil, fail("channel_not_found")
	}
	return c, nil
}

func (s *Server) joined(id string) (*channel, error) {
	c, err := s.visible(id)
	if err == nil && !c.has(BotUserID) {
		return nil, fail("not_in_channel")
	}
	return c, err
}

func (s *Server) conversationInfo(r *request) (object, error) {
	c, err := s.visible(r.Get("channel"))
	if err != nil {
		return nil, err
	}
	return object{"channel": c}, r.need(c.kind().scope + ":read")
}

func (s *Server) conversationMembers(r *request) (object, error) {
	if _, err := s.conversationInfo(r); err != nil {
		return nil, err
	}
	return page(s, r, "members", s.channel(r.Get("channel")).members, func(id string) string { return id })
}

func (s *Server) openConversation(r *request) (object, error) {
	switch u := s.user(r.Get("users")); {
	case u == nil:
		return nil, fail("user_not_found")
	case u.Deleted:
		return nil, fail("user_disabled")
	default:
		return object{"channel": object{"id": s.direct(u.ID).ID}}, nil
	}
}

var timestamp = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\d{10}\.\d{6})?$`) })

func (s *Server) readable(r *request) (*channel, error) {
	for _, bound := range []string{"oldest", "latest"} {
		if !timestamp().MatchString(r.Get(bound)) {
			return nil, violation("invalid_ts_"+bound, "%s is %q", bound, r.Get(bound))
		}
	}
	c, err := s.joined(r.Get("channel"))
	if err != nil {
		return nil, err
	}
	return c, r.need(c.kind().scope + ":history")
}

func (r *request) covers(ts string) bool {
	oldest, latest := r.Get("oldest"), r.Get("latest")
	return ts > oldest && (latest == "" || ts < latest) || r.flag("inclusive") && (ts == oldest || ts == latest)
}

func (s *Server) pageOfMessages(r *request, c *channel, newestFirst bool, keep func(*message) bool) (object, error) {
	var list []message
	for _, m := range c.messages {
		if !keep(m) {
			continue
		}
		shown := *m
		if m.Metadata != nil && !r.flag("include_all_metadata") {
			shown.Metadata = &metadata{Type: m.Metadata.Type}
		}
		list = append(list, shown)
	}
	if newestFirst {
		slices.Reverse(list)
	}
	return page(s, r, "messages", list, func(m message) string { return m.TS })
}

func (s *Server) history(r *request) (object, error) {
	c, err := s.readable(r)
	if err != nil {
		return nil, err
	}
	return s.pageOfMessages(r, c, true, func(m *message) bool {
		return r.covers(m.TS) && (m.thread() == "" || m.Subtype == "thread_broadcast")
	})
}

// replies starts with the message that was asked for, whatever the bounds.
func (s *Server) replies(r *request) (object, error) {
	c, err := s.readable(r)
	if err != nil {
		return nil, err
	}
	ts := r.Get("ts")
	if c.message(ts) == nil {
		return nil, fail("thread_not_found")
	}
	return s.pageOfMessages(r, c, false, func(m *message) bool { return m.TS == ts || m.ThreadTS == ts && r.covers(m.TS) })
}

func byTS(a, b *message) int { return strings.Compare(a.TS, b.TS) }

// search sees all that the token's user can. Of the modifiers it knows in:.
func (s *Server) search(r *request) (object, error) {
	count, _ := strconv.Atoi(cmp.Or(r.Get("count"), "20"))
	number, _ := strconv.Atoi(cmp.Or(r.Get("page"), "1"))
	if count < 1 || count > 100 || number < 1 {
		return nil, violation("invalid_arguments", "count is %d and page is %d", count, number)
	}
	var found []*message
	home := map[*message]*channel{}
	for _, c := range s.channels {
		for _, m := range c.messages {
			if (c.public() || c.has(r.token.user)) && matches(r.Get("query"), c, m) {
				found, home[m] = append(found, m), c
			}
		}
	}
	slices.SortFunc(found, byTS)
	slices.Reverse(found)
	count = min(count, s.pageSize)
	hits := []object{}
	for _, m := range found[min((number-1)*count, len(found)):min(number*count, len(found))] {
		c := home[m]
		hits = append(hits, object{
			"type": "message", "ts": m.TS, "user": m.User, "username": m.Username, "text": m.Text, "attachments": m.Attachments,
			"permalink": s.http.URL + "/archives/" + c.ID + "/p" + strings.ReplaceAll(m.TS, ".", ""),
			// A direct chat is named after its other user, and is not marked as private.
			"channel": object{"id": c.ID, "name": cmp.Or(c.Name, c.User), "is_private": c.Private, "is_mpim": c.MPIM},
		})
	}
	paging := object{"count": count, "page": number, "pages": (len(found) + count - 1) / count, "total": len(found)}
	return object{"messages": object{"matches": hits, "paging": paging, "total": len(found)}}, nil
}

func matches(query string, c *channel, m *message) bool {
	return !slices.ContainsFunc(strings.Fields(query), func(word string) bool {
		if in, ok := strings.CutPrefix(word, "in:"); ok {
			return strings.TrimPrefix(in, "#") != c.Name && in != "<#"+c.ID+">"
		}
		return !strings.Contains(strings.ToLower(m.Text), strings.ToLower(word))
	})
}
