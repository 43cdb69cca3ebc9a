package core

import (
	"bytes"
	"context"
	"strings"

	"errand/internal/markdown"
	"errand/skills"
)

// A Voice makes voice notes.
type Voice struct {
	// Speak returns MP3, or Ogg Opus if it can and opus is set. It is nil if the bot cannot speak.
	Speak func(ctx context.Context, text, language string, opus bool) (audio []byte, mime string, err error)
	// WantsOpus tells whether a gateway shows only Ogg Opus as a voice note.
	WantsOpus func(gateway string) bool
	Check     func(context.Context) []skills.Finding
}

const speechOff = "Set `speech.model` to a speech model, or switch `offline` off to use gTTS."

// Say speaks Markdown, less its markup, and stores the audio in the call's conversation.
func (v Voice) Say(ctx context.Context, call *skills.Call, source, language string) (skills.File, error) {
	if v.Speak == nil {
		return skills.File{}, &skills.Problem{What: "No speech is set up.", Fix: speechOff}
	}
	var words []string
	for _, part := range markdown.Split(source, markdown.Telegram) {
		words = append(words, part.Text)
	}
	if len(words) == 0 {
		return skills.File{}, &skills.Problem{What: "There is nothing to say.", Fix: "Give some text."}
	}
	audio, mime, err := v.Speak(ctx, strings.Join(words, "\n"), language, v.WantsOpus(call.Room.Gateway))
	if err != nil {
		return skills.File{}, err
	}
	name := "voice.mp3"
	if strings.HasPrefix(mime, "audio/ogg") {
		name = "voice.ogg"
	}
	file, err := call.Files.Save(ctx, name, mime, bytes.NewReader(audio))
	file.Voice = true
	return file, err
}

type sayArgs struct {
	Text     string `json:"text"`
	Language string `json:"language,omitempty" jsonschema:"code, such as de"`
}

// Speech is the skill for voice notes.
func Speech(voice Voice) skills.Skill {
	skill := skills.Skill{ID: "speech", Description: "answer with a voice note", Tier: skills.Core, Check: voice.Check, Tools: []skills.Tool{
		skills.NewTool(skills.Def[sayArgs]{
			Name: "speech_say", Description: "Send text to this chat as a voice note.", Effect: skills.Write,
			Always: true, Trusted: true, Repeatable: true, Prepare: asReply[sayArgs],
			Run: func(ctx context.Context, call *skills.Call, in sayArgs) (skills.Result, error) {
				file, err := voice.Say(ctx, call, in.Text, in.Language)
				return skills.Result{Text: "Sent the voice note to the chat.", Files: []skills.File{file}}, err
			},
		}),
	}}
	if voice.Speak == nil {
		skill.Off = speechOff
	}
	return skill
}
