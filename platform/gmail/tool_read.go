package gmail

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
	api "google.golang.org/api/gmail/v1"

	"errand/internal/text"
	"errand/skills"
)

const maxQuery = 2000

type readArgs struct {
	ID     string `json:"id,omitempty"`
	Quoted bool   `json:"quoted,omitempty" jsonschema:"unfold quoted history"`
	Page   string `json:"page,omitempty"`
}

type searchArgs struct {
	Query string `json:"query" jsonschema:"Gmail syntax: from:ana is:unread after:2026/01/31 has:attachment"`
	Limit int    `json:"limit,omitempty"`
	Page  string `json:"page,omitempty"`
}

type threadArgs struct {
	ID     string `json:"id" jsonschema:"any mail in it"`
	Quoted bool   `json:"quoted,omitempty"`
}

type attachmentArgs struct {
	ID     string `json:"id"`
	Name   string `json:"name,omitempty" jsonschema:"file name or number"`
	ToChat bool   `json:"to_chat,omitempty" jsonschema:"also post it in this chat"`
}

var (
	hiddenFolders = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(^|[\s({])(in|is|label):(trash|spam|anywhere)\b`)
	})
	dateOrPhrase = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)"[^"]*"|\b(after|before|older|newer):\d{4}[/-]\d\d?[/-]\d\d?\b`)
	})
)

func (box *mailbox) read(ctx context.Context, in readArgs) (skills.Result, error) {
	if in.ID == "" {
		return box.list(ctx, box.users.Messages.List(me).LabelIds("INBOX").MaxResults(pageSize), in.Page)
	}
	known := box.labelsMeanwhile(ctx)
	m, err := box.mailOrDraft(ctx, in.ID)
	if err != nil {
		return skills.Result{}, err
	}
	page, err := box.page(ctx, m, known(), in.Quoted)
	return skills.Result{Text: page}, err
}

func checkQuery(query string) error {
	if len(query) > maxQuery {
		return &skills.Problem{What: fmt.Sprintf("The query is over %d bytes.", maxQuery), Fix: "Search for less at once."}
	}
	return nil
}

func (box *mailbox) search(ctx context.Context, in searchArgs) (skills.Result, error) {
	if err := checkQuery(in.Query); err != nil {
		return skills.Result{}, err
	}
	list := box.users.Messages.List(me).Q(localDates(in.Query, box.zone())).IncludeSpamTrash(hiddenFolders().MatchString(in.Query))
	return box.list(ctx, list.MaxResults(int64(min(cmp.Or(max(in.Limit, 0), pageSize), maxMails))), in.Page)
}

// localDates makes a date start at the asker's midnight. The API would take California's.
func localDates(query string, zone *time.Location) string {
	return dateOrPhrase().ReplaceAllStringFunc(query, func(term string) string {
		operator, date, _ := strings.Cut(term, ":")
		day, err := time.ParseInLocation("2006/1/2", strings.ReplaceAll(date, "-", "/"), zone)
		if err != nil {
			return term
		}
		return fmt.Sprintf("%s:%d", operator, day.Unix())
	})
}

func (box *mailbox) list(ctx context.Context, list *api.UsersMessagesListCall, page string) (skills.Result, error) {
	if page != "" {
		list.PageToken(page)
	}
	known := box.labelsMeanwhile(ctx)
	mails, next, err := box.mails(ctx, list)
	if err != nil {
		return skills.Result{}, err
	}
	return box.listing("mail", mails, known(), next), nil
}

func (box *mailbox) listing(noun string, mails []message, known labels, next string) skills.Result {
	lines := []string{count(len(mails), noun) + ", newest first:"}
	if len(mails) == 0 {
		lines[0] = "No " + noun + "s found."
	}
	for _, m := range mails {
		line := cmp.Or(m.draft, m.Id) + " | " + box.line(m)
		if tags := known.of(m); tags != "" {
			line += " [" + tags + "]"
		}
		if preview := text.Clip(snippet(m), 140); preview != "" {
			line += "\n  " + preview
		}
		lines = append(lines, line)
	}
	if next != "" {
		lines = append(lines, fmt.Sprintf("There are more: call again with page=%q.", next))
	}
	return skills.Result{Text: strings.Join(lines, "\n")}
}

// line tells one mail from another.
func (box *mailbox) line(m message) string {
	who := "from " + m.header("From")
	if m.has("SENT") || m.has("DRAFT") {
		who = "to " + cmp.Or(m.header("To"), m.header("Cc"), m.header("Bcc"), "nobody")
	}
	return box.date(m) + " | " + text.Clip(who, 150) + " | " + m.title()
}

// snippet drops the invisible padding with which newsletters fill their previews.
func snippet(m message) string {
	visible := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) || r == '\u034f' {
			return -1
		}
		return r
	}, html.UnescapeString(m.Snippet))
	return text.Line(visible)
}

// heading is the headers that a forwarded mail may show, so it has no Bcc.
func (box *mailbox) heading(m message) string {
	return lines([]skills.Detail{
		{Label: "From", Value: m.header("From")}, {Label: "Date", Value: box.date(m)}, {Label: "Subject", Value: m.header("Subject")},
		{Label: "To", Value: m.header("To")}, {Label: "Cc", Value: m.header("Cc")},
	})
}

func lines(details []skills.Detail) string {
	var out strings.Builder
	for _, detail := range filled(details) {
		fmt.Fprintf(&out, "%s: %s\n", detail.Label, detail.Value)
	}
	return out.String()
}

// page is one mail in full.
func (box *mailbox) page(ctx context.Context, m message, known labels, quoted bool) (string, error) {
	words, err := box.body(ctx, m)
	if err != nil {
		return "", err
	}
	if !quoted {
		words.text = fold(m, words.text)
	}
	return "id: " + cmp.Or(m.draft, m.Id) + "\n" + box.heading(m) + lines([]skills.Detail{
		{Label: "Bcc", Value: m.header("Bcc")}, {Label: "Reply-To", Value: m.header("Reply-To")},
		{Label: "Labels", Value: known.of(m)}, {Label: "Attachments", Value: numbered(attachments(m.Payload))},
	}) + "\n" + cmp.Or(words.text, "(no text)"), nil
}

func numbered(parts []*api.MessagePart) string {
	var list []string
	for i, part := range parts {
		list = append(list, fmt.Sprintf("%d. %s (%s)", i+1, fileName(part), humanize.Bytes(uint64(size(part)))))
	}
	return strings.Join(list, "; ")
}

func (box *mailbox) readThread(ctx context.Context, in threadArgs) (skills.Result, error) {
	waitForLabels := box.labelsMeanwhile(ctx)
	m, err := box.message(ctx, in.ID, minimal)
	if err != nil {
		return skills.Result{}, err
	}
	thread, err := box.thread(ctx, m.ThreadId, full)
	if err != nil {
		return skills.Result{}, err
	}
	known := waitForLabels()
	pages, err := each(ctx, thread, func(ctx context.Context, m message) (string, error) {
		// What the first mail quotes is nowhere else in the thread.
		return box.page(ctx, m, known, in.Quoted || m.Id == thread[0].Id)
	})
	return skills.Text("%s, oldest first:\n\n%s", count(len(thread), "mail"), strings.Join(pages, "\n\n=====\n")), err
}

func (box *mailbox) saveAttachment(ctx context.Context, in attachmentArgs) (skills.Result, error) {
	m, err := box.mailOrDraft(ctx, in.ID)
	if err != nil {
		return skills.Result{}, err
	}
	part, err := choose(attachments(m.Payload), strings.TrimSpace(in.Name))
	if err != nil {
		return skills.Result{}, err
	}
	data, err := box.data(ctx, m, part)
	if err != nil {
		return skills.Result{}, err
	}
	file, err := box.call.Files.Save(ctx, fileName(part), part.MimeType, bytes.NewReader(data))
	if err != nil {
		return skills.Result{}, err
	}
	result := skills.Text("Fetched %s (handle %s, %s).", file.Name, file.Handle, humanize.Bytes(uint64(file.Size)))
	if in.ToChat {
		result.Text, result.Files = result.Text+" It is posted in the chat.", []skills.File{file}
	}
	return result, nil
}

func choose(parts []*api.MessagePart, name string) (*api.MessagePart, error) {
	if len(parts) == 0 {
		return nil, &skills.Problem{What: "That mail has no attachments.", Fix: "gmail_get_thread shows those of the other mails in its thread."}
	}
	if number, err := strconv.Atoi(name); err == nil && number >= 1 && number <= len(parts) {
		return parts[number-1], nil
	}
	named := slices.DeleteFunc(slices.Clone(parts), func(part *api.MessagePart) bool { return name != "" && !strings.EqualFold(fileName(part), name) })
	if len(named) != 1 {
		return nil, &skills.Problem{What: "Which attachment? The mail has: " + numbered(parts) + ".", Fix: "Give its number as name."}
	}
	return named[0], nil
}
