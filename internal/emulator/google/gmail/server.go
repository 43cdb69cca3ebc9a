// Package gmail emulates the Gmail API: a mailbox for each address, with threads, labels, drafts,
// search, and delivery between the mailboxes.
package gmail

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	api "google.golang.org/api/gmail/v1"

	"errand/internal/emulator/google"
)

// A Server holds the mailboxes. The Google server's lock guards them.
type Server struct {
	core      *google.Server
	mailboxes map[string]*mailbox
	outward   []string
	serial    int64
}

type mailbox struct {
	owner    string
	aliases  []string
	labels   []*api.Label
	messages []*message // oldest first
	history  history
	// unindexed is nil unless search lags.
	unindexed map[string]bool
}

// New adds Gmail to a Google server.
func New(core *google.Server) *Server {
	s := &Server{core: core, mailboxes: map[string]*mailbox{}}
	for method, handler := range map[string]func(*mailbox, *google.Request) (any, error){
		"getProfile":               s.getProfile,
		"history.list":             s.listHistory,
		"messages.list":            s.listMessages,
		"messages.get":             s.getMessage,
		"messages.attachments.get": s.getAttachment,
		"messages.send":            s.sendMessage,
		"messages.batchModify":     s.modifyMessages,
		"messages.trash":           s.trashMessage,
		"threads.get":              s.getThread,
		"drafts.list":              s.listDrafts,
		"drafts.get":               s.getDraft,
		"drafts.create":            s.createDraft,
		"drafts.update":            s.updateDraft,
		"drafts.send":              s.sendDraft,
		"drafts.delete":            s.deleteDraft,
		"labels.list":              s.listLabels,
		"labels.create":            s.createLabel,
		"settings.sendAs.list":     s.listSendAs,
	} {
		core.Serve("gmail.users."+method, func(r *google.Request) (any, error) {
			if user := r.Path["userId"]; user != "me" && !strings.EqualFold(user, r.User) {
				return nil, &google.Error{Status: http.StatusForbidden, Reason: "forbidden", Message: "Delegation denied for " + r.User}
			}
			return handler(s.mailbox(r.User), r)
		})
	}
	return s
}

func (s *Server) mailbox(address string) *mailbox {
	address = strings.ToLower(address)
	if s.mailboxes[address] == nil {
		s.mailboxes[address] = &mailbox{owner: address, labels: systemLabels(), history: history{oldest: 1000, latest: 1000}}
	}
	return s.mailboxes[address]
}

func (s *Server) next() int64 {
	s.serial++
	return s.serial
}

// file puts a message into a mailbox, in a thread of its own unless it names one.
func (s *Server) file(box *mailbox, m *message, labels ...string) *message {
	m.id, m.labels = strconv.FormatInt(0x19a0000000000000+s.next()*0x1f3d, 16), labels
	if m.thread == "" {
		m.thread = m.id
	}
	if m.date.IsZero() {
		m.date = time.Now()
	}
	box.history.add(m)
	if box.unindexed != nil {
		box.unindexed[m.id] = true
	}
	box.messages = append(box.messages, m)
	slices.SortStableFunc(box.messages, func(a, b *message) int { return a.date.Compare(b.date) })
	return m
}

func (s *Server) record(format string, args ...any) {
	s.outward = append(s.outward, "gmail: "+fmt.Sprintf(format, args...))
}

func (b *mailbox) where(keep func(*message) bool) (found []*message) {
	for _, m := range b.messages {
		if keep(m) {
			found = append(found, m)
		}
	}
	return found
}

func (b *mailbox) one(keep func(*message) bool) (*message, error) {
	if at := slices.IndexFunc(b.messages, keep); at >= 0 {
		return b.messages[at], nil
	}
	return nil, notFound()
}

func (b *mailbox) message(id string) (*message, error) {
	if _, err := strconv.ParseUint(id, 16, 64); err != nil {
		return nil, invalid("Invalid id value")
	}
	return b.one(func(m *message) bool { return m.id == id })
}

func (b *mailbox) remove(gone *message) {
	b.history.tick()
	b.messages = slices.DeleteFunc(b.messages, func(m *message) bool { return m == gone })
}

func (s *Server) listSendAs(box *mailbox, _ *google.Request) (any, error) {
	list := []*api.SendAs{{SendAsEmail: box.owner, IsPrimary: true, IsDefault: true}}
	for _, alias := range box.aliases {
		list = append(list, &api.SendAs{SendAsEmail: alias, TreatAsAlias: true, VerificationStatus: "accepted"})
	}
	return &api.ListSendAsResponse{SendAs: list}, nil
}

func notFound() error {
	return &google.Error{Status: http.StatusNotFound, Reason: "notFound", Message: "Requested entity was not found."}
}

func invalid(format string, args ...any) error {
	return &google.Error{Status: http.StatusBadRequest, Reason: "invalidArgument", Message: fmt.Sprintf(format, args...)}
}
