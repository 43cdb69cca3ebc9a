package gmail

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"time"

	api "google.golang.org/api/gmail/v1"
	"google.golang.org/api/googleapi"

	"errand/platform/google"
	"errand/skills"
)

const (
	// recentDrafts is how far back a draft is looked for by its key.
	recentDrafts = 10
	// clockSlack allows for Google's servers not agreeing on the time.
	clockSlack = 2 * time.Second
)

// A delivery is the checkpoint of a mail on its way. Gmail has no key for a send, but a draft is
// gone once it is sent: so each mail becomes a draft, and only the draft named here is ever sent.
type delivery struct {
	Draft   string `json:"draft,omitempty"`   // empty while it is being created
	Version string `json:"version,omitempty"` // the id of its message, which changes with each edit
	Own     bool   `json:"own,omitempty"`     // made for this delivery alone
	Receipt string `json:"receipt,omitempty"`
	// These recognise the sent mail. Its Message-ID cannot, since Gmail may replace that.
	Thread string `json:"thread,omitempty"`
	Since  int64  `json:"since,omitempty"` // Unix milliseconds, by Google's clock
	Print  string `json:"print,omitempty"`
}

func newDelivery(draft message, l *letter) delivery {
	now, _ := http.ParseTime(draft.Header.Get("Date")) // without one, no mail is too old
	return delivery{
		Draft: draft.draft, Version: draft.Id, Receipt: "Sent " + l.label() + ".",
		Thread: draft.ThreadId, Since: now.Add(-clockSlack).UnixMilli(), Print: fingerprint(slices.Concat(l.to, l.cc), l.subject, l.text),
	}
}

func fingerprint(visible people, subject, words string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, visible.addresses(), letters(subject), "\n", letters(words))))
}

func (d delivery) result(id string) skills.Result { return skills.Text("%s\nid: %s", d.Receipt, id) }

func (box *mailbox) note(d delivery) error {
	note, err := json.Marshal(d)
	if err == nil {
		err = box.call.Checkpoint.Save(string(note))
	}
	if err != nil {
		return &skills.Problem{What: "I could not store my progress, so I have not sent the mail.", Fix: "Try again.", Cause: err}
	}
	return nil
}

// noted returns nil if this call has not begun.
func (box *mailbox) noted() (d *delivery, err error) {
	note, err := box.call.Checkpoint.Load()
	if err == nil && note != "" {
		err = json.Unmarshal([]byte(note), &d)
	}
	return d, err
}

// deliver sends a letter through a new draft.
func (box *mailbox) deliver(ctx context.Context, l *letter) (skills.Result, error) {
	if err := box.note(delivery{}); err != nil {
		return skills.Result{}, err
	}
	draft, err := box.save(ctx, "", l)
	if err != nil {
		if unclear(err) {
			box.sweep(ctx)
		}
		return skills.Result{}, err
	}
	d := newDelivery(draft, l)
	d.Own = true
	if err := box.note(d); err != nil {
		box.discard(ctx, d.Draft)
		return skills.Result{}, err
	}
	return box.dispatch(ctx, d)
}

// dispatch sends the draft of a delivery that is on disk.
func (box *mailbox) dispatch(ctx context.Context, d delivery) (skills.Result, error) {
	sent, err := box.users.Drafts.Send(me, &api.Draft{Id: d.Draft}).Context(ctx).Do()
	switch {
	case err == nil:
		return d.result(sent.Id), nil
	case missing(err):
		return box.vanished(ctx, d)
	case d.Own && !unclear(err):
		box.discard(ctx, d.Draft)
	}
	return skills.Result{}, err
}

// resume finishes a delivery that got as far as its draft.
func (box *mailbox) resume(ctx context.Context) (result skills.Result, begun bool, err error) {
	d, err := box.noted()
	if err != nil || d == nil {
		return result, false, err
	}
	if d.Draft == "" {
		// A draft that was not noted may be cut short, so it is made afresh.
		box.sweep(ctx)
		return result, false, nil
	}
	result, err = box.dispatchUnchanged(ctx, *d)
	return result, true, err
}

// dispatchUnchanged is dispatch for a draft that someone may have touched.
func (box *mailbox) dispatchUnchanged(ctx context.Context, d delivery) (skills.Result, error) {
	draft, err := box.draft(ctx, d.Draft, minimal)
	switch {
	case missing(err):
		return box.vanished(ctx, d)
	case err != nil:
		return skills.Result{}, err
	case draft.Id != d.Version:
		return skills.Result{}, &skills.Problem{
			What: "The draft has changed since it was approved, so I have not sent it.",
			Fix:  fmt.Sprintf("gmail_send_draft with the id %s sends it as it is now.", d.Draft),
		}
	}
	return box.dispatch(ctx, d)
}

// vanished settles a draft that is gone: it was either sent or deleted.
func (box *mailbox) vanished(ctx context.Context, d delivery) (skills.Result, error) {
	result, done, err := box.findSent(ctx, d)
	if done {
		return result, nil
	}
	return result, &skills.Problem{
		What: "The draft is gone, and I cannot find the mail among those sent.", Fix: "Look in Sent before sending it again.",
		Cause: errors.Join(skills.ErrUnclear, err),
	}
}

// findDelivery reports whether this call's mail has gone out.
func (box *mailbox) findDelivery(ctx context.Context) (skills.Result, bool, error) {
	d, err := box.noted()
	if err != nil || d == nil || d.Draft == "" {
		return skills.Result{}, false, err
	}
	if _, err := box.draft(ctx, d.Draft, minimal); !missing(err) {
		return skills.Result{}, false, err
	}
	return box.findSent(ctx, *d)
}

func (box *mailbox) findSent(ctx context.Context, d delivery) (skills.Result, bool, error) {
	thread, err := box.thread(ctx, d.Thread, full)
	if missing(err) {
		return skills.Result{}, false, nil
	}
	for _, m := range slices.Backward(thread) {
		if !m.has("SENT") || m.InternalDate < d.Since {
			continue
		}
		words, err := box.body(ctx, m)
		if err != nil {
			return skills.Result{}, false, err
		}
		if fingerprint(m.people("To", "Cc"), m.header("Subject"), words.text) == d.Print {
			return d.result(m.Id), true, nil
		}
	}
	return skills.Result{}, false, err
}

// savedDrafts returns the drafts that this call has saved.
func (box *mailbox) savedDrafts(ctx context.Context) ([]message, error) {
	drafts, _, err := box.drafts(ctx, box.users.Drafts.List(me).MaxResults(recentDrafts))
	return slices.DeleteFunc(drafts, func(m message) bool { return m.header(keyHeader) != box.call.Key }), err
}

// sweep deletes drafts of this call whose id never arrived. A stray draft is no reason to fail.
func (box *mailbox) sweep(ctx context.Context) {
	strays, err := box.savedDrafts(ctx)
	if err != nil {
		slog.Warn("could not look for a stray Gmail draft", "error", google.Explain(err))
	}
	for _, stray := range strays {
		box.discard(ctx, stray.draft)
	}
}

func (box *mailbox) discard(ctx context.Context, draft string) {
	if err := box.users.Drafts.Delete(me, draft).Context(ctx).Do(); err != nil && !missing(err) {
		slog.Warn("could not delete a stray Gmail draft", "error", google.Explain(err))
	}
}

// save creates a draft, or replaces the one with this id. Attachments are streamed as an upload.
func (box *mailbox) save(ctx context.Context, id string, l *letter) (message, error) {
	draft := &api.Draft{Id: id, Message: &api.Message{ThreadId: l.thread}}
	create, update := box.users.Drafts.Create(me, draft).Context(ctx), box.users.Drafts.Update(me, id, draft).Context(ctx)
	if len(l.files) == 0 {
		var raw bytes.Buffer
		if err := l.writeTo(ctx, &raw, box.call.Key); err != nil {
			return message{}, err
		}
		draft.Message.Raw = base64.URLEncoding.EncodeToString(raw.Bytes())
	} else {
		content, writer := io.Pipe()
		defer content.Close()
		go func() { writer.CloseWithError(l.writeTo(ctx, writer, box.call.Key)) }()
		options := []googleapi.MediaOption{googleapi.ContentType("message/rfc822"), googleapi.ChunkSize(0)}
		create.Media(content, options...)
		update.Media(content, options...)
	}
	do := update.Do
	if id == "" {
		do = create.Do
	}
	saved, err := do()
	if err != nil {
		return message{}, err
	}
	return draftMessage(saved), nil
}
