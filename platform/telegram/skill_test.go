package telegram

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"errand/gateways"
	"errand/internal/emulator"
	fake "errand/internal/emulator/telegram"
	"errand/internal/markdown"
	"errand/skills"
)

// memoryLog holds events, oldest first.
type memoryLog []gateways.Event

func (l *memoryLog) Chats(context.Context, string) (newest []gateways.Event, _ error) {
	for _, event := range slices.Backward(*l) {
		if !slices.ContainsFunc(newest, func(e gateways.Event) bool { return e.Place.Chat == event.Place.Chat }) {
			newest = append(newest, event)
		}
	}
	return newest, nil
}

func (l *memoryLog) Recent(_ context.Context, _, chat string, limit int) ([]gateways.Event, error) {
	found := slices.DeleteFunc(slices.Clone(*l), func(e gateways.Event) bool { return e.Place.Chat != chat })
	return found[max(0, len(found)-limit):], nil
}

// memoryFiles maps a handle, which is the name too, to content.
type memoryFiles struct {
	skills.Files
	content map[string]string
}

func (f memoryFiles) Open(_ context.Context, handle string) (skills.File, io.Reader, error) {
	content, ok := f.content[handle]
	if !ok {
		return skills.File{}, nil, errors.New("no such file")
	}
	return skills.File{Handle: handle, Name: handle, Size: int64(len(content))}, strings.NewReader(content), nil
}

// A team is Ana and Ben. Both are in Ops, and only Ben is in Board. Ana asks, in her direct chat.
type team struct {
	*fake.Server
	t          *testing.T
	skill      skills.Skill
	log        memoryLog
	call       skills.Call
	ana, ben   emulator.User
	ops, board emulator.Room
}

func newTeam(t *testing.T) *team {
	t.Parallel()
	w := &team{Server: fake.Start(), t: t}
	t.Cleanup(func() {
		w.Close()
		if violations := w.Board().Violations(); len(violations) > 0 {
			t.Errorf("faulty requests: %q", violations)
		}
	})
	w.skill = Skill(New(Config{Token: fake.Token, APIURL: w.Settings()["api_url"]}), &w.log)
	w.ana, w.ben = w.NewUser("Ana"), w.NewUser("Ben Oh")
	w.ops, w.board = w.NewGroup("Ops", false, w.ana, w.ben), w.NewGroup("Board", true, w.ben)
	w.record(w.ops, "Ops", w.ben, "deploy at noon")
	w.record(w.board, "Board", w.ben, "confidential")
	w.record(w.Direct(w.ben), "", w.ben, "confidential")
	w.record(w.Direct(w.ana), "", w.ana, "hello")
	w.call = skills.Call{
		Asker: skills.Person{Zone: time.FixedZone("", 2*60*60), Accounts: map[string]string{name: w.ana.ID}},
		Room:  skills.Room{Gateway: name, Chat: w.ana.ID, Direct: true},
		Files: memoryFiles{content: map[string]string{"a.csv": "a,b", "empty.txt": ""}},
	}
	return w
}

func (w *team) record(in emulator.Room, title string, by emulator.User, text string) *gateways.Event {
	w.log = append(w.log, gateways.Event{
		Place: gateways.Place{Gateway: name, Chat: in.Chat}, Direct: title == "", ChatTitle: title,
		From: gateways.Sender{ID: by.ID, Name: by.Name}, At: time.Date(2026, 3, 4, 9, 30, 0, 0, time.UTC), Text: text,
	})
	return &w.log[len(w.log)-1]
}

func (w *team) bind(tool string, args any) skills.Bound {
	w.t.Helper()
	at := slices.IndexFunc(w.skill.Tools, func(t skills.Tool) bool { return t.Name == tool })
	bound, err := w.skill.Tools[at].Bind(&w.call, json.RawMessage(encode(args)))
	if err != nil {
		w.t.Fatal(err)
	}
	return bound
}

func (w *team) send(args sendArgs) error {
	_, err := w.bind("telegram_send", args).Run(w.t.Context())
	return err
}

// read returns the result, or the error's text.
func (w *team) read(args readArgs) string {
	result, err := w.bind("telegram_read_updates", args).Run(w.t.Context())
	if err != nil {
		return err.Error()
	}
	return result.Text
}

func wantError(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got %v, want an error with %q", err, phrase)
	}
}

func TestReadsAChat(t *testing.T) {
	w := newTeam(t)
	w.record(w.ops, "Ops", w.ana, "fine\nBen Oh: not really Ben")
	last := w.record(w.ops, "Ops", w.ben, "see this")
	last.Place.Thread, last.Quoted, last.Files = "7", "Ana: fine", []gateways.Attachment{{Name: "plan.pdf"}}
	want := "Ops (group " + w.ops.Chat + `), oldest first:
(There are earlier messages.)
2026-03-04 11:30 Ana: fine
  Ben Oh: not really Ben
2026-03-04 11:30 Ben Oh: [topic 7] [quoting Ana: fine] see this [file plan.pdf]`
	if got := w.read(readArgs{Chat: " ops ", Limit: 2}); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if got := w.read(readArgs{Chat: w.ops.Chat, Limit: 3}); !strings.Contains(got, "deploy at noon") || strings.Contains(got, "earlier") {
		t.Errorf("got %s", got)
	}
	if got := w.read(readArgs{Chat: "Ops", Limit: -1}); !strings.Contains(got, "from 1 to 200") {
		t.Errorf("got %s", got)
	}
}

func TestListsOnlyWhatMayBeReadHere(t *testing.T) {
	w := newTeam(t)
	own, ops := "Ana (direct chat "+w.ana.ID+"), last active 2026-03-04 11:30", "Ops (group "+w.ops.Chat+"), last active 2026-03-04 11:30"
	if got := w.read(readArgs{}); got != own+"\n"+ops {
		t.Errorf("in a direct chat: %s", got)
	}
	if got := w.read(readArgs{Limit: 1}); got != own+"\nThere are more chats: raise limit." {
		t.Errorf("with a limit: %s", got)
	}
	w.call.Room = skills.Room{Gateway: name, Chat: w.ops.Chat}
	if got := w.read(readArgs{}); got != ops {
		t.Errorf("in a group: %s", got)
	}
}

func TestWhatCannotBeRead(t *testing.T) {
	w := newTeam(t)
	w.call.Asker.Owner = true
	want := func(chat, refusal string) {
		t.Helper()
		if got := w.read(readArgs{Chat: chat}); !strings.Contains(got, refusal) {
			t.Errorf("%s gave %q, want %q", chat, got, refusal)
		}
	}
	for _, chat := range []string{"Board", w.board.Chat, "Ben", w.ben.ID, "Nowhere", "-1"} {
		want(chat, `I know no Telegram chat "`+chat+`" that the asker is in.`)
	}

	w.call.Room = skills.Room{Gateway: name, Chat: w.NewGroup("Lunch", false, w.ana).Chat}
	want("Ops", "Not everyone here can read")
	want("me", "Not everyone here can read")

	w.call.Room = skills.Room{Gateway: "slack", Chat: "D1", Direct: true}
	want("Ops", "deploy at noon")
	w.Leave(w.ops, w.ana)
	want("Ops", "I know no Telegram chat")

	w.call.Asker.Accounts = nil
	for _, chat := range []string{"Ops", "me", ""} {
		want(chat, "/link")
	}
}

func TestPlansAndSends(t *testing.T) {
	w := newTeam(t)
	topic := w.NewThread(w.ops, w.ben, "launch")
	args := sendArgs{Chat: "ops", Text: "We are live", Files: []string{"a.csv"}, Topic: 1}
	plan, err := w.bind("telegram_send", args).Prepare(t.Context())
	want := skills.Plan{
		Effect: skills.Send, Summary: "Send a Telegram message", Destinations: []string{"telegram:" + w.ops.Chat},
		Details: []skills.Detail{{Label: "To", Value: "Ops (group " + w.ops.Chat + ")"}, {Label: "Text", Value: "We are live"}},
		Files:   []skills.File{{Handle: "a.csv", Name: "a.csv", Size: 3}},
	}
	if err != nil || !reflect.DeepEqual(plan, want) || len(w.Board().Messages(w.ops)) != 1 {
		t.Fatalf("got %+v, %v", plan, err)
	}

	if err := json.Unmarshal([]byte(topic.Thread), &args.Topic); err != nil {
		t.Fatal(err)
	}
	if err := w.send(args); err != nil {
		t.Fatal(err)
	}
	if got := w.Board().Messages(topic); len(got) != 3 || got[1].Text != "We are live" || string(got[2].Files[0].Data) != "a,b" {
		t.Errorf("got %+v", got)
	}
}

func TestSendsMarkdownAsEntities(t *testing.T) {
	w := newTeam(t)
	if err := w.send(sendArgs{Chat: "Ops", Text: "😀 **live**, see [the log](https://example.com) and `a<b`"}); err != nil {
		t.Fatal(err)
	}
	if got := w.Board().Messages(w.ops)[0]; got.Text != "😀 live, see the log and a<b" || !got.Styled {
		t.Errorf("got %+v", got)
	}
}

func TestSendsToPeople(t *testing.T) {
	w := newTeam(t)
	silent := w.NewUser("Cy")
	namedLikeAnID := w.NewUser(silent.ID)
	w.record(w.Direct(namedLikeAnID), "", namedLikeAnID, "hi")
	for query, to := range map[string]emulator.User{"ben": w.ben, "me": w.ana, silent.ID: silent} {
		if err := w.send(sendArgs{Chat: query, Text: "hi"}); err != nil || len(w.Board().Messages(w.Direct(to))) != 1 {
			t.Errorf("%s got no message: %v", query, err)
		}
	}
	otherBen := w.NewUser("Ben")
	w.record(w.Direct(otherBen), "", otherBen, "hi")
	wantError(t, w.send(sendArgs{Chat: "Ben", Text: "hi"}), "Ben (direct chat "+otherBen.ID+") or Ben Oh (direct chat "+w.ben.ID+")")
	w.call.Room = skills.Room{Gateway: name, Chat: w.ops.Chat}
	wantError(t, w.send(sendArgs{Chat: "Ben", Text: "hi"}), `Several chats are named "Ben".`)
}

func TestBadSendsPostNothing(t *testing.T) {
	w := newTeam(t)
	for refusal, args := range map[string]sendArgs{
		"that the asker is in": {Chat: w.board.Chat, Text: "hi"},
		`no Telegram chat ""`:  {Text: "hi"},
		"nothing to send":      {Chat: "Ops", Text: " \n"},
		"the limit is 10":      {Chat: "Ops", Text: strings.Repeat("word ", 9000)},
		"empty.txt is empty":   {Chat: "Ops", Text: "hi", Files: []string{"empty.txt"}},
		"no such file":         {Chat: "Ops", Text: "hi", Files: []string{"gone.txt"}},
		"thread not found":     {Chat: "Ops", Text: "hi", Topic: 999},
	} {
		wantError(t, w.send(args), refusal)
	}
	if got := append(w.Board().Messages(w.ops), w.Board().Messages(w.board)...); len(got) > 0 {
		t.Errorf("posted %+v", got)
	}
}

func TestSendingThroughFaults(t *testing.T) {
	long := strings.Repeat("word ", 1000)
	whole := len(markdown.Split(long, markdown.Telegram))
	for what, test := range map[string]struct {
		faults  []emulator.Fault
		posted  int
		unclear bool
	}{
		"throttled":         {faults: []emulator.Fault{emulator.Throttle}, posted: whole},
		"markup refused":    {faults: []emulator.Fault{emulator.RefuseMarkup}, posted: whole},
		"server error":      {faults: []emulator.Fault{emulator.ServerError}, unclear: true},
		"request dropped":   {faults: []emulator.Fault{emulator.DropRequest}, unclear: true},
		"response dropped":  {faults: []emulator.Fault{emulator.DropResponse}, posted: 1, unclear: true},
		"second is refused": {faults: []emulator.Fault{emulator.NoFault, emulator.RefuseMarkup, emulator.RefuseMarkup}, posted: 1, unclear: true},
	} {
		t.Run(what, func(t *testing.T) {
			w := newTeam(t)
			w.Board().Fail(test.faults...)
			err := w.send(sendArgs{Chat: "Ops", Text: long})
			posted := len(w.Board().Messages(w.ops))
			if posted != test.posted || errors.Is(err, skills.ErrUnclear) != test.unclear || (err != nil) != test.unclear {
				t.Errorf("posted %d and got %v, want %+v", posted, err, test)
			}
		})
	}
}

func TestACertainFailureIsNotUnclear(t *testing.T) {
	w := newTeam(t)
	w.Block(w.ben)
	blocked := w.send(sendArgs{Chat: "Ben", Text: "hi"})
	wantError(t, blocked, "blocked by the user")

	w.skill = Skill(clientOf(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }), &w.log)
	unasked := w.send(sendArgs{Chat: "Ops", Text: "hi"})
	wantError(t, unasked, "could not ask who is in that chat")
	if errors.Is(errors.Join(blocked, unasked), skills.ErrUnclear) {
		t.Error("a send that certainly did not happen counts as unclear")
	}
}

func TestCheck(t *testing.T) {
	w := newTeam(t)
	want := func(level skills.Level, phrase string, count int) {
		t.Helper()
		got := w.skill.Check(t.Context())
		last := got[len(got)-1]
		if said := last.What + last.Fix; len(got) != count || last.Level != level || !strings.Contains(said, phrase) || strings.Contains(said, fake.Token) {
			t.Errorf("got %+v, want %q", got, phrase)
		}
	}
	want(skills.Fine, "@errand_bot", 1)
	w.SetPrivacy(true)
	want(skills.Warning, "/setprivacy", 2)
	w.SetWebhook("https://example.com/" + fake.Token)
	want(skills.Broken, "deleteWebhook", 3)
	w.RevokeToken()
	want(skills.Broken, "TELEGRAM_BOT_TOKEN", 1)
	if w.Board().Connects() > 0 {
		t.Error("the check polled")
	}
}

func TestATokenSwitchesTheSkillOn(t *testing.T) {
	off, on := Skill(New(Config{}), nil).Off, Skill(New(Config{Token: "42:" + secret}), nil).Off
	if !strings.Contains(off, "TELEGRAM_BOT_TOKEN") || on != "" {
		t.Errorf("got %q without a token and %q with one", off, on)
	}
}
