package slack

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/slack-go/slack"

	"errand/skills"
)

const (
	maxHits      = 20
	searchPages  = 3
	searchPage   = 100
	scanChannels = 20
	scanMessages = 2 * HistoryPage
)

type searchArgs struct {
	Query   string `json:"query" jsonschema:"words that must all appear"`
	Channel string `json:"channel,omitempty" jsonschema:"#name or id, to search only there"`
}

type hit struct {
	chat    Chat
	message Message
}

func (c *Client) runSearch(ctx context.Context, call *skills.Call, in searchArgs) (skills.Result, error) {
	in.Channel = strings.TrimSpace(in.Channel)
	if strings.TrimSpace(in.Query) == "" {
		return skills.Result{}, &skills.Problem{What: "The query is empty.", Fix: "Give the words to look for."}
	}
	v, err := c.viewForReading(ctx, call)
	if err != nil {
		return skills.Result{}, err
	}
	search := c.searchIndex
	if c.config.UserToken == "" {
		search = c.scanHistory
	}
	hits, reach, err := search(ctx, v, in)
	if err != nil {
		return skills.Result{}, err
	}
	slices.SortFunc(hits, func(a, b hit) int { return strings.Compare(b.message.Timestamp, a.message.Timestamp) })
	var rows []string
	for _, found := range hits[:min(len(hits), maxHits)] {
		rows = append(rows, lines(found.chat.label()+" "+clip(c.line(ctx, call, &found.message), 500), found.message.Permalink))
	}
	if len(hits) > maxHits {
		rows = append(rows, "There are more matches: narrow the query.")
	}
	return skills.Result{Text: lines(reach, cmp.Or(lines(rows...), "No matches."))}, nil
}

// searchIndex sees all that the token's user can, so it tells nothing of what it leaves out, not even a count.
func (c *Client) searchIndex(ctx context.Context, v *view, in searchArgs) (hits []hit, reach string, err error) {
	holder, err := c.identify(ctx, userToken, c.user)
	if err != nil {
		return nil, "", err
	}
	own := v.call.Room.Direct && holder.UserID == v.call.Asker.Accounts[Name]
	reach = "Searched with the asker's own token."
	if !own {
		reach = fmt.Sprintf("Searched the asker's public channels that may be read here, among Slack's newest %d matches.", searchPages*searchPage)
	}
	query := in.Query
	if id, _ := idIn(in.Channel); id != "" {
		query += " in:<#" + id + ">"
	} else if in.Channel != "" {
		query += " in:#" + strings.TrimPrefix(in.Channel, "#")
	}
	for page, pages := 1, 1; page <= min(pages, searchPages) && len(hits) <= maxHits; page++ {
		found, err := readAs(ctx, c, userToken, func(ctx context.Context) (*sdk.SearchMessages, error) {
			return c.user.SearchMessagesContext(ctx, query, sdk.SearchParameters{Sort: "timestamp", SortDirection: "desc", Count: searchPage, Page: page})
		})
		if err != nil {
			return nil, "", err
		}
		pages = found.Pages
		for _, match := range found.Matches {
			// Whether a channel is public is the bot's own finding, not the search result's.
			if chat, _, err := v.findReadable(match.Channel.ID); own || err == nil && chat.public && match.Channel.ID != "" {
				hits = append(hits, hitOf(match))
			}
		}
	}
	return hits, reach, nil
}

func hitOf(match sdk.SearchMessage) hit {
	found := hit{chat: Chat{ID: match.Channel.ID}, message: Message{Msg: sdk.Msg{
		Timestamp: match.Timestamp, User: match.User, Username: match.Username, Permalink: match.Permalink,
		Text: match.Text, Blocks: match.Blocks, Attachments: match.Attachments,
	}}}
	if !IsDirect(match.Channel.ID) {
		found.chat.Title = "#" + match.Channel.Name
	}
	return found
}

func (c *Client) scanHistory(ctx context.Context, v *view, in searchArgs) (hits []hit, reach string, err error) {
	chats := make([]Chat, 1)
	if in.Channel != "" {
		chats[0], _, err = v.findReadable(in.Channel)
	} else {
		chats, _, err = c.readable(ctx, v)
	}
	if err != nil {
		return nil, "", err
	}
	words := strings.Fields(strings.ToLower(strings.ReplaceAll(in.Query, `"`, " ")))
	var scanned []string
	for _, chat := range chats[:min(len(chats), scanChannels)] {
		messages, err := take(c.History(ctx, chat.ID, Span{}), scanMessages)
		if err != nil {
			return nil, "", err
		}
		scanned = append(scanned, chat.label())
		for _, m := range messages {
			text := strings.ToLower(entities().Replace(Body(&m)))
			if Spoken(&m) && !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) }) {
				hits = append(hits, hit{chat, m})
			}
		}
	}
	reach = fmt.Sprintf("Full search needs SLACK_USER_TOKEN. This scanned only recent history, without thread replies: the last %d messages of %s.",
		scanMessages, cmp.Or(strings.Join(scanned, ", "), "no channel"))
	if len(chats) > scanChannels {
		reach += fmt.Sprintf(" It left out %d more channels: name one to scan it.", len(chats)-scanChannels)
	}
	return hits, reach, nil
}
