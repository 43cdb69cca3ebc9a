package telegram

import (
	"bytes"
	"cmp"
	"image"
	_ "image/jpeg" // for the size of a photo
	_ "image/png"
	"mime"
	"net/http"
	"path"
	"strings"

	"errand/internal/emulator"
)

const (
	maxUpload   = 50 << 20
	maxPhoto    = 10 << 20
	maxDownload = 20 << 20
)

func (s *Server) keep(f emulator.File) *file {
	serial := id(s.next())
	kept := &file{ID: "BQACAgQAAxkBAAI" + serial, UniqueID: "AgAD" + serial, Size: len(f.Data)}
	s.files[kept.ID] = f
	return kept
}

// attach adds a file to a message. A photo has no name or type, and comes in several sizes.
func (s *Server) attach(m *message, f emulator.File, asPhoto bool) {
	kept := s.keep(f)
	switch {
	case asPhoto:
		thumbnail := s.keep(emulator.File{Data: f.Data[:len(f.Data)/2]})
		thumbnail.Width, thumbnail.Height, kept.Width, kept.Height = 90, 60, 1280, 853
		m.Photo = []file{*thumbnail, *kept}
	case f.Voice:
		kept.MIME, kept.Duration = f.MIME, 2
		m.Voice = kept
	default:
		kept.Name, kept.MIME = f.Name, f.MIME
		m.Document = kept
	}
}

func (r *request) upload(field string) (emulator.File, *failure) {
	f, given := r.uploads[field]
	switch {
	case !given:
		return f, invalid("there is no %s in the request", field)
	case len(f.Data) == 0:
		return f, invalid("file must be non-empty")
	case len(f.Data) > maxUpload:
		return f, &failure{Code: http.StatusRequestEntityTooLarge, Description: "Request Entity Too Large", violation: true}
	}
	f.MIME, _, _ = strings.Cut(cmp.Or(mime.TypeByExtension(path.Ext(f.Name)), http.DetectContentType(f.Data)), ";")
	return f, nil
}

func (s *Server) postFile(r *request, f emulator.File, asPhoto bool) (any, *failure) {
	if len(units(r.args["caption"])) > 1024 {
		return nil, invalid("message caption is too long")
	}
	m, failed := s.botMessage(r)
	if failed != nil {
		return nil, failed
	}
	m.Caption = r.args["caption"]
	s.attach(m, f, asPhoto)
	s.show(m, f)
	return *m, nil
}

func (s *Server) sendDocument(r *request) (any, *failure) {
	f, failed := r.upload("document")
	if failed != nil {
		return nil, failed
	}
	return s.postFile(r, f, false)
}

func (s *Server) sendPhoto(r *request) (any, *failure) {
	f, failed := r.upload("photo")
	if failed != nil {
		return nil, failed
	}
	size, _, err := image.DecodeConfig(bytes.NewReader(f.Data))
	switch {
	case len(f.Data) > maxPhoto:
		return nil, invalid("file of size %d bytes is too big for a photo", len(f.Data))
	case err != nil:
		return nil, refused("IMAGE_PROCESS_FAILED")
	case size.Width+size.Height > 10_000, max(size.Width, size.Height) > 20*min(size.Width, size.Height):
		return nil, refused("PHOTO_INVALID_DIMENSIONS")
	}
	return s.postFile(r, f, true)
}

// sendVoice shows audio in any other format than Ogg, MP3 or M4A as an ordinary file.
func (s *Server) sendVoice(r *request) (any, *failure) {
	f, badFile := r.upload("voice")
	in, failed := s.chatOf(r)
	if failed = cmp.Or(badFile, failed); failed != nil {
		return nil, failed
	}
	if in.noVoice {
		return nil, refused("VOICE_MESSAGES_FORBIDDEN")
	}
	head := string(f.Data[:min(8, len(f.Data))])
	mp3Frame := len(head) > 1 && head[0] == 0xFF && head[1] >= 0xE0
	f.Voice = mp3Frame || strings.HasPrefix(head, "ID3") || strings.HasPrefix(head, "OggS") || strings.HasSuffix(head, "ftyp")
	return s.postFile(r, f, false)
}

func (s *Server) getFile(r *request) (any, *failure) {
	fileID := r.args["file_id"]
	f, known := s.files[fileID]
	switch {
	case !known:
		return nil, refused("invalid file_id")
	case len(f.Data) > maxDownload:
		return nil, refused("file is too big")
	}
	return file{ID: fileID, UniqueID: "AgAD" + fileID, Size: len(f.Data), Path: "documents/" + fileID}, nil
}

func (s *Server) download(w http.ResponseWriter, filePath string) {
	s.mu.Lock()
	f, known := s.files[strings.TrimPrefix(filePath, "documents/")]
	known = known && !s.revoked
	s.mu.Unlock()
	if !known {
		respond(w, http.StatusNotFound, reply{failure: notFound})
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	_, _ = w.Write(f.Data)
}
