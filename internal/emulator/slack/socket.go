package slack

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gorilla/websocket"
)

const (
	maxSockets = 10
	maxAck     = 20 << 10
	ackWithin  = 3 * time.Second
)

type socket struct {
	conn   *websocket.Conn
	frames [][]byte      // under Server.mu, so that raising an event never waits for the app
	ready  chan struct{} // there are frames
}

func (k *socket) send(frame any) {
	k.frames = append(k.frames, encode(frame))
	select {
	case k.ready <- struct{}{}:
	default:
	}
}

type envelope struct {
	ID      string          `json:"envelope_id"`
	Type    string          `json:"type"`
	Payload json.RawMessage `json:"payload"`
	Attempt int             `json:"retry_attempt"`
	Reason  string          `json:"retry_reason"`

	due time.Time // of the next attempt
}

type event struct {
	message
	Channel     string   `json:"channel"`
	ChannelType string   `json:"channel_type,omitempty"`
	Changed     *message `json:"message,omitempty"`
	DeletedTS   string   `json:"deleted_ts,omitempty"`
}

func (s *Server) openConnection(*request) (object, error) {
	ticket := rand.Text()
	s.tickets[ticket] = true
	return object{"url": "ws" + strings.TrimPrefix(s.http.URL, "http") + "/link/?ticket=" + ticket}, nil
}

func (s *Server) takeTicket(ticket string) bool {
	defer s.lock()()
	defer delete(s.tickets, ticket)
	return s.tickets[ticket] && len(s.sockets) < maxSockets
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	if !s.takeTicket(r.FormValue("ticket")) {
		s.board.Violate("a socket was opened with a spent ticket, or as one of more than %d", maxSockets)
		http.Error(w, "bad ticket", http.StatusForbidden)
		return
	}
	conn, err := (&websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer conn.Close()
	k := &socket{conn: conn, ready: make(chan struct{}, 1)}
	s.mu.Lock()
	s.sockets = append(s.sockets, k)
	k.send(object{"type": "hello", "num_connections": len(s.sockets), "connection_info": object{"app_id": appID}})
	s.mu.Unlock()
	s.board.Connect()

	done := make(chan struct{})
	defer close(done)
	go s.write(k, done)
	for {
		_, frame, err := conn.ReadMessage()
		if err != nil {
			break
		}
		s.acknowledge(frame)
	}
	defer s.lock()()
	s.sockets = slices.DeleteFunc(s.sockets, func(other *socket) bool { return other == k })
}

// write leaves failures to the reader, which meets them too.
func (s *Server) write(k *socket, done <-chan struct{}) {
	ping := time.NewTicker(5 * time.Second)
	defer ping.Stop()
	for {
		pingDue := false
		select {
		case <-done:
			return
		case <-ping.C:
			pingDue = true
		case <-k.ready:
		}
		s.mu.Lock()
		frames, silent := k.frames, s.silent
		k.frames = nil
		s.mu.Unlock()
		if pingDue && !silent {
			_ = k.conn.WriteMessage(websocket.PingMessage, []byte("ping"))
		}
		for _, frame := range frames {
			_ = k.conn.WriteMessage(websocket.TextMessage, frame)
		}
	}
}

func (s *Server) acknowledge(frame []byte) {
	var ack envelope
	if json.Unmarshal(frame, &ack) != nil || ack.ID == "" || len(frame) >= maxAck {
		s.board.Violate("a socket frame is no acknowledgement: %.100s", frame)
		return
	}
	defer s.wake()
	defer s.lock()()
	s.unacked = slices.DeleteFunc(s.unacked, func(e *envelope) bool { return e.ID == ack.ID })
}

func (s *Server) Drop() {
	defer s.lock()()
	for _, k := range s.sockets {
		k.conn.Close()
	}
	s.sockets = nil
}

func (s *Server) raise(c *channel, e event) {
	if !c.has(BotUserID) {
		return
	}
	if e.Channel = c.ID; e.Type == "message" {
		e.ChannelType = c.kind().event
	}
	s.callBack(e)
}

// raiseMention sends the second copy that a mention has everywhere but in a direct chat.
func (s *Server) raiseMention(c *channel, m *message) {
	if !c.IM && strings.Contains(m.Text, "<@"+BotUserID+">") {
		e := event{message: *m}
		e.Type = "app_mention"
		s.raise(c, e)
	}
}

func (s *Server) callBack(event any) {
	e := &envelope{Type: "events_api", due: time.Now().Add(ackWithin), Payload: encode(object{
		"type": "event_callback", "team_id": teamID, "api_app_id": appID,
		"event_id": s.newID("Ev"), "event_time": time.Now().Unix(), "event": event,
	})}
	s.unacked = append(s.unacked, e)
	if !s.deliver(e) {
		s.retry(e) // the first retry follows a failure at once, and so fails too
	}
}

// deliver gives an envelope to any one socket.
func (s *Server) deliver(e *envelope) bool {
	if e.ID == "" {
		e.ID = strings.ToLower(rand.Text())
	}
	if len(s.sockets) == 0 {
		return false
	}
	s.sockets[s.serial%len(s.sockets)].send(e)
	return true
}

// retry makes the next attempt: the second comes after a minute, the third and last after five.
func (s *Server) retry(e *envelope) {
	e.Attempt++
	e.Reason, e.due = "timeout", time.Now().Add(5*time.Minute)
	if e.Attempt == 1 {
		e.due = time.Now().Add(time.Minute)
	}
	s.deliver(e)
}

func (s *Server) keepTime() {
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	for {
		select {
		case <-s.closed:
			return
		case now := <-tick.C:
			s.mu.Lock()
			for _, e := range s.unacked {
				if now.After(e.due) {
					s.retry(e)
				}
			}
			s.unacked = slices.DeleteFunc(s.unacked, func(e *envelope) bool { return e.Attempt >= 3 })
			s.mu.Unlock()
		}
	}
}
