package slack

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	sdk "github.com/slack-go/slack"

	"errand/gateways"
	"errand/platform/slack"
)

// detailTime limits the look-ups that an event can do without, since Slack wants its ack within 3 seconds.
const detailTime = 1500 * time.Millisecond

type translator struct {
	client *slack.Client
	self   slack.Self
}

func (t translator) fromPerson(m *slack.Message) bool {
	return slack.Spoken(m) && !slack.FromApp(m) && m.User != t.self.UserID
}

// sender fails only where another try can help. If Slack will not say who someone is, they are no member.
func (t translator) sender(ctx context.Context, user string) (gateways.Sender, error) {
	person, err := t.client.Person(ctx, user)
	if closedForGood(err) {
		err = nil
	}
	return gateways.Sender{ID: user, Name: cmp.Or(person.Name, user), Member: person.Member, Zone: person.Zone}, err
}

func (t translator) event(ctx context.Context, chat, thread, ts string) gateways.Event {
	event := gateways.Event{
		Key:   t.self.TeamID + "/" + chat + "/" + ts,
		Place: gateways.Place{Gateway: slack.Name, Chat: chat, Thread: thread},
		At:    slack.Time(ts), MessageID: ts, Direct: slack.IsDirect(chat),
	}
	if !event.Direct {
		known, _ := t.client.Chat(ctx, chat) // the title is only a nicety
		event.ChatTitle = known.Title
	}
	return event
}

// click is stored even if its sender cannot be looked up, because it would not come again.
func (t translator) click(ctx context.Context, click slack.Click) gateways.Event {
	ctx, cancel := context.WithTimeout(ctx, detailTime)
	defer cancel()
	from, _ := t.sender(ctx, click.User)
	event := t.event(ctx, click.Chat, click.Thread, click.TS)
	event.Key += "/" + click.User
	event.From, event.MessageID, event.Click, event.Addressed = from, click.MessageID, click.Value, true
	return event
}

// message translates what a person wrote. thread holds its thread if the caller has read that already.
func (t translator) message(ctx context.Context, m *slack.Message, thread []slack.Message) (gateways.Event, error) {
	from, err := t.sender(ctx, m.User)
	if err != nil {
		return gateways.Event{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, detailTime)
	defer cancel()
	event := t.content(ctx, m)
	event.From = from
	switch {
	case event.Place.Thread != "":
		event.Addressed = event.Addressed || t.answersTheBot(ctx, m, thread)
	case event.Addressed && !event.Direct:
		event.Place.Thread = m.Timestamp
	}
	if event.Place.Thread != "" {
		event.Cursor = t.threadCursor(event)
	}
	return event, nil
}

// answersTheBot treats the first person's message under a post of the bot as a reply to it.
// Later ones are not, or the bot would answer every remark there.
func (t translator) answersTheBot(ctx context.Context, m *slack.Message, thread []slack.Message) bool {
	if m.ParentUserId != t.self.UserID {
		return false
	}
	if thread == nil {
		thread, _ = t.client.Thread(ctx, m.Channel, m.ThreadTimestamp, slack.Span{Before: m.Timestamp})
	}
	return !slices.ContainsFunc(thread, func(other slack.Message) bool {
		return slack.ThreadOf(&other) != "" && other.Timestamp < m.Timestamp && t.fromPerson(&other)
	})
}

// content translates all of a message but its sender.
func (t translator) content(ctx context.Context, m *slack.Message) gateways.Event {
	event := t.event(ctx, m.Channel, slack.ThreadOf(m), m.Timestamp)
	text, mentioned := t.cutMentions(slack.Body(m))
	quoted, sharedFiles := t.client.Shared(ctx, m)
	event.Text, event.Quoted, event.Addressed = t.client.Readable(ctx, text), quoted, mentioned
	for _, file := range slices.Concat(m.Files, sharedFiles) {
		// In a channel shared with another workspace, an event holds only a file's id.
		if file.FileAccess == "check_file_info" {
			if whole, err := t.client.File(ctx, file.ID); err == nil {
				file = *whole
			}
		}
		switch {
		case file.IsExternal:
			event.Unreadable = "a file that is kept outside Slack"
		case file.Mode == "tombstone" || file.Mode == "hidden_by_limit":
			event.Unreadable = "a file that Slack no longer shows"
		default:
			event.Files = append(event.Files, attachment(file))
		}
	}
	return event
}

// cutMentions removes the bot's own, and the comma or colon after one that opens the text.
func (t translator) cutMentions(text string) (rest string, mentioned bool) {
	for {
		before, after, found := strings.Cut(text, "<@"+t.self.UserID)
		label, after, closed := strings.Cut(after, ">")
		if !found || !closed || label != "" && label[0] != '|' {
			return strings.TrimSpace(text), mentioned
		}
		if before == "" && (strings.HasPrefix(after, ",") || strings.HasPrefix(after, ": ")) {
			after = after[1:]
		}
		if strings.HasSuffix(before, " ") {
			after = strings.TrimPrefix(after, " ")
		}
		text, mentioned = before+after, true
	}
}

// attachment knows an audio clip by its waveform or its name, since the library drops the subtype that marks one.
func attachment(file sdk.File) gateways.Attachment {
	a := gateways.Attachment{
		Ref: file.ID, Name: cmp.Or(file.Name, file.Title, file.ID), MIME: file.Mimetype, Size: int64(file.Size),
		Voice: len(file.AudioWaveSamples) > 0 || strings.HasPrefix(file.Name, "audio_message"),
	}
	if container, ok := strings.CutPrefix(a.MIME, "video/"); ok && a.Voice {
		a.MIME = "audio/" + container // Slack files some clips as video
	}
	return a
}
