package daemon

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"strings"

	"errand/gateways"
	"errand/gateways/terminal"
	"errand/internal/chats"
	"errand/internal/files"
	"errand/internal/gate"
	"errand/internal/people"
	"errand/internal/text"
	"errand/skills"
)

// A ToolCall is one call from the command line.
type ToolCall struct {
	Agent, Name, Arguments string
	Approved               bool
}

// CallTool runs one tool as the first owner, through the gate, and returns what the model would see.
// Files that it makes are saved, and their paths written to notes.
func (b *Bot) CallTool(ctx context.Context, asked ToolCall, notes io.Writer) (string, error) {
	owner, conversation, err := b.operator(asked.Agent)
	if err != nil {
		return "", err
	}
	agent := b.agentOrFirst(conversation.Agent)
	folder := files.Folder{DB: b.db, Conversation: conversation.ID}
	call := &skills.Call{
		Key: text.RandomHex(24), Agent: agent.Name, Conversation: conversation.ID, Asker: owner, Room: conversation.Room(), Files: folder, ResultBytes: files.MaxPage,
	}
	if call.Skills, err = agent.skills(); err != nil {
		return "", err
	}
	request := gate.Request{Call: call, Policy: agent.Approvals, Tool: asked.Name, Arguments: asked.Arguments, Consent: gate.Refuse}
	if asked.Approved {
		request.Consent = gate.Granted
	}
	outcome, err := b.gate.Do(ctx, request)
	if err != nil {
		return "", err
	}
	if err := b.db.Write(outcome.Record); err != nil {
		return "", err
	}
	if outcome.State != gate.Done {
		return "", errors.New(strings.TrimSpace(outcome.Text + "\n" + terminal.Plain(outcome.Notice)))
	}
	screen := &terminal.Gateway{Out: notes, Downloads: filepath.Join(b.db.Dir(), "downloads")}
	for _, file := range outcome.Files {
		if _, err := screen.Send(ctx, gateways.Outgoing{ID: file.Handle, File: &gateways.File{Name: file.Name, Content: files.Content(b.db, file)}}); err != nil {
			return "", err
		}
	}
	return folder.Cap(asked.Name+".txt", outcome.Text, files.MaxPage), nil
}

// operator returns the first owner, with their chat in the terminal.
func (b *Bot) operator(agent string) (skills.Person, chats.Conversation, error) {
	from, conversation, err := b.terminalChat(Chat{Agent: agent})
	if err != nil {
		return skills.Person{}, conversation, err
	}
	owner, _, err := b.people.Find(b.db, people.Account{Gateway: terminal.Name, User: from.ID})
	return owner, conversation, err
}

// Audit returns the newest tool calls as the first owner may see them. tool, if set, is the start of their names.
func (b *Bot) Audit(tool string, limit int) ([]gate.AuditEntry, error) {
	owner, _, err := b.operator("")
	if err != nil {
		return nil, err
	}
	return gate.Audit(b.db, owner.ID, tool, limit)
}
