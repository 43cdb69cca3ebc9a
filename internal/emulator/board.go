package emulator

import (
	"context"
	"fmt"
	"slices"
	"sync"
)

// A Board is the visible state of an emulated chat app. Its zero value is ready for use.
type Board struct {
	mu         sync.Mutex
	changed    chan struct{}
	messages   []Message
	glimpses   map[string][]string
	typed      map[string]bool
	violations []string
	connects   int
	faults     []Fault
}

// change runs f under the lock and wakes those who wait.
func (b *Board) change(f func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.glimpses == nil {
		b.glimpses, b.typed = map[string][]string{}, map[string]bool{}
	}
	f()
	if b.changed != nil {
		close(b.changed)
		b.changed = nil
	}
}

// Wait returns once done does, trying it after each change.
func (b *Board) Wait(ctx context.Context, done func() bool) error {
	for {
		b.mu.Lock()
		if b.changed == nil {
			b.changed = make(chan struct{})
		}
		changed := b.changed
		b.mu.Unlock()
		if done() {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Add posts a message.
func (b *Board) Add(m Message) {
	b.change(func() {
		b.messages = append(b.messages, m)
		b.glimpse(m)
	})
}

// Edit changes a message, and reports whether there was one.
func (b *Board) Edit(chat, id string, edit func(*Message)) (found bool) {
	b.change(func() {
		at := b.index(chat, id)
		if found = at >= 0; found {
			edit(&b.messages[at])
			b.messages[at].Edits++
			b.glimpse(b.messages[at])
		}
	})
	return found
}

// Delete removes a message, and reports whether there was one.
func (b *Board) Delete(chat, id string) (found bool) {
	b.change(func() {
		at := b.index(chat, id)
		if found = at >= 0; found {
			b.messages = slices.Delete(b.messages, at, at+1)
		}
	})
	return found
}

// Find returns one message.
func (b *Board) Find(chat, id string) (Message, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if at := b.index(chat, id); at >= 0 {
		return b.messages[at], true
	}
	return Message{}, false
}

func (b *Board) index(chat, id string) int {
	return slices.IndexFunc(b.messages, func(m Message) bool { return m.Room.Chat == chat && m.ID == id })
}

// Messages returns a thread's messages, or a chat's with those of all its threads, oldest first.
func (b *Board) Messages(in Room) (found []Message) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, m := range b.messages {
		if m.Room.Chat == in.Chat && (in.Thread == "" || m.Room.Thread == in.Thread) {
			found = append(found, m)
		}
	}
	return found
}

// Preview records text that the bot showed without posting it.
func (b *Board) Preview(in Room, text string) {
	b.change(func() { b.glimpse(Message{Room: in, Bot: true, Text: text}) })
}

func (b *Board) glimpse(m Message) {
	if m.Bot {
		b.glimpses[m.Room.Chat] = append(b.glimpses[m.Room.Chat], m.Text)
	}
}

// Glimpses returns every text that the bot ever showed in a chat: posts, edits and previews.
func (b *Board) Glimpses(in Room) []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.glimpses[in.Chat])
}

// Type records that the bot showed its typing sign.
func (b *Board) Type(in Room) { b.change(func() { b.typed[in.Chat] = true }) }

// Typed reports whether the bot ever showed its typing sign in a chat.
func (b *Board) Typed(in Room) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.typed[in.Chat]
}

// Connect records that the bot can receive events again.
func (b *Board) Connect() { b.change(func() { b.connects++ }) }

// Connects counts the calls of Connect.
func (b *Board) Connects() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.connects
}

// Violate records a request that no correct client would make. Tests fail on any.
func (b *Board) Violate(format string, args ...any) {
	b.change(func() { b.violations = append(b.violations, fmt.Sprintf(format, args...)) })
}

// Violations returns what Violate recorded.
func (b *Board) Violations() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.violations)
}
