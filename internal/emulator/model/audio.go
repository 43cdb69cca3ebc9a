package model

import (
	"bytes"
	"io"
	"net/http"
	"path"
	"slices"
	"unicode/utf8"
)

const (
	maxSpeechInput = 4096
	maxUpload      = 25 << 20
)

// A Speech is one request to speak.
type Speech struct {
	Model, Voice, Input string
	Format              string `json:"response_format"`
}

// Speeches returns the speech requests that were answered.
func (s *Server) Speeches() (all []Speech) {
	s.locked(func() { all = slices.Clone(s.speeches) })
	return all
}

// FailAudio queues statuses for the next speech or transcription requests, one each.
func (s *Server) FailAudio(statuses ...int) {
	s.locked(func() { s.audioFails = append(s.audioFails, statuses...) })
}

func (s *Server) nextAudioFault() (no *refusal) {
	s.locked(func() {
		if len(s.audioFails) > 0 {
			no = &refusal{status: s.audioFails[0], message: http.StatusText(s.audioFails[0])}
			s.audioFails = s.audioFails[1:]
		}
	})
	return no
}

func (s *Server) speech(x *exchange) *refusal {
	var in Speech
	if no := x.decode(&in); no != nil {
		return no
	}
	voices := []string{"alloy", "ash", "ballad", "coral", "echo", "fable", "onyx", "nova", "sage", "shimmer", "verse", "marin", "cedar"}
	mime, encode := "audio/mpeg", MP3
	switch {
	case in.Model == "":
		return invalid("you must provide a model parameter")
	case in.Input == "" || utf8.RuneCountInString(in.Input) > maxSpeechInput:
		return invalid("Invalid 'input': expected 1 to %d characters.", maxSpeechInput)
	case !slices.Contains(voices, in.Voice):
		return invalid("Invalid value for 'voice': '%s'.", in.Voice)
	case in.Format == "opus":
		mime, encode = "audio/opus", Audio
	case in.Format != "mp3" && in.Format != "":
		return invalid("this stand-in speaks mp3 and opus, not %s", in.Format)
	}
	if no := s.nextAudioFault(); no != nil {
		return no
	}
	s.locked(func() { s.speeches = append(s.speeches, in) })
	x.w.Header().Set("Content-Type", mime)
	_, _ = x.w.Write(encode(in.Input))
	return nil
}

func (s *Server) transcription(x *exchange) *refusal {
	x.r.Body = io.NopCloser(bytes.NewReader(x.body))
	file, header, err := x.r.FormFile("file")
	if err != nil {
		return invalid("Could not parse multipart form: %v", err)
	}
	defer func() { _ = file.Close() }()
	audio, err := io.ReadAll(file)
	extensions := []string{".flac", ".mp3", ".mp4", ".mpeg", ".mpga", ".m4a", ".ogg", ".wav", ".webm"}
	switch format := x.r.FormValue("response_format"); {
	case x.r.FormValue("model") == "":
		return invalid("you must provide a model parameter")
	case format != "" && format != "json":
		return invalid("response_format '%s' is not compatible with this model. Use 'json'.", format)
	case !slices.Contains(extensions, path.Ext(header.Filename)) || header.Header.Get("Content-Type") == "":
		return invalid("Unsupported file format %s", path.Ext(header.Filename))
	case err != nil || len(audio) == 0:
		return invalid("Audio file might be corrupted or unsupported")
	case len(audio) > maxUpload:
		no := invalid("Maximum content size limit (%d) exceeded", maxUpload)
		no.status = http.StatusRequestEntityTooLarge
		return no
	}
	if no := s.nextAudioFault(); no != nil {
		return no
	}
	x.send(http.StatusOK, object{"text": Spoken(audio)})
	return nil
}
