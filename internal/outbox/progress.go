package outbox

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"time"

	"errand/gateways"
	"errand/internal/lanes"
	"errand/internal/markdown"
	"errand/internal/store"
)

const (
	// A reply that is finished sooner than these costs one send and nothing else.
	typingAfter = 600 * time.Millisecond
	draftAfter  = 400 * time.Millisecond
	// draftEvery is a floor: the chat's pace decides.
	draftEvery = 100 * time.Millisecond
	draftGrace = 3 * time.Second

	draftPart = "draft"
	// unconfirmedDraft stands for the id of a draft that may or may not have been posted.
	unconfirmedDraft = "?"
)

// Progress shows a reply that is being worked on: a typing sign, the running tool and the text so far.
// None of it is needed, so a failure only ends it. The zero value shows nothing.
type Progress struct {
	ctx     context.Context
	cancel  context.CancelFunc
	sending *sending
	line    *line
	reply   Message
	typing  *time.Timer

	mu       sync.Mutex
	before   string
	text     string
	status   string
	drafting *time.Timer

	flushing  sync.Mutex // held while a draft goes out
	shown     string
	messageID string
	noPreview bool
}

// Progress starts to show work on a reply, of which only Key, Place and ReplyTo are set so far.
// answering is the id of the person's message.
func (o *Outbox) Progress(ctx context.Context, reply Message, answering string) *Progress {
	p := &Progress{reply: reply}
	p.ctx, p.cancel = context.WithCancel(ctx)
	if p.sending, p.line = o.lineTo(reply.Place); p.line == nil {
		return p
	}
	if typist, ok := p.line.Gateway.(gateways.Typist); ok {
		p.typing = time.AfterFunc(typingAfter, func() { typist.Typing(p.ctx, reply.Place, answering) })
	}
	return p
}

// Show sets the text of earlier steps, the text being written, and a line on what is running.
func (p *Progress) Show(before, text, status string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.before, p.text, p.status = before, text, status
	if p.drafting == nil && p.line != nil {
		p.drafting = time.AfterFunc(draftAfter, p.draft)
	}
}

// Hide takes away the line on what is running.
func (p *Progress) Hide() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.status = ""
}

// Stop returns once no draft is on its way, so that none can land after the finished reply.
func (p *Progress) Stop() {
	if p.cancel == nil {
		return
	}
	p.cancel()
	p.mu.Lock()
	for _, timer := range []*time.Timer{p.typing, p.drafting} {
		if timer != nil {
			timer.Stop()
		}
	}
	p.mu.Unlock()
	p.flushing.Lock()
	defer p.flushing.Unlock()
	p.shown = ""
}

func (p *Progress) draft() {
	p.flushing.Lock()
	defer p.flushing.Unlock()
	for p.ctx.Err() == nil {
		refusal, err := refusalOf(p.flush())
		switch {
		case refusal != nil && refusal.Reason == gateways.Throttled:
			p.line.throttle(p.reply.Place.Chat, refusal.RetryAfter)
		case refusal != nil || err != nil:
			slog.Debug("no more drafts for this reply", "error", err, "refusal", refusal)
			return
		}
		_ = lanes.Sleep(p.ctx, draftEvery)
	}
}

func (p *Progress) flush() error {
	p.mu.Lock()
	source := p.before + p.text
	if p.status != "" {
		source = strings.TrimSpace(source + "\n\n" + gateways.StatusMark + p.status)
	}
	p.mu.Unlock()
	if source == p.shown || p.sending.lanes.Busy(routeOf(p.reply.Place)) || !p.line.spare(p.reply.Place.Chat) {
		return nil
	}
	parts := markdown.Split(p.sending.scrub.Replace(source), p.line.traits.Dialect)
	if len(parts) == 0 {
		return nil
	}
	ctx, done := lanes.Linger(p.ctx, draftGrace)
	defer done()
	err := p.send(ctx, parts)
	if err == nil {
		p.shown = source
	}
	return err
}

func (p *Progress) send(ctx context.Context, parts []markdown.Part) (err error) {
	out := gateways.Outgoing{ID: sendID(p.reply.Key, draftPart), Place: p.reply.Place, ReplyTo: p.reply.ReplyTo, Text: parts[len(parts)-1]}
	if previewer, ok := p.line.Gateway.(gateways.Previewer); ok && !p.noPreview {
		if err := previewer.Preview(ctx, out); !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
		p.noPreview = true
	}
	editor, ok := p.line.Gateway.(gateways.Editor)
	if !ok {
		return errors.ErrUnsupported
	}
	out.Text = parts[0]
	if p.messageID != "" {
		return editor.Edit(ctx, p.messageID, out)
	}
	// The row comes first, so that a draft whose response is lost can still be found. A turn that is
	// resumed after a restart finds its row here, and goes on in the draft that it left.
	var known delivery
	var inserted bool
	err = p.sending.db.Write(func(tx *store.Tx) (err error) {
		inserted, err = tx.Change(`INSERT INTO outbox (key, gateway, chat, message, state, message_id, at) VALUES ($1, $2, $3, '{}', 'draft', $4, $5) ON CONFLICT (key) DO NOTHING`,
			p.reply.Key, out.Place.Gateway, out.Place.Chat, unconfirmedDraft, store.Now())
		if err == nil {
			known, _, err = store.One(tx, func(d *delivery) []any { return []any{&d.messageID, store.Time(&d.added)} }, `SELECT message_id, at FROM outbox WHERE key = $1`, p.reply.Key)
		}
		return err
	})
	if err != nil {
		return err
	}
	if known.messageID != unconfirmedDraft {
		p.messageID = known.messageID
		return editor.Edit(ctx, p.messageID, out)
	}
	if !inserted {
		out.Since = known.added
	}
	if p.messageID, err = p.line.Send(ctx, out); err != nil {
		return err
	}
	return p.sending.db.Exec(`UPDATE outbox SET message_id = $1 WHERE key = $2`, p.messageID, p.reply.Key)
}
