// Package discord stands in for Discord: its REST API, gateway and file host, on one loopback port.
package discord

import (
	"crypto/rand"
	"encoding/base64"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"errand/internal/emulator"
)

// A Server is Discord with one bot, which starts out in one guild.
type Server struct {
	board emulator.Board
	http  *http.Server
	host  string
	token string
	bot   user
	acks  chan string

	mu       sync.Mutex
	lastID   snowflake
	users    map[snowflake]user
	guilds   []*guild // new users and groups go into the last
	channels map[snowflake]*channel
	files    map[snowflake][]byte
	nonces   map[string]*message
	clicks   map[snowflake]*click
	sessions map[*session]bool
	linkKey  string // signs attachment links

	identifies int
	unfurled   int
	options    Options
}

var _ emulator.Service = (*Server)(nil)

// Start serves until Close.
func Start() *Server {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	s := &Server{
		host:     listener.Addr().String(),
		acks:     make(chan string, 64),
		users:    map[snowflake]user{},
		channels: map[snowflake]*channel{},
		files:    map[snowflake][]byte{},
		nonces:   map[string]*message{},
		clicks:   map[snowflake]*click{},
		sessions: map[*session]bool{},
		linkKey:  rand.Text(),
	}
	s.bot = user{ID: s.nextID(), Username: "Errand", Discriminator: "4821", Bot: true}
	s.users[s.bot.ID] = s.bot
	s.token = base64.RawURLEncoding.EncodeToString([]byte(s.bot.ID.String())) + ".GhXk2a." + rand.Text() + rand.Text()[:12]
	s.NewGuild("Team")
	s.http = &http.Server{Handler: s.routes(), ReadHeaderTimeout: time.Minute}
	go func() { _ = s.http.Serve(listener) }()
	return s
}

// Name implements emulator.Service.
func (s *Server) Name() string { return "discord" }

// Settings implements emulator.Service.
func (s *Server) Settings() map[string]string {
	return map[string]string{"token": s.token, "api_url": "http://" + s.host}
}

// Board implements emulator.Service.
func (s *Server) Board() *emulator.Board { return &s.board }

// Bot is the bot's account. Its id is the application's too.
func (s *Server) Bot() emulator.User { return s.bot.account() }

// Close implements emulator.Service.
func (s *Server) Close() {
	_ = s.http.Close()
	s.Drop()
}

// lock is used as: defer s.lock()().
func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

func (s *Server) now() time.Time { return time.Now().Add(s.options.ClockOffset).UTC() }

// A snowflake is an id: milliseconds since 2015, above 22 other bits.
type snowflake uint64

const epoch = 1420070400000

func (s *Server) nextID() snowflake {
	s.lastID = max(s.lastID+1, snowflake(s.now().UnixMilli()-epoch)<<22)
	return s.lastID
}

// parseID gives zero, which names nothing, for text that is no id.
func parseID(text string) snowflake {
	id, _ := strconv.ParseUint(text, 10, 64)
	return snowflake(id)
}

func (id snowflake) String() string               { return strconv.FormatUint(uint64(id), 10) }
func (id snowflake) MarshalText() ([]byte, error) { return []byte(id.String()), nil }
func (id snowflake) time() time.Time              { return time.UnixMilli(int64(id>>22) + epoch).UTC() }
