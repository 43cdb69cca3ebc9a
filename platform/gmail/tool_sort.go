package gmail

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	api "google.golang.org/api/gmail/v1"

	"errand/internal/text"
	"errand/platform/google"
	"errand/skills"
)

const (
	maxLabels    = 20
	maxLabelName = 225
	// maxThreadMails bounds the mails of whole threads.
	maxThreadMails = 200
)

type modifyArgs struct {
	IDs          []string `json:"ids"`
	Threads      bool     `json:"threads,omitempty" jsonschema:"their whole threads"`
	AddLabels    []string `json:"add_labels,omitempty" jsonschema:"names; new ones are created"`
	RemoveLabels []string `json:"remove_labels,omitempty"`
	Archive      bool     `json:"archive,omitempty"`
	Mark         string   `json:"mark,omitempty" jsonschema:"read or unread"`
}

type trashArgs struct {
	IDs     []string `json:"ids"`
	Threads bool     `json:"threads,omitempty" jsonschema:"their whole threads"`
}

// selection fetches the mails that a call names, each once.
func (box *mailbox) selection(ctx context.Context, ids []string, threads bool) ([]message, error) {
	if ids = unique(ids); len(ids) == 0 || len(ids) > maxMails {
		return nil, &skills.Problem{What: fmt.Sprintf("One call takes 1 to %d mail ids.", maxMails), Fix: "Use several calls for more."}
	}
	mails, err := each(ctx, ids, func(ctx context.Context, id string) (message, error) { return box.message(ctx, id, metadata) })
	if err != nil || !threads {
		return mails, err
	}
	var threadIDs []string
	for _, m := range mails {
		threadIDs = append(threadIDs, m.ThreadId)
	}
	whole, err := each(ctx, unique(threadIDs), func(ctx context.Context, id string) ([]message, error) { return box.thread(ctx, id, metadata) })
	// A reply that someone is still writing is not theirs to sort away unasked.
	mails = slices.DeleteFunc(slices.Concat(whole...), func(m message) bool { return m.has("DRAFT") && !slices.Contains(ids, m.Id) })
	if len(mails) > maxThreadMails {
		return nil, &skills.Problem{What: fmt.Sprintf("Those threads hold over %d mails.", maxThreadMails), Fix: "Take fewer at a time."}
	}
	return mails, err
}

func unique(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }

func (box *mailbox) details(mails []message) (details []skills.Detail) {
	for _, m := range mails {
		details = append(details, skills.Detail{Label: "Mail", Value: box.line(m)})
	}
	return details
}

// these names mails in a summary or a receipt.
func these(mails []message) string {
	if len(mails) == 1 {
		return `"` + mails[0].title() + `"`
	}
	return count(len(mails), "mail")
}

// A relabelling is a call of gmail_modify with its labels resolved. One that is yet to be created has no id.
type relabelling struct{ add, remove labels }

func (in modifyArgs) resolve(known labels) (r relabelling, err error) {
	add, remove := slices.Clone(in.AddLabels), slices.Clone(in.RemoveLabels)
	switch strings.ToLower(in.Mark) {
	case "":
	case "read":
		remove = append(remove, "UNREAD")
	case "unread":
		add = append(add, "UNREAD")
	default:
		return r, &skills.Problem{What: `mark is "read" or "unread".`, Fix: `To star a mail, add the label "starred".`}
	}
	if in.Archive {
		remove = append(remove, "INBOX")
	}
	if total := len(add) + len(remove); total == 0 || total > maxLabels {
		return r, &skills.Problem{What: fmt.Sprintf("One call makes 1 to %d changes.", maxLabels), Fix: "Give add_labels, remove_labels, archive or mark."}
	}
	for i, name := range slices.Concat(add, remove) {
		adding := i < len(add)
		label, err := slices.Concat(known, r.add).settable(text.Line(name), adding)
		switch {
		case err != nil:
			return r, err
		case adding && !slices.Contains(r.add, label):
			r.add = append(r.add, label)
		case !adding && slices.Contains(r.add, label):
			return r, &skills.Problem{What: fmt.Sprintf("The label %q cannot be both added and removed.", labelName(label)), Fix: "Choose one."}
		case !adding && !slices.Contains(r.remove, label):
			r.remove = append(r.remove, label)
		}
	}
	return r, nil
}

// settable finds a label that may be added or removed without approval.
func (l labels) settable(name string, adding bool) (*api.Label, error) {
	label := l.find(name)
	switch {
	case name == "" || utf8.RuneCountInString(name) > maxLabelName:
		return nil, &skills.Problem{What: fmt.Sprintf("A label's name has 1 to %d characters.", maxLabelName), Fix: "Choose another."}
	case label == nil && adding:
		return &api.Label{Name: name, Type: "user"}, nil
	case label == nil:
		return nil, &skills.Problem{What: fmt.Sprintf("There is no label %q.", name), Fix: "Choose from these.\n" + l.String()}
	case adding && (label.Id == "TRASH" || label.Id == "SPAM"):
		return nil, &skills.Problem{What: fmt.Sprintf("Gmail deletes mail labelled %s after 30 days.", labelName(label)), Fix: "Use gmail_trash, or archive it."}
	case label.Id == "SENT" || label.Id == "DRAFT" || label.Id == "CHAT":
		return nil, &skills.Problem{What: fmt.Sprintf("Only Gmail sets the label %q.", labelName(label)), Fix: "Leave it out."}
	}
	return label, nil
}

// String says what is done, in words that suit both a plan and a receipt.
func (r relabelling) String() string {
	var changes []string
	describe := func(list labels, verb string, special map[string]string) {
		for _, label := range list {
			if phrase, ok := special[label.Id]; ok {
				changes = append(changes, phrase)
			} else if label.Id == "" {
				changes = append(changes, fmt.Sprintf("new label %q %s", label.Name, verb))
			} else {
				changes = append(changes, fmt.Sprintf("label %q %s", labelName(label), verb))
			}
		}
	}
	describe(r.add, "added", map[string]string{"UNREAD": "marked unread", "INBOX": "moved to the inbox"})
	describe(r.remove, "removed", map[string]string{"UNREAD": "marked read", "INBOX": "archived"})
	return strings.Join(changes, ", ")
}

func (box *mailbox) planModify(ctx context.Context, in modifyArgs) (*action, error) {
	waitForLabels := meanwhile(ctx, box.labels)
	mails, err := box.selection(ctx, in.IDs, in.Threads)
	if err != nil {
		return nil, err
	}
	known, err := waitForLabels()
	if err != nil {
		return nil, err
	}
	r, err := in.resolve(known)
	if err != nil {
		return nil, err
	}
	plan := skills.Plan{Summary: "Change " + these(mails), Details: slices.Insert(box.details(mails), 0, skills.Detail{Label: "Change", Value: r.String()})}
	return &action{plan: plan, run: func(ctx context.Context) (skills.Result, error) { return box.relabel(ctx, mails, r) }}, nil
}

func (box *mailbox) relabel(ctx context.Context, mails []message, r relabelling) (result skills.Result, err error) {
	request := &api.BatchModifyMessagesRequest{}
	for _, m := range mails {
		request.Ids = append(request.Ids, m.Id)
	}
	for _, label := range r.add {
		if label.Id == "" {
			if label, err = box.createLabel(ctx, label.Name); err != nil {
				return result, err
			}
		}
		request.AddLabelIds = append(request.AddLabelIds, label.Id)
	}
	for _, label := range r.remove {
		request.RemoveLabelIds = append(request.RemoveLabelIds, label.Id)
	}
	if err := box.users.Messages.BatchModify(me, request).Context(ctx).Do(); err != nil {
		return result, err
	}
	return skills.Text("Changed %s: %s.", these(mails), r), nil
}

func (box *mailbox) planTrash(ctx context.Context, in trashArgs) (*action, error) {
	mails, err := box.selection(ctx, in.IDs, in.Threads)
	if err != nil {
		return nil, err
	}
	plan := skills.Plan{Summary: "Move " + these(mails) + " to the trash", Details: box.details(mails)}
	return &action{plan: plan, run: func(ctx context.Context) (skills.Result, error) { return box.trash(ctx, mails) }}, nil
}

// trash tries every mail, so that it can say which are left.
func (box *mailbox) trash(ctx context.Context, mails []message) (skills.Result, error) {
	failures, _ := each(ctx, mails, func(ctx context.Context, m message) (error, error) {
		_, err := box.users.Messages.Trash(me, m.Id).Context(ctx).Do()
		return google.Explain(err), nil
	})
	var left []string
	var reason error
	for i, err := range failures {
		if err != nil {
			left, reason = append(left, mails[i].Id), err
		}
	}
	if reason != nil {
		return skills.Result{}, &skills.Problem{
			What: fmt.Sprintf("Moved %d of %s to the trash; not confirmed: %s.", len(mails)-len(left), count(len(mails), "mail"), strings.Join(left, ", ")),
			Fix:  reason.Error(), Cause: errors.Join(failures...),
		}
	}
	return skills.Text("Moved %s to the trash, which Gmail empties after 30 days.", these(mails)), nil
}
