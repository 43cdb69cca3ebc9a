package telegram

import (
	"context"
	"strconv"
	"time"
)

// Me returns the bot's own account.
func (c *Client) Me(ctx context.Context) (me User, err error) {
	err = c.call(ctx, "getMe", nil, &me)
	return me, err
}

// Updates makes Telegram forget the updates below offset, and returns the next ones.
// If there are none, it waits that long for one.
func (c *Client) Updates(ctx context.Context, offset int64, wait time.Duration) (batch []Update, err error) {
	const grace = 15 * time.Second
	args := params{
		"timeout": strconv.Itoa(int(wait.Seconds())),
		// Telegram remembers this from whichever program polled last.
		"allowed_updates": `["message","callback_query"]`,
	}
	args.AddNonZero64("offset", offset)
	err = c.request(ctx, wait+grace, "getUpdates", args, &batch)
	return batch, err
}

// AnswerClick stops the spinner on a button.
func (c *Client) AnswerClick(ctx context.Context, clickID string) error {
	return c.call(ctx, "answerCallbackQuery", params{"callback_query_id": clickID}, nil)
}

// A Command is a line of the bot's menu.
type Command struct {
	Name        string `json:"command"` // without the slash
	Description string `json:"description"`
}

// SetMenu replaces the commands that Telegram offers when someone types a slash.
func (c *Client) SetMenu(ctx context.Context, menu []Command) error {
	return c.call(ctx, "setMyCommands", params{"commands": encode(menu)}, nil)
}
