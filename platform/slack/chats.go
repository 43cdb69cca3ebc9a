package slack

import (
	"context"
	"strings"

	sdk "github.com/slack-go/slack"
)

// A Chat is a channel, a group DM or a direct chat.
type Chat struct {
	ID    string
	Title string // "#general"; empty for a direct chat

	purpose string
	public  bool
	shared  bool // with another workspace, now or soon
}

// IsDirect reports whether a chat is one person's with the bot. A group DM is not.
func IsDirect(chat string) bool { return strings.HasPrefix(chat, "D") }

func chatOf(channel *sdk.Channel) Chat {
	chat := Chat{
		ID:      channel.ID,
		purpose: channel.Purpose.Value,
		public:  !channel.IsPrivate && !channel.IsMpIM && !IsDirect(channel.ID),
		shared:  channel.IsShared || channel.IsExtShared || channel.IsOrgShared || channel.IsPendingExtShared,
	}
	if !IsDirect(channel.ID) {
		chat.Title = "#" + channel.Name
	}
	return chat
}

// Chat looks up one chat. The answer may be a few minutes old.
func (c *Client) Chat(ctx context.Context, id string) (Chat, error) {
	return c.chats.get(id, func() (Chat, error) {
		channel, err := read(ctx, c, func(ctx context.Context) (*sdk.Channel, error) {
			return c.bot.GetConversationInfoContext(ctx, &sdk.GetConversationInfoInput{ChannelID: id})
		})
		if err != nil {
			return Chat{}, err
		}
		return chatOf(channel), nil
	})
}

// ChatsOf lists the chats that a user is in now. Of the private ones, Slack shows those that the bot is in too.
func (c *Client) ChatsOf(ctx context.Context, user string) (chats []Chat, err error) {
	for channel, err := range paged(ctx, c, func(ctx context.Context, cursor string) ([]sdk.Channel, string, error) {
		return c.bot.GetConversationsForUserContext(ctx, &sdk.GetConversationsForUserParameters{
			UserID: user, Cursor: cursor, Limit: maxPage, ExcludeArchived: true,
			Types: []string{"public_channel", "private_channel", "mpim", "im"},
		})
	}) {
		if err != nil {
			return nil, err
		}
		chat := chatOf(&channel)
		c.chats.put(chat.ID, chat)
		chats = append(chats, chat)
	}
	return chats, nil
}

// Direct opens the bot's direct chat with a user.
func (c *Client) Direct(ctx context.Context, user string) (chat string, err error) {
	if !isUserID(user) { // a list of ids would open a group DM
		return "", refuse("That is no Slack user id.", "An id looks like U012AB3CD.")
	}
	err = c.write(ctx, func(ctx context.Context) error {
		channel, _, _, err := c.bot.OpenConversationContext(ctx, &sdk.OpenConversationParameters{Users: []string{user}})
		if channel != nil {
			chat = channel.ID
		}
		return err
	})
	return chat, err
}

// onlyMembers reports whether everyone in a chat can read the workspace's public channels.
func (c *Client) onlyMembers(ctx context.Context, id string) (bool, error) {
	chat, err := c.Chat(ctx, id)
	if err != nil || chat.shared {
		return false, err
	}
	users, err := take(paged(ctx, c, func(ctx context.Context, cursor string) ([]string, string, error) {
		return c.bot.GetUsersInConversationContext(ctx, &sdk.GetUsersInConversationParameters{ChannelID: id, Cursor: cursor, Limit: maxPage})
	}), 0)
	if err == nil && len(users) > 20 {
		_, err = c.People(ctx) // one listing fills the cache for all of them
	}
	if err != nil {
		return false, err
	}
	for _, user := range users {
		if found, err := c.account(ctx, user); err != nil || found.person && !found.Member {
			return false, err
		}
	}
	return true, nil
}
