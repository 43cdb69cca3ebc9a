package slack

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	sdk "github.com/slack-go/slack"

	"errand/gateways"
)

// ClockSkew is how far this machine's clock may be from Slack's.
const ClockSkew = time.Minute

const (
	sendEvent  = "errand_send" // the metadata that holds Outgoing.ID
	maxSection = 3000
	maxButtons = 25
	maxLabel   = 75
	// maxFallback stays within the 4,000 characters that an update takes, though escaping makes five of one.
	maxFallback = 800
)

// Send makes one attempt, as gateways.Gateway describes. A file has no message id.
func (c *Client) Send(ctx context.Context, out gateways.Outgoing) (ts string, err error) {
	if err := c.checkForm(botToken); err != nil {
		return "", err
	}
	if !out.Since.IsZero() {
		ts, err := c.findSent(ctx, out)
		switch {
		case ts != "" && out.File != nil:
			return "", nil
		case ts != "":
			return ts, c.Edit(ctx, ts, out) // the attempt that arrived may have been a draft
		case err != nil && !Refused(err):
			return "", errors.New("could not look for an earlier attempt: " + err.Error())
		}
	}
	if out.File != nil {
		return "", c.upload(ctx, out.Place, out.File)
	}
	options := append(content(out), sdk.MsgOptionDisableLinkUnfurl(), sdk.MsgOptionDisableMediaUnfurl(),
		sdk.MsgOptionMetadata(sdk.SlackMetadata{EventType: sendEvent, EventPayload: map[string]any{"id": out.ID}}))
	if out.Place.Thread != "" {
		options = append(options, sdk.MsgOptionTS(out.Place.Thread))
	}
	err = c.write(ctx, func(ctx context.Context) (err error) {
		if _, ts, err = c.bot.PostMessageContext(ctx, out.Place.Chat, options...); err == nil && ts == "" {
			return errors.New("the answer names no message")
		}
		return err
	})
	return ts, err
}

// findSent returns the ts of the message that an earlier attempt left, if there is one.
// A file carries no metadata and is known by name and size, so it gets no allowance
// for the clock, which could bring in an earlier file like it.
func (c *Client) findSent(ctx context.Context, out gateways.Outgoing) (string, error) {
	self, err := c.Self(ctx)
	if err != nil {
		return "", err
	}
	span := Span{After: TS(out.Since.Add(-ClockSkew))}
	isIt := func(m Message) bool {
		return m.Metadata.EventType == sendEvent && m.Metadata.EventPayload["id"] == out.ID
	}
	if file := out.File; file != nil {
		span.After = TS(out.Since)
		isIt = func(m Message) bool {
			return len(m.Files) == 1 && m.Files[0].Name == fileName(file) && int64(m.Files[0].Size) == file.Size
		}
	}
	var messages []Message
	if out.Place.Thread != "" {
		messages, err = c.Thread(ctx, out.Place.Chat, out.Place.Thread, span)
	} else {
		messages, err = take(c.History(ctx, out.Place.Chat, span), 0)
	}
	for _, m := range messages {
		if m.User == self.UserID && m.Timestamp > span.After && isIt(m) {
			return m.Timestamp, nil
		}
	}
	return "", err
}

// Edit replaces a message's text and buttons. Slack keeps its metadata.
func (c *Client) Edit(ctx context.Context, ts string, out gateways.Outgoing) error {
	return c.write(ctx, func(ctx context.Context) error {
		_, _, _, err := c.bot.UpdateMessageContext(ctx, out.Place.Chat, ts, content(out)...)
		return err
	})
}

// Delete counts a message that is gone already as deleted.
func (c *Client) Delete(ctx context.Context, in gateways.Place, ts string) error {
	err := c.write(ctx, func(ctx context.Context) error {
		_, _, err := c.bot.DeleteMessageContext(ctx, in.Chat, ts)
		return err
	})
	if errors.Is(err, code("message_not_found")) {
		return nil
	}
	return err
}

// React adds an emoji to a message, or takes it off.
func (c *Client) React(ctx context.Context, chat, ts, emoji string, on bool) error {
	change := c.bot.RemoveReactionContext
	if on {
		change = c.bot.AddReactionContext
	}
	return c.write(ctx, func(ctx context.Context) error { return change(ctx, emoji, sdk.NewRefToMessage(chat, ts)) })
}

// content always uses blocks: plain text too, since an update can neither turn markup off
// in the text field nor put a long message there.
func content(out gateways.Outgoing) []sdk.MsgOption {
	var blocks []sdk.Block
	if out.Plain {
		for _, section := range sections(out.Text.Plain) {
			blocks = append(blocks, sdk.NewSectionBlock(plainText(section), nil, nil))
		}
	} else if out.Text.Text != "" {
		blocks = append(blocks, sdk.NewMarkdownBlock("", out.Text.Text))
	}
	var buttons []sdk.BlockElement
	for i, button := range out.Buttons {
		buttons = append(buttons, sdk.NewButtonBlockElement("button"+strconv.Itoa(i), button.Value, plainText(clip(button.Label, maxLabel))))
	}
	for row := range slices.Chunk(buttons, maxButtons) {
		blocks = append(blocks, sdk.NewActionBlock("", row...))
	}
	// Escaped, and with parsing off, the notification's text cannot ping.
	fallback := clip(cmp.Or(out.Text.Plain, out.Text.Text), maxFallback)
	return []sdk.MsgOption{sdk.MsgOptionBlocks(blocks...), sdk.MsgOptionText(fallback, true), sdk.MsgOptionParse(false)}
}

func plainText(text string) *sdk.TextBlockObject {
	return sdk.NewTextBlockObject(sdk.PlainTextType, text, false, false)
}

// sections cuts text to fit section blocks, at the end of a line or else of a word.
func sections(text string) (cut []string) {
	rest := []rune(text)
	for len(rest) > maxSection {
		end, gap := maxSection, 0
		for at := maxSection; at > maxSection/2; at-- {
			if rest[at] == '\n' {
				end, gap = at, 1
				break
			}
			if rest[at] == ' ' && gap == 0 {
				end, gap = at, 1
			}
		}
		cut, rest = append(cut, string(rest[:end])), rest[end+gap:]
	}
	return slices.DeleteFunc(append(cut, string(rest)), func(section string) bool { return strings.TrimSpace(section) == "" })
}
