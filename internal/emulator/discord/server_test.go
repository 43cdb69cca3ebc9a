package discord

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/bwmarrin/discordgo"
	"github.com/gorilla/websocket"

	"errand/internal/emulator"
)

type redirect string

func (host redirect) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.URL.Scheme, r.URL.Host = "http", string(host)
	return http.DefaultTransport.RoundTrip(r)
}

// start returns a server, a stock discordgo session for it, and a channel with one person.
func start(t *testing.T) (*Server, *discordgo.Session, emulator.Room, emulator.User) {
	s := Start()
	t.Cleanup(s.Close)
	bot, _ := discordgo.New("Bot " + s.token)
	bot.Client, bot.ShouldReconnectOnError, bot.SyncEvents = &http.Client{Transport: redirect(s.host)}, false, true
	ana := s.NewUser("Ana")
	return s, bot, s.NewGroup("general", false, ana), ana
}

func post(bot *discordgo.Session, room emulator.Room, body string) (code int) {
	_, err := bot.Request(http.MethodPost, discordgo.EndpointChannelMessages(room.Chat), json.RawMessage(body))
	if refused, ok := errors.AsType[*discordgo.RESTError](err); ok {
		return refused.Message.Code
	} else if err != nil {
		return -1
	}
	return 0
}

func TestRejectsAndRecordsBadMessages(t *testing.T) {
	s, bot, room, _ := start(t)
	button := `{"type":2,"style":1,"label":"a","custom_id":"a"}`
	cases := map[string]int{
		`{"content":" "}`: 50006,
		`{"content":"` + strings.Repeat("😀", 1001) + `"}`:                                        50035,
		`{"content":"a","nonce":"` + strings.Repeat("n", 26) + `"}`:                              50035,
		`{"content":"a","flags":8192}`:                                                           50159,
		`{"content":"a","components":[{"type":1,"components":[` + button + `,` + button + `]}]}`: 50035,
	}
	for body, want := range cases {
		if got := post(bot, room, body); got != want {
			t.Errorf("%.60s: code %d, want %d", body, got, want)
		}
	}
	if got := s.Board().Violations(); len(got) != len(cases) || len(s.Board().Messages(room)) > 0 {
		t.Errorf("violations %q, messages %v", got, s.Board().Messages(room))
	}
}

func TestChecksRequestsAgainstTheSpecification(t *testing.T) {
	if spec() == nil {
		t.Skip("Discord's OpenAPI document is not in ../shared/specs")
	}
	_, bot, room, _ := start(t)
	for _, body := range []string{`{"content":"a","colour":1}`, `{"content":"a","allowed_mentions":{"parse":["nobody"]}}`} {
		if got := post(bot, room, body); got != 50035 {
			t.Errorf("%s: code %d", body, got)
		}
	}
}

func TestPingsAndNonces(t *testing.T) {
	s, bot, room, _ := start(t)
	quiet := `{"content":"@everyone","allowed_mentions":{"parse":[]},"nonce":"n","enforce_nonce":true}`
	post(bot, room, `{"content":"@everyone https://example.com"}`)
	post(bot, room, quiet)
	post(bot, room, quiet)
	got := s.Board().Messages(room)
	if len(got) != 2 || !got[0].Pings || got[1].Pings || s.Unfurled() != 1 {
		t.Fatalf("got %+v, %d previews", got, s.Unfurled())
	}
	if _, err := bot.Request(http.MethodPatch, discordgo.EndpointChannelMessage(room.Chat, got[1].ID), json.RawMessage(`{"content":"@here"}`)); err != nil {
		t.Fatal(err)
	}
	s.ExpireNonces()
	post(bot, room, quiet)
	if got = s.Board().Messages(room); len(got) != 3 || !got[1].Pings {
		t.Errorf("after an edit without allowed_mentions and a late repeat: %+v", got)
	}
}

func TestHistoryPages(t *testing.T) {
	s, bot, room, ana := start(t)
	var ids []string
	for i := range 5 {
		ids = append(ids, s.Say(room, ana, emulator.Post{Text: fmt.Sprint(i)}))
	}
	check := func(before, after string, want ...string) {
		t.Helper()
		page, err := bot.ChannelMessages(room.Chat, 2, before, after, "")
		var got []string
		for _, m := range page {
			got = append(got, m.Content)
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
	check("", "", "4", "3")
	check(ids[3], "", "2", "1")
	check("", ids[0], "2", "1")
	s.Set(Options{NoContentIntent: true})
	check("", "", "", "")
	s.Overwrite(room, s.Everyone(), 0, History)
	check("", "")
}

func TestGatewayDeliversOnlyWhatFollowsIdentify(t *testing.T) {
	s, bot, room, ana := start(t)
	heard := make(chan string, 2)
	bot.AddHandler(func(_ *discordgo.Session, m *discordgo.MessageCreate) { heard <- m.Content })
	bot.Identify.Intents = 37377

	s.Set(Options{NoContentIntent: true})
	if err := bot.Open(); !websocket.IsCloseError(err, 4014) {
		t.Fatalf("without the intent: %v", err)
	}
	s.Set(Options{})
	s.Say(room, ana, emulator.Post{Text: "early"})
	if err := bot.Open(); err != nil {
		t.Fatal(err)
	}
	s.Say(room, ana, emulator.Post{Text: "hi", Mention: true})
	if got, want := <-heard, "<@"+s.Bot().ID+"> hi"; got != want || s.Board().Connects() != 1 {
		t.Errorf("heard %q after %d connects, want %q", got, s.Board().Connects(), want)
	}
}
