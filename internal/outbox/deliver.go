package outbox

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"time"

	"errand/gateways"
	"errand/internal/chats"
	"errand/internal/files"
	"errand/internal/lanes"
	"errand/internal/markdown"
	"errand/internal/store"
)

const (
	// giveUpAfter keeps a message that an app never takes from blocking its chat for ever.
	giveUpAfter = 24 * time.Hour
	// sendGrace lets a send finish at shutdown, so that it is not repeated at the next start.
	sendGrace = 5 * time.Second
	rowBatch  = 16
)

// A delivery is one stored message on its way.
type delivery struct {
	Message
	id        int64
	partsSent int
	messageID string
	added     time.Time // or, once a part is out, when that was

	line   *line
	unsure bool // an attempt at the next part may have arrived
}

func (s *sending) drain(ctx context.Context, r route) error {
	for {
		rows, err := store.All(s.db, func(d *delivery) []any {
			return []any{&d.id, &d.Key, store.JSON(&d.Message), &d.partsSent, &d.messageID, store.Time(&d.added)}
		}, `SELECT id, key, message, parts_sent, message_id, at FROM outbox
			WHERE gateway = $1 AND chat = $2 AND state = 'waiting' ORDER BY id LIMIT $3`, r.gateway, r.chat, rowBatch)
		for _, d := range rows {
			d.line, d.Place.Chat, d.unsure = s.lines[r.gateway], r.chat, !d.added.After(s.started)
			refusal, err := refusalOf(s.deliver(ctx, &d))
			if refusal != nil && refusal.Reason == gateways.Moved {
				return s.follow(d.Place, refusal.MovedTo)
			}
			if refusal != nil {
				err = s.fail(d, refusal)
			}
			if err != nil {
				return err
			}
		}
		if len(rows) < rowBatch {
			return err
		}
	}
}

// refusalOf sets apart an app's refusal from any other error.
func refusalOf(err error) (*gateways.SendError, error) {
	if refusal, ok := errors.AsType[*gateways.SendError](err); ok {
		return refusal, nil
	}
	return nil, err
}

func (s *sending) deliver(ctx context.Context, d *delivery) error {
	if user, ok := strings.CutPrefix(d.Place.Chat, userPrefix); ok {
		err := s.persist(ctx, d, func(ctx context.Context) error {
			chat, err := d.line.Direct(ctx, user)
			if err == nil {
				d.Place.Chat = chat
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	parts := markdown.Split(d.Text, d.line.traits.Dialect)
	if d.Amends != "" {
		return s.amend(ctx, d, parts)
	}
	if d.File != nil {
		if limit := d.line.traits.MaxUpload; limit > 0 && d.File.Size > limit {
			return &gateways.SendError{Err: fmt.Errorf("it is over this app's limit of %d MB", limit>>20)}
		}
		parts = make([]markdown.Part, 1)
	}
	if err := s.findDraft(ctx, d, parts); err != nil {
		return err
	}
	if d.partsSent >= len(parts) {
		s.dropDraft(ctx, d)
		return s.record(d, "sent")
	}
	for d.partsSent < len(parts) {
		last := d.partsSent == len(parts)-1
		if err := s.sendPart(ctx, d, parts[d.partsSent], last); err != nil {
			return err
		}
		d.partsSent, d.unsure = d.partsSent+1, false
		state := "waiting"
		if last {
			state = "sent"
		}
		if err := s.record(d, state); err != nil {
			return err
		}
	}
	return nil
}

// sendPart falls back, where the app refuses, from an edit to a new message,
// from markup to plain text, and from a thread to its chat.
func (s *sending) sendPart(ctx context.Context, d *delivery, part markdown.Part, last bool) error {
	out := gateways.Outgoing{ID: sendID(d.Key, strconv.Itoa(d.partsSent)), Place: d.Place, Text: part}
	if d.partsSent == 0 {
		out.ReplyTo = d.ReplyTo
	}
	if last {
		out.Buttons = d.Buttons
	}
	if editor, ok := d.line.Gateway.(gateways.Editor); ok && d.partsSent == 0 && d.messageID != "" {
		refusal, err := refusalOf(s.persist(ctx, d, func(ctx context.Context) error { return editor.Edit(ctx, d.messageID, out) }))
		if refusal == nil {
			return err
		}
		s.dropDraft(ctx, d)
	}
	for {
		err := s.persist(ctx, d, func(ctx context.Context) (err error) {
			if d.unsure {
				out.Since = d.added
			}
			if f := d.File; f != nil {
				out.File = &gateways.File{Name: f.Name, MIME: f.MIME, Size: f.Size, Voice: f.Voice, Content: files.Content(s.db, *f)}
			}
			d.messageID, err = d.line.Send(ctx, out)
			return err
		})
		switch refusal, _ := refusalOf(err); {
		case refusal == nil:
			return err
		case refusal.Reason == gateways.BadMarkup && !out.Plain:
			out.Plain = true
		case refusal.Reason == gateways.LostThread && out.Place.Thread != "":
			slog.Warn("the thread is gone, so the reply goes to its chat", "gateway", d.Place.Gateway, "chat", d.Place.Chat)
			d.Place.Thread, out.Place.Thread, out.ReplyTo = "", "", ""
		default:
			return err
		}
	}
}

// amend is a courtesy: if the app refuses, the old message stays as it is.
func (s *sending) amend(ctx context.Context, d *delivery, parts []markdown.Part) error {
	old, sent, err := store.One(s.db, func(old *delivery) []any { return []any{&old.messageID, &old.partsSent} },
		`SELECT message_id, parts_sent FROM outbox WHERE key = $1 AND state = 'sent'`, d.Amends)
	if editor, ok := d.line.Gateway.(gateways.Editor); ok && sent {
		out := gateways.Outgoing{Place: d.Place, Text: parts[min(old.partsSent, len(parts))-1], Buttons: d.Buttons}
		_, err = refusalOf(s.persist(ctx, d, func(ctx context.Context) error { return editor.Edit(ctx, old.messageID, out) }))
	}
	if err != nil {
		return err
	}
	return s.record(d, "sent")
}

// persist repeats a paced attempt until it works or is refused for good.
func (s *sending) persist(ctx context.Context, d *delivery, attempt func(context.Context) error) error {
	for pause, began := lanes.Backoff(), time.Now(); ; {
		if err := d.line.await(ctx, d.Place.Chat); err != nil {
			return err
		}
		lingering, done := lanes.Linger(ctx, sendGrace)
		err := attempt(lingering)
		done()
		refusal, _ := refusalOf(err)
		switch {
		case err == nil:
			return nil
		case time.Since(began) > giveUpAfter:
			return &gateways.SendError{Err: err}
		case refusal == nil:
			d.unsure = true
		case refusal.Reason == gateways.Throttled:
			d.line.throttle(d.Place.Chat, refusal.RetryAfter)
			continue
		case refusal.Reason != gateways.Unauthorized:
			return err
		}
		slog.Warn("a send failed and will be tried again", "gateway", d.Place.Gateway, "chat", d.Place.Chat, "error", err)
		if err := lanes.Sleep(ctx, pause.NextBackOff()); err != nil {
			return err
		}
	}
}

// findDraft settles an unconfirmed draft by sending it again: where the app can tell, that returns the first one.
func (s *sending) findDraft(ctx context.Context, d *delivery, parts []markdown.Part) error {
	if d.messageID != unconfirmedDraft {
		return nil
	}
	out := gateways.Outgoing{ID: sendID(d.Key, draftPart), Since: d.added, Place: d.Place, ReplyTo: d.ReplyTo, Text: markdown.Part{Text: "…", Plain: "…"}}
	if len(parts) > 0 {
		out.Text = parts[0]
	}
	_, err := refusalOf(s.persist(ctx, d, func(ctx context.Context) (err error) {
		d.messageID, err = d.line.Send(ctx, out)
		return err
	}))
	return err
}

// dropDraft removes a draft that will not become the reply. At worst it stays.
func (s *sending) dropDraft(ctx context.Context, d *delivery) {
	if editor, ok := d.line.Gateway.(gateways.Editor); ok && d.partsSent == 0 && d.messageID != "" {
		_ = editor.Delete(ctx, d.Place, d.messageID)
	}
}

func (s *sending) record(d *delivery, state string) error {
	d.added = time.Now()
	return s.db.Exec(`UPDATE outbox SET state = $1, parts_sent = $2, message_id = $3, at = $4 WHERE id = $5`,
		state, d.partsSent, d.messageID, d.added.UnixMilli(), d.id)
}

func (s *sending) follow(from gateways.Place, to string) error {
	return s.db.Write(func(tx *store.Tx) error {
		tx.After(func() { s.wake(route{from.Gateway, to}) })
		return chats.Move(tx, from, to)
	})
}

// fail records a refusal, and tells the chat in a short message that the app may yet take.
func (s *sending) fail(d delivery, refusal *gateways.SendError) error {
	const noticePrefix = "undelivered:"
	slog.Error("a message was refused", "gateway", d.Place.Gateway, "chat", d.Place.Chat, "error", refusal)
	return s.db.Write(func(tx *store.Tx) error {
		reason := s.scrub.Replace(refusal.Error())
		err := tx.Exec(`UPDATE outbox SET state = 'failed', reason = $1 WHERE id = $2`, reason, d.id)
		if err != nil || strings.HasPrefix(d.Key, noticePrefix) {
			return err
		}
		if instead := d.IfRefused; instead != nil {
			instead.Key = noticePrefix + d.Key
			return s.Add(tx, *instead)
		}
		what := "my reply"
		if d.File != nil {
			what = markdown.Literal(d.File.Name)
		}
		return s.Add(tx, Message{Key: noticePrefix + d.Key, Place: d.Place, Text: fmt.Sprintf("⚠️ I could not send %s: %s", what, markdown.Literal(reason))})
	})
}
