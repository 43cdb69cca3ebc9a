package slack

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	sdk "github.com/slack-go/slack"
)

// HistoryPage is how many messages one request of History brings.
const HistoryPage = 100

// A Message is as Slack gives it. Its Timestamp is its id, and ids compare in order of time.
type Message = sdk.Message

// TS writes a time as Slack does.
func TS(t time.Time) string { return fmt.Sprintf("%010d.%06d", t.Unix(), t.Nanosecond()/1000) }

// Time is the inverse of TS.
func Time(ts string) time.Time {
	micros, _ := strconv.ParseInt(strings.Replace(ts, ".", "", 1), 10, 64)
	return time.UnixMicro(micros)
}

// ThreadOf is empty for a top-level message, also once it has replies and names itself as their thread.
func ThreadOf(m *Message) string {
	if m.ThreadTimestamp == m.Timestamp {
		return ""
	}
	return m.ThreadTimestamp
}

// Spoken tells what a person or an app wrote from edits, joins and other notices.
func Spoken(m *Message) bool {
	return slices.Contains([]string{"", "file_share", "thread_broadcast", "me_message", "bot_message"}, m.SubType)
}

// FromApp reports that no person wrote a message.
func FromApp(m *Message) bool { return m.BotID != "" || m.User == "" || m.User == slackbot }

// InOrder sorts messages oldest first, each once.
func InOrder(messages []Message) []Message {
	slices.SortStableFunc(messages, func(a, b Message) int { return strings.Compare(a.Timestamp, b.Timestamp) })
	return slices.CompactFunc(messages, func(a, b Message) bool { return a.Timestamp == b.Timestamp })
}

// A Span lies between two ts, and holds neither. An empty one is no bound.
type Span struct{ After, Before string }

// History yields a chat's top-level messages, newest first.
func (c *Client) History(ctx context.Context, chat string, span Span) iter.Seq2[Message, error] {
	return paged(ctx, c, func(ctx context.Context, cursor string) ([]Message, string, error) {
		page, err := c.bot.GetConversationHistoryContext(ctx, &sdk.GetConversationHistoryParameters{
			ChannelID: chat, Oldest: span.After, Latest: span.Before, Cursor: cursor, Limit: HistoryPage, IncludeAllMetadata: true,
		})
		if err != nil {
			return nil, "", err
		}
		return page.Messages, page.ResponseMetaData.NextCursor, nil
	})
}

// Thread returns a thread's opening message and its replies within span, oldest first.
func (c *Client) Thread(ctx context.Context, chat, thread string, span Span) ([]Message, error) {
	messages, err := take(paged(ctx, c, func(ctx context.Context, cursor string) ([]Message, string, error) {
		page, _, next, err := c.bot.GetConversationRepliesContext(ctx, &sdk.GetConversationRepliesParameters{
			ChannelID: chat, Timestamp: thread, Oldest: span.After, Latest: span.Before, Cursor: cursor, Limit: maxPage, IncludeAllMetadata: true,
		})
		return page, next, err
	}), 0)
	return InOrder(messages), err
}
