package gmail

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"errand/internal/text"
	"errand/skills"
)

type draftID struct {
	ID string `json:"id" jsonschema:"draft id"`
}

type listDraftsArgs struct {
	Query string `json:"query,omitempty"`
	Page  string `json:"page,omitempty"`
}

type draftArgs struct {
	ID          string   `json:"id,omitempty" jsonschema:"draft id"`
	ReplyTo     string   `json:"reply_to,omitempty" jsonschema:"id of the mail that a new draft answers; sets to and subject"`
	All         bool     `json:"all,omitempty" jsonschema:"reply to all"`
	To          []string `json:"to,omitempty"`
	Cc          []string `json:"cc,omitempty"`
	Bcc         []string `json:"bcc,omitempty"`
	Subject     string   `json:"subject,omitempty"`
	Body        string   `json:"body,omitempty"`
	Files       []string `json:"files,omitempty" jsonschema:"handles to add"`
	RemoveFiles []string `json:"remove_files,omitempty" jsonschema:"names"`
}

func (box *mailbox) listDrafts(ctx context.Context, in listDraftsArgs) (skills.Result, error) {
	list := box.users.Drafts.List(me).MaxResults(pageSize)
	if in.Query != "" {
		list.Q(localDates(in.Query, box.zone()))
	}
	if in.Page != "" {
		list.PageToken(in.Page)
	}
	drafts, next, err := box.drafts(ctx, list)
	if err != nil {
		return skills.Result{}, err
	}
	return box.listing("draft", drafts, nil, next), nil
}

// reopen turns a draft back into a letter, with the changes that were asked for.
func (box *mailbox) reopen(ctx context.Context, in draftArgs) (message, *letter, error) {
	m, err := box.draft(ctx, in.ID, full)
	if err != nil {
		return m, nil, err
	}
	l := &letter{from: m.people("From"), replyTo: m.people("Reply-To"), subject: m.header("Subject")}
	// A draft that answers nothing is alone in its thread, and Gmail may give it another.
	if m.header("In-Reply-To") != "" {
		l.follow(m, "References", "In-Reply-To")
	}
	if l.body, err = box.body(ctx, m); err != nil {
		return m, nil, err
	}
	if l.files, err = box.enclosures(ctx, m); err != nil {
		return m, nil, err
	}
	if err := l.detach(in.RemoveFiles); err != nil {
		return m, nil, err
	}
	// The draft's recipients pass the same strict check as new ones, so the plan can miss none.
	e := in.edit()
	if len(e.to) == 0 {
		e.to = m.values("To")
	}
	if e.cc == nil {
		e.cc = m.values("Cc")
	}
	if e.bcc == nil {
		e.bcc = m.values("Bcc")
	}
	return m, l, box.apply(ctx, l, e)
}

func (in draftArgs) edit() edit {
	return edit{to: in.To, cc: in.Cc, bcc: in.Bcc, subject: in.Subject, text: in.Body, files: in.Files}
}

func (l *letter) detach(names []string) error {
	for _, name := range names {
		had := len(l.files)
		if l.files = slices.DeleteFunc(l.files, func(file enclosure) bool { return strings.EqualFold(file.Name, name) }); len(l.files) == had {
			return &skills.Problem{What: fmt.Sprintf("The draft has no attachment %q.", text.Clip(name, 200)), Fix: "gmail_read lists them."}
		}
	}
	return nil
}

func (box *mailbox) newDraft(ctx context.Context, in draftArgs) (l *letter, err error) {
	l = &letter{}
	if in.ReplyTo != "" {
		if l, _, err = box.answer(ctx, in.ReplyTo, in.All); err != nil {
			return nil, err
		}
		// Another subject would take the reply out of its thread.
		in.Subject = ""
	}
	if len(in.To) > 0 {
		l.to = nil
	}
	if err := box.apply(ctx, l, in.edit()); err != nil {
		return nil, err
	}
	if l.subject+l.text == "" && len(l.everyone())+len(l.files) == 0 {
		return nil, &skills.Problem{What: "The draft is empty.", Fix: "Give it a recipient, a subject or a body."}
	}
	return l, nil
}

func (box *mailbox) planSaveDraft(ctx context.Context, in draftArgs) (a *action, err error) {
	var l *letter
	summary := "Save a draft"
	switch {
	case in.ID == "":
		l, err = box.newDraft(ctx, in)
	case in.ReplyTo != "":
		err = &skills.Problem{What: "reply_to is only for a new draft.", Fix: "Leave out id or reply_to."}
	default:
		summary = "Change the draft " + in.ID
		_, l, err = box.reopen(ctx, in)
	}
	if err != nil {
		return nil, err
	}
	return &action{plan: l.plan(summary), run: func(ctx context.Context) (skills.Result, error) {
		saved, err := box.save(ctx, in.ID, l)
		if err != nil {
			return skills.Result{}, err
		}
		return draftReceipt(saved, l), nil
	}}, nil
}

func draftReceipt(saved message, l *letter) skills.Result {
	return skills.Text("Saved the draft %s. It has not been sent.\ndraft id: %s", l.label(), saved.draft)
}

func (box *mailbox) findSavedDraft(ctx context.Context, _ draftArgs) (skills.Result, bool, error) {
	saved, err := box.savedDrafts(ctx)
	if err != nil || len(saved) == 0 {
		return skills.Result{}, false, err
	}
	m, l, err := box.reopen(ctx, draftArgs{ID: saved[0].draft})
	if err != nil {
		return skills.Result{}, false, err
	}
	return draftReceipt(m, l), true, nil
}

func (box *mailbox) planSendDraft(ctx context.Context, in draftID) (*action, error) {
	m, l, err := box.reopen(ctx, draftArgs{ID: in.ID})
	if err != nil {
		return nil, err
	}
	send, err := box.outgoing("Send a draft", l)
	if err != nil {
		return nil, err
	}
	// The draft goes as it is, with all its formatting, not as a copy.
	d := newDelivery(m, l)
	send.run = func(ctx context.Context) (skills.Result, error) {
		if err := box.note(d); err != nil {
			return skills.Result{}, err
		}
		return box.dispatchUnchanged(ctx, d)
	}
	return send, nil
}

func (box *mailbox) planDeleteDraft(ctx context.Context, in draftID) (*action, error) {
	m, err := box.draft(ctx, in.ID, full)
	if err != nil {
		return nil, err
	}
	content, err := box.page(ctx, m, nil, true)
	if err != nil {
		return nil, err
	}
	plan := skills.Plan{Summary: "Delete a draft for good", Details: []skills.Detail{{Label: "Draft", Value: content}}}
	return &action{plan: plan, run: func(ctx context.Context) (skills.Result, error) {
		if err := box.users.Drafts.Delete(me, in.ID).Context(ctx).Do(); err != nil {
			return skills.Result{}, err
		}
		return skills.Text(`Deleted the draft "%s".`, m.title()), nil
	}}, nil
}

func (box *mailbox) findDeletedDraft(ctx context.Context, in draftID) (skills.Result, bool, error) {
	if _, err := box.draft(ctx, in.ID, minimal); !missing(err) {
		return skills.Result{}, false, err
	}
	return skills.Text("The draft is no longer there."), true, nil
}
