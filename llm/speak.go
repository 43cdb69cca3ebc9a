package llm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"errand/llm/speech"
	"errand/skills"
)

const (
	defaultSpeaker = "gpt-4o-mini-tts"
	defaultVoice   = "alloy"
	speechPiece    = 4096 // characters in one request
	maxSpeech      = 20_000
)

// SpeechConfig is the speech block. Language and APIURL are for gTTS, which speaks where there is no Speaker.
type SpeechConfig struct {
	Model    string `yaml:"model"`
	BaseURL  string `yaml:"base_url"`
	APIKey   string `yaml:"api_key" secret:"true"`
	Voice    string `yaml:"voice"`
	Language string `yaml:"language"`
	APIURL   string `yaml:"api_url"`
}

func (c SpeechConfig) audio() AudioConfig {
	return AudioConfig{Model: c.Model, BaseURL: c.BaseURL, APIKey: c.APIKey}
}

// Validate checks the block.
func (c SpeechConfig) Validate() error { return c.audio().Validate() }

// A Speaker turns text into speech through the provider's API.
type Speaker struct {
	model audioModel
	voice string
}

// NewSpeaker returns nil if the set-up has no speech model, or names only a gTTS address.
func NewSpeaker(config SpeechConfig, main Config) *Speaker {
	model := config.audio().resolve("speech", defaultSpeaker, main)
	if model == nil || config.APIURL != "" && config.audio() == (AudioConfig{}) {
		return nil
	}
	return &Speaker{*model, cmp.Or(config.Voice, defaultVoice)}
}

// Speak returns audio/mpeg, or audio/ogg if opus is asked for, the server has it, and the text fits one request.
func (s *Speaker) Speak(ctx context.Context, text string, opus bool) (audio []byte, mime string, err error) {
	pieces, err := speech.Split(text, speechPiece, maxSpeech)
	if err != nil {
		return nil, "", err
	}
	// Appended Ogg files stop after the first in most players; appended MP3 files play on.
	if opus && len(pieces) == 1 {
		audio, refused, err := s.model.speak(ctx, s.voice, pieces[0], "opus")
		switch {
		case err != nil && !refused:
			return nil, "", err
		case bytes.HasPrefix(audio, []byte("OggS")):
			return audio, "audio/ogg", nil
		}
	}
	audio, err = speech.Join(ctx, pieces, func(ctx context.Context, piece string) ([]byte, error) {
		audio, _, err := s.model.speak(ctx, s.voice, piece, "mp3")
		return audio, err
	})
	if err != nil {
		return nil, "", err
	}
	return audio, "audio/mpeg", nil
}

// speak also says whether the server refused this very request, as one without the format does.
func (m audioModel) speak(ctx context.Context, voice, text, format string) (audio []byte, refused bool, err error) {
	body, err := jsonPayload(struct {
		Model  string `json:"model"`
		Voice  string `json:"voice"`
		Input  string `json:"input"`
		Format string `json:"response_format"`
	}{m.name, voice, text, format})
	if err != nil {
		return nil, false, err
	}
	err = retry(ctx, m.retryFor, func() error {
		audio, err = m.fetch(ctx, "audio/speech", body)
		if err == nil && (len(audio) == 0 || json.Valid(audio)) {
			return m.foreign()
		}
		f, failed := errors.AsType[*failure](err)
		refused = failed && f.ofRequest
		return err
	})
	return audio, refused, err
}

// Check speaks one word.
func (s *Speaker) Check(ctx context.Context) []skills.Finding {
	return s.model.check(ctx, "speaks", func(ctx context.Context, m audioModel) error {
		_, _, err := m.speak(ctx, s.voice, "Ready.", "mp3")
		return err
	})
}
