package core

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"errand/internal/chats"
	"errand/internal/fulltext"
	"errand/internal/journal"
	"errand/internal/store"
	"errand/internal/text"
	"errand/skills"
)

const (
	sessionsPerPage = 20
	hitsPerSearch   = 10
	entriesPerPage  = 30
	excerptLength   = 300
	entryBytes      = 2000
)

type listArgs struct {
	Offset int `json:"offset,omitempty"`
}

type searchArgs struct {
	Query string `json:"query"`
}

type sessionArgs struct {
	Session int64 `json:"session"`
	Offset  int   `json:"offset,omitempty"`
}

type sessions struct{ db *store.DB }

// Sessions is the skill for past conversations: the asker's own in a direct chat, the room's in a room.
func Sessions(db *store.DB) skills.Skill {
	s := sessions{db}
	return skills.Skill{ID: "sessions", Description: "search past conversations", Tier: skills.Core, Tools: []skills.Tool{
		skills.NewTool(skills.Def[listArgs]{Name: "sessions_list", Description: "List past conversations, newest first.", Effect: skills.Read, Run: relayed(s.list)}),
		skills.NewTool(skills.Def[searchArgs]{Name: "sessions_search", Description: "Search past conversations by words.", Effect: skills.Read, Run: relayed(s.search)}),
		skills.NewTool(skills.Def[sessionArgs]{Name: "sessions_read", Description: "Read one past conversation.", Effect: skills.Read, Run: relayed(s.read)}),
	}}
}

// relayed marks a result as holding the model's own earlier words.
func relayed[In any](run func(context.Context, *skills.Call, In) (skills.Result, error)) func(context.Context, *skills.Call, In) (skills.Result, error) {
	return func(ctx context.Context, call *skills.Call, in In) (skills.Result, error) {
		result, err := run(ctx, call, in)
		result.Relayed = true
		return result, err
	}
}

func (s sessions) archive(call *skills.Call) (journal.Archive, error) {
	visible, err := chats.Visible(s.db, call)
	return journal.Archive{DB: s.db, Agent: call.Agent, Chats: visible}, err
}

func (s sessions) list(_ context.Context, call *skills.Call, in listArgs) (skills.Result, error) {
	archive, err := s.archive(call)
	if err != nil {
		return skills.Result{}, err
	}
	offset := min(max(0, in.Offset), 1<<30)
	headings, err := archive.List(offset, sessionsPerPage+1)
	return page(headings, offset, sessionsPerPage, "No conversations.", func(h journal.Heading) string {
		return fmt.Sprintf("session %d, %s, %s: %s", h.ID, when(call, h.Started), h.Gateway, h.Title)
	}), err
}

func (s sessions) search(_ context.Context, call *skills.Call, in searchArgs) (skills.Result, error) {
	archive, err := s.archive(call)
	if err != nil {
		return skills.Result{}, err
	}
	hits, err := archive.Search(in.Query, hitsPerSearch)
	return page(hits, 0, hitsPerSearch, "Nothing found.", func(h journal.Hit) string {
		return fmt.Sprintf("session %d offset %d, %s", h.Session, h.Position, said(call, h.Entry, fulltext.Excerpt(text.Line(h.Said()), in.Query, excerptLength)))
	}), err
}

func (s sessions) read(_ context.Context, call *skills.Call, in sessionArgs) (skills.Result, error) {
	archive, err := s.archive(call)
	if err != nil {
		return skills.Result{}, err
	}
	offset := max(0, in.Offset)
	entries, found, err := archive.Read(in.Session, offset, entriesPerPage+1)
	if !found && err == nil {
		err = &skills.Problem{What: fmt.Sprintf("There is no session %d here.", in.Session), Fix: "Take its number from sessions_list or sessions_search."}
	}
	return page(entries, offset, entriesPerPage, "Nothing more.", func(e journal.Entry) string {
		if e.Said() == "" {
			return "(a file or a tool step)"
		}
		return said(call, e, text.Clip(e.Said(), entryBytes))
	}), err
}

func said(call *skills.Call, entry journal.Entry, words string) string {
	return fmt.Sprintf("%s, %s: %s", when(call, entry.At), cmp.Or(entry.Speaker, "you"), words)
}

func when(call *skills.Call, at time.Time) string {
	return at.In(call.Asker.Zone).Format("2006-01-02 15:04")
}
