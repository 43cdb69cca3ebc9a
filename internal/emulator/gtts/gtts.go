// Package gtts is a strict stand-in for the Google Translate speech endpoint that gTTS calls.
// Its audio carries the words, which model.Spoken reads.
package gtts

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"unicode/utf8"

	"errand/internal/emulator"
	"errand/internal/emulator/model"
)

const (
	rpc       = "jQ1olc"
	maxPiece  = 100
	languages = "af am ar bg bn bs ca cs cy da de el en es et eu fi fr fr-CA gl gu ha hi hr hu id is it iw ja jw km kn ko " +
		"la lt lv ml mr ms my ne nl no pa pl pt pt-PT ro ru si sk sq sr su sv sw ta te th tl tr uk ur vi yue zh-CN zh-TW"
)

// A Server listens on loopback until it is closed. A fault of 200 is an answer without audio.
type Server struct {
	emulator.Recorder[Request]
	URL string // the root, without a path

	http *httptest.Server
}

// A Request is one piece of text to speak.
type Request struct {
	Text, Language string
}

// Start returns a running server.
func Start() *Server {
	s := &Server{}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /_/TranslateWebserverUi/data/batchexecute", s.speak)
	s.http = httptest.NewServer(mux)
	s.URL = s.http.URL
	return s
}

// Close stops the server.
func (s *Server) Close() { s.http.Close() }

func (s *Server) speak(w http.ResponseWriter, r *http.Request) {
	req, err := read(r)
	status, audible := s.decide(req, err)
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	payload := "null"
	if audible {
		// The service escapes the padding.
		audio := strings.ReplaceAll(base64.StdEncoding.EncodeToString(model.MP3(req.Text)), "=", `\u003d`)
		payload = `"[\"` + audio + `\"]"`
	}
	if status == http.StatusOK {
		line := `[["wrb.fr","` + rpc + `",` + payload + `,null,null,null,"generic"],["di",42]]`
		_, _ = fmt.Fprintf(w, ")]}'\n\n%d\n%s\n", len(line), line)
	}
}

func (s *Server) decide(req Request, malformed error) (status int, audible bool) {
	if malformed != nil {
		s.Violate(malformed.Error())
		return http.StatusBadRequest, false
	}
	if fault := s.Record(req); fault != 0 {
		return fault, false
	}
	if !slices.Contains(strings.Fields(languages), req.Language) {
		s.Violate("unknown language " + req.Language)
		return http.StatusOK, false
	}
	return http.StatusOK, true
}

func read(r *http.Request) (Request, error) {
	if r.Referer() == "" || !strings.HasPrefix(r.UserAgent(), "Mozilla/") {
		return Request{}, errors.New("no Referer, or not a browser's User-Agent")
	}
	var outer [][][]any
	if json.Unmarshal([]byte(r.PostFormValue("f.req")), &outer) != nil || len(outer) != 1 || len(outer[0]) != 1 || len(outer[0][0]) != 4 {
		return Request{}, errors.New("f.req is not one call")
	}
	call := outer[0][0]
	arguments, _ := call[1].(string)
	var inner []any
	if call[0] != rpc || call[2] != nil || call[3] != "generic" || json.Unmarshal([]byte(arguments), &inner) != nil ||
		len(inner) != 4 || inner[2] != nil && inner[2] != true || inner[3] != "null" {
		return Request{}, errors.New("f.req is not a call to speak")
	}
	var req Request
	req.Text, _ = inner[0].(string)
	req.Language, _ = inner[1].(string)
	if strings.TrimSpace(req.Text) == "" || utf8.RuneCountInString(req.Text) > maxPiece {
		return Request{}, fmt.Errorf("the text must have 1 to %d characters", maxPiece)
	}
	return req, nil
}
