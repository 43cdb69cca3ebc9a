package telegram

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"errand/gateways"
	"errand/internal/markdown"
	"errand/skills"
)

const (
	maxPieces       = 10 // messages and files in one call
	maxThrottleWait = time.Minute
)

type sendArgs struct {
	Chat  string   `json:"chat" jsonschema:"group title, person's name, chat id, or me"`
	Text  string   `json:"text,omitempty" jsonschema:"Markdown"`
	Files []string `json:"files,omitempty" jsonschema:"file handles"`
	Topic int64    `json:"topic,omitempty" jsonschema:"forum topic id"`
}

// A delivery is a checked telegram_send call.
type delivery struct {
	to    chat
	place gateways.Place
	parts []markdown.Part
	files []skills.File
}

// sendTool has no Lookup: a bot cannot read back what it sent.
func (k toolkit) sendTool() skills.Tool {
	return skills.NewTool(skills.Def[sendArgs]{
		Name: "telegram_send", Effect: skills.Send, Timeout: 2 * fileTimeout,
		Description: "Send text or files to a Telegram group or person, as the bot.",
		Prepare:     k.planSend, Run: k.send,
	})
}

func (k toolkit) maySend(ctx context.Context, call *skills.Call, c chat) (bool, error) {
	if !isGroup(c.id) {
		return true, nil
	}
	return k.hasAsker(ctx, call, c)
}

func (k toolkit) prepare(ctx context.Context, call *skills.Call, in sendArgs) (d delivery, err error) {
	d.parts = markdown.Split(in.Text, markdown.Telegram)
	switch pieces := len(d.parts) + len(in.Files); {
	case pieces == 0:
		return d, &skills.Problem{What: "There is nothing to send.", Fix: "Give text or files."}
	case pieces > maxPieces:
		return d, &skills.Problem{
			What: fmt.Sprintf("That would be %d messages, and the limit is %d.", pieces, maxPieces),
			Fix:  "Send long text as a file, or fewer files.",
		}
	}
	for _, handle := range in.Files {
		file, _, err := call.Files.Open(ctx, handle)
		if err != nil {
			return d, err
		}
		if err := checkUpload(file.Name, file.Size); err != nil {
			return d, err
		}
		d.files = append(d.files, file)
	}
	d.to, err = k.resolve(ctx, call, in.Chat, k.maySend)
	d.place = gateways.Place{Gateway: name, Chat: d.to.id}
	if in.Topic > 1 { // Links call the General topic 1, but the API wants no id for it.
		d.place.Thread = strconv.FormatInt(in.Topic, 10)
	}
	return d, err
}

func (k toolkit) planSend(ctx context.Context, call *skills.Call, in sendArgs) (skills.Plan, error) {
	d, err := k.prepare(ctx, call, in)
	if err != nil {
		return skills.Plan{}, err
	}
	plan := skills.Plan{
		Summary: "Send a Telegram message", Destinations: []string{name + ":" + d.to.id}, Files: d.files,
		Details: []skills.Detail{{Label: "To", Value: d.to.String()}},
	}
	if d.place.Thread != "" {
		plan.Details = append(plan.Details, skills.Detail{Label: "Topic", Value: d.place.Thread})
	}
	if len(d.parts) > 0 {
		plan.Details = append(plan.Details, skills.Detail{Label: "Text", Value: in.Text})
	}
	return plan, nil
}

func (k toolkit) send(ctx context.Context, call *skills.Call, in sendArgs) (skills.Result, error) {
	d, err := k.prepare(ctx, call, in)
	if err != nil {
		return skills.Result{}, err
	}
	var pieces []func() error
	for _, part := range d.parts {
		pieces = append(pieces, func() error { return k.sendText(ctx, d.place, part) })
	}
	for _, file := range d.files {
		pieces = append(pieces, func() error { return k.sendStored(ctx, call.Files, d.place, file.Handle) })
	}
	for sent, piece := range pieces {
		switch err := patiently(ctx, piece); {
		case err != nil && sent == 0:
			return skills.Result{}, err
		case err != nil:
			return skills.Result{}, &skills.Problem{
				What:  fmt.Sprintf("Only the first %d of %d messages are known to have reached %s. %v", sent, len(pieces), d.to, err),
				Cause: skills.ErrUnclear,
			}
		}
	}
	return skills.Text("Sent to %s.", d.to), nil
}

func (k toolkit) sendText(ctx context.Context, to gateways.Place, part markdown.Part) error {
	_, err := k.client.Send(ctx, gateways.Outgoing{Place: to, Text: part})
	if failedFor(err, gateways.BadMarkup) {
		_, err = k.client.Send(ctx, gateways.Outgoing{Place: to, Text: part, Plain: true})
	}
	return err
}

func (k toolkit) sendStored(ctx context.Context, files skills.Files, to gateways.Place, handle string) error {
	file, content, err := files.Open(ctx, handle)
	if err != nil {
		return err
	}
	_, err = k.client.Send(ctx, gateways.Outgoing{Place: to, File: &gateways.File{
		Name: file.Name, MIME: file.MIME, Size: file.Size, Voice: file.Voice, Content: content,
	}})
	return err
}

// patiently tries again only after a 429, which says that nothing was posted.
func patiently(ctx context.Context, attempt func() error) error {
	for waited := time.Duration(0); ; {
		err := attempt()
		refused, ok := errors.AsType[*gateways.SendError](err)
		if !ok || refused.Reason != gateways.Throttled {
			return err
		}
		if waited += refused.RetryAfter; waited > maxThrottleWait {
			return err
		}
		select {
		case <-time.After(refused.RetryAfter):
		case <-ctx.Done():
			return err
		}
	}
}
