package agent

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"

	"errand/gateways"
	"errand/internal/fulltext"
	"errand/internal/inbox"
	"errand/internal/journal"
	"errand/internal/people"
	"errand/internal/text"
	"errand/llm"
	"errand/memory"
)

const (
	threadMessages = 50
	threadFiles    = 3
)

// A hearing is the user's entry being put together.
type hearing struct {
	*turn
	body  strings.Builder
	entry journal.Entry
	share int // bytes that one text may take
}

// hear adds the items to the journal as one message, and reports whether they held anything for the model.
// The time, the sender and recalled facts ride on it, so that the prompt before it never changes.
func (t *turn) hear(ctx context.Context, items []inbox.Item) (heard bool, err error) {
	if len(items) == 0 {
		return false, ctx.Err()
	}
	texts := 0
	for _, item := range items {
		texts += len(item.Files) + min(1, len(item.Text)) + min(1, len(item.Quoted))
	}
	h := &hearing{turn: t, share: t.messageBytes(texts)}
	if items[0].ID == t.Items[0].ID && t.Conversation.Place.Thread != "" {
		if err := h.addThread(ctx); err != nil {
			return false, err
		}
	}
	for _, item := range items {
		h.add(ctx, item)
	}
	if err := ctx.Err(); err != nil {
		return false, err
	}
	t.untaken = append(t.untaken, items...)
	if h.body.Len() == 0 {
		return false, nil
	}

	return true, h.close(ctx, items[len(items)-1].At)
}

// close puts the time, the sender and recalled facts before the text, and appends it.
func (h *hearing) close(ctx context.Context, at time.Time) error {
	t := h.turn
	opening := len(t.session.Entries) == 0
	h.entry.Words = t.Gate.Scrub.Replace(h.entry.Words) // before recall sends them to be embedded
	facts, err := t.Memory.Recall(ctx, memory.ViewOf(t.call("")), h.entry.Words, opening, t.hasShown)
	if err != nil {
		return err
	}
	header := t.header(at)
	for _, fact := range facts {
		if len(header)+len(fact.Text) < t.resultBytes(1) {
			header += recalled(fact)
		}
	}
	h.entry.Role, h.entry.Speaker, h.entry.Text = llm.User, t.asker.Name, header+strings.TrimSuffix(h.body.String(), "\n")
	h.entry.Text = t.Gate.Scrub.Replace(h.entry.Text)
	t.append(h.entry)
	return ctx.Err()
}

func (t *turn) header(at time.Time) string {
	return "[" + at.In(t.asker.Zone).Format("Mon 2006-01-02 15:04 ") + t.asker.Zone.String() + ", " + text.Line(t.asker.Name) + "]\n"
}

func recalled(fact memory.Fact) string { return "[Recalled " + fact.String() + "]\n" }

func (t *turn) hasShown(fact memory.Fact) bool {
	line := recalled(fact)
	return slices.ContainsFunc(t.session.Entries, func(e journal.Entry) bool { return e.Role == llm.User && strings.Contains(e.Text, line) })
}

func (h *hearing) add(ctx context.Context, item inbox.Item) {
	if from := item.Handover; from != nil {
		h.session.Marked, h.entry.Relayed = h.session.Marked || from.Marked, true
		h.addBlock("Moved here from a group, where this was said", from.Context)
	}
	if item.Answers != "" && !h.remembers(item.Answers) {
		// It may repeat what an earlier context read.
		h.entry.Relayed = true
		h.addOutside("In reply to your earlier message", text.Clip(item.Answers, h.share))
	}
	if item.Quoted != "" {
		h.addOutside("Passed on, not the sender's words", h.folder().Cap("quoted.txt", item.Quoted, h.share))
	}
	for _, file := range item.Files {
		h.addFile(ctx, upload{Attachment: file, passedOn: item.Quoted != "", alone: item.Text == ""})
	}
	if item.Unreadable != "" {
		h.notify(item.Key, "I cannot take in "+item.Unreadable+". I read text, images, documents and voice notes.")
	}
	switch {
	case item.Text != "":
		h.invoke(ctx, item.Text)
		h.addWords(item.Text)
	case item.Handover == nil && item.Quoted == "" && len(item.Files) == 0 && item.Unreadable == "":
		h.body.WriteString("[The person only called you.]\n")
	}
}

// remembers reports whether a message of the bot, as an app rendered it, is still in the context.
func (t *turn) remembers(shown string) bool {
	shared := fulltext.Matcher(shown)
	all := shared(shown)
	return slices.ContainsFunc(t.session.Entries, func(e journal.Entry) bool { return e.Role == llm.Assistant && shared(e.Text)*5 >= all*4 })
}

func (h *hearing) addWords(words string) {
	h.entry.Words = strings.TrimSpace(h.entry.Words + "\n" + words)
	h.body.WriteString(h.folder().Cap("message.txt", words, h.share) + "\n")
}

// addOutside adds text that is not an admitted person's own words, which marks the conversation.
func (h *hearing) addOutside(label, content string) {
	h.session.Marked = true
	h.addBlock(label, content)
}

func (h *hearing) addBlock(label, content string) {
	h.body.WriteString("[" + label + "]\n")
	if content != "" {
		h.body.WriteString(content + "\n[End]\n")
	}
}

// addThread adds what was said in the thread while the bot was not asked.
func (h *hearing) addThread(ctx context.Context) error {
	events, err := h.earlier(ctx)
	if err != nil || len(events) == 0 {
		return err
	}
	var lines []string
	var attached []gateways.Attachment
	room := h.resultBytes(1)
	for at, event := range slices.Backward(events) {
		_, role, err := h.People.Find(h.DB, people.Account{Gateway: h.Conversation.Place.Gateway, User: event.From.ID})
		if err != nil {
			return err
		}
		line := text.Clip(strings.TrimSpace(event.From.Name+": "+event.Text+"\n"+event.Quoted), h.resultBytes(2))
		// The opening message says what the thread is about, so it stays when the middle must go.
		if room -= len(line); room < 0 && at > 0 {
			continue
		}
		h.session.Marked = h.session.Marked || role == people.Stranger || event.Quoted != ""
		lines, attached = append(lines, line), append(attached, event.Files...)
	}
	slices.Reverse(lines)
	h.addBlock("Earlier in this thread", strings.Join(lines, "\n"))
	attached = slices.DeleteFunc(attached, func(file gateways.Attachment) bool { return file.Voice })
	for _, file := range attached[:min(len(attached), threadFiles)] {
		h.addFile(ctx, upload{Attachment: file, passedOn: true})
	}
	return nil
}

func (h *hearing) earlier(ctx context.Context) ([]gateways.Event, error) {
	place, asking := h.Conversation.Place, h.Items[0].MessageID
	if historian, ok := h.Gateways[place.Gateway].(gateways.Historian); ok && h.session.First && place.Thread != asking {
		events, err := historian.Earlier(ctx, place, asking, threadMessages)
		if err == nil {
			return events, nil
		}
		slog.Warn("cannot read the thread, so only stored messages are its context", "gateway", place.Gateway, "error", err)
	}
	return h.Overheard(h.DB, threadMessages)
}
