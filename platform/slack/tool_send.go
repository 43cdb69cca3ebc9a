package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"errand/gateways"
	"errand/internal/markdown"
	"errand/skills"
)

const (
	maxSendText  = 40_000
	maxSendFiles = 10
	// lookupWindow is how far back a send with an unclear outcome is looked for.
	lookupWindow = 24 * time.Hour
)

type sendArgs struct {
	To     string   `json:"to" jsonschema:"#channel, @person, mail address, id or message link"`
	Text   string   `json:"text" jsonschema:"Markdown"`
	Thread string   `json:"thread,omitempty" jsonschema:"a message's ts, to reply in its thread"`
	Files  []string `json:"files,omitempty" jsonschema:"file handles"`
}

// A delivery is a send with its names resolved.
type delivery struct {
	id     string // of a chat or a person
	label  string
	thread string
	parts  []markdown.Part
	files  []skills.File
}

func (c *Client) resolveSend(ctx context.Context, call *skills.Call, in sendArgs) (d delivery, err error) {
	if utf8.RuneCountInString(in.Text) > maxSendText || len(in.Files) > maxSendFiles {
		return d, &skills.Problem{
			What: fmt.Sprintf("One send takes at most %d characters and %d files.", maxSendText, maxSendFiles),
			Fix:  "Put long text in a file, or send in several steps.",
		}
	}
	if strings.TrimSpace(in.Text) != "" {
		d.parts = markdown.Split(in.Text, markdown.Slack)
	}
	if len(d.parts)+len(in.Files) == 0 {
		return d, &skills.Problem{What: "There is nothing to send.", Fix: "Give text or files."}
	}
	for _, handle := range in.Files {
		file, _, err := call.Files.Open(ctx, handle)
		if err != nil {
			return d, err
		}
		if err := checkSize(file.Name, file.Size); err != nil {
			return d, err
		}
		d.files = append(d.files, file)
	}
	err = c.address(ctx, call, strings.TrimSpace(in.To), in.Thread, &d)
	return d, err
}

// address takes a bare name for one of the asker's channels, or else for a person.
func (c *Client) address(ctx context.Context, call *skills.Call, to, thread string, d *delivery) error {
	if to == "" {
		return &skills.Problem{What: "The message has no destination.", Fix: "Name a #channel or a person."}
	}
	if id, _ := idIn(to); !isUserID(id) && !strings.Contains(to, "@") {
		v, err := c.viewOf(ctx, call)
		if err != nil {
			return err
		}
		chat, linked, err := v.find(to)
		if err == nil {
			d.id, d.label = chat.ID, chat.label()
			d.thread, err = c.threadAt(ctx, chat.ID, cmp.Or(thread, linked))
			return err
		}
		if id != "" || strings.HasPrefix(to, "#") {
			return err
		}
	}
	if thread != "" {
		return &skills.Problem{What: "A thread belongs to a channel, not to a person.", Fix: "Name the channel, or leave thread out."}
	}
	person, err := c.findPerson(ctx, to)
	d.id, d.label = person.ID, fmt.Sprintf("@%s (%s)", person.Name, person.ID)
	return err
}

func (c *Client) planSend(ctx context.Context, call *skills.Call, in sendArgs) (skills.Plan, error) {
	d, err := c.resolveSend(ctx, call, in)
	if err != nil {
		return skills.Plan{}, err
	}
	details := []skills.Detail{{Label: "To", Value: d.label}}
	if d.thread != "" {
		details = append(details, skills.Detail{Label: "Thread", Value: d.thread})
	}
	return skills.Plan{
		Summary: "Send to " + d.label + " on Slack", Destinations: []string{Name + ":" + d.id},
		Details: append(details, skills.Detail{Label: "Text", Value: in.Text}), Files: d.files,
	}, nil
}

// outgoing returns a send's messages: its text, then its files, which are not opened yet.
func (c *Client) outgoing(ctx context.Context, call *skills.Call, in sendArgs) (d delivery, messages []gateways.Outgoing, err error) {
	if d, err = c.resolveSend(ctx, call, in); err != nil {
		return d, nil, err
	}
	place := gateways.Place{Gateway: Name, Chat: d.id, Thread: d.thread}
	if isUserID(d.id) {
		if place.Chat, err = c.Direct(ctx, d.id); err != nil {
			return d, nil, err
		}
	}
	for i, part := range d.parts {
		messages = append(messages, gateways.Outgoing{ID: fmt.Sprint(call.Key, i), Place: place, Text: part})
	}
	for _, file := range d.files {
		messages = append(messages, gateways.Outgoing{Place: place, File: &gateways.File{Name: file.Name, MIME: file.MIME, Size: file.Size}})
	}
	return d, messages, nil
}

func (c *Client) runSend(ctx context.Context, call *skills.Call, in sendArgs) (skills.Result, error) {
	d, messages, err := c.outgoing(ctx, call, in)
	if err != nil {
		return skills.Result{}, err
	}
	first := ""
	for i, out := range messages {
		handle := ""
		if out.File != nil {
			handle = d.files[i-len(d.parts)].Handle
		}
		ts, err := c.deliver(ctx, call, out, handle)
		_, certain := errors.AsType[*gateways.SendError](err)
		switch {
		case err == nil:
			first = cmp.Or(first, ts)
		case i > 0:
			return skills.Result{}, &skills.Problem{
				What:  fmt.Sprintf("Only %d of %d parts are known to have reached %s. %v", i, len(messages), d.label, err),
				Cause: skills.ErrUnclear,
			}
		case certain || errors.Is(err, errNotSent):
			return skills.Result{}, err
		default:
			return skills.Result{}, fmt.Errorf("%w: %w", skills.ErrUnclear, err)
		}
	}
	return d.receipt(first), nil
}

// deliver tries again only after Slack has said that it did not take the message.
func (c *Client) deliver(ctx context.Context, call *skills.Call, out gateways.Outgoing, handle string) (ts string, err error) {
	for {
		if out.File != nil {
			if _, out.File.Content, err = call.Files.Open(ctx, handle); err != nil {
				return "", &gateways.SendError{Err: err}
			}
		}
		ts, err = c.Send(ctx, out)
		refusal, ok := errors.AsType[*gateways.SendError](err)
		switch {
		case ok && refusal.Reason == gateways.BadMarkup && !out.Plain:
			out.Plain = true
		case ok && refusal.Reason == gateways.Throttled && wait(ctx, refusal.RetryAfter):
		default:
			return ts, err
		}
	}
}

// lookUpSend proves a send done by finding all its parts. Files count only after text that
// holds the call's key, since nothing else tells them from an earlier send of the same files.
func (c *Client) lookUpSend(ctx context.Context, call *skills.Call, in sendArgs) (skills.Result, bool, error) {
	d, messages, err := c.outgoing(ctx, call, in)
	if err != nil || len(d.parts) == 0 {
		return skills.Result{}, false, err
	}
	first, since := "", time.Now().Add(-lookupWindow)
	for _, out := range messages {
		out.Since = since
		ts, err := c.findSent(ctx, out)
		if ts == "" {
			return skills.Result{}, false, err
		}
		first = cmp.Or(first, ts)
		since = Time(first)
	}
	return d.receipt(first), true, nil
}

func (d delivery) receipt(ts string) skills.Result {
	if ts == "" {
		return skills.Text("Sent to %s.", d.label)
	}
	return skills.Text("Sent to %s (ts %s).", d.label, ts)
}
