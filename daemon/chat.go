package daemon

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"errand/gateways"
	"errand/gateways/terminal"
	"errand/internal/chats"
	"errand/internal/files"
	"errand/internal/inbox"
	"errand/internal/lanes"
	"errand/internal/people"
	"errand/internal/store"
	"errand/internal/text"
	"errand/skills"
)

const (
	// attachedWatchEvery is how soon a terminal beside a daemon notices a reply.
	attachedWatchEvery = 10 * time.Millisecond
	// daemonChat is the terminal chat of a daemon that has no gateway.
	daemonChat   = "daemon"
	stopPatience = 6 * time.Second
)

var errDaemonGone = &skills.Problem{What: "The daemon has stopped.", Fix: "Your message is stored: run `bot chat` again for the answer."}

// A Chat is a conversation in the terminal.
type Chat struct {
	Agent string   // the first if empty
	As    string   // a person's name; the first owner if empty
	Files []string // paths, sent with the first message
	// Message, if set, is the only message. Otherwise each line of In is one.
	Message *string
	In      io.Reader
	Out     io.Writer
	// Screen says that a person is watching: replies stream, and a line can interrupt one.
	Screen bool
	// AsDaemon takes the data lock and serves other terminals too.
	AsDaemon bool
}

type chatting struct {
	*Bot
	Chat
	from         gateways.Sender
	conversation chats.Conversation
	screen       *terminal.Gateway
	port         *inbox.Port
	attached     bool // a daemon does the work
}

// Chat talks in the terminal: through the daemon if one runs, and otherwise by itself.
func (b *Bot) Chat(ctx context.Context, chat Chat) (err error) {
	c := &chatting{Bot: b, Chat: chat}
	if c.from, c.conversation, err = b.terminalChat(chat); err != nil {
		return err
	}
	unlock, err := c.lock()
	if err != nil {
		return err
	}
	defer unlock()

	c.screen = &terminal.Gateway{Out: chat.Out, Live: chat.Screen, Downloads: filepath.Join(b.db.Dir(), "downloads")}
	c.port = b.inbox.Port(c.screen)
	serving := scope{dispatches: !c.attached, terminal: c.screen, chat: c.conversation.Place.Chat, only: c.conversation.ID}
	if chat.AsDaemon {
		serving.only = 0
	}
	// The work outlives ctx, so that an interrupt can stop the turn for good instead of leaving it to be resumed.
	working, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer b.serve(working, serving)()
	defer cancel()

	if chat.Message != nil {
		err = c.once(ctx, *chat.Message)
	} else {
		err = c.converse(ctx)
	}
	if ctx.Err() == nil {
		return err
	}
	if err := c.interrupt(); err != nil || chat.Message == nil {
		return err
	}
	return errors.New("interrupted before the reply")
}

// terminalChat returns the person and the direct chat behind a name.
func (b *Bot) terminalChat(chat Chat) (from gateways.Sender, conversation chats.Conversation, err error) {
	agent, err := b.agent(chat.Agent)
	if err != nil {
		return from, conversation, err
	}
	from.ID = people.Operator
	if name := text.Line(chat.As); name != "" {
		from = gateways.Sender{ID: "as:" + name, Name: name}
	}
	place := gateways.Place{Gateway: terminal.Name, Chat: from.ID}
	if chat.AsDaemon {
		place.Chat = daemonChat
	}
	if agent != b.agents[0] {
		place.Chat = agent.Name + "/" + place.Chat
	}
	err = b.db.Write(func(tx *store.Tx) error {
		if _, err := b.people.Note(tx, terminal.Name, from); err != nil {
			return err
		}
		conversation, err = chats.Ensure(tx, agent.Name, place, from.ID)
		return err
	})
	return from, conversation, err
}

func (c *chatting) lock() (unlock func(), err error) {
	if c.AsDaemon {
		lock, err := c.lockAsDaemon()
		return func() { _ = lock.Close() }, err
	}
	own, err := c.db.LockChat(c.conversation.Place.Chat)
	if errors.Is(err, store.ErrLocked) {
		err = &skills.Problem{What: "This chat is open in another terminal.", Fix: "Close that one, or chat as someone else with --as NAME."}
	}
	if err != nil {
		return nil, err
	}
	data, err := c.db.KeepDaemonOut()
	if c.attached = errors.Is(err, store.ErrLocked); c.attached {
		return func() { _ = own.Close() }, nil
	}
	if err == nil && !c.config.LLM.Enabled() {
		_, err = data.Close(), ErrNoModel
	}
	if err != nil {
		_ = own.Close()
		return nil, err
	}
	return func() { _, _ = own.Close(), data.Close() }, nil
}

func (c *chatting) once(ctx context.Context, message string) error {
	if strings.TrimSpace(message) == "" && len(c.Files) == 0 {
		return &skills.Problem{What: "The message is empty.", Fix: "Give some text after -m."}
	}
	key, err := c.say(ctx, message)
	if err != nil {
		return err
	}
	if err := c.awaitReplies(ctx); err != nil {
		return err
	}
	return c.port.Failure(key)
}

func (c *chatting) converse(ctx context.Context) error {
	lines, failed := make(chan string), make(chan error, 1)
	go func() {
		defer close(lines)
		scanner := bufio.NewScanner(c.In)
		scanner.Buffer(nil, files.MaxSize)
		for scanner.Scan() {
			select {
			case lines <- scanner.Text():
			case <-ctx.Done():
				return
			}
		}
		failed <- scanner.Err()
	}()
	replied := make(chan error, 1)
	await := func() { replied <- c.awaitReplies(ctx) }
	go await()
	for busy, open := true, true; busy || open; {
		next := lines
		if !open || busy && !c.Screen {
			next = nil // piped lines each wait for the answer to the last
		}
		select {
		case <-ctx.Done():
			return nil
		case err := <-replied:
			if busy = false; err != nil {
				return err
			}
		case line, more := <-next:
			if open = more; strings.TrimSpace(line) != "" {
				if _, err := c.say(ctx, line); err != nil {
					return err
				}
				if !busy {
					busy = true
					go await()
				}
			}
		}
		if c.Screen && open && !busy {
			fmt.Fprint(c.Out, "\n", c.screen.Prompt())
		}
	}
	return <-failed
}

func (c *chatting) say(ctx context.Context, message string) (key string, err error) {
	event := gateways.Event{
		Key: text.RandomHex(24), Place: c.conversation.Place, Direct: true, From: c.from, At: time.Now(),
		Text: strings.TrimSpace(strings.ToValidUTF8(message, "\uFFFD")),
	}
	event.Click = c.screen.Press(message)
	for _, path := range c.Files {
		file, err := c.upload(ctx, path)
		if err != nil {
			return "", fmt.Errorf("cannot send %s: %w", path, err)
		}
		event.Files = append(event.Files, gateways.Attachment{Ref: file.Handle, Stored: true, Name: file.Name, Voice: strings.HasPrefix(file.MIME, "audio/") || files.Type(file) == "application/ogg"})
	}
	c.Files = nil
	return event.Key, c.port.Store(ctx, event)
}

func (c *chatting) upload(ctx context.Context, path string) (skills.File, error) {
	content, err := os.Open(path)
	if err != nil {
		return skills.File{}, err
	}
	defer content.Close()
	return files.Folder{DB: c.db, Conversation: c.conversation.ID}.Save(ctx, path, "", content)
}

// awaitReplies returns once every message of this chat has ended and every reply is printed.
func (c *chatting) awaitReplies(ctx context.Context) error {
	for pause := time.Millisecond; ; pause = min(2*pause, attachedWatchEvery) {
		working, err := inbox.Busy(c.db, c.conversation.ID)
		if err != nil {
			return err
		}
		if printing, err := c.outbox.Waiting(c.conversation.Place); !working && !printing || err != nil {
			return err
		}
		if c.attached && working {
			if lock, err := c.db.KeepDaemonOut(); err == nil {
				return errors.Join(errDaemonGone, lock.Close())
			}
		}
		if err := lanes.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

func (c *chatting) interrupt() error {
	if busy, err := inbox.Busy(c.db, c.conversation.ID); !busy {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), stopPatience)
	defer cancel()
	if _, err := c.say(ctx, "/stop"); err != nil {
		return err
	}
	return c.awaitReplies(ctx)
}
