package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"errand/internal/budget"
	"errand/internal/files"
	"errand/internal/journal"
	"errand/internal/outbox"
	"errand/internal/store"
	"errand/llm"
	"errand/skills"
)

// Sizes are counted in bytes. Three to a token is on the safe side for prose, code and CJK alike,
// which matters because some servers drop what does not fit without saying so.
const (
	tokenBytes     = 3
	entryOverhead  = 24
	pictureBytes   = 1200 * tokenBytes
	maxReplyTokens = 16_000
	minResultBytes = 400
	overflowTries  = 5
	maxTools       = 128 // OpenAI refuses more
)

func (t *turn) contextTokens() int {
	if t.shrunk > 0 {
		return min(t.shrunk, t.Model.ContextTokens())
	}
	return t.Model.ContextTokens()
}

// budget is the size of the largest request that leaves the model room to answer.
func (t *turn) budget() int {
	tokens := t.contextTokens()
	return (tokens - min(tokens/4, maxReplyTokens)) * tokenBytes
}

// resultBytes is the size that each of a step's results may have.
func (t *turn) resultBytes(results int) int {
	return max(minResultBytes, min(files.MaxPage, t.budget()/4/results))
}

// messageBytes is the size that each text in a person's message may have.
func (t *turn) messageBytes(texts int) int { return max(minResultBytes, t.budget()/3/max(1, texts)) }

func entryBytes(entry journal.Entry) int {
	size := entryOverhead + len(entry.Text) + min(len(entry.Pictures), maxPictures)*pictureBytes
	for _, call := range entry.Calls {
		size += entryOverhead + len(call.Name) + len(call.Arguments)
	}
	return size
}

// sizes returns the bytes that every request has, and those of the conversation.
func (t *turn) sizes(tools []llm.Tool) (fixed, history int) {
	fixed = len(t.systemPrompt())
	for _, tool := range tools {
		fixed += 2*entryOverhead + len(tool.Name) + len(tool.Description) + len(tool.Parameters)
	}
	for _, entry := range t.session.Entries {
		history += entryBytes(entry)
	}
	return fixed, history + len(t.session.Summary)
}

// ask makes one model call, first trimming the conversation to fit.
func (t *turn) ask(ctx context.Context) (llm.Reply, error) {
	for tries := 0; tries < overflowTries; tries++ {
		tools := t.tools(ctx)
		fixed, history := t.sizes(tools)
		room := t.budget() - fixed
		if (room < 2*minResultBytes || len(tools) > maxTools) && len(t.session.Skills) > 0 {
			// The model can load again the skill that it needs.
			t.session.Skills, tries = t.session.Skills[1:], tries-1
			continue
		}
		if room < 2*minResultBytes {
			break
		}
		if history > room {
			t.compact(ctx, room)
			_, history = t.sizes(tools)
		}
		request, err := t.request(ctx, tools)
		if err != nil {
			return llm.Reply{}, err
		}
		request.OnText = func(soFar string) { t.progress.Show(t.said, soFar, "") }
		assumed := t.contextTokens()
		reply, err := t.complete(ctx, request)
		overflow, overflowed := errors.AsType[*llm.OverflowError](err)
		switch {
		case overflowed && overflow.Limit > 0 && overflow.Limit < assumed:
			t.shrunk = overflow.Limit
		case overflowed:
			// Our count was too low. Go on as if a third of the conversation did not fit.
			t.shrunk = min((fixed+history*2/3)/tokenBytes*4/3, t.contextTokens()*9/10)
		case errors.Is(err, llm.ErrImagesRefused) && slices.ContainsFunc(request.Messages, hasImages):
			t.session.PicturesFrom = t.session.From + len(t.session.Entries)
			t.notify("images", "The model refused the image, so I am going on without it. An owner can set `llm.model` to one that sees images.")
		case errors.Is(err, llm.ErrRefused):
			t.session.Withhold()
			return reply, err
		default:
			return reply, err
		}
	}
	return llm.Reply{}, &skills.Problem{
		What: fmt.Sprintf("This does not fit the model's context of about %d tokens.", t.contextTokens()),
		Fix:  "Try /new, or have an owner give the model a larger context and set `llm.context_tokens` to it.",
	}
}

func hasImages(message llm.Message) bool { return len(message.Images) > 0 }

func (t *turn) spender() budget.Spender {
	spender := budget.Spender{Agent: t.Name, Person: t.asker.ID}
	if occurrence := t.Items[0].Occurrence; occurrence != nil {
		spender.Routine = occurrence.Routine
	}
	return spender
}

// complete makes a model call within the day's budgets, and charges it to them.
func (t *turn) complete(ctx context.Context, request llm.Request) (llm.Reply, error) {
	spender := t.spender()
	warnings, err := t.Ledger.Check(t.DB, spender)
	if err != nil {
		return llm.Reply{}, err
	}
	for _, warning := range warnings {
		t.send(outbox.Message{Key: warning.Key, Text: "⚠️ " + warning.Text})
	}
	reply, err := t.Model.Complete(ctx, request)
	if err != nil {
		return reply, err
	}
	if reply.Usage == (llm.Usage{}) {
		// A server that tells no counts must not be free of the caps.
		fixed, history := t.sizes(request.Tools)
		reply.Usage = llm.Usage{Input: (fixed + history) / tokenBytes, Output: entryBytes(journal.Entry{Message: reply.Message}) / tokenBytes}
	}
	t.pending = append(t.pending, func(tx *store.Tx) error { return t.Ledger.Record(tx, spender, reply.Model, reply.Usage) })
	return reply, nil
}
