package discord

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"errand/skills"
)

const maxListed = 100

type readArgs struct {
	Channel string `json:"channel,omitempty" jsonschema:"name, id or link; default: this chat"`
	Limit   int    `json:"limit,omitempty" jsonschema:"default 20, at most 100"`
	Before  string `json:"before,omitempty" jsonschema:"a message id, to read further back"`
}

func (c *Client) read(ctx context.Context, call *skills.Call, in readArgs) (skills.Result, error) {
	ref := strings.TrimSpace(in.Channel)
	if ref == "" && call.Room.Gateway == Name {
		ref = cmp.Or(call.Room.Thread, call.Room.Chat)
	}
	switch {
	case ref == "":
		return skills.Result{}, &skills.Problem{What: "This chat is not on Discord.", Fix: "Name a channel."}
	case in.Limit < 0 || in.Limit > PageSize:
		return skills.Result{}, &skills.Problem{What: "limit must be from 1 to 100.", Fix: "Read further back with before."}
	case in.Before != "" && !IsID(in.Before):
		return skills.Result{}, &skills.Problem{What: "before is not a message id.", Fix: "Use the one that ends the last result."}
	}
	at, err := c.readable(ctx, call, ref)
	if err != nil {
		return skills.Result{}, err
	}
	limit := cmp.Or(in.Limit, 20)
	page, err := c.Before(ctx, at.ID, in.Before, limit)
	if err != nil {
		return skills.Result{}, err
	}
	var lines []string
	for _, m := range page {
		if m.IsNotice() {
			continue
		}
		text := m.Text(at.guild, "")
		if forwarded := m.Forwarded(at.guild); forwarded != "" {
			text = JoinLines(text, "[forwarded] "+forwarded)
		}
		// The indent keeps a message from posing as the next one.
		text = strings.ReplaceAll(JoinLines(text, m.extras()), "\n", "\n  ")
		when := m.Timestamp.In(cmp.Or(call.Asker.Zone, time.UTC)).Format("2006-01-02 15:04")
		lines = append(lines, fmt.Sprintf("%s %s: %s", when, m.Author.Name(), text))
	}
	if len(page) == limit {
		lines = append(lines, fmt.Sprintf("There may be older messages: before=%s", page[0].ID))
	}
	if len(lines) == 0 {
		return skills.Text("No messages in %s.", at.title()), nil
	}
	return skills.Text("Messages in %s, oldest first:\n%s", at.title(), strings.Join(lines, "\n")), nil
}

func (c *Client) readable(ctx context.Context, call *skills.Call, ref string) (spot, error) {
	s, err := c.survey(ctx, call)
	if err != nil {
		return spot{}, err
	}
	at, err := s.locate(ctx, ref)
	if err == nil {
		err = s.mayRead(at, ref)
	}
	switch {
	case err != nil:
		return spot{}, err
	case !at.HasMessages():
		return spot{}, noMessages(at)
	case !has(at.botMay, toRead(at.Channel)): // Discord would answer with an empty page.
		return spot{}, &skills.Problem{
			What: fmt.Sprintf("The bot may not read the history of %s.", at.title()),
			Fix:  "Give its role Read Message History there.",
		}
	}
	return at, nil
}

func noMessages(at spot) error {
	return &skills.Problem{What: at.title() + " holds only threads or channels.", Fix: "Name one of them, from discord_list_channels."}
}

type listArgs struct {
	Query string `json:"query,omitempty" jsonschema:"part of a name"`
}

func (c *Client) listChannels(ctx context.Context, call *skills.Call, in listArgs) (skills.Result, error) {
	s, err := c.survey(ctx, call)
	if err != nil {
		return skills.Result{}, err
	}
	query := strings.ToLower(strings.TrimPrefix(strings.TrimSpace(in.Query), "#"))
	spots, err := s.visible(ctx, func(c Channel) bool { return strings.Contains(strings.ToLower(c.Name), query) })
	if err != nil {
		return skills.Result{}, err
	}
	spots = slices.DeleteFunc(spots, func(at spot) bool { return s.mayRead(at, "") != nil })
	var lines []string
	for i, at := range spots[:min(len(spots), maxListed)] {
		if i == 0 || at.guild != spots[i-1].guild {
			lines = append(lines, fmt.Sprintf("Server %q:", at.guild.Name))
		}
		line := at.title()
		if parent, _ := at.guild.Channel(at.ParentID); at.IsThread() {
			line += " in #" + parent.Name
		} else if at.IsForum() {
			line += ", a forum"
		}
		lines = append(lines, fmt.Sprintf("- %s (%s)", line, at.ID))
	}
	if len(spots) > maxListed {
		lines = append(lines, fmt.Sprintf("%d more: narrow it with query.", len(spots)-maxListed))
	}
	if len(spots) == 0 {
		lines = append(lines, "No channels found.")
	}
	if !call.Room.Direct {
		lines = append(lines, "Any that not everyone here can read are left out.")
	}
	return skills.Result{Text: strings.Join(lines, "\n")}, nil
}
