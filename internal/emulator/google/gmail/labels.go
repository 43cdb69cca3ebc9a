package gmail

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	api "google.golang.org/api/gmail/v1"

	"errand/internal/emulator/google"
)

func systemLabels() (labels []*api.Label) {
	for id := range strings.FieldsSeq(`CHAT SENT INBOX IMPORTANT TRASH DRAFT SPAM STARRED UNREAD
		CATEGORY_FORUMS CATEGORY_UPDATES CATEGORY_PERSONAL CATEGORY_PROMOTIONS CATEGORY_SOCIAL`) {
		labels = append(labels, &api.Label{Id: id, Name: id, Type: "system"})
	}
	return labels
}

func (b *mailbox) label(id string) *api.Label {
	if at := slices.IndexFunc(b.labels, func(l *api.Label) bool { return l.Id == id }); at >= 0 {
		return b.labels[at]
	}
	return nil
}

// named finds a label as search does, to which a space, a slash and a hyphen are the same.
func (b *mailbox) named(name string) *api.Label {
	plain := strings.NewReplacer(" ", "-", "/", "-").Replace
	if at := slices.IndexFunc(b.labels, func(l *api.Label) bool { return strings.EqualFold(plain(l.Name), plain(name)) }); at >= 0 {
		return b.labels[at]
	}
	return nil
}

func (b *mailbox) addLabel(name string) *api.Label {
	label := &api.Label{Id: fmt.Sprintf("Label_%d", len(b.labels)), Name: name, Type: "user"}
	b.labels = append(b.labels, label)
	return label
}

func (s *Server) listLabels(box *mailbox, _ *google.Request) (any, error) {
	return &api.ListLabelsResponse{Labels: slices.Clone(box.labels)}, nil
}

func (s *Server) createLabel(box *mailbox, r *google.Request) (any, error) {
	var in api.Label
	if err := r.Decode(&in); err != nil {
		return nil, err
	}
	switch taken := box.named(in.Name); {
	case strings.TrimSpace(in.Name) == "", utf8.RuneCountInString(in.Name) > 225, taken != nil && taken.Type == "system":
		return nil, invalid("Invalid label name")
	case taken != nil:
		return nil, &google.Error{Status: http.StatusConflict, Reason: "aborted", Message: "Label name exists or conflicts"}
	}
	return box.addLabel(in.Name), nil
}

// modifyMessages passes over ids that it does not know.
func (s *Server) modifyMessages(box *mailbox, r *google.Request) (any, error) {
	var in api.BatchModifyMessagesRequest
	if err := r.Decode(&in); err != nil {
		return nil, err
	}
	labels := slices.Concat(in.AddLabelIds, in.RemoveLabelIds)
	switch {
	case len(in.Ids) == 0, len(in.Ids) > 1000:
		return nil, invalid("Number of ids must be between 1 and 1000")
	case len(labels) == 0:
		return nil, invalid("No label to add or remove specified")
	}
	for _, id := range labels {
		if box.label(id) == nil || id == "SENT" || id == "DRAFT" || id == "CHAT" {
			return nil, invalid("Invalid label: %s", id)
		}
		if slices.Contains(in.AddLabelIds, id) && slices.Contains(in.RemoveLabelIds, id) {
			return nil, invalid("Cannot both add and remove the same label")
		}
	}
	for _, m := range box.where(func(m *message) bool { return slices.Contains(in.Ids, m.id) }) {
		s.relabel(box, m, in.AddLabelIds, in.RemoveLabelIds)
	}
	return nil, nil
}

func (s *Server) trashMessage(box *mailbox, r *google.Request) (any, error) {
	m, err := box.message(r.Path["id"])
	if err != nil {
		return nil, err
	}
	s.relabel(box, m, []string{"TRASH"}, nil)
	return m.stub(), nil
}

func (s *Server) relabel(box *mailbox, m *message, add, remove []string) {
	m.historyID = box.history.tick()
	for _, id := range add {
		if m.has(id) {
			continue
		}
		m.labels = append(m.labels, id)
		// Gmail empties both after 30 days.
		if id == "TRASH" || id == "SPAM" {
			remove = slices.Concat(remove, []string{"INBOX"})
			s.record("%s moved %q to %s", box.owner, m.header("Subject"), strings.ToLower(id))
		}
	}
	m.labels = slices.DeleteFunc(m.labels, func(id string) bool { return slices.Contains(remove, id) })
}
