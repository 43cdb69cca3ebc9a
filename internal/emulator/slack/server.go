// Package slack emulates one Slack workspace with one installed app: the Web API, Socket Mode and files.
package slack

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	"errand/internal/emulator"
)

// The installed app.
const (
	BotUserID = "U0ERRAND001"
	BotName   = "errand"

	botID  = "B0ERRAND001"
	appID  = "A0ERRAND001"
	teamID = "T0WORKSPACE"
)

// A Server is the workspace.
type Server struct {
	http     *httptest.Server
	board    emulator.Board
	closed   chan struct{}
	botToken string
	appToken string

	mu       sync.Mutex
	serial   int
	clock    int64 // the last ts, in microseconds
	tokens   map[string]*token
	users    []*user
	channels []*channel
	files    map[string]*file
	tickets  map[string]bool
	sockets  []*socket
	unacked  []*envelope
	silent   bool
	unfurls  int
	pageSize int
	calls    map[string]int
	refusals map[string][]refusal
	holds    map[string]chan struct{}
}

var _ emulator.Service = (*Server)(nil)

type tokenKind int

const (
	botKind tokenKind = iota
	userKind
	appKind
)

type token struct {
	kind    tokenKind
	user    string
	scopes  []string
	revoked bool
}

// Start serves a workspace that holds only the bot.
func Start() *Server {
	s := &Server{
		closed: make(chan struct{}), pageSize: 1000,
		tokens: map[string]*token{}, files: map[string]*file{}, tickets: map[string]bool{},
		calls: map[string]int{}, refusals: map[string][]refusal{}, holds: map[string]chan struct{}{},
		users: []*user{{ID: BotUserID, Team: teamID, Handle: BotName, RealName: "Errand", Bot: true}},
	}
	s.appToken = s.issue("xapp-1-"+appID, token{kind: appKind, scopes: []string{"connections:write"}})
	s.botToken = s.issue("xoxb-7301948265013", token{kind: botKind, user: BotUserID, scopes: []string{
		"app_mentions:read", "chat:write", "files:read", "files:write", "im:write", "reactions:write",
		"channels:history", "groups:history", "im:history", "mpim:history",
		"channels:read", "groups:read", "im:read", "mpim:read", "users:read", "users:read.email",
	}})
	mux := http.NewServeMux()
	mux.HandleFunc("/api/{method}", s.serveAPI)
	mux.HandleFunc("GET /link/", s.serveSocket)
	mux.HandleFunc("POST /upload/v1/{file}", s.serveUpload)
	mux.HandleFunc("GET /files-pri/{file}/download", s.serveDownload)
	mux.HandleFunc("GET /{$}", serveSignIn)
	s.http = httptest.NewServer(mux)
	go s.keepTime()
	return s
}

func (s *Server) Name() string           { return "slack" }
func (s *Server) Board() *emulator.Board { return &s.board }

func (s *Server) Settings() map[string]string {
	return map[string]string{"bot_token": s.botToken, "app_token": s.appToken, "api_url": s.http.URL + "/api/"}
}

func (s *Server) Close() {
	close(s.closed)
	s.Drop()
	s.http.Close()
}

// lock is used as `defer s.lock()()`.
func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

// wake makes Board.Wait look again after a change that the board does not hold.
func (s *Server) wake() { s.board.Fail() }

func (s *Server) issue(prefix string, t token) string {
	secret := prefix + "-" + rand.Text()
	s.tokens[secret] = &t
	return secret
}

func (s *Server) newID(prefix string) string {
	s.serial++
	return fmt.Sprintf("%s07%08X", prefix, 0xA1000000+s.serial)
}

// newTS never repeats. All have one length, so they compare as strings.
func (s *Server) newTS() string {
	s.clock = max(s.clock+1, time.Now().UnixMicro())
	return fmt.Sprintf("%d.%06d", s.clock/1e6, s.clock%1e6)
}

func find[T any](list []*T, match func(*T) bool) *T {
	if at := slices.IndexFunc(list, match); at >= 0 {
		return list[at]
	}
	return nil
}
