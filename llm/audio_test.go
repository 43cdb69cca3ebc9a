package llm_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"errand/internal/emulator/model"
	"errand/llm"
	"errand/skills"
)

func TestTranscribe(t *testing.T) {
	server, config := start(t, llm.Chat, model.OpenAI)
	config.RetryFor = time.Minute
	transcriber := llm.NewTranscriber(llm.AudioConfig{Model: "whisper-1"}, config)
	server.FailAudio(503)
	for _, file := range [][2]string{
		{"file_7.oga", ""}, {"PTT.OPUS", "application/octet-stream"}, {"", "audio/ogg; codecs=opus"},
		{"memo", "audio/x-m4a"}, {"a\"\r\nb.webm", "video/webm"}, {"song.final", "audio/mpeg"},
	} {
		if text, err := transcriber.Transcribe(t.Context(), file[0], file[1], bytes.NewReader(model.Audio("Grüezi!"))); err != nil || text != "Grüezi!" {
			t.Errorf("%q: got %q, %v", file, text, err)
		}
	}
	_, err := transcriber.Transcribe(t.Context(), "a.amr", "audio/amr", strings.NewReader("x"))
	wantProblem(t, err, "format", "MP3")
	_, err = transcriber.Transcribe(t.Context(), "a.ogg", "", strings.NewReader(""))
	wantProblem(t, err, "empty")
	_, err = transcriber.Transcribe(t.Context(), "a.ogg", "", bytes.NewReader(make([]byte, 25<<20+1)))
	wantProblem(t, err, "25 MB")
}

func TestSpeak(t *testing.T) {
	server, config := start(t, llm.Chat, model.OpenAI)
	speaker := llm.NewSpeaker(llm.SpeechConfig{Model: "tts-1", Voice: "nova"}, config)
	long := strings.Repeat("Ein schöner Satz. ", 500) + "Ende."
	for _, c := range []struct {
		text, mime, magic string
		opus              bool
		faults            []int
	}{
		{text: "Hello", mime: "audio/mpeg", magic: "ID3"},
		{text: "Hello", opus: true, mime: "audio/ogg", magic: "OggS"},
		{text: long, opus: true, mime: "audio/mpeg", magic: "ID3"},
		{text: "No Opus here", opus: true, faults: []int{400}, mime: "audio/mpeg", magic: "ID3"},
	} {
		server.FailAudio(c.faults...)
		audio, mime, err := speaker.Speak(t.Context(), c.text, c.opus)
		if err != nil || mime != c.mime || !bytes.HasPrefix(audio, []byte(c.magic)) || model.Spoken(audio) != c.text {
			t.Errorf("%.20q: got %s, %v", c.text, mime, err)
		}
	}
	if got, want := server.Speeches()[0], (model.Speech{Model: "tts-1", Voice: "nova", Input: "Hello", Format: "mp3"}); got != want {
		t.Errorf("got %+v", got)
	}
	_, _, err := speaker.Speak(t.Context(), strings.Repeat("a", 20_001), false)
	wantProblem(t, err, "20000")
}

func TestAudioChecks(t *testing.T) {
	server, config := start(t, llm.Chat, model.OpenAI)
	config.RetryFor = time.Minute
	for _, check := range []func() []skills.Finding{
		func() []skills.Finding {
			return llm.NewTranscriber(llm.AudioConfig{Model: "w"}, config).Check(t.Context())
		},
		func() []skills.Finding {
			return llm.NewSpeaker(llm.SpeechConfig{Model: "s"}, config).Check(t.Context())
		},
	} {
		server.FailAudio(503)
		if first, second := check()[0], check()[0]; first.Level != skills.Broken || second.Level != skills.Fine {
			t.Errorf("got %+v, then %+v", first, second)
		}
	}
}
