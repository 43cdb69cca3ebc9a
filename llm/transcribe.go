package llm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/textproto"
	"path"
	"strings"

	"errand/skills"
)

const (
	defaultTranscriber = "gpt-transcribe"
	maxRecording       = 25 << 20
)

// A Transcriber turns speech into text.
type Transcriber struct{ model audioModel }

// NewTranscriber returns nil if the set-up has no transcription model.
func NewTranscriber(config AudioConfig, main Config) *Transcriber {
	if model := config.resolve("transcription", defaultTranscriber, main); model != nil {
		return &Transcriber{*model}
	}
	return nil
}

// Transcribe returns the words in a recording, whose name or MIME type must tell its format.
func (t *Transcriber) Transcribe(ctx context.Context, name, mime string, audio io.Reader) (string, error) {
	mediaType, _, _ := strings.Cut(mime, ";")
	format := cmp.Or(audioFormat(strings.TrimPrefix(path.Ext(name), ".")), audioFormat(path.Base(mediaType)))
	if format == "" {
		return "", &skills.Problem{What: "This audio format cannot be transcribed.", Fix: "Send a voice note, or a FLAC, M4A, MP3, MP4, Ogg, WAV or WebM file."}
	}
	data, err := io.ReadAll(io.LimitReader(audio, maxRecording+1))
	switch {
	case err != nil:
		return "", fmt.Errorf("read the recording: %w", err)
	case len(data) == 0:
		return "", &skills.Problem{What: "The recording is empty.", Fix: "Record it again."}
	case len(data) > maxRecording:
		return "", &skills.Problem{What: fmt.Sprintf("The recording is larger than %d MB, the most that can be transcribed.", maxRecording>>20), Fix: "Send it in parts."}
	}
	return t.model.transcribe(ctx, format, data)
}

// audioFormat maps an extension or a MIME subtype to an extension that OpenAI takes.
func audioFormat(name string) string {
	switch name = strings.TrimPrefix(strings.ToLower(strings.TrimSpace(name)), "x-"); name {
	case "flac", "m4a", "mp3", "mp4", "ogg", "wav", "webm":
		return name
	case "oga", "opus":
		return "ogg"
	case "mpeg", "mpga":
		return "mp3"
	case "wave", "vnd.wave":
		return "wav"
	case "weba":
		return "webm"
	}
	return ""
}

func (m audioModel) transcribe(ctx context.Context, format string, audio []byte) (string, error) {
	body, err := uploadForm(m.name, format, audio)
	if err != nil {
		return "", err
	}
	var result struct {
		Text *string `json:"text"`
	}
	if err := retry(ctx, m.retryFor, func() error { return m.fetchJSON(ctx, "audio/transcriptions", body, &result) }); err != nil {
		return "", err
	}
	if result.Text == nil {
		return "", m.foreign().err
	}
	return strings.TrimSpace(*result.Text), nil
}

// uploadForm leaves out the file's own name, which the server has no need to know.
func uploadForm(model, format string, audio []byte) (payload, error) {
	subtype := cmp.Or(map[string]string{"mp3": "mpeg", "m4a": "mp4"}[format], format)
	var data bytes.Buffer
	form := multipart.NewWriter(&data)
	if err := form.WriteField("model", model); err != nil {
		return payload{}, err
	}
	file, err := form.CreatePart(textproto.MIMEHeader{
		"Content-Disposition": {multipart.FileContentDisposition("file", "audio."+format)},
		"Content-Type":        {"audio/" + subtype},
	})
	if err != nil {
		return payload{}, err
	}
	_, err = file.Write(audio)
	err = errors.Join(err, form.Close())
	return payload{form.FormDataContentType(), data.Bytes()}, err
}

// Check transcribes a second of silence.
func (t *Transcriber) Check(ctx context.Context) []skills.Finding {
	return t.model.check(ctx, "transcribes voice notes", func(ctx context.Context, m audioModel) error {
		_, err := m.transcribe(ctx, "wav", silentWAV())
		return err
	})
}

func silentWAV() []byte {
	const rate, size = 16000, 2 * 16000 // one channel of 16 bits
	le := binary.LittleEndian
	wav := le.AppendUint32([]byte("RIFF"), 36+size)
	wav = append(wav, "WAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00"...)
	wav = le.AppendUint32(le.AppendUint32(wav, rate), 2*rate)
	wav = le.AppendUint32(append(wav, "\x02\x00\x10\x00data"...), size)
	return append(wav, make([]byte, size)...)
}
