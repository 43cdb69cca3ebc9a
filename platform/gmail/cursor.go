package gmail

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	api "google.golang.org/api/gmail/v1"

	"errand/platform/google"
	"errand/skills"
)

const (
	// indexLag is how long search may take to learn of a mail that history already has.
	indexLag = 5 * time.Minute
	// refreshAfter is less than the few hours that a history id lasts at worst.
	refreshAfter = time.Hour
	largestPage  = 500
)

// A mark is a moment in a mailbox, by its history and by the clock.
type mark struct {
	History uint64    `json:"history"`
	Time    time.Time `json:"time"`
}

// A position is what a cursor holds. It carries the backlog, which therefore outlives Gmail's history.
type position struct {
	First mark `json:"first"`
	Read  mark `json:"read"`
	// Resynced is the time of a search by date that must be made once more, for what was not yet indexed.
	Resynced time.Time   `json:"resynced,omitzero"`
	Waiting  []candidate `json:"waiting,omitempty"` // oldest first
}

// A candidate is a mail that is neither handed over nor ruled out. Its times are Unix seconds.
type candidate struct {
	ID     string `json:"id"`
	After  int64  `json:"after"` // it came between these two
	Found  int64  `json:"found"`
	ByDate bool   `json:"by_date,omitempty"`
}

func parseCursor(cursor string) (at position, err error) {
	if err = json.Unmarshal([]byte(cursor), &at); err != nil || at.Read.Time.IsZero() {
		return at, &skills.Problem{What: "The stored place in the mailbox cannot be read.", Fix: "Delete the routine and make it again.", Cause: err}
	}
	return at, nil
}

func (at *position) cursor() (string, error) {
	data, err := json.Marshal(at)
	return string(data), err
}

func (box *mailbox) mark(ctx context.Context, now time.Time) (mark, error) {
	profile, err := box.users.GetProfile(me).Context(ctx).Do()
	if err != nil {
		return mark{}, err
	}
	return mark{History: profile.HistoryId, Time: now.UTC()}, nil
}

// advance queues the mails that have come since at was read.
func (box *mailbox) advance(ctx context.Context, at *position, now time.Time) error {
	after := cmp.Or(at.Resynced, at.Read.Time).Add(-indexLag).Unix()
	added, latest, err := box.history(ctx, at.Read.History)
	switch {
	case google.Status(err) == http.StatusNotFound:
		// The mark comes first, so that a mail that comes during the search is in the next history.
		if at.Read, err = box.mark(ctx, now); err != nil {
			return err
		}
		at.Resynced = at.Read.Time
	case err != nil:
		return err
	default:
		if len(added) > 0 || latest != at.Read.History && now.Sub(at.Read.Time) >= refreshAfter {
			at.Read = mark{History: latest, Time: now.UTC()}
		}
		at.queue(added, candidate{After: after, Found: now.Unix()})
		if at.Resynced.IsZero() || now.Sub(at.Resynced) < indexLag {
			return nil
		}
		at.Resynced = time.Time{}
	}
	dated, err := box.idsAfter(ctx, after, "-in:sent -in:drafts")
	at.queue(dated, candidate{After: after, Found: now.Unix(), ByDate: true})
	return err
}

func (at *position) queue(ids []string, like candidate) {
	queued := map[string]bool{}
	for _, c := range at.Waiting {
		queued[c.ID] = true
	}
	for _, id := range ids {
		if !queued[id] {
			like.ID, queued[id] = id, true
			at.Waiting = append(at.Waiting, like)
		}
	}
}

// history returns the mails added since a history id, oldest first, and the id to go on from.
func (box *mailbox) history(ctx context.Context, since uint64) (ids []string, latest uint64, err error) {
	list := box.users.History.List(me).StartHistoryId(since).HistoryTypes("messageAdded").MaxResults(largestPage)
	err = list.Pages(ctx, func(page *api.ListHistoryResponse) error {
		for _, record := range page.History {
			for _, added := range record.MessagesAdded {
				// Labels are optional here, so this only saves fetches.
				if added.Message != nil && (message{Message: added.Message}).incoming() {
					ids = append(ids, added.Message.Id)
				}
			}
		}
		latest = page.HistoryId
		return nil
	})
	return ids, latest, err
}

// idsAfter returns all that a query finds after a Unix time, oldest first.
func (box *mailbox) idsAfter(ctx context.Context, after int64, query string) (ids []string, err error) {
	list := box.users.Messages.List(me).Q(fmt.Sprintf("after:%d (%s)", after, query)).MaxResults(largestPage)
	err = list.Pages(ctx, func(page *api.ListMessagesResponse) error {
		for _, m := range page.Messages {
			ids = append(ids, m.Id)
		}
		return nil
	})
	slices.Reverse(ids)
	return ids, err
}
