package gmail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	api "google.golang.org/api/gmail/v1"

	"errand/internal/text"
	"errand/platform/google"
	"errand/skills"
)

const (
	me = "me"
	// pageSize mails are listed by default, and that many requests run at once.
	pageSize = 25
	// maxMails keeps one call to a sixth of a minute's quota.
	maxMails = 50

	full     = "full"
	metadata = "metadata"
	minimal  = "minimal"

	hexDigits = "0123456789abcdef"
	idChars   = hexDigits + "ghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_:"
)

// A mailbox is the account of one call.
type mailbox struct {
	users *api.UsersService
	call  *skills.Call
}

func open(ctx context.Context, client *google.Client, call *skills.Call) (*mailbox, error) {
	service, err := api.NewService(ctx, client.Options(call, "")...)
	if err != nil {
		return nil, google.Explain(err)
	}
	return &mailbox{users: service.Users, call: call}, nil
}

func unclear(err error) bool { return errors.Is(google.Explain(err), skills.ErrUnclear) }

func missing(err error) bool {
	return google.Status(err) == http.StatusNotFound || errors.Is(err, errBadID)
}

var errBadID = errors.New("not an id")

func consistsOf(id, chars string) bool {
	return id != "" && len(id) <= 64 && strings.Trim(id, chars) == ""
}

func isMailID(id string) bool { return consistsOf(id, hexDigits) }

func noSuch(kind, id, tool string, cause error) error {
	return &skills.Problem{
		What: fmt.Sprintf("There is no %s with the id %q.", kind, text.Clip(id, 64)), Fix: "Take an id from " + tool + ".", Cause: cause,
	}
}

// listedHeaders are all that a fetch of metadata asks for.
func listedHeaders() []string { return []string{"From", "To", "Cc", "Bcc", "Subject", keyHeader} }

func (box *mailbox) message(ctx context.Context, id, format string) (message, error) {
	found, err := (*api.Message)(nil), errBadID
	if isMailID(id) {
		get := box.users.Messages.Get(me, id).Format(format).Context(ctx)
		if format == metadata {
			get.MetadataHeaders(listedHeaders()...)
		}
		found, err = get.Do()
	}
	if missing(err) {
		err = noSuch("mail", id, "gmail_read or gmail_search", err)
	}
	return message{Message: found}, err
}

func (box *mailbox) draft(ctx context.Context, id, format string) (message, error) {
	found, err := (*api.Draft)(nil), errBadID
	if consistsOf(id, idChars) {
		found, err = box.users.Drafts.Get(me, id).Format(format).Context(ctx).Do()
	}
	if missing(err) {
		return message{}, noSuch("draft", id, "gmail_list_drafts", err)
	} else if err != nil {
		return message{}, err
	}
	return draftMessage(found), nil
}

func draftMessage(draft *api.Draft) message {
	m := message{Message: cmp.Or(draft.Message, &api.Message{}), draft: draft.Id}
	m.ServerResponse = draft.ServerResponse
	return m
}

// mailOrDraft tells the two apart by the form of the id.
func (box *mailbox) mailOrDraft(ctx context.Context, id string) (message, error) {
	if strings.HasPrefix(id, "r") || strings.HasPrefix(id, "s:") {
		return box.draft(ctx, id, full)
	}
	return box.message(ctx, id, full)
}

func (box *mailbox) thread(ctx context.Context, id, format string) ([]message, error) {
	get := box.users.Threads.Get(me, id).Format(format).Context(ctx)
	if format == metadata {
		get.MetadataHeaders(listedHeaders()...)
	}
	thread, err := get.Do()
	if err != nil {
		return nil, err
	}
	var messages []message
	for _, m := range thread.Messages {
		messages = append(messages, message{Message: m})
	}
	slices.SortStableFunc(messages, func(a, b message) int { return cmp.Compare(a.InternalDate, b.InternalDate) })
	return messages, nil
}

// mails returns the headers of a page of mails, in two round trips.
func (box *mailbox) mails(ctx context.Context, list *api.UsersMessagesListCall) (found []message, next string, err error) {
	page, err := list.Context(ctx).Do()
	if err != nil {
		return nil, "", err
	}
	found, err = surviving(ctx, page.Messages, func(ctx context.Context, m *api.Message) (message, error) { return box.message(ctx, m.Id, metadata) })
	return found, page.NextPageToken, err
}

// drafts is mails for drafts.
func (box *mailbox) drafts(ctx context.Context, list *api.UsersDraftsListCall) (found []message, next string, err error) {
	page, err := list.Context(ctx).Do()
	if err != nil {
		return nil, "", err
	}
	found, err = surviving(ctx, page.Drafts, func(ctx context.Context, d *api.Draft) (message, error) { return box.draft(ctx, d.Id, metadata) })
	return found, page.NextPageToken, err
}

// surviving fetches what a list named, and leaves out what has been deleted since.
func surviving[T any](ctx context.Context, items []T, fetch func(context.Context, T) (message, error)) ([]message, error) {
	found, err := each(ctx, items, func(ctx context.Context, item T) (message, error) {
		m, err := fetch(ctx, item)
		if missing(err) {
			return message{}, nil
		}
		return m, err
	})
	return slices.DeleteFunc(found, func(m message) bool { return m.Message == nil }), err
}

// each maps items side by side, and stops at the first error.
func each[T, R any](ctx context.Context, items []T, do func(context.Context, T) (R, error)) ([]R, error) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(pageSize)
	results := make([]R, len(items))
	for i, item := range items {
		group.Go(func() (err error) {
			results[i], err = do(ctx, item)
			return err
		})
	}
	return results, group.Wait()
}

// meanwhile starts a read and returns the function that waits for it.
func meanwhile[T any](ctx context.Context, read func(context.Context) (T, error)) func() (T, error) {
	var group errgroup.Group
	var value T
	group.Go(func() (err error) {
		value, err = read(ctx)
		return err
	})
	return func() (T, error) {
		err := group.Wait()
		return value, err
	}
}

func (box *mailbox) zone() *time.Location { return cmp.Or(box.call.Asker.Zone, time.UTC) }

func (box *mailbox) date(m message) string {
	return time.UnixMilli(m.InternalDate).In(box.zone()).Format("Mon 2 Jan 2006 15:04 MST")
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
