package gmail

import (
	"slices"
	"strconv"

	api "google.golang.org/api/gmail/v1"

	"errand/internal/emulator/google"
)

// A history records the mails that were added to a mailbox. Other changes only raise its id.
type history struct {
	oldest, latest uint64
	records        []*api.History
}

// tick leaves gaps between the ids, as Gmail does.
func (h *history) tick() uint64 {
	h.latest += 7
	return h.latest
}

func (h *history) add(m *message) {
	m.historyID = h.tick()
	h.records = append(h.records, &api.History{
		Id: m.historyID, Messages: []*api.Message{{Id: m.id, ThreadId: m.thread}}, MessagesAdded: []*api.HistoryMessageAdded{{Message: m.stub()}},
	})
}

// ExpireHistory makes every history id that a mailbox has given out too old to list from.
func (s *Server) ExpireHistory(address string) {
	s.core.Locked(func() {
		h := &s.mailbox(address).history
		h.oldest, h.records = h.tick(), nil
	})
}

// LagSearch hides the mails that a mailbox gets from now on from its searches, until catchUp is called.
func (s *Server) LagSearch(address string) (catchUp func()) {
	var box *mailbox
	s.core.Locked(func() {
		box = s.mailbox(address)
		box.unindexed = map[string]bool{}
	})
	return func() { s.core.Locked(func() { box.unindexed = nil }) }
}

func (s *Server) getProfile(box *mailbox, _ *google.Request) (any, error) {
	return &api.Profile{EmailAddress: box.owner, HistoryId: box.history.latest, MessagesTotal: int64(len(box.messages))}, nil
}

func (s *Server) listHistory(box *mailbox, r *google.Request) (any, error) {
	if r.Query.Has("labelId") || !slices.Equal(r.Query["historyTypes"], []string{"messageAdded"}) {
		s.core.Violate("gmail: only the history of all added messages is emulated")
	}
	since, err := strconv.ParseUint(r.Query.Get("startHistoryId"), 10, 64)
	if err != nil {
		return nil, invalid("Missing or invalid startHistoryId")
	}
	if since < box.history.oldest || since > box.history.latest {
		return nil, notFound()
	}
	records, next, err := cut(slices.DeleteFunc(slices.Clone(box.history.records), func(h *api.History) bool { return h.Id <= since }), r)
	return &api.ListHistoryResponse{History: records, NextPageToken: next, HistoryId: box.history.latest}, err
}
