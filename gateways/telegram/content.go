package telegram

import (
	"cmp"
	"slices"

	"errand/gateways"
	"errand/platform/telegram"
)

// attachments returns the one file that a message can have, if it has one.
func attachments(m *telegram.Message) []gateways.Attachment {
	attach := func(file telegram.File, name, mime string) []gateways.Attachment {
		return []gateways.Attachment{{
			Ref: file.ID, Name: cmp.Or(file.Name, name), MIME: cmp.Or(file.MIME, mime), Size: file.Size, Voice: m.Voice != nil,
		}}
	}
	switch {
	case m.Animation != nil: // It is listed as a document too.
		return nil
	case len(m.Photo) > 0:
		largest := slices.MaxFunc(m.Photo, func(a, b telegram.File) int { return a.Width - b.Width })
		return attach(largest, "photo-"+id(m.ID)+".jpg", "image/jpeg")
	case m.Voice != nil:
		return attach(*m.Voice, voiceName(m.Voice.MIME), "audio/ogg")
	case m.Audio != nil:
		return attach(*m.Audio, "audio.mp3", "audio/mpeg")
	case m.Video != nil:
		return attach(*m.Video, "video.mp4", "video/mp4")
	case m.Document != nil:
		return attach(*m.Document, "file", "")
	}
	return nil
}

// voiceName has the right extension, by which transcription services tell the format.
func voiceName(mime string) string {
	switch mime {
	case "audio/mpeg":
		return "voice.mp3"
	case "audio/mp4", "audio/x-m4a":
		return "voice.m4a"
	}
	return "voice.ogg"
}

func unreadable(m *telegram.Message) string {
	switch {
	case m.Sticker != nil:
		return "a sticker"
	case m.Animation != nil:
		return "a GIF"
	case m.VideoNote != nil:
		return "a video message"
	case m.Location != nil:
		return "a location"
	case m.Contact != nil:
		return "a contact"
	case m.Poll != nil:
		return "a poll"
	case m.Dice != nil, m.Game != nil:
		return "a game"
	case m.Story != nil:
		return "a story"
	case m.Checklist != nil:
		return "a checklist"
	case m.PaidMedia != nil:
		return "paid media"
	case m.Rich != nil:
		return "a rich message"
	}
	return ""
}
