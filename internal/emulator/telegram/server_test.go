package telegram

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"errand/internal/emulator"
)

type answer struct {
	OK          bool
	Description string
	Result      json.RawMessage
}

// post calls a method with pairs of names and values.
func post(t *testing.T, s *Server, method string, pairs ...string) (got answer) {
	t.Helper()
	form := url.Values{}
	for pair := range slices.Chunk(pairs, 2) {
		form.Set(pair[0], pair[1])
	}
	response, err := http.PostForm(s.url+"/bot"+Token+"/"+method, form)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(&got); err != nil {
		t.Fatal(err)
	}
	return got
}

func wantUpdates(t *testing.T, s *Server, offset int64, want ...string) (lastID int64) {
	t.Helper()
	var updates []struct {
		ID      int64 `json:"update_id"`
		Message message
	}
	if err := json.Unmarshal(post(t, s, "getUpdates", "offset", id(offset)).Result, &updates); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, u := range updates {
		got, lastID = append(got, u.Message.Text), u.ID
	}
	if !slices.Equal(got, want) {
		t.Fatalf("offset %d gave %q, want %q", offset, got, want)
	}
	return lastID
}

func TestUpdatesStayUntilConfirmedOrExpired(t *testing.T) {
	s := Start()
	defer s.Close()
	ana := s.NewUser("Ana")
	say := func(text string) { s.Say(s.Direct(ana), ana, emulator.Post{Text: text}) }
	say("one")
	say("two")
	last := wantUpdates(t, s, 0, "one", "two")
	s.Advance(-time.Minute) // However slow the machine, the next poll is a quick repeat.
	wantUpdates(t, s, 0, "one")
	wantUpdates(t, s, last, "two")
	wantUpdates(t, s, last+1)

	say("stale")
	s.Advance(8 * 24 * time.Hour)
	say("fresh")
	if next := wantUpdates(t, s, last+1, "fresh"); next > last {
		t.Errorf("the id after a quiet week is %d, want one below %d", next, last)
	}
}

func TestPrivacyModeHidesPlainMentions(t *testing.T) {
	s := Start()
	defer s.Close()
	s.SetPrivacy(true)
	ana := s.NewUser("Ana")
	group := s.NewGroup("Ops", true, ana)
	for _, text := range []string{"hello", "@errand_bot hello", "/help@other_bot", "/help@errand_bot"} {
		s.Say(group, ana, emulator.Post{Text: text})
	}
	wantUpdates(t, s, 0, "/help@errand_bot")
}

func TestFaultyRequestsAreRejectedAndRecorded(t *testing.T) {
	for want, test := range map[string]struct {
		args     []string
		needSpec bool
	}{
		"message text is empty":     {args: []string{"text", " \n"}},
		"message is too long":       {args: []string{"text", strings.Repeat("😀", 2049)}},
		"encoded in UTF-8":          {args: []string{"text", "\xff"}},
		"after the end of the text": {args: []string{"entities", `[{"type":"bold","offset":1,"length":9}]`}},
		"middle of a UTF-16 symbol": {args: []string{"entities", `[{"type":"bold","offset":0,"length":1}]`}},
		"link previews":             {args: []string{"link_preview_options", `{}`}},
		"BUTTON_DATA_INVALID": {args: []string{
			"reply_markup", `{"inline_keyboard":[[{"text":"Go","callback_data":"` + strings.Repeat("é", 33) + `"}]]}`,
		}},
		`unknown field "thread"`:  {args: []string{"thread", "4"}, needSpec: true},
		`"message_id" is require`: {args: []string{"reply_parameters", `{}`}, needSpec: true},
		"of type Integer":         {args: []string{"message_thread_id", "x"}, needSpec: true},
	} {
		t.Run(want, func(t *testing.T) {
			if test.needSpec && spec() == nil {
				t.Skip("the Bot API specification is not in ../shared/specs")
			}
			s := Start()
			defer s.Close()
			valid := []string{"chat_id", s.NewUser("Ana").ID, "text", "😀 hi", "link_preview_options", `{"is_disabled":true}`}
			if got := post(t, s, "sendMessage", valid...); !got.OK {
				t.Fatalf("a valid message got %q", got.Description)
			}
			got := post(t, s, "sendMessage", append(valid, test.args...)...)
			if got.OK || !strings.Contains(got.Description, want) || len(s.board.Violations()) != 1 {
				t.Errorf("got %q with violations %q", got.Description, s.board.Violations())
			}
		})
	}
}
