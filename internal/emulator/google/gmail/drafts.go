package gmail

import (
	"fmt"

	api "google.golang.org/api/gmail/v1"

	"errand/internal/emulator/google"
)

func (b *mailbox) draft(id string) (*message, error) {
	return b.one(func(m *message) bool { return id != "" && m.draft == id })
}

func (s *Server) listDrafts(box *mailbox, r *google.Request) (any, error) {
	found, next, total, err := box.page(r, []string{"DRAFT"})
	list := &api.ListDraftsResponse{NextPageToken: next, ResultSizeEstimate: total}
	for _, m := range found {
		list.Drafts = append(list.Drafts, &api.Draft{Id: m.draft, Message: &api.Message{Id: m.id, ThreadId: m.thread}})
	}
	return list, err
}

func (s *Server) getDraft(box *mailbox, r *google.Request) (any, error) {
	m, err := box.draft(r.Path["id"])
	if err != nil {
		return nil, err
	}
	return &api.Draft{Id: m.draft, Message: render(m, r)}, nil
}

func (s *Server) submittedDraft(box *mailbox, r *google.Request) (*message, error) {
	var in api.Draft
	if err := decodeBeside(r, &in); err != nil {
		return nil, err
	}
	return s.submitted(box, r, in.Message)
}

// fileDraft gives the draft's message a new id, as each save does.
func (s *Server) fileDraft(box *mailbox, m *message, id string) *api.Draft {
	if m.draft = id; id == "" {
		m.draft = fmt.Sprintf("r-%d", 4200000000000000000+s.next()*7919)
	}
	return &api.Draft{Id: m.draft, Message: s.file(box, m, "DRAFT").stub()}
}

func (s *Server) createDraft(box *mailbox, r *google.Request) (any, error) {
	m, err := s.submittedDraft(box, r)
	if err != nil {
		return nil, err
	}
	return s.fileDraft(box, m, ""), nil
}

func (s *Server) updateDraft(box *mailbox, r *google.Request) (any, error) {
	old, err := box.draft(r.Path["id"])
	if err != nil {
		return nil, err
	}
	m, err := s.submittedDraft(box, r)
	if err != nil {
		return nil, err
	}
	box.remove(old)
	return s.fileDraft(box, m, old.draft), nil
}

func (s *Server) sendDraft(box *mailbox, r *google.Request) (any, error) {
	var in api.Draft
	if err := decodeBeside(r, &in); err != nil {
		return nil, err
	}
	draft, err := box.draft(in.Id)
	if err != nil {
		return nil, err
	}
	content := draft
	if in.Message != nil && in.Message.Raw != "" || len(r.Media) > 0 {
		if content, err = s.submitted(box, r, in.Message); err != nil {
			return nil, err
		}
	}
	sent, err := s.send(box, content)
	if err == nil {
		box.remove(draft)
	}
	return sent, err
}

func (s *Server) deleteDraft(box *mailbox, r *google.Request) (any, error) {
	m, err := box.draft(r.Path["id"])
	if err != nil {
		return nil, err
	}
	box.remove(m)
	s.record("%s deleted the draft %q", box.owner, m.header("Subject"))
	return nil, nil
}
