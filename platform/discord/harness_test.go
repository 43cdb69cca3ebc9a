package discord

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"errand/internal/emulator"
	fake "errand/internal/emulator/discord"
	"errand/skills"
)

// shelf holds files by name, which is their handle too.
type shelf map[string][]byte

func (shelf) Save(context.Context, string, string, io.Reader) (skills.File, error) {
	return skills.File{}, errors.ErrUnsupported
}

func (s shelf) Open(_ context.Context, handle string) (skills.File, io.Reader, error) {
	data, found := s[handle]
	if !found {
		return skills.File{}, nil, errors.New("no such file")
	}
	return skills.File{Handle: handle, Name: handle, MIME: "text/plain", Size: int64(len(data))}, bytes.NewReader(data), nil
}

// A world is an emulated Discord with two people, an open channel and one of Ana's alone.
type world struct {
	*testing.T
	*fake.Server
	client          *Client
	ana, ben        emulator.User
	general, secret emulator.Room
	files           shelf
	key             string
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{T: t, Server: fake.Start(), files: shelf{}, key: "0123456789abcdef01234567"}
	w.ana, w.ben = w.NewUser("Ana"), w.NewUser("Ben")
	w.general, w.secret = w.NewGroup("general", false), w.NewGroup("secret", true, w.ana)
	w.restart()
	t.Cleanup(func() {
		w.Close()
		if got := w.Board().Violations(); len(got) > 0 {
			t.Errorf("violations: %q", got)
		}
	})
	return w
}

func (w *world) restart() {
	w.client = New(Config{Token: w.Settings()["token"], APIURL: w.Settings()["api_url"] + "/"})
}

// in is a call from a shared room.
func (w *world) in(room emulator.Room, asker emulator.User) *skills.Call {
	return &skills.Call{
		Key:   w.key,
		Asker: skills.Person{Zone: time.FixedZone("", 5*3600), Accounts: map[string]string{Name: asker.ID}},
		Room:  skills.Room{Gateway: Name, Chat: room.Chat, Thread: room.Thread},
		Files: w.files,
	}
}

// alone is a call from the asker's direct chat.
func (w *world) alone(asker emulator.User) *skills.Call {
	call := w.in(w.Direct(asker), asker)
	call.Room.Direct = true
	return call
}

func (w *world) bind(call *skills.Call, name string, args any) skills.Bound {
	w.Helper()
	set, _ := skills.NewSet(Skill(w.client))
	tool, _, _ := set.Tool(context.Background(), name)
	encoded, _ := json.Marshal(args)
	bound, err := tool.Bind(call, encoded)
	if err != nil {
		w.Fatal(err)
	}
	return bound
}

// answer is what the model would see.
func (w *world) answer(call *skills.Call, name string, args any) string {
	w.Helper()
	result, err := w.bind(call, name, args).Run(w.Context())
	if err != nil {
		return "error: " + err.Error()
	}
	return result.Text
}

func (w *world) wantIn(got, want string) {
	w.Helper()
	if !strings.Contains(got, want) {
		w.Errorf("got %q, want %q in it", got, want)
	}
}
