package slack

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"errand/skills"
)

// Name is the id of both the skill and the gateway.
const Name = "slack"

// A view is the workspace as one call may see it. Membership is asked afresh for each call.
type view struct {
	call  *skills.Call
	chats []Chat // the asker's
	// membersOnly means that all who see the call's room can read public channels.
	membersOnly bool
}

func (c *Client) viewOf(ctx context.Context, call *skills.Call) (*view, error) {
	if err := c.checkForm(botToken); err != nil {
		return nil, err
	}
	asker := call.Asker.Accounts[Name]
	if asker == "" {
		// No chat has an empty id, so this is the rule's own refusal of an unknown account.
		return nil, call.MayRead(skills.Chat{Gateway: Name})
	}
	chats, err := c.ChatsOf(ctx, asker)
	// Whatever Slack lists, the asker is in the room in which they ask.
	if err == nil && call.Room.Gateway == Name && !slices.ContainsFunc(chats, func(chat Chat) bool { return chat.ID == call.Room.Chat }) {
		var room Chat
		room, err = c.Chat(ctx, call.Room.Chat)
		chats = append(chats, room)
	}
	return &view{call: call, chats: chats}, err
}

// viewForReading also learns who will see the answer.
func (c *Client) viewForReading(ctx context.Context, call *skills.Call) (*view, error) {
	v, err := c.viewOf(ctx, call)
	if err == nil && call.Room.Gateway == Name && !call.Room.Direct {
		v.membersOnly, err = c.onlyMembers(ctx, call.Room.Chat)
	}
	return v, err
}

// find looks among the asker's chats alone, so that it cannot reveal which others exist.
// An empty name is the call's own room. ts is set if the name is a link to a message.
func (v *view) find(name string) (chat Chat, ts string, err error) {
	id, ts := idIn(name)
	if name == "" {
		if v.call.Room.Gateway != Name {
			return Chat{}, "", &skills.Problem{What: "No Slack channel was named.", Fix: "Name one, such as #general."}
		}
		id = v.call.Room.Chat
	}
	title := "#" + strings.TrimPrefix(name, "#")
	at := slices.IndexFunc(v.chats, func(chat Chat) bool {
		return chat.ID == cmp.Or(id, name) || strings.EqualFold(chat.Title, title)
	})
	if at < 0 {
		return Chat{}, "", &skills.Problem{
			What: fmt.Sprintf("The asker is not in %s, or the bot cannot see it.", cmp.Or(name, id)),
			Fix:  "Both must be in it. slack_list_channels shows the choices.",
		}
	}
	return v.chats[at], ts, nil
}

func (v *view) mayRead(chat Chat) error {
	return v.call.MayRead(skills.Chat{
		Gateway: Name, ID: chat.ID, Name: chat.label(),
		Public:   chat.public && v.membersOnly,
		HasAsker: slices.ContainsFunc(v.chats, func(own Chat) bool { return own.ID == chat.ID }),
	})
}

func (v *view) findReadable(name string) (chat Chat, ts string, err error) {
	if chat, ts, err = v.find(name); err != nil {
		return Chat{}, "", err
	}
	// The refusal appears in this room, so it repeats the name as it was given.
	named := chat
	named.Title = name
	return chat, ts, v.mayRead(named)
}

func (chat Chat) label() string { return cmp.Or(chat.Title, "a direct chat") }

// readable splits the channels that may be read here by whether the bot is in them.
func (c *Client) readable(ctx context.Context, v *view) (joined, notJoined []Chat, err error) {
	own, err := c.ChatsOf(ctx, "")
	for _, chat := range v.chats {
		switch {
		case IsDirect(chat.ID) || v.mayRead(chat) != nil:
		case slices.ContainsFunc(own, func(other Chat) bool { return other.ID == chat.ID }):
			joined = append(joined, chat)
		default:
			notJoined = append(notJoined, chat)
		}
	}
	return joined, notJoined, err
}
