package discord

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"errand/gateways"
	"errand/internal/markdown"
	"errand/skills"
)

// maxMessages counts the parts of the text and the files of one call. Each takes one base-36 digit of the nonce.
const maxMessages = 20

type sendArgs struct {
	To    string   `json:"to" jsonschema:"#channel, thread name, @person, me, id or link"`
	Text  string   `json:"text,omitempty" jsonschema:"Markdown"`
	Files []string `json:"files,omitempty" jsonschema:"file handles"`
}

// A delivery is one call of discord_send, resolved.
type delivery struct {
	to       destination
	bot      User
	files    []skills.File
	messages []gateways.Outgoing // the text's parts, then the files
}

func (c *Client) delivery(ctx context.Context, call *skills.Call, in sendArgs) (d delivery, err error) {
	for _, part := range markdown.Split(in.Text, markdown.Discord) {
		d.messages = append(d.messages, gateways.Outgoing{Text: part})
	}
	switch count := len(d.messages) + len(in.Files); {
	case count == 0:
		return d, &skills.Problem{What: "There is nothing to send.", Fix: "Give text or files."}
	case count > maxMessages:
		return d, &skills.Problem{
			What: fmt.Sprintf("That would take %d messages, and the limit is %d.", count, maxMessages),
			Fix:  "Put long text in a file, or send fewer files.",
		}
	}
	for _, handle := range in.Files {
		file, _, err := call.Files.Open(ctx, handle)
		if err != nil {
			return d, err
		}
		if file.Size > MaxUpload {
			return d, tooLarge(file.Name)
		}
		d.files = append(d.files, file)
		d.messages = append(d.messages, gateways.Outgoing{File: &gateways.File{Name: file.Name, MIME: file.MIME, Size: file.Size, Voice: file.Voice}})
	}
	for i := range d.messages {
		d.messages[i].ID = call.Key + strconv.FormatInt(int64(i), 36)
	}
	s, err := c.survey(ctx, call)
	if err != nil {
		return d, err
	}
	d.bot = s.bot
	d.to, err = s.destination(ctx, strings.TrimSpace(in.To), len(in.Files) > 0)
	return d, err
}

func (d delivery) receipt() skills.Result { return skills.Text("Sent to %s.", d.to.title) }

// channel opens a person's direct chat, which planning must not do.
func (c *Client) channel(ctx context.Context, to destination) (id string, err error) {
	if !to.person {
		return to.id, nil
	}
	err = patiently(ctx, func() error {
		id, err = c.OpenDirect(ctx, to.id)
		return err
	})
	return id, err
}

func (c *Client) planSend(ctx context.Context, call *skills.Call, in sendArgs) (skills.Plan, error) {
	d, err := c.delivery(ctx, call, in)
	if err != nil {
		return skills.Plan{}, err
	}
	plan := skills.Plan{
		Summary:      "Send a Discord message to " + d.to.title,
		Details:      []skills.Detail{{Label: "To", Value: d.to.title}},
		Files:        d.files,
		Destinations: []string{Name + ":" + d.to.id},
	}
	if in.Text != "" {
		plan.Details = append(plan.Details, skills.Detail{Label: "Text", Value: in.Text})
	}
	return plan, nil
}

func (c *Client) runSend(ctx context.Context, call *skills.Call, in sendArgs) (skills.Result, error) {
	d, err := c.delivery(ctx, call, in)
	if err != nil {
		return skills.Result{}, err
	}
	channel, err := c.channel(ctx, d.to)
	if err != nil {
		return skills.Result{}, err
	}
	began := time.Now()
	for sent, out := range d.messages {
		out.Place = gateways.Place{Gateway: Name, Chat: channel}
		// Only a message that Discord has turned down is tried again.
		err := patiently(ctx, func() (err error) {
			if out.File != nil {
				if _, out.File.Content, err = call.Files.Open(ctx, d.files[sent-len(d.messages)+len(d.files)].Handle); err != nil {
					return &gateways.SendError{Err: err}
				}
			}
			if _, err = c.Send(ctx, out); Failed(err, gateways.BadMarkup) {
				out.Plain = true
				_, err = c.Send(ctx, out)
			}
			return err
		})
		if err != nil && sent == 0 && neverArrived(err) {
			return skills.Result{}, err
		} else if err != nil {
			c.unclear.Store(call.Key, began)
			return skills.Result{}, &skills.Problem{
				What:  fmt.Sprintf("Discord confirmed %d of %d messages to %s (%v).", sent, len(d.messages), d.to.title, err),
				Fix:   "Look there before sending it again.",
				Cause: errors.Join(skills.ErrUnclear, err),
			}
		}
	}
	return d.receipt(), nil
}

func neverArrived(err error) bool {
	_, refused := errors.AsType[*gateways.SendError](err)
	network, ok := errors.AsType[*net.OpError](err)
	return refused || ok && network.Op == "dial"
}

// lookUpSend needs proof. The same words count only if they were posted after the call began;
// after a restart that time is unknown, and only a nonce counts.
func (c *Client) lookUpSend(ctx context.Context, call *skills.Call, in sendArgs) (skills.Result, bool, error) {
	d, err := c.delivery(ctx, call, in)
	if err != nil {
		return skills.Result{}, false, err
	}
	channel, err := c.channel(ctx, d.to)
	if err != nil {
		return skills.Result{}, false, err
	}
	var posted []Message
	if began, known := c.unclear.Load(call.Key); known {
		posted, err = c.sentAfter(ctx, channel, d.bot, began.(time.Time))
	} else {
		posted, err = c.Before(ctx, channel, "", PageSize)
		posted = slices.DeleteFunc(posted, func(m Message) bool { return m.Author.ID != d.bot.ID || m.nonce() == "" })
	}
	for _, out := range d.messages {
		at := slices.IndexFunc(posted, func(m Message) bool { return m.is(out) })
		if at < 0 {
			return skills.Result{}, false, err
		}
		posted = posted[at+1:]
	}
	c.unclear.Delete(call.Key)
	return d.receipt(), true, nil
}
