package gmail

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"errand/internal/text"
	"errand/platform/google"
	"errand/skills"
)

const (
	maxArrivals  = 100
	summaryBytes = 700
	// backdating allows for mail that reaches the mailbox later than its date, such as out of quarantine.
	backdating = 24 * time.Hour
)

// An Arrival is a mail that the account has received.
type Arrival struct{ ID, Summary string }

// NewMail returns up to 100 mails that came after cursor and match query, oldest first, and the cursor
// to go on from. An empty cursor means now. A mail may be returned again, and more may be waiting
// whenever next differs from cursor. With an error, next is cursor.
func NewMail(ctx context.Context, client *google.Client, call *skills.Call, query, cursor string) (arrivals []Arrival, next string, err error) {
	box, err := open(ctx, client, call)
	if err == nil {
		arrivals, next, err = box.poll(ctx, strings.TrimSpace(query), cursor, time.Now())
	}
	if err != nil {
		return nil, cursor, google.Explain(err)
	}
	return arrivals, next, nil
}

func (box *mailbox) poll(ctx context.Context, query, cursor string, now time.Time) (arrivals []Arrival, next string, err error) {
	if err := checkQuery(query); err != nil {
		return nil, "", err
	}
	var at position
	if cursor == "" {
		at.First, err = box.mark(ctx, now)
		at.Read = at.First
	} else if at, err = parseCursor(cursor); err == nil {
		err = box.advance(ctx, &at, now)
	}
	if err != nil {
		return nil, "", err
	}
	due, err := box.take(ctx, &at, query, now)
	if err != nil {
		return nil, "", err
	}
	mails, err := surviving(ctx, due, func(ctx context.Context, c candidate) (message, error) {
		m, err := box.message(ctx, c.ID, metadata)
		if err != nil || !m.incoming() || box.wrote(m) || c.ByDate && m.predates(at.First) {
			return message{}, err
		}
		return m, nil
	})
	if err != nil {
		return nil, "", err
	}
	for _, m := range mails {
		arrivals = append(arrivals, Arrival{ID: m.Id, Summary: text.Clip(m.Id+" | "+box.line(m)+"\n  "+snippet(m), summaryBytes)})
	}
	next, err = at.cursor()
	return arrivals, next, err
}

// take removes the first candidates that match from the queue. One that does not match stays
// until search must know of it.
func (box *mailbox) take(ctx context.Context, at *position, query string, now time.Time) (due []candidate, err error) {
	matching := map[string]bool{}
	if query != "" && len(at.Waiting) > 0 {
		earliest := slices.MinFunc(at.Waiting, func(a, b candidate) int { return cmp.Compare(a.After, b.After) })
		ids, err := box.idsAfter(ctx, earliest.After-int64(backdating.Seconds()), localDates(query, box.zone()))
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			matching[id] = true
		}
	}
	var kept []candidate
	for _, c := range at.Waiting {
		switch matches := query == "" || matching[c.ID]; {
		case matches && len(due) < maxArrivals:
			due = append(due, c)
		case matches || now.Sub(time.Unix(c.Found, 0)) < indexLag:
			kept = append(kept, c)
		}
	}
	at.Waiting = kept
	return due, nil
}

func (m message) incoming() bool {
	return !slices.ContainsFunc([]string{"SENT", "DRAFT", "SPAM", "TRASH", "CHAT"}, m.has)
}

// predates needs the date too, since any change to a mail raises its history id.
func (m message) predates(first mark) bool {
	return m.HistoryId <= first.History || m.InternalDate < first.Time.UnixMilli()
}

// wrote finds the account's or the bot's mail where it lacks the label, having come by way of another server or account.
func (box *mailbox) wrote(m message) bool {
	return m.header(keyHeader) != "" ||
		slices.ContainsFunc(m.people("From").addresses(), func(address string) bool { return strings.EqualFold(address, box.call.Account.Name) })
}
