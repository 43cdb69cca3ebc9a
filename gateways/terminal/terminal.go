// Package terminal is the chat on standard input and output.
package terminal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"errand/gateways"
	"errand/internal/markdown"
)

// Name is the gateway's.
const Name = "terminal"

// A Gateway prints replies. Its messages come in through a Chat, since the person waits for each answer.
type Gateway struct {
	Out io.Writer
	// Live streams replies, for a screen. Without it only finished ones are printed.
	Live bool
	// Downloads is the folder for files, each of which gets a folder of its own there.
	Downloads string

	mu      sync.Mutex
	shown   string            // the unfinished reply on the screen
	status  bool              // a line on what is running stands below it
	buttons []gateways.Button // of the last card, until the person writes
}

var (
	_ gateways.Gateway   = (*Gateway)(nil)
	_ gateways.Previewer = (*Gateway)(nil)
)

func (g *Gateway) Traits() gateways.Traits {
	return gateways.Traits{Name: Name, Dialect: markdown.Terminal}
}

func (g *Gateway) Run(ctx context.Context, inbox gateways.Inbox) error {
	inbox.Connected("bot")
	<-ctx.Done()
	return nil
}

// Direct returns the user's name, which is also their chat's.
func (g *Gateway) Direct(_ context.Context, user string) (string, error) { return user, nil }

// Download is never needed: a file is stored before the message that names it.
func (g *Gateway) Download(context.Context, gateways.Attachment) (io.ReadCloser, error) {
	return nil, errors.ErrUnsupported
}

func (g *Gateway) Send(_ context.Context, out gateways.Outgoing) (string, error) {
	text := out.Text.Text
	if out.File != nil {
		path, err := g.save(out)
		if err != nil {
			return "", &gateways.SendError{Err: err}
		}
		text = "[file] " + path
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	err := g.extend(text, "\n")
	if g.shown = ""; len(out.Buttons) > 0 {
		g.buttons = out.Buttons
	}
	return out.ID, err
}

// keys answer a card's buttons, in their order.
var keys = []string{"yes", "no", "always"}

// Prompt is what stands before the person's next line.
func (g *Gateway) Prompt() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	var choices []string
	for i, button := range g.buttons[:min(len(g.buttons), len(keys))] {
		choices = append(choices, fmt.Sprintf("%s [%c]", button.Label, keys[i][0]))
	}
	return strings.TrimLeft(strings.Join(choices, ", ")+" > ", " ")
}

// Press returns the value of the button that a line answers, if any. Either way the card's prompt ends.
func (g *Gateway) Press(line string) (click string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	line = strings.ToLower(strings.TrimSpace(line))
	for i, button := range g.buttons[:min(len(g.buttons), len(keys))] {
		if line == keys[i] || line == keys[i][:1] {
			click = button.Value
		}
	}
	g.buttons = nil
	return click
}

// Plain returns Markdown as a terminal shows it.
func Plain(source string) (shown string) {
	for _, part := range markdown.Split(source, markdown.Terminal) {
		shown += part.Text
	}
	return shown
}

func (g *Gateway) Preview(_ context.Context, out gateways.Outgoing) error {
	if !g.Live {
		return errors.ErrUnsupported
	}
	text, status, running := strings.Cut(out.Text.Text, gateways.StatusMark)
	g.mu.Lock()
	defer g.mu.Unlock()
	if !running {
		return g.extend(text, "")
	}
	if text = strings.TrimSpace(text); text != "" {
		text += "\n\n"
	}
	err := g.extend(text, gateways.StatusMark+status)
	g.status = true
	return err
}

// extend prints what text adds to the reply on the screen, or all of it if it is another text.
func (g *Gateway) extend(text, ending string) error {
	const eraseLine = "\r\x1b[K"
	start := ""
	if g.status {
		start, g.status = eraseLine, false
	}
	added, continues := strings.CutPrefix(text, g.shown)
	if strings.TrimSpace(text) == strings.TrimSpace(g.shown) {
		added = ""
	} else if !continues {
		start += "\n"
	}
	g.shown = text
	_, err := fmt.Fprint(g.Out, start, added, ending)
	return err
}

func (g *Gateway) save(out gateways.Outgoing) (string, error) {
	path := filepath.Join(g.Downloads, out.ID[:8], filepath.Base(out.File.Name))
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	file, err := os.Create(path)
	if err != nil {
		return "", err
	}
	_, err = io.Copy(file, out.File.Content)
	return path, errors.Join(err, file.Close())
}
