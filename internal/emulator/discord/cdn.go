package discord

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"errand/internal/emulator"
)

func (s *Server) keep(file emulator.File) attachment {
	a := attachment{ID: s.nextID(), Filename: strings.ReplaceAll(file.Name, " ", "_"), Size: len(file.Data), ContentType: file.MIME}
	s.files[a.ID] = file.Data
	return a
}

func (s *Server) link(c *channel, a attachment) string {
	return fmt.Sprintf("http://%s/attachments/%s/%s/%s?ex=%x&is=%x&hm=%s&",
		s.host, c.ID, a.ID, url.PathEscape(a.Filename), s.now().Add(24*time.Hour).Unix(), s.now().Unix(), s.signature(a.ID))
}

func (s *Server) signature(file snowflake) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(s.linkKey+file.String())))
}

func (s *Server) serveFile(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "" {
		s.board.Violate("the token was sent to the file host")
	}
	id := parseID(r.PathValue("file"))
	s.mu.Lock()
	data, found := s.files[id]
	signed := r.URL.Query().Get("hm") == s.signature(id)
	s.mu.Unlock()
	if !found || !signed {
		http.Error(w, "This content is no longer available.", http.StatusNotFound)
		return
	}
	_, _ = w.Write(data)
}
