package slack_test

import (
	"slices"
	"strings"
	"testing"

	sdk "github.com/slack-go/slack"

	"errand/internal/emulator"
	"errand/internal/emulator/slack"
)

func start(t *testing.T) (*slack.Server, *sdk.Client, emulator.User, emulator.Room) {
	server := slack.Start()
	t.Cleanup(server.Close)
	ana := server.NewUser("Ana")
	api := sdk.New(server.Settings()["bot_token"], sdk.OptionAPIURL(server.Settings()["api_url"]))
	return server, api, ana, server.NewGroup("ops", false, ana)
}

func markdown(text string) sdk.MsgOption { return sdk.MsgOptionBlocks(sdk.NewMarkdownBlock("", text)) }

func section(kind, text string) sdk.MsgOption {
	return sdk.MsgOptionBlocks(sdk.NewSectionBlock(&sdk.TextBlockObject{Type: kind, Text: text}, nil, nil))
}

func TestRejectsWhatNoCorrectClientSends(t *testing.T) {
	server, api, ana, room := start(t)
	reply := server.Say(server.NewThread(room, ana, "parent"), ana, emulator.Post{Text: "reply"})
	hi := sdk.MsgOptionText("hi", false)
	_, own, err := api.PostMessage(room.Chat, hi)
	if err != nil {
		t.Fatal(err)
	}
	for i, c := range []struct {
		want    string
		options []sdk.MsgOption
	}{
		{"no_text", nil},
		{"invalid_blocks", []sdk.MsgOption{markdown(strings.Repeat("é", 12_001))}},
		{"invalid_blocks", []sdk.MsgOption{section("plain_text", strings.Repeat("x", 3_001))}},
		{"markdown_text_conflict", []sdk.MsgOption{hi, sdk.MsgOptionMarkdownText("hi")}},
		{"cannot_reply_to_message", []sdk.MsgOption{hi, sdk.MsgOptionTS(reply)}},
		{"msg_too_long", []sdk.MsgOption{sdk.MsgOptionUpdate(own), sdk.MsgOptionText(strings.Repeat("x", 4_001), false)}},
	} {
		_, _, _, err := api.SendMessage(room.Chat, c.options...)
		if err == nil || err.Error() != c.want || len(server.Board().Violations()) != i+1 {
			t.Errorf("got %v and %q, want %s", err, server.Board().Violations(), c.want)
		}
	}
}

func TestRejectsArgumentsThatTheReferenceLacks(t *testing.T) {
	if _, err := emulator.Spec("slack-methods.json"); err != nil {
		t.Skip("Slack's method reference is not beside the checkout")
	}
	_, api, _, room := start(t)
	_, _, _, err := api.UpdateMessage(room.Chat, "1700000000.000001", sdk.MsgOptionDisableMarkdown())
	if err == nil || err.Error() != "invalid_arguments" {
		t.Errorf("got %v", err)
	}
}

func TestPings(t *testing.T) {
	server, api, _, room := start(t)
	for i, c := range []struct {
		option sdk.MsgOption
		want   bool
	}{
		{sdk.MsgOptionText("<!channel>", false), true},
		{sdk.MsgOptionText("<!channel> @here", true), false},
		{sdk.MsgOptionCompose(sdk.MsgOptionText("@here", false), sdk.MsgOptionLinkNames(true)), true},
		{markdown("<!here|here>"), true},
		{markdown("&lt;!here&gt;"), false},
		{section("mrkdwn", "hi @everyone"), true},
		{section("plain_text", "<!everyone>"), false},
	} {
		_, ts, err := api.PostMessage(room.Chat, c.option)
		if shown, _ := server.Board().Find(room.Chat, ts); err != nil || shown.Pings != c.want {
			t.Errorf("case %d: pings = %v, error %v", i, shown.Pings, err)
		}
	}
}

func TestHistoryOmitsRepliesAndMetadata(t *testing.T) {
	server, api, ana, room := start(t)
	thread := server.NewThread(room, ana, "a < b, see https://example.com/?a=1&b=2.")
	reply := server.Say(thread, ana, emulator.Post{Text: "reply"})
	tag := sdk.MsgOptionMetadata(sdk.SlackMetadata{EventType: "sent", EventPayload: map[string]any{"id": "7"}})
	if _, _, err := api.PostMessage(room.Chat, sdk.MsgOptionText("own", false), tag); err != nil {
		t.Fatal(err)
	}
	page, err := api.GetConversationHistory(&sdk.GetConversationHistoryParameters{ChannelID: room.Chat})
	if err != nil {
		t.Fatal(err)
	}
	var texts []string
	for _, m := range page.Messages {
		texts = append(texts, m.Text)
	}
	if want := []string{"own", "a &lt; b, see <https://example.com/?a=1&amp;b=2>."}; !slices.Equal(texts, want) {
		t.Fatalf("got %q", texts)
	}
	if page.Messages[0].Metadata.EventPayload != nil || page.Messages[1].LatestReply != reply {
		t.Errorf("got %+v", page.Messages)
	}
}
