package gmail

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	api "google.golang.org/api/gmail/v1"

	"errand/internal/emulator/google"
)

const pagePrefix = "0871"

// page returns one page of the messages that a list request asks for, newest first.
func (b *mailbox) page(r *google.Request, labels []string) (found []*message, next string, total int64, err error) {
	for _, id := range labels {
		if b.label(id) == nil {
			return nil, "", 0, invalid("Invalid label: %s", id)
		}
	}
	matches, everywhere := b.search(r.Query.Get("q")), r.Query.Get("includeSpamTrash") == "true"
	found = b.where(func(m *message) bool {
		hidden := !everywhere && (m.has("SPAM") || m.has("TRASH")) || r.Query.Get("q") != "" && b.unindexed[m.id]
		return !hidden && !slices.ContainsFunc(labels, func(id string) bool { return !m.has(id) }) && matches(m)
	})
	slices.Reverse(found)
	total = int64(len(found))
	found, next, err = cut(found, r)
	return found, next, total, err
}

// cut returns the page that a request's token and size ask for.
func cut[T any](found []T, r *google.Request) (page []T, next string, err error) {
	digits, ours := strings.CutPrefix(cmp.Or(r.Query.Get("pageToken"), pagePrefix+"0"), pagePrefix)
	start, err := strconv.Atoi(digits)
	if err != nil || !ours || start < 0 {
		return nil, "", invalid("Invalid pageToken")
	}
	size, _ := strconv.Atoi(cmp.Or(r.Query.Get("maxResults"), "100"))
	if size < 1 {
		return nil, "", invalid("Invalid maxResults")
	}
	end := start + min(size, 500)
	if end < len(found) {
		next = pagePrefix + strconv.Itoa(end)
	}
	return found[min(start, len(found)):min(end, len(found))], next, nil
}

func (s *Server) listMessages(box *mailbox, r *google.Request) (any, error) {
	found, next, total, err := box.page(r, r.Query["labelIds"])
	list := &api.ListMessagesResponse{NextPageToken: next, ResultSizeEstimate: total}
	for _, m := range found {
		list.Messages = append(list.Messages, &api.Message{Id: m.id, ThreadId: m.thread})
	}
	return list, err
}

func render(m *message, r *google.Request) *api.Message {
	return m.render(r.Query.Get("format"), r.Query["metadataHeaders"])
}

func (s *Server) getMessage(box *mailbox, r *google.Request) (any, error) {
	m, err := box.message(r.Path["id"])
	if err != nil {
		return nil, err
	}
	return render(m, r), nil
}

func (s *Server) getThread(box *mailbox, r *google.Request) (any, error) {
	thread := &api.Thread{Id: r.Path["id"]}
	for _, m := range box.where(func(m *message) bool { return m.thread == thread.Id }) {
		thread.Messages = append(thread.Messages, render(m, r))
	}
	if len(thread.Messages) == 0 {
		return nil, notFound()
	}
	return thread, nil
}

func (s *Server) getAttachment(box *mailbox, r *google.Request) (any, error) {
	m, err := box.message(r.Path["messageId"])
	if err != nil {
		return nil, err
	}
	for _, p := range m.leaves() {
		if m.attachmentID(p) == r.Path["id"] {
			return partBody(p.Content), nil
		}
	}
	return nil, invalid("Invalid attachment token")
}
