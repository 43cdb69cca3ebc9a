package gmail

import (
	"context"
	"fmt"
	"net/mail"
	"slices"
	"strings"

	"errand/internal/text"
	"errand/skills"
)

type sendArgs struct {
	To      []string `json:"to" jsonschema:"addresses"`
	Cc      []string `json:"cc,omitempty"`
	Bcc     []string `json:"bcc,omitempty"`
	Subject string   `json:"subject"`
	Body    string   `json:"body"`
	Files   []string `json:"files,omitempty" jsonschema:"handles"`
}

type replyArgs struct {
	ID    string   `json:"id"`
	Body  string   `json:"body"`
	All   bool     `json:"all,omitempty" jsonschema:"reply to all"`
	Cc    []string `json:"cc,omitempty"`
	Bcc   []string `json:"bcc,omitempty"`
	Files []string `json:"files,omitempty" jsonschema:"handles"`
}

type forwardArgs struct {
	ID    string   `json:"id"`
	To    []string `json:"to"`
	Cc    []string `json:"cc,omitempty"`
	Bcc   []string `json:"bcc,omitempty"`
	Body  string   `json:"body,omitempty" jsonschema:"note above it"`
	Files []string `json:"files,omitempty" jsonschema:"further handles"`
}

func (box *mailbox) planSend(ctx context.Context, in sendArgs) (*action, error) {
	l := &letter{}
	if err := box.apply(ctx, l, edit{to: in.To, cc: in.Cc, bcc: in.Bcc, subject: in.Subject, text: in.Body, files: in.Files}); err != nil {
		return nil, err
	}
	return box.outgoing("Send a mail", l)
}

func (box *mailbox) planReply(ctx context.Context, in replyArgs) (*action, error) {
	l, notes, err := box.answer(ctx, in.ID, in.All)
	if err != nil {
		return nil, err
	}
	if err := box.apply(ctx, l, edit{cc: in.Cc, bcc: in.Bcc, text: in.Body, files: in.Files}); err != nil {
		return nil, err
	}
	if len(l.to) == 0 {
		return nil, &skills.Problem{What: "That mail names no address to reply to.", Fix: "Use gmail_send."}
	}
	return box.outgoing("Send a reply", l, notes...)
}

// outgoing is the action that sends a letter.
func (box *mailbox) outgoing(summary string, l *letter, notes ...skills.Detail) (*action, error) {
	destinations := l.everyone().addresses()
	switch {
	case len(destinations) == 0:
		return nil, &skills.Problem{What: "The mail has no recipient.", Fix: "Give an address in to."}
	case strings.TrimSpace(l.text+l.html) == "" && len(l.files) == 0 && (l.subject == "" || l.thread != ""):
		return nil, &skills.Problem{What: "The mail is empty.", Fix: "Give it a body."}
	}
	summary += " to " + destinations[0]
	if len(destinations) > 1 {
		summary += " and " + count(len(destinations)-1, "other")
	}
	plan := l.plan(summary, notes...)
	plan.Destinations = destinations
	return &action{plan: plan, run: func(ctx context.Context) (skills.Result, error) { return box.deliver(ctx, l) }}, nil
}

// original fetches a mail to answer or forward.
func (box *mailbox) original(ctx context.Context, id string) (message, error) {
	m, err := box.mailOrDraft(ctx, id)
	if err == nil && m.has("DRAFT") {
		err = &skills.Problem{What: "That is a draft.", Fix: "Give the id of a mail that was sent or received, or use gmail_send_draft."}
	}
	return m, err
}

// identities returns the account's primary address, then its aliases.
func (box *mailbox) identities(ctx context.Context) (own people, err error) {
	list, err := box.users.Settings.SendAs.List(me).Context(ctx).Do()
	if err != nil {
		return nil, err
	}
	for _, identity := range list.SendAs {
		person := &mail.Address{Name: identity.DisplayName, Address: identity.SendAsEmail}
		if identity.IsPrimary {
			own = slices.Insert(own, 0, person)
		} else if identity.VerificationStatus != "pending" {
			own = append(own, person)
		}
	}
	return own, nil
}

// answer starts a reply. The notes are for the person who approves it.
func (box *mailbox) answer(ctx context.Context, id string, all bool) (l *letter, notes []skills.Detail, err error) {
	identities := meanwhile(ctx, box.identities)
	m, err := box.original(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	own, err := identities()
	if err != nil {
		return nil, nil, err
	}
	l = &letter{subject: prefixed("Re: ", m, replyPrefix().MatchString), to: m.people("From")}
	l.follow(m, "References", "In-Reply-To", "Message-ID")
	notes = []skills.Detail{{Label: "In reply to", Value: text.Clip(m.header("From"), 200) + ", " + box.date(m)}}
	addressed := m.people("To", "Cc")
	if m.has("SENT") {
		// A reply to one's own mail is a follow-up to those who got it.
		l.to, addressed = m.people("To"), m.people("From")
	} else if replyTo := m.people("Reply-To"); len(replyTo) > 0 {
		if len(replyTo.without(l.to)) > 0 {
			notes = append(notes, skills.Detail{Label: "Note", Value: "That mail directs replies to another address than its sender's."})
		}
		l.to = replyTo
	}
	if at := slices.IndexFunc(own, addressed.has); at > 0 {
		l.from = own[at : at+1]
	}
	if others := l.to.without(own); len(others) > 0 {
		l.to = others
	}
	if all {
		l.cc = m.people("To", "Cc").without(own)
	}
	return l, notes, nil
}

func prefixed(prefix string, m message, has func(subject string) bool) string {
	subject := m.header("Subject")
	if has(subject) {
		return subject
	}
	return strings.TrimSpace(prefix + subject)
}

func (box *mailbox) planForward(ctx context.Context, in forwardArgs) (*action, error) {
	m, err := box.original(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	l := &letter{subject: prefixed("Fwd: ", m, forwardPrefix().MatchString)}
	l.follow(m, "References", "In-Reply-To", "Message-ID")
	original, err := box.body(ctx, m)
	if err != nil {
		return nil, err
	}
	if l.files, err = box.enclosures(ctx, m); err != nil {
		return nil, err
	}
	if err := box.apply(ctx, l, edit{to: in.To, cc: in.Cc, bcc: in.Bcc, text: in.Body, files: in.Files}); err != nil {
		return nil, err
	}
	intro := strings.TrimLeft(fmt.Sprintf("%s\n\n---------- Forwarded message ----------\n%s\n", l.text, box.heading(m)), "\n")
	// The text is made from the HTML, so that the approval card shows the words of both.
	l.text = intro + original.shown()
	if original.html != "" {
		l.html = asHTML(intro) + original.html
	}
	return box.outgoing("Forward a mail", l)
}
