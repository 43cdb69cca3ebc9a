// Package telegram stands in for the Telegram Bot API, for one bot and the people around it.
package telegram

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"errand/internal/emulator"
)

// The bot's account.
const (
	Token    = "7310094412:AAH-emulated_0nly-Zk3vQ9xLm2Rt7Yw5Bc"
	Username = "errand_bot"
	botID    = 7310094412
)

var botUser = user{ID: botID, IsBot: true, FirstName: "Errand", Username: Username}

// A Server starts with privacy mode off and no webhook.
type Server struct {
	board emulator.Board
	http  *http.Server
	url   string

	mu       sync.Mutex
	changed  chan struct{}
	skew     time.Duration
	serial   int64 // numbers users, groups, files, albums and clicks
	directID int64 // message ids run on across all of a bot's private chats
	chats    map[int64]*chatState
	files    map[string]emulator.File
	clicks   map[string]time.Time // not yet answered
	queue    queue
	menu     []string
	privacy  bool
	webhook  string
	revoked  bool
}

var _ emulator.Service = (*Server)(nil)

// Start listens on a loopback port.
func Start() *Server {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	s := &Server{
		url: "http://" + listener.Addr().String(), changed: make(chan struct{}),
		chats: map[int64]*chatState{}, files: map[string]emulator.File{}, clicks: map[string]time.Time{},
		queue: queue{lastID: 804_215_000},
	}
	s.http = &http.Server{Handler: http.HandlerFunc(s.serve)}
	go s.http.Serve(listener) //nolint:errcheck // It ends only with Close.
	return s
}

func (s *Server) Name() string           { return "telegram" }
func (s *Server) Board() *emulator.Board { return &s.board }
func (s *Server) Close()                 { _ = s.http.Close() }

func (s *Server) Settings() map[string]string {
	return map[string]string{"token": Token, "api_url": s.url}
}

// lock takes the lock. The function that it returns wakes those who wait, and unlocks.
func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	return func() {
		s.wake()
		s.mu.Unlock()
	}
}

func (s *Server) wake() {
	close(s.changed)
	s.changed = make(chan struct{})
}

// await gives up the lock until done is true or ctx ends.
func (s *Server) await(ctx context.Context, done func() bool) error {
	for !done() {
		if err := ctx.Err(); err != nil {
			return err
		}
		changed := s.changed
		s.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		s.mu.Lock()
	}
	return nil
}

func (s *Server) now() time.Time { return time.Now().Add(s.skew) }

func (s *Server) next() int64 {
	s.serial++
	return s.serial
}

var methods = map[string]func(*Server, *request) (any, *failure){
	"getMe":               (*Server).getMe,
	"getUpdates":          (*Server).getUpdates,
	"getWebhookInfo":      (*Server).getWebhookInfo,
	"deleteWebhook":       (*Server).deleteWebhook,
	"setMyCommands":       (*Server).setMyCommands,
	"getChatMember":       (*Server).getChatMember,
	"answerCallbackQuery": (*Server).answerCallbackQuery,
	"sendMessage":         (*Server).sendMessage,
	"sendMessageDraft":    (*Server).sendMessageDraft,
	"sendChatAction":      (*Server).sendChatAction,
	"editMessageText":     (*Server).editMessageText,
	"deleteMessage":       (*Server).deleteMessage,
	"sendDocument":        (*Server).sendDocument,
	"sendPhoto":           (*Server).sendPhoto,
	"sendVoice":           (*Server).sendVoice,
	"getFile":             (*Server).getFile,
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	if path, ok := strings.CutPrefix(r.URL.Path, "/file/bot"+Token+"/"); ok {
		s.download(w, path)
		return
	}
	result, failed := s.call(r)
	switch failed {
	case nil:
		respond(w, http.StatusOK, reply{OK: true, Result: result})
	case hangUp:
		panic(http.ErrAbortHandler)
	case badGateway:
		http.Error(w, "<html><body><h1>502 Bad Gateway</h1></body></html>", http.StatusBadGateway)
	default:
		if failed.violation {
			s.board.Violate("%s: %s", r.URL.Path[strings.LastIndex(r.URL.Path, "/")+1:], failed.Description)
		}
		respond(w, failed.Code, reply{failure: failed})
	}
}

func (s *Server) call(r *http.Request) (any, *failure) {
	path, isBot := strings.CutPrefix(r.URL.Path, "/bot")
	token, name, _ := strings.Cut(path, "/")
	if !isBot || !strings.Contains(token, ":") {
		return nil, notFound
	}
	req, failed := readRequest(r)
	if failed != nil {
		return nil, failed
	}
	defer s.lock()()
	if token != Token || s.revoked {
		return nil, &failure{Code: http.StatusUnauthorized, Description: "Unauthorized"}
	}
	method, known := methods[name]
	if !known {
		return nil, &failure{Code: http.StatusNotFound, Description: "Not Found", violation: true}
	}
	if failed := req.checkAgainstSpec(name); failed != nil {
		return nil, failed
	}
	return method(s, req)
}

type reply struct {
	OK     bool `json:"ok"`
	Result any  `json:"result,omitempty"`
	*failure
}

func respond(w http.ResponseWriter, status int, body reply) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
