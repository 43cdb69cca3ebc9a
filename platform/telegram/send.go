package telegram

import (
	"context"
	"errors"
	"hash/crc32"
	"strconv"

	"errand/gateways"
)

// Send posts text or a file, and returns the message's id. Telegram has no way to tell
// whether an earlier attempt arrived, so out.ID and out.Since go unused.
func (c *Client) Send(ctx context.Context, out gateways.Outgoing) (string, error) {
	args := placeArgs(out.Place)
	if replyTo, err := strconv.ParseInt(out.ReplyTo, 10, 64); err == nil {
		args["reply_parameters"] = encode(replyParameters{MessageID: replyTo, Optional: true})
	}
	var sent struct {
		ID int64 `json:"message_id"`
	}
	var err error
	if out.File != nil {
		err = c.sendFile(ctx, args, *out.File, &sent)
	} else {
		err = c.call(ctx, "sendMessage", withMessage(args, out), &sent)
	}
	if err != nil || sent.ID == 0 { // Zero is a message that Telegram has put off.
		return "", err
	}
	return strconv.FormatInt(sent.ID, 10), nil
}

// Edit replaces a message's text and buttons. No change is a success.
func (c *Client) Edit(ctx context.Context, messageID string, out gateways.Outgoing) error {
	err := c.call(ctx, "editMessageText", withMessage(params{"chat_id": out.Place.Chat, "message_id": messageID}, out), nil)
	if says(err, "message is not modified") {
		return nil
	}
	return err
}

// Delete removes a message. One that is gone already is a success.
func (c *Client) Delete(ctx context.Context, in gateways.Place, messageID string) error {
	err := c.call(ctx, "deleteMessage", params{"chat_id": in.Chat, "message_id": messageID}, nil)
	if says(err, "message to delete not found") {
		return nil
	}
	return err
}

// Preview shows a draft for 30 seconds. Only direct chats have drafts.
func (c *Client) Preview(ctx context.Context, out gateways.Outgoing) error {
	if isGroup(out.Place.Chat) {
		return errors.ErrUnsupported
	}
	args := withText(placeArgs(out.Place), out)
	args.AddNonZero64("draft_id", int64(crc32.ChecksumIEEE([]byte(out.ID))>>2)+1)
	return c.call(ctx, "sendMessageDraft", args, nil)
}

// ShowTyping shows the typing sign for five seconds.
func (c *Client) ShowTyping(ctx context.Context, in gateways.Place) error {
	args := placeArgs(in)
	args["action"] = "typing"
	return c.call(ctx, "sendChatAction", args, nil)
}

func placeArgs(in gateways.Place) params {
	args := params{"chat_id": in.Chat}
	args.AddNonEmpty("message_thread_id", in.Thread)
	return args
}

func withText(args params, out gateways.Outgoing) params {
	if out.Plain {
		args["text"] = out.Text.Plain
		return args
	}
	args["text"] = out.Text.Text
	if len(out.Text.Spans) > 0 {
		args["entities"] = encode(out.Text.Spans)
	}
	return args
}

func withMessage(args params, out gateways.Outgoing) params {
	args["link_preview_options"] = `{"is_disabled":true}`
	if len(out.Buttons) > 0 {
		args["reply_markup"] = encode(keyboardOf(out.Buttons))
	}
	return withText(args, out)
}

type replyParameters struct {
	MessageID int64 `json:"message_id"`
	Optional  bool  `json:"allow_sending_without_reply"`
}

type keyboard struct {
	Rows [][]button `json:"inline_keyboard"`
}

type button struct {
	Text string `json:"text"`
	Data string `json:"callback_data"`
}

// keyboardOf puts two buttons in a row: a phone cuts the labels of more.
func keyboardOf(buttons []gateways.Button) (k keyboard) {
	for i, b := range buttons {
		if i%2 == 0 {
			k.Rows = append(k.Rows, nil)
		}
		k.Rows[i/2] = append(k.Rows[i/2], button{Text: b.Label, Data: b.Value})
	}
	return k
}
