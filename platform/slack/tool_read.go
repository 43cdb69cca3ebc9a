package slack

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"errand/skills"
)

type readArgs struct {
	Channel string `json:"channel,omitempty" jsonschema:"#name, id or message link; default: this chat"`
	Thread  string `json:"thread,omitempty" jsonschema:"a message's ts, to read its thread"`
	Before  string `json:"before,omitempty" jsonschema:"a ts, to read older messages"`
	Limit   int    `json:"limit,omitempty" jsonschema:"default 30, at most 200"`
}

func (c *Client) runRead(ctx context.Context, call *skills.Call, in readArgs) (skills.Result, error) {
	if err := checkTS("before", in.Before); err != nil {
		return skills.Result{}, err
	}
	v, err := c.viewForReading(ctx, call)
	if err != nil {
		return skills.Result{}, err
	}
	chat, linked, err := v.findReadable(strings.TrimSpace(in.Channel))
	if err != nil {
		return skills.Result{}, err
	}
	thread, err := c.threadAt(ctx, chat.ID, cmp.Or(in.Thread, linked))
	if err != nil {
		return skills.Result{}, err
	}
	limit, where := min(cmp.Or(max(in.Limit, 0), 30), 200), chat.label()
	var messages []Message
	if thread != "" {
		where = "thread " + thread + " of " + where
		messages, err = c.Thread(ctx, chat.ID, thread, Span{Before: in.Before})
	} else {
		messages, err = take(c.History(ctx, chat.ID, Span{Before: in.Before}), limit+1)
	}
	if err != nil {
		return skills.Result{}, err
	}
	var shown []string
	older := ""
	if messages = InOrder(messages); len(messages) > limit {
		messages = messages[len(messages)-limit:]
		older = "There are older messages: pass before=" + messages[0].Timestamp + "."
	}
	for _, m := range messages {
		if Spoken(&m) {
			shown = append(shown, c.line(ctx, call, &m))
		}
	}
	heading := fmt.Sprintf("Messages in %s, oldest first:", where)
	return skills.Result{Text: lines(heading, cmp.Or(lines(shown...), "None."), older)}, nil
}

// line indents a message's further lines, so that its text cannot pass for another message.
func (c *Client) line(ctx context.Context, call *skills.Call, m *Message) string {
	text := c.Readable(ctx, Body(m))
	if shared, _ := c.Shared(ctx, m); shared != "" {
		text += " [shared from " + shared + "]"
	}
	for _, file := range m.Files {
		text += " [file: " + file.Name + "]"
	}
	if m.ReplyCount > 0 {
		text += fmt.Sprintf(" [replies: %d]", m.ReplyCount)
	}
	at := Time(m.Timestamp).In(cmp.Or(call.Asker.Zone, time.UTC)).Format("2006-01-02 15:04 MST")
	return strings.ReplaceAll(fmt.Sprintf("%s (ts %s) %s: %s", at, m.Timestamp, c.Author(ctx, m), strings.TrimSpace(text)), "\n", "\n  ")
}

type listArgs struct {
	Name string `json:"name,omitempty" jsonschema:"only names that contain this"`
}

func (c *Client) runList(ctx context.Context, call *skills.Call, in listArgs) (skills.Result, error) {
	const limit = 100
	v, err := c.viewForReading(ctx, call)
	if err != nil {
		return skills.Result{}, err
	}
	joined, notJoined, err := c.readable(ctx, v)
	if err != nil {
		return skills.Result{}, err
	}
	var rows []string
	for i, chat := range slices.Concat(joined, notJoined) {
		if !strings.Contains(strings.ToLower(chat.Title), strings.ToLower(in.Name)) {
			continue
		}
		row := fmt.Sprintf("%s (%s)", chat.Title, chat.ID)
		if !chat.public {
			row += ", private"
		}
		if i >= len(joined) {
			row += ", the bot needs an /invite"
		}
		if chat.purpose != "" {
			row += ": " + clip(strings.Join(strings.Fields(entities().Replace(chat.purpose)), " "), 100)
		}
		rows = append(rows, row)
	}
	if len(rows) > limit {
		rows = append(rows[:limit], fmt.Sprintf("There are %d more: narrow the list by name.", len(rows)-limit))
	}
	return skills.Result{Text: cmp.Or(lines(rows...), "No such channel may be read here.")}, nil
}
