package slack

import (
	"cmp"
	"encoding/json"
	"io"
	"mime"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"

	"errand/internal/emulator"
)

const maxFile = 1 << 30

type file struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	MIME    string `json:"mimetype"`
	Size    int    `json:"size"`
	Subtype string `json:"subtype,omitempty"`
	Wave    []int  `json:"audio_wave_samples,omitempty"`
	URL     string `json:"url_private_download"`

	data    []byte
	channel *channel // nil until it is shared
}

func (s *Server) newFile(name, mimeType string, size int) *file {
	f := &file{ID: s.newID("F"), Name: name, MIME: mimeType, Size: size}
	f.URL = s.http.URL + "/files-pri/" + f.ID + "/download"
	s.files[f.ID] = f
	return f
}

func (s *Server) sharedFile(id string) *file {
	if f := s.files[id]; f != nil && f.channel != nil && f.channel.has(BotUserID) {
		return f
	}
	return nil
}

func (s *Server) fileInfo(r *request) (object, error) {
	f := s.sharedFile(r.Get("file"))
	if f == nil {
		return nil, fail("file_not_found")
	}
	return object{"file": f}, nil
}

// serveDownload sends those without access to the sign-in page, with no error status.
func (s *Server) serveDownload(w http.ResponseWriter, r *http.Request) {
	spoiled, _ := s.arrive("download")
	s.mu.Lock()
	t, f := s.tokens[bearer(r)], s.sharedFile(r.PathValue("file"))
	allowed := f != nil && t != nil && !t.revoked && slices.Contains(t.scopes, "files:read")
	s.mu.Unlock()
	if !allowed || spoiled.code != "" {
		http.Redirect(w, r, "/?redir="+url.QueryEscape(r.URL.Path), http.StatusFound)
		return
	}
	w.Header().Set("Content-Type", f.MIME)
	_, _ = w.Write(f.data)
}

func serveSignIn(w http.ResponseWriter, _ *http.Request) {
	_, _ = io.WriteString(w, "<!DOCTYPE html><title>Sign in</title>")
}

func (s *Server) uploadURL(r *request) (object, error) {
	size, _ := strconv.Atoi(r.Get("length"))
	if size < 1 || size > maxFile {
		return nil, violation("invalid_arguments", "length is %q", r.Get("length"))
	}
	f := s.newFile(r.Get("filename"), "", size)
	return object{"file_id": f.ID, "upload_url": s.http.URL + "/upload/v1/" + f.ID}, nil
}

func (s *Server) serveUpload(w http.ResponseWriter, r *http.Request) {
	part, _, err := r.FormFile("file")
	var data []byte
	if err == nil {
		defer part.Close()
		data, err = io.ReadAll(part)
	}
	defer s.lock()()
	switch f := s.files[r.PathValue("file")]; {
	case err != nil:
		http.Error(w, "no file", http.StatusBadRequest)
	case f == nil || f.data != nil || len(data) != f.Size:
		s.board.Violate("an upload of %d bytes was not announced with that length", len(data))
		http.Error(w, "unexpected upload", http.StatusBadRequest)
	default:
		f.data, f.MIME = data, cmp.Or(mime.TypeByExtension(path.Ext(f.Name)), http.DetectContentType(data))
		_, _ = io.WriteString(w, "OK - "+strconv.Itoa(f.Size))
	}
}

func (s *Server) completeUpload(r *request) (object, error) {
	var named []struct {
		ID string `json:"id"`
	}
	if json.Unmarshal([]byte(r.Get("files")), &named) != nil || len(named) == 0 {
		return nil, violation("invalid_arguments", "files is no list of files")
	}
	c, err := s.joined(r.Get("channel_id"))
	if err != nil {
		return nil, err
	}
	m := &message{User: BotUserID, BotID: botID, ThreadTS: r.Get("thread_ts"), Text: r.Get("initial_comment")}
	if err := checkThread(c, m.ThreadTS); err != nil {
		return nil, err
	}
	for _, one := range named {
		f := s.files[one.ID]
		if f == nil || f.data == nil || f.channel != nil {
			return nil, violation("file_not_found", "%s was not uploaded, or is complete already", one.ID)
		}
		f.channel, m.Files = c, append(m.Files, f)
	}
	s.publish(c, m, emulator.Message{Text: m.Text, Pings: pings(m.Text, false)})
	return object{"files": named}, nil
}
