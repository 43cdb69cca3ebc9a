package discord

import (
	"context"

	"errand/gateways"
	"errand/platform/discord"
)

// A scene is where something was said, and to which bot.
type scene struct {
	client  *discord.Client
	bot     discord.User
	guild   *discord.Guild
	channel discord.Channel
}

// event fills in what messages and clicks share. id is that of either.
func (s scene) event(id string, from discord.User) gateways.Event {
	event := gateways.Event{
		Key:    s.bot.ID + ":" + id,
		Place:  s.channel.Place(),
		Direct: s.channel.IsDirect(),
		From:   gateways.Sender{ID: from.ID, Name: from.Name()},
	}
	if chat, known := s.guild.Channel(event.Place.Chat); known {
		event.ChatTitle = "#" + chat.Name
	}
	return event
}

func (s scene) translate(ctx context.Context, m discord.Message) (gateways.Event, error) {
	if m.IsReply() && m.Referenced == nil {
		// Discord may leave it out, whether or not it still exists.
		earlier, err := s.client.Message(ctx, m.ChannelID, m.Reference.MessageID)
		if err == nil {
			m.Referenced = &earlier
		} else if !discord.Gone(err) {
			return gateways.Event{}, err
		}
	}
	event := s.event(m.ID, m.Author)
	event.MessageID, event.At = m.ID, m.Timestamp
	event.Addressed = m.Addresses(s.guild, s.bot.ID)
	event.Text, event.Quoted = m.Text(s.guild, s.bot.ID), m.Forwarded(s.guild)
	event.Files, event.Unreadable = attachments(&m), m.Unreadable()
	if earlier := m.Referenced; m.IsReply() && earlier != nil && earlier.Author.ID != s.bot.ID {
		event.Quoted = discord.JoinLines(earlier.Author.Name()+": "+earlier.Gist(s.guild), event.Quoted)
		event.Files = append(event.Files, attachments(earlier)...)
	} else if m.IsReply() && earlier != nil {
		event.Answers = earlier.Gist(s.guild)
	}
	return event, nil
}

func attachments(m *discord.Message) (files []gateways.Attachment) {
	for _, file := range m.Files() {
		files = append(files, gateways.Attachment{Ref: refTo(m, file), Name: file.Filename, MIME: file.ContentType, Size: file.Size, Voice: file.Voice})
	}
	return files
}
