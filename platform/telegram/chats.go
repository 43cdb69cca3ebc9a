package telegram

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"errand/gateways"
	"errand/skills"
)

// A chat is one that a tool can name.
type chat struct {
	id    string
	title string // a group's title or a person's name; empty if the bot has seen nothing there
}

func chatOf(newest gateways.Event) chat {
	if newest.Direct {
		return chat{newest.Place.Chat, newest.From.Name}
	}
	return chat{newest.Place.Chat, newest.ChatTitle}
}

// String shows the id too, since anyone can take any name.
func (c chat) String() string {
	kind := "direct chat"
	if isGroup(c.id) {
		kind = "group"
	}
	return strings.TrimSpace(fmt.Sprintf("%s (%s %s)", c.title, kind, c.id))
}

// named returns the chats that an id, a title, a person's name or "me" can mean.
func (k toolkit) named(ctx context.Context, call *skills.Call, query string) (found []chat, err error) {
	if query = strings.TrimSpace(query); strings.EqualFold(query, "me") {
		if query = call.Asker.Accounts[name]; query == "" {
			return nil, errNoAccount
		}
	}
	known, err := k.log.Chats(ctx, name)
	if err != nil {
		return nil, err
	}
	// An id is never matched as a name: someone could call themselves by another's id.
	if number, err := strconv.ParseInt(query, 10, 64); err == nil {
		c := chat{id: strconv.FormatInt(number, 10)}
		if at := slices.IndexFunc(known, func(e gateways.Event) bool { return e.Place.Chat == c.id }); at >= 0 {
			c = chatOf(known[at])
		}
		return []chat{c}, nil
	}
	for _, newest := range known {
		c := chatOf(newest)
		firstName, _, _ := strings.Cut(c.title, " ")
		if query != "" && (strings.EqualFold(c.title, query) || newest.Direct && strings.EqualFold(firstName, query)) {
			found = append(found, c)
		}
	}
	return found, nil
}

// resolve picks the one chat of that name that the asker can reach.
// Its error is the same for a chat that is out of reach as for one that does not exist.
func (k toolkit) resolve(ctx context.Context, call *skills.Call, query string, reachable func(context.Context, *skills.Call, chat) (bool, error)) (chat, error) {
	candidates, err := k.named(ctx, call, query)
	if err != nil {
		return chat{}, err
	}
	var found chat
	var choices []string
	for _, c := range candidates {
		if ok, err := reachable(ctx, call, c); err != nil {
			return chat{}, err
		} else if ok {
			found, choices = c, append(choices, c.String())
		}
	}
	switch {
	case len(choices) == 1:
		return found, nil
	case len(choices) > 1 && !call.Room.Direct: // The choices would name the asker's other chats to this room.
		return chat{}, &skills.Problem{What: fmt.Sprintf("Several chats are named %q.", query), Fix: "Give the id, or ask in a direct chat with me."}
	case len(choices) > 1:
		return chat{}, &skills.Problem{What: fmt.Sprintf("%q could be %s.", query, strings.Join(choices, " or ")), Fix: "Give the id."}
	case call.Asker.Accounts[name] == "":
		return chat{}, errNoAccount
	}
	return chat{}, &skills.Problem{
		What: fmt.Sprintf("I know no Telegram chat %q that the asker is in.", query),
		Fix:  "telegram_read_updates without a chat lists them.",
	}
}

var errNoAccount = &skills.Problem{
	What: "I do not know the asker's Telegram account, so I cannot tell which chats they are in.",
	Fix:  "They can connect it with /link.",
}

// hasAsker asks Telegram each time, so that whoever leaves a group loses it at once.
func (k toolkit) hasAsker(ctx context.Context, call *skills.Call, c chat) (bool, error) {
	account := call.Asker.Accounts[name]
	switch {
	case call.Room.Gateway == name && call.Room.Chat == c.id:
		return true, nil
	case account == "" || !isGroup(c.id):
		return c.id == account, nil
	}
	var member struct {
		Status   string `json:"status"`
		IsMember bool   `json:"is_member"` // for someone who is restricted
	}
	err := k.client.call(ctx, "getChatMember", params{"chat_id": c.id, "user_id": account}, &member)
	if failedFor(err, gateways.Refused) || failedFor(err, gateways.Moved) {
		return false, nil
	}
	if err != nil {
		// Only this question's outcome is unclear, not that of the tool which asked it.
		return false, &skills.Problem{What: "I could not ask who is in that chat. " + err.Error()}
	}
	return member.IsMember || member.Status == "creator" || member.Status == "administrator" || member.Status == "member", nil
}

// mayRead applies the rule for reading to a chat that the asker is in.
// No group counts as public: its readers need not be those of another.
func mayRead(call *skills.Call, c chat) error {
	return call.MayRead(skills.Chat{Gateway: name, ID: c.id, Name: "that chat", HasAsker: true})
}
