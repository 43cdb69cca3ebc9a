package slack

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"errand/internal/emulator"
	emulated "errand/internal/emulator/slack"
	"errand/skills"
)

// A rig is a workspace with the public #ops and #dev of Ana and Ben, Ana's private #plans,
// and Ben's public #sales and private #hr. Ana asks.
type rig struct {
	*emulated.Server
	t                              *testing.T
	config                         Config
	ana, ben                       emulator.User
	dm, ops, dev, plans, sales, hr emulator.Room
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	s := emulated.Start()
	t.Cleanup(func() {
		s.Close()
		if violations := s.Board().Violations(); violations != nil {
			t.Errorf("violations: %q", violations)
		}
	})
	settings, ana, ben := s.Settings(), s.NewUser("Ana Lima"), s.NewUser("Ben Ode")
	return &rig{
		Server: s, t: t, ana: ana, ben: ben, dm: s.Direct(ana),
		config: Config{BotToken: settings["bot_token"], AppToken: settings["app_token"], APIURL: settings["api_url"]},
		ops:    s.NewGroup("ops", false, ana, ben), dev: s.NewGroup("dev", false, ana, ben), plans: s.NewGroup("plans", true, ana),
		sales: s.NewGroup("sales", false, ben), hr: s.NewGroup("hr", true, ben),
	}
}

func (r *rig) say(in emulator.Room, text string) string {
	return r.Say(in, r.ben, emulator.Post{Text: text})
}

// files holds each file's content by its name, which is its handle too.
type files struct {
	skills.Files
	content map[string]string
}

func (f files) Open(_ context.Context, handle string) (skills.File, io.Reader, error) {
	content, ok := f.content[handle]
	if !ok {
		return skills.File{}, nil, fmt.Errorf("no file %s", handle)
	}
	return skills.File{Handle: handle, Name: handle, Size: int64(len(content))}, strings.NewReader(content), nil
}

func (r *rig) in(room emulator.Room) *skills.Call {
	return &skills.Call{
		Key:   rand.Text()[:24],
		Asker: skills.Person{Zone: time.FixedZone("BRT", -3*3600), Accounts: map[string]string{"slack": r.ana.ID}},
		Room:  skills.Room{Gateway: "slack", Chat: room.Chat, Direct: IsDirect(room.Chat)},
		Files: files{content: map[string]string{"report.csv": "a,b", "empty.txt": ""}},
	}
}

func (r *rig) bind(call *skills.Call, name string, args any) skills.Bound {
	r.t.Helper()
	set, _ := skills.NewSet(Skill(New(r.config)))
	tool, _, _ := set.Tool(context.Background(), name)
	encoded, _ := json.Marshal(args)
	bound, err := tool.Bind(call, encoded)
	if err != nil {
		r.t.Fatal(err)
	}
	return bound
}

// run returns what the model would see.
func (r *rig) run(call *skills.Call, name string, args any) string {
	r.t.Helper()
	result, err := r.bind(call, name, args).Run(r.t.Context())
	if err != nil {
		return "error: " + err.Error()
	}
	return result.Text
}

// want checks that got holds each part, and none of those that start with "!".
func (r *rig) want(got string, parts ...string) {
	r.t.Helper()
	for _, part := range parts {
		if text, absent := strings.CutPrefix(part, "!"); strings.Contains(got, text) == absent {
			r.t.Errorf("want %q in:\n%s", part, got)
		}
	}
}
