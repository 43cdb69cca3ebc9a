package discord

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/bwmarrin/discordgo"

	"errand/gateways"
	"errand/skills"
)

const (
	// MaxUpload is the size that every server takes.
	MaxUpload = 10 << 20
	// nonceLife is safely within the "few minutes" for which Discord enforces a nonce.
	nonceLife = time.Minute
)

// content is what both a new message and an edit hold.
type content struct {
	Text       string                           `json:"content,omitempty"`
	Flags      discordgo.MessageFlags           `json:"flags"`
	Components []discordgo.ActionsRow           `json:"components"` // empty takes the buttons away
	Mentions   discordgo.MessageAllowedMentions `json:"allowed_mentions"`
}

type draft struct {
	content
	Nonce        string     `json:"nonce,omitempty"`
	EnforceNonce bool       `json:"enforce_nonce,omitempty"`
	Reference    *reference `json:"message_reference,omitempty"`
	Uploads      []upload   `json:"attachments,omitempty"`
}

type upload struct {
	ID       string  `json:"id"`
	Filename string  `json:"filename"`
	Seconds  float64 `json:"duration_secs,omitempty"`
	Waveform []byte  `json:"waveform,omitempty"`

	mime string
	data []byte
}

func contentOf(out gateways.Outgoing) content {
	made := content{
		Text:       out.Text.Text,
		Flags:      discordgo.MessageFlagsSuppressEmbeds,
		Components: []discordgo.ActionsRow{},
		// Without the empty list, Discord notifies everyone whom the text names.
		Mentions: discordgo.MessageAllowedMentions{Parse: []discordgo.AllowedMentionType{}},
	}
	if out.Plain {
		made.Text = out.Text.Plain
	}
	for buttons := range slices.Chunk(out.Buttons, 5) {
		var row discordgo.ActionsRow
		for _, button := range buttons {
			row.Components = append(row.Components, discordgo.Button{Label: label(button.Label), CustomID: button.Value, Style: discordgo.SecondaryButton})
		}
		made.Components = append(made.Components, row)
	}
	return made
}

// label shortens text to a button's 80 UTF-16 units.
func label(text string) string {
	units := 0
	for at, r := range text {
		if units++; r > 0xFFFF {
			units++
		}
		if units > 79 {
			return text[:at] + "…"
		}
	}
	return text
}

// Send posts one message, as gateways.Gateway describes.
func (c *Client) Send(ctx context.Context, out gateways.Outgoing) (messageID string, err error) {
	channel := ChannelID(out.Place)
	if !out.Since.IsZero() && time.Since(out.Since) > nonceLife {
		if id, err := c.findSent(ctx, channel, out); id != "" || err != nil && !Gone(err) {
			return id, err
		}
	}
	message := draft{content: contentOf(out), Nonce: out.ID, EnforceNonce: out.ID != ""}
	if out.ReplyTo != "" {
		message.Reference = &reference{MessageID: out.ReplyTo}
	}
	if out.File != nil {
		messageID, err = c.postFile(ctx, channel, message, out.File)
	} else {
		messageID, err = c.post(ctx, channel, message)
	}
	return messageID, classify(err, out)
}

func (c *Client) postFile(ctx context.Context, channel string, message draft, file *gateways.File) (string, error) {
	data, err := io.ReadAll(io.LimitReader(file.Content, MaxUpload+1))
	if err != nil {
		return "", fmt.Errorf("read %s: %w", file.Name, err)
	}
	if len(data) > MaxUpload {
		return "", &gateways.SendError{Reason: gateways.Refused, Err: tooLarge(file.Name)}
	}
	plain := upload{ID: "0", Filename: cmp.Or(oneLine(file.Name), "file"), mime: oneLine(file.MIME), data: data}
	if file.Voice {
		if seconds, waveform, ok := measureOpus(data); ok {
			voice := message
			voice.Flags = discordgo.MessageFlagsIsVoiceMessage
			voice.Uploads = []upload{{ID: "0", Filename: plain.Filename, Seconds: seconds, Waveform: waveform, mime: "audio/ogg", data: data}}
			if id, err := c.post(ctx, channel, voice); !Failed(err, gateways.Refused) {
				return id, err
			}
		}
	}
	message.Uploads = []upload{plain}
	return c.post(ctx, channel, message)
}

func tooLarge(name string) error {
	return &skills.Problem{What: fmt.Sprintf("%s is over Discord's limit of %d MiB.", name, MaxUpload>>20), Fix: "Share a link to it instead."}
}

// oneLine makes text safe in a multipart header, where discordgo escapes only quotes.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsControl), " ")
}

func (c *Client) post(ctx context.Context, channel string, message draft) (id string, err error) {
	var posted Message
	path := route("channels", channel, "messages")
	if len(message.Uploads) == 0 {
		err = c.write(ctx, http.MethodPost, path, message, &posted)
	} else {
		file, form := message.Uploads[0], body{}
		form.kind, form.data, err = discordgo.MultipartBodyWithJSON(message,
			[]*discordgo.File{{Name: file.Filename, ContentType: file.mime, Reader: bytes.NewReader(file.data)}})
		if err == nil {
			err = c.do(ctx, transferTimeout, http.MethodPost, path, form, &posted)
		}
	}
	if message.Reference != nil && refusalIn(err).code == discordgo.ErrCodeCannotReplyWithoutPermissionToReadMessageHistory {
		message.Reference = nil
		return c.post(ctx, channel, message)
	}
	return posted.ID, err
}

// Edit replaces a message's text and buttons.
func (c *Client) Edit(ctx context.Context, messageID string, out gateways.Outgoing) error {
	path := route("channels", ChannelID(out.Place), "messages", messageID)
	return classify(c.write(ctx, http.MethodPatch, path, contentOf(out), nil), out)
}

// Delete removes one of the bot's messages.
func (c *Client) Delete(ctx context.Context, in gateways.Place, messageID string) error {
	return c.write(ctx, http.MethodDelete, route("channels", ChannelID(in), "messages", messageID), nil, nil)
}

// classify tells a refused message what would help it.
func classify(err error, out gateways.Outgoing) error {
	failure, refused := errors.AsType[*gateways.SendError](err)
	if !refused {
		return err
	}
	switch refusalIn(err).code {
	case discordgo.ErrCodeUnknownChannel, discordgo.ErrCodeThreadIsLocked:
		// A private thread is its own chat, so its words never fall back to the channel.
		if ChannelID(out.Place) != out.Place.Chat {
			failure.Reason = gateways.LostThread
		}
	case discordgo.ErrCodeInvalidFormBody:
		if out.File == nil && !out.Plain {
			failure.Reason = gateways.BadMarkup
		}
	}
	return failure
}

// findSent returns the id of a message that the bot posted after out.Since, if one is out.
func (c *Client) findSent(ctx context.Context, channel string, out gateways.Outgoing) (string, error) {
	me, err := c.Me(ctx)
	if err != nil {
		return "", err
	}
	found, err := c.sentAfter(ctx, channel, me, out.Since)
	if at := slices.IndexFunc(found, func(m Message) bool { return m.is(out) }); at >= 0 {
		return found[at].ID, nil
	}
	return "", err
}

// sentAfter returns the bot's own among the first 1,000 messages after a time.
func (c *Client) sentAfter(ctx context.Context, channel string, me User, since time.Time) (own []Message, err error) {
	after := IDBefore(c.Clock(since))
	for range 10 {
		page, err := c.After(ctx, channel, after)
		for _, m := range page {
			if after = m.ID; m.Author.ID == me.ID {
				own = append(own, m)
			}
		}
		if len(page) < PageSize {
			return own, err
		}
	}
	return own, nil
}

// is goes by the nonce where history shows it, and else by the content.
func (m *Message) is(out gateways.Outgoing) bool {
	switch {
	case m.nonce() != "":
		return m.nonce() == out.ID
	case m.IsReply() && m.Reference.MessageID != out.ReplyTo:
		return false
	case out.File != nil: // Discord rewrites names.
		return len(m.Attachments) == 1 && m.Attachments[0].Size == out.File.Size
	}
	return m.Content != "" && (m.Content == strings.TrimSpace(out.Text.Text) || m.Content == strings.TrimSpace(out.Text.Plain))
}

func (m *Message) nonce() string {
	text, _ := strconv.Unquote(string(m.Nonce))
	return text
}
