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

	mu     sync.Mutex
	shown  string // the unfinished reply on the screen
	status bool   // a line on what is running stands below it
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
	g.shown = ""
	return out.ID, err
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
