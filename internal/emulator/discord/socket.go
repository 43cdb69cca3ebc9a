package discord

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/gorilla/websocket"
)

// Gateway opcodes.
const (
	opDispatch       = 0
	opHeartbeat      = 1
	opIdentify       = 2
	opResume         = 6
	OpReconnect      = 7
	OpInvalidSession = 9
	opHello          = 10
	opHeartbeatAck   = 11
)

const (
	intentGuilds         = 1 << 0
	intentMembers        = 1 << 1
	intentPresences      = 1 << 8
	intentGuildMessages  = 1 << 9
	intentDirectMessages = 1 << 12
	intentContent        = 1 << 15
)

type frame struct {
	Op       int             `json:"op"`
	Data     json.RawMessage `json:"d"`
	Sequence int             `json:"s,omitempty"`
	Type     string          `json:"t,omitempty"`

	closeCode int // ends the connection instead
}

// A session is one connection. The server's lock guards it.
type session struct {
	server     *Server
	conn       *websocket.Conn
	out        chan frame
	identified bool
	intents    int
	sequence   int
}

func (c *session) send(f frame) {
	if c.server.options.Silent {
		return
	}
	select {
	case c.out <- f:
	default: // Discord drops a client that does not keep up.
		_ = c.conn.Close()
	}
}

func (c *session) dispatch(event string, data any) {
	if c.identified {
		c.sequence++
		c.send(frame{Op: opDispatch, Type: event, Sequence: c.sequence, Data: encode(data)})
	}
}

func (c *session) write() {
	for f := range c.out {
		if f.closeCode != 0 {
			_ = c.conn.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(f.closeCode, ""))
			_ = c.conn.Close()
		} else if c.conn.WriteJSON(f) != nil {
			_ = c.conn.Close()
		}
	}
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	conn, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	c := &session{server: s, conn: conn, out: make(chan frame, 1<<14)}
	go c.write()
	s.greet(c, r)
	defer func() {
		defer s.lock()()
		delete(s.sessions, c)
		close(c.out)
		_ = conn.Close()
	}()
	for {
		_, data, err := conn.ReadMessage()
		if err != nil {
			return
		}
		s.receive(c, data)
	}
}

func (s *Server) greet(c *session, r *http.Request) {
	defer s.lock()()
	s.sessions[c] = true
	if query := r.URL.Query(); query.Get("v") != "9" || query.Get("encoding") != "json" {
		c.violate(4012, "the query is not v=9&encoding=json")
		return
	}
	c.send(frame{Op: opHello, Data: encode(struct {
		Interval int64 `json:"heartbeat_interval"`
	}{cmp.Or(s.options.Heartbeat.Milliseconds(), 41250)})})
}

func (c *session) violate(closeCode int, why string) {
	c.server.board.Violate("gateway: %s", why)
	c.send(frame{closeCode: closeCode})
}

func (s *Server) receive(c *session, data []byte) {
	defer s.lock()()
	var f frame
	switch {
	case len(data) > 4096 || json.Unmarshal(data, &f) != nil:
		c.violate(4002, "a frame is too large or not JSON")
	case f.Op == opHeartbeat:
		c.send(frame{Op: opHeartbeatAck})
	case f.Op == opResume: // No session outlives its connection here.
		c.send(frame{Op: OpInvalidSession, Data: encode(false)})
	case f.Op != opIdentify:
		c.violate(4001, "unknown opcode")
	case c.identified:
		c.violate(4005, "a second Identify")
	default:
		s.identify(c, f.Data)
	}
}

func (s *Server) identify(c *session, data json.RawMessage) {
	var hello struct {
		Token      string          `json:"token"`
		Intents    *int            `json:"intents"`
		Properties json.RawMessage `json:"properties"`
	}
	if s.identifies++; s.identifies == 1000 {
		s.options.TokenReset = true
		s.board.Violate("gateway: 1,000 Identify frames have reset the token")
	}
	switch {
	case json.Unmarshal(data, &hello) != nil || hello.Intents == nil || hello.Properties == nil:
		c.violate(4002, "Identify lacks intents or properties")
	case strings.TrimPrefix(hello.Token, "Bot ") != s.token || s.options.TokenReset:
		c.send(frame{closeCode: 4004})
	case *hello.Intents&(intentMembers|intentPresences) != 0, *hello.Intents&intentContent != 0 && s.options.NoContentIntent:
		c.send(frame{closeCode: 4014})
	case s.options.AnswerIdentify != 0:
		c.send(frame{Op: s.options.AnswerIdentify, Data: encode(false)})
	default:
		c.identified, c.intents, c.sequence = true, *hello.Intents, 0
		s.ready(c)
	}
}

// ready replays nothing, and names no direct chat.
func (s *Server) ready(c *session) {
	type awaited struct {
		ID          snowflake `json:"id"`
		Unavailable bool      `json:"unavailable"`
	}
	guilds := []awaited{}
	for _, g := range s.botGuilds() {
		guilds = append(guilds, awaited{g.ID, true})
	}
	c.dispatch("READY", struct {
		Version   int       `json:"v"`
		User      user      `json:"user"`
		SessionID string    `json:"session_id"`
		ResumeURL string    `json:"resume_gateway_url"`
		Guilds    []awaited `json:"guilds"`
	}{9, s.bot, rand.Text(), s.socketURL(), guilds})
	if c.intents&intentGuilds != 0 {
		for _, g := range s.botGuilds() {
			c.dispatch("GUILD_CREATE", s.guildCreate(g))
		}
	}
	s.board.Connect()
}

func (s *Server) socketURL() string { return "ws://" + s.host + "/socket" }

type guildCreate struct {
	*guild
	JoinedAt time.Time  `json:"joined_at"`
	Members  []*member  `json:"members"`
	Channels []*channel `json:"channels"`
	Threads  []*channel `json:"threads"`
}

func (s *Server) guildCreate(g *guild) guildCreate {
	bot := g.members[s.bot.ID]
	channels, threads := s.contents(g)
	for i, c := range channels {
		bare := *c
		bare.GuildID = 0 // Discord leaves it out here.
		channels[i] = &bare
	}
	return guildCreate{g, bot.JoinedAt, []*member{bot}, channels, threads}
}

// announce tells of a change to a guild.
func (s *Server) announce(event string, data any) {
	for c := range s.sessions {
		if c.intents&intentGuilds != 0 {
			c.dispatch(event, data)
		}
	}
}

func (s *Server) dispatchMessage(event string, in *channel, m *message) {
	intent := intentGuildMessages
	if in.guild == nil {
		intent = intentDirectMessages
	}
	for c := range s.sessions {
		if c.intents&intent != 0 && s.botMay(in, View) {
			rendered := s.render(in, m, c.intents&intentContent != 0)
			rendered.GuildID = in.GuildID
			c.dispatch(event, rendered)
		}
	}
}

// Drop implements emulator.Service.
func (s *Server) Drop() {
	defer s.lock()()
	for c := range s.sessions {
		c.identified = false
		_ = c.conn.Close()
	}
}

// Interrupt ends the bot's session with OpReconnect or OpInvalidSession, and leaves the socket open.
func (s *Server) Interrupt(op int) {
	defer s.lock()()
	for c := range s.sessions {
		c.identified = false
		c.send(frame{Op: op, Data: encode(false)})
	}
}
