package discord

import (
	"crypto/rand"
	"net/http"
	"time"
)

// Options are the app's settings in the developer portal, and the ways in which Discord can misbehave.
// The zero value is a well set up app on a good day.
type Options struct {
	NoContentIntent bool
	InteractionsURL string // takes clicks away from the gateway
	TokenReset      bool

	NoncesInHistory bool          // Discord does not promise them there
	ClockOffset     time.Duration // of Discord's clock from this machine's
	Heartbeat       time.Duration
	Silent          bool // the gateway's sockets stay open and carry nothing
	// AnswerIdentify, if set, is the opcode that answers an Identify in place of READY.
	AnswerIdentify int
	// Intercept sees each HTTP request first, and reports whether it has answered it.
	Intercept func(http.ResponseWriter, *http.Request) bool
}

// Set replaces the options.
func (s *Server) Set(options Options) {
	defer s.lock()()
	s.options = options
}

// ExpireNonces acts as if the few minutes in which a nonce counts had passed.
func (s *Server) ExpireNonces() {
	defer s.lock()()
	clear(s.nonces)
}

// ExpireLinks ends every attachment link that has been given out.
func (s *Server) ExpireLinks() {
	defer s.lock()()
	s.linkKey = rand.Text()
}

// Identifies counts the Identify frames so far. At 1,000 the token is reset.
func (s *Server) Identifies() int {
	defer s.lock()()
	return s.identifies
}

// Unfurled counts the bot's posts and edits that got a link preview.
func (s *Server) Unfurled() int {
	defer s.lock()()
	return s.unfurled
}

// Acknowledged gives the value of each click that the bot answered in time.
func (s *Server) Acknowledged() <-chan string { return s.acks }
