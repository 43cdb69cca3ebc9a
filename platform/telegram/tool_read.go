package telegram

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"errand/gateways"
	"errand/skills"
)

const (
	defaultLimit = 20
	maxLimit     = 200
)

type readArgs struct {
	Chat  string `json:"chat,omitempty" jsonschema:"group title or chat id; leave out to list chats"`
	Limit int    `json:"limit,omitempty" jsonschema:"default 20, at most 200"`
}

func (k toolkit) readTool() skills.Tool {
	return skills.NewTool(skills.Def[readArgs]{
		Name: "telegram_read_updates", Effect: skills.Read,
		Description: "Read a Telegram chat's latest messages, or list the asker's chats.",
		Run: func(ctx context.Context, call *skills.Call, in readArgs) (skills.Result, error) {
			if in.Limit < 0 || in.Limit > maxLimit {
				return skills.Result{}, &skills.Problem{What: fmt.Sprintf("limit must be from 1 to %d.", maxLimit)}
			}
			limit := cmp.Or(in.Limit, defaultLimit)
			if strings.TrimSpace(in.Chat) == "" {
				return k.listChats(ctx, call, limit)
			}
			return k.readChat(ctx, call, in.Chat, limit)
		},
	})
}

func (k toolkit) listChats(ctx context.Context, call *skills.Call, limit int) (skills.Result, error) {
	if call.Asker.Accounts[name] == "" {
		return skills.Result{}, errNoAccount
	}
	known, err := k.log.Chats(ctx, name)
	if err != nil {
		return skills.Result{}, err
	}
	var lines []string
	for _, newest := range known {
		c := chatOf(newest)
		if mayRead(call, c) != nil {
			continue
		}
		if in, err := k.hasAsker(ctx, call, c); err != nil {
			return skills.Result{}, err
		} else if !in {
			continue
		}
		if len(lines) == limit {
			lines = append(lines, "There are more chats: raise limit.")
			break
		}
		lines = append(lines, fmt.Sprintf("%s, last active %s", c, when(call, newest)))
	}
	return skills.Result{Text: cmp.Or(strings.Join(lines, "\n"), "There is no Telegram chat that the asker can read from here.")}, nil
}

func (k toolkit) readChat(ctx context.Context, call *skills.Call, query string, limit int) (skills.Result, error) {
	c, err := k.resolve(ctx, call, query, k.hasAsker)
	if err != nil {
		return skills.Result{}, err
	}
	if err := mayRead(call, c); err != nil {
		return skills.Result{}, err
	}
	messages, err := k.log.Recent(ctx, name, c.id, limit+1)
	if err != nil {
		return skills.Result{}, err
	}
	if len(messages) == 0 {
		return skills.Text("I have seen no messages in %s.", c), nil
	}
	lines := []string{c.String() + ", oldest first:"}
	if len(messages) > limit {
		messages, lines = messages[1:], append(lines, "(There are earlier messages.)")
	}
	for _, m := range messages {
		lines = append(lines, describe(call, m))
	}
	return skills.Result{Text: strings.Join(lines, "\n")}, nil
}

func when(call *skills.Call, m gateways.Event) string {
	return m.At.In(cmp.Or(call.Asker.Zone, time.UTC)).Format("2006-01-02 15:04")
}

func describe(call *skills.Call, m gateways.Event) string {
	words := []string{when(call, m), m.From.Name + ":"}
	add := func(format, value string) {
		if value != "" {
			words = append(words, fmt.Sprintf(format, value))
		}
	}
	add("[topic %s]", m.Place.Thread)
	add("[quoting %s]", m.Quoted)
	add("%s", m.Text)
	for _, file := range m.Files {
		add("[file %s]", file.Name)
	}
	add("[%s]", m.Unreadable)
	// Indenting keeps a message's own lines from passing for other people's messages.
	return strings.ReplaceAll(strings.Join(words, " "), "\n", "\n  ")
}
