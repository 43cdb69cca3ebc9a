package telegram

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"
)

const (
	messageLife = 24 * time.Hour
	clickLife   = 150 * time.Second
	maxPollWait = 50 * time.Second
	maxBatch    = 100
)

type update struct {
	id      int64
	expires time.Time
	body    json.RawMessage
}

// A queue holds the updates that the bot has not confirmed.
type queue struct {
	updates    []update
	lastID     int64
	lastPush   time.Time
	allowed    []string // empty is every kind
	lastOffset int64
	lastPoll   time.Time
	waiting    *poll
	receiving  bool // the last poll was not cut short
	greeted    bool // getMe was called since the last poll
}

type poll struct{ ended *failure }

// push queues an update of a kind such as "message".
func (s *Server) push(kind string, content any) {
	q := &s.queue
	if len(q.allowed) > 0 && !slices.Contains(q.allowed, kind) {
		return
	}
	if !q.lastPush.IsZero() && s.now().Sub(q.lastPush) > 7*24*time.Hour {
		q.lastID /= 2 // Telegram picks one at random; a lower one is the hard case.
	}
	q.lastID++
	q.lastPush = s.now()
	life := messageLife
	if kind == "callback_query" {
		life = clickLife
	}
	body := fmt.Appendf(nil, `{"update_id":%d,%q:%s}`, q.lastID, kind, marshal(content))
	q.updates = append(q.updates, update{q.lastID, s.now().Add(life), body})
}

func marshal(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// interrupt ends the poll that is waiting, if there is one.
func (q *queue) interrupt(with *failure) {
	if q.waiting != nil {
		q.waiting.ended, q.waiting = with, nil
	}
}

func (q *queue) confirm(offset int64) {
	switch {
	case offset < 0:
		q.updates = q.updates[max(0, len(q.updates)+int(offset)):]
	case offset <= q.lastID+10: // One that is far past the end is ignored.
		q.updates = slices.DeleteFunc(q.updates, func(u update) bool { return u.id < offset })
	}
}

func conflict(why string) *failure {
	return &failure{Code: http.StatusConflict, Description: "Conflict: " + why}
}

func (s *Server) getUpdates(r *request) (any, *failure) {
	q := &s.queue
	if s.webhook != "" {
		return nil, conflict("can't use getUpdates method while webhook is active; use deleteWebhook to delete the webhook first")
	}
	offset, limit := r.int("offset"), cmp.Or(r.int("limit"), maxBatch)
	if limit < 1 || limit > maxBatch {
		return nil, invalid("limit must be between 1 and %d", maxBatch)
	}
	if failed := r.decode("allowed_updates", &q.allowed); failed != nil {
		return nil, failed
	}
	if offset == q.lastOffset && s.now().Sub(q.lastPoll) < 500*time.Millisecond {
		limit = 1
	}
	q.confirm(offset)
	// Polling has no handshake. A bot that starts afresh asks who it is, and knows no offset.
	if !q.receiving || q.greeted && offset == 0 {
		s.board.Connect()
	}
	q.lastOffset, q.lastPoll, q.receiving, q.greeted = offset, s.now(), true, false
	q.interrupt(conflict("terminated by other getUpdates request; make sure that only one bot instance is running"))

	mine := &poll{}
	q.waiting = mine
	s.wake()
	ctx, cancel := context.WithTimeout(r.ctx, min(time.Duration(r.int("timeout"))*time.Second, maxPollWait))
	defer cancel()
	_ = s.await(ctx, func() bool { return mine.ended != nil || len(q.updates) > 0 })
	if mine.ended != nil {
		return nil, mine.ended
	}
	q.waiting, q.receiving = nil, r.ctx.Err() == nil

	batch := []json.RawMessage{}
	for _, u := range q.updates[:min(int(limit), len(q.updates))] {
		batch = append(batch, u.body)
	}
	return batch, nil
}

// Drop cuts the waiting poll.
func (s *Server) Drop() {
	defer s.lock()()
	s.queue.interrupt(hangUp)
	s.queue.receiving = false
}
