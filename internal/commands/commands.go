// Package commands answers what needs no model: slash commands, clicks and strangers.
package commands

import (
	"context"
	"errors"
	"slices"
	"strings"

	"errand/gateways"
	"errand/internal/gate"
	"errand/internal/inbox"
	"errand/internal/outbox"
	"errand/internal/people"
	"errand/internal/store"
	"errand/internal/text"
	"errand/skills"
)

// A Command is one thing that people can type.
type Command struct {
	Name        string
	Arguments   string
	Description string // none for a command that /help leaves out
	kind        inbox.Kind
	run         func(*invocation) (reply string, err error)
}

// All returns the commands in the order of /help.
func All() []Command {
	return []Command{
		{"help", "", "List the commands", inbox.Urgent, help},
		{"new", "", "Start afresh; facts are kept", inbox.Command, startAfresh},
		{"stop", "", "Stop what I am doing", inbox.Stop, stop},
		{"status", "", "Show the model, connections and this chat's state", inbox.Urgent, status},
		{"remember", "[team] TEXT", "Save a fact", inbox.Command, remember},
		{"memory", "[WORDS | page N | forget N]", "List, search or forget facts", inbox.Command, showMemory},
		{"skills", "", "List what I can do", inbox.Urgent, listSkills},
		{"voice", "[on | off]", "Switch spoken replies for this chat", inbox.Command, voice},
		{"timezone", "[ZONE]", "Show or set your time zone", inbox.Command, timezone},
		{"link", "[CODE]", "Join your accounts in different apps", inbox.Command, link},
		{"approve", "[ID] [always]", "Approve a waiting request", inbox.Command, approve},
		{"deny", "[ID]", "Deny it", inbox.Command, deny},
		{"rules", "[revoke N]", "List or revoke what you always allow", inbox.Command, rules},
		{"share", "ID", "", inbox.Command, share},
		{"admit", "CODE", "", inbox.Urgent, admit},
		{"pair", "CODE", "", inbox.Command, pair},
		{"start", "", "", inbox.Command, start},
	}
}

// parse finds the command in "/name arguments" or "!name arguments". Any other text, a path too, is none.
func parse(event gateways.Event) (command Command, arguments string, ok bool) {
	if event.Click != "" {
		name, arguments, _ := strings.Cut(event.Click, ":")
		event.Text = "/" + name + " " + arguments
	}
	word, arguments := text.CutWord(event.Text)
	if len(word) < 2 || word[0] != '/' && word[0] != '!' {
		return Command{}, "", false
	}
	all := All()
	at := slices.IndexFunc(all, func(c Command) bool { return strings.EqualFold(c.Name, word[1:]) })
	if at < 0 {
		return Command{}, "", false
	}
	return all[at], arguments, true
}

// Classify tells the inbox who handles an event.
func Classify(event gateways.Event) inbox.Kind {
	if command, _, ok := parse(event); ok {
		return command.kind
	}
	if event.Click != "" {
		return inbox.Urgent
	}
	return inbox.Message
}

// Commands holds what the commands work with.
type Commands struct {
	DB       *store.DB
	People   *people.Directory
	Inbox    *inbox.Inbox
	Outbox   *outbox.Outbox
	Gate     *gate.Gate
	Skills   *skills.Set
	Gateways map[string]gateways.Gateway
	// Status describes the running bot, a line for each part.
	Status func() []string
}

// An invocation is one command being run. Its effects and its reply are one transaction.
type invocation struct {
	*Commands
	inbox.Work
	tx        *store.Tx
	item      inbox.Item
	account   people.Account
	asker     skills.Person
	role      people.Role
	arguments string
	reply     outbox.Message
	ignored   string // the reason, if the event gets no real answer
}

// Handle is the inbox.Handler for everything but messages.
func (c *Commands) Handle(_ context.Context, work inbox.Work) error {
	err := c.DB.Write(func(tx *store.Tx) error { return c.invoke(tx, work) })
	problem, named := errors.AsType[*skills.Problem](err)
	if !named {
		return err
	}
	return c.DB.Write(func(tx *store.Tx) error {
		return errors.Join(inbox.Mark(tx, inbox.Answered, "", work.Items...), c.Outbox.Add(tx, work.Reply(problem.Error())))
	})
}

func (c *Commands) invoke(tx *store.Tx, work inbox.Work) (err error) {
	item := work.Items[0]
	in := &invocation{Commands: c, Work: work, tx: tx, item: item, account: people.Account{Gateway: item.Place.Gateway, User: item.From.ID}, reply: work.Reply("")}
	if in.asker, in.role, err = c.People.Find(tx, in.account); err != nil {
		return err
	}
	command, arguments, known := parse(item.Event)
	in.arguments = arguments
	switch {
	case in.role == people.Stranger:
		in.reply.Text, err = in.door(command)
	case item.Kind == inbox.Knock:
		in.reply.Text = "You are admitted now. Please send that again."
	case known:
		in.reply.Text, err = command.run(in)
	default:
		in.reply.Text = "That button no longer works."
	}
	if err != nil {
		return err
	}
	state := inbox.Answered
	if in.ignored != "" {
		state = inbox.Ignored
	}
	return errors.Join(inbox.Mark(tx, state, in.ignored, item), c.Outbox.Add(tx, in.reply))
}

// typed shows a command as it is typed in this app.
func (in *invocation) typed(command string) string { return in.TypedOn(in.account.Gateway, command) }

// TypedOn shows a command as it is typed on a gateway.
func (c *Commands) TypedOn(gateway, command string) string {
	prefix := "/"
	if g := c.Gateways[gateway]; g != nil && g.Traits().CommandPrefix != "" {
		prefix = g.Traits().CommandPrefix
	}
	return "`" + prefix + strings.TrimSpace(command) + "`"
}

func (in *invocation) needDirect(why, command string) error {
	if in.Conversation.Direct() {
		return nil
	}
	return &skills.Problem{What: why, Fix: "Send " + in.typed(command) + " in a direct chat with me."}
}

func (in *invocation) call() *skills.Call {
	return &skills.Call{Agent: in.Conversation.Agent, Asker: in.asker, Room: in.Conversation.Room()}
}
