// Package commands answers what needs no model: slash commands, clicks and strangers.
package commands

import (
	"context"
	"errors"
	"slices"
	"strings"

	"errand/gateways"
	"errand/internal/budget"
	"errand/internal/gate"
	"errand/internal/inbox"
	"errand/internal/outbox"
	"errand/internal/people"
	"errand/internal/routines"
	"errand/internal/store"
	"errand/internal/text"
	"errand/memory"
	"errand/skills"
)

// A Command is one thing that people can type.
type Command struct {
	Name        string
	Arguments   string
	Description string // none for a command that /help leaves out
	kind        inbox.Kind
	// remote marks a command that waits for a service, and so runs outside the transaction of its reply.
	remote bool
	run    func(*invocation) (reply string, err error)
}

// All returns the commands in the order of /help.
func All() []Command {
	const local, remote = false, true
	return []Command{
		{"help", "", "List the commands", inbox.Urgent, local, help},
		{"new", "", "Start afresh; facts are kept", inbox.Command, local, startAfresh},
		{"stop", "", "Stop what I am doing", inbox.Stop, local, stop},
		{"status", "", "Show the model, connections and this chat's state", inbox.Urgent, local, status},
		{"remember", "[team] TEXT", "Save a fact", inbox.Command, local, remember},
		{"memory", "[WORDS | page N | forget N]", "List, search or forget facts", inbox.Command, local, showMemory},
		{"skills", "", "List what I can do", inbox.Urgent, local, listSkills},
		{"voice", "[on | off]", "Switch spoken replies for this chat", inbox.Command, local, voice},
		{"timezone", "[ZONE]", "Show or set your time zone", inbox.Command, local, timezone},
		{"link", "[CODE]", "Join your accounts in different apps", inbox.Command, local, link},
		{"connect", "google", "Connect your mail, calendar and files", inbox.Command, remote, connect},
		{"accounts", "[share | unshare ADDRESS [PERSON]]", "List or share connected accounts", inbox.Command, remote, showAccounts},
		{"disconnect", "ADDRESS", "Remove a connected account", inbox.Command, remote, disconnect},
		{"approve", "[ID] [always]", "Approve a waiting request", inbox.Command, local, approve},
		{"deny", "[ID]", "Deny it", inbox.Command, local, deny},
		{"rules", "[revoke N]", "List or revoke what you always allow", inbox.Command, local, rules},
		{"routines", "[pause | resume | run | delete N]", "List or change reminders and routines", inbox.Command, local, showRoutines},
		{"usage", "", "Show your tokens and cost", inbox.Urgent, local, usage},
		{"share", "ID", "", inbox.Command, local, share},
		{"admit", "CODE", "", inbox.Urgent, local, admit},
		{"pair", "CODE", "", inbox.Command, local, pair},
		{"start", "", "", inbox.Command, local, start},
	}
}

// parse finds the command in "/name arguments" or "!name arguments". Any other text, a path too, is none.
func (c *Commands) parse(event gateways.Event) (command Command, arguments string, ok bool) {
	if event.Click != "" {
		name, arguments, _ := strings.Cut(event.Click, ":")
		event.Text = "/" + name + " " + arguments
	}
	for _, connector := range c.Connectors {
		if connector.IsRedirect(event.Text) {
			return finishSignIn(connector), "", true
		}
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
func (c *Commands) Classify(event gateways.Event) inbox.Kind {
	if command, arguments, ok := c.parse(event); ok {
		// These must not wait behind the runs that they are meant to end.
		if action, _ := text.CutWord(strings.ToLower(arguments)); command.Name == "routines" && (action == "pause" || action == "delete") {
			return inbox.Urgent
		}
		return command.kind
	}
	if event.Click != "" {
		return inbox.Urgent
	}
	return inbox.Message
}

// Commands holds what the commands work with.
type Commands struct {
	DB         *store.DB
	People     *people.Directory
	Inbox      *inbox.Inbox
	Outbox     *outbox.Outbox
	Gate       *gate.Gate
	Skills     func(agent string) (*skills.Set, error)
	Gateways   map[string]gateways.Gateway
	Memory     *memory.Engine
	Routines   *routines.Scheduler
	Ledger     *budget.Ledger
	Connectors map[string]Connector
	// Status describes the running bot and an agent, a line for each part.
	Status func(agent string) []string
}

// An invocation is one command being run. Its effects and its reply are one transaction.
type invocation struct {
	*Commands
	inbox.Work
	ctx       context.Context
	tx        *store.Tx // nil in a remote command
	item      inbox.Item
	account   people.Account
	asker     skills.Person
	role      people.Role
	skills    *skills.Set
	arguments string
	reply     outbox.Message
	ignored   string // the reason, if the event gets no real answer
}

// Handle is the inbox.Handler for everything that needs no model.
func (c *Commands) Handle(ctx context.Context, work inbox.Work) (err error) {
	item := work.Items[0]
	in := &invocation{Commands: c, Work: work, ctx: ctx, item: item, account: people.Account{Gateway: item.Place.Gateway, User: item.From.ID}, reply: work.Reply("")}
	if in.asker, in.role, err = c.People.Find(c.DB, in.account); err != nil {
		return err
	}
	if in.skills, err = c.Skills(work.Conversation.Agent); err != nil {
		return err
	}
	command := in.command()
	if command.remote {
		if in.reply.Text, err = command.run(in); err == nil {
			err = c.DB.Write(in.answer)
		}
	} else {
		err = c.DB.Write(func(tx *store.Tx) (err error) {
			in.tx = tx
			if in.reply.Text, err = command.run(in); err != nil {
				return err
			}
			return in.answer(tx)
		})
	}
	problem, named := errors.AsType[*skills.Problem](err)
	if !named || ctx.Err() != nil {
		return err
	}
	in.reply = work.Reply(problem.Error())
	return c.DB.Write(in.answer)
}

func (in *invocation) command() Command {
	command, arguments, known := in.parse(in.item.Event)
	in.arguments = arguments
	saying := func(reply string) Command {
		return Command{run: func(*invocation) (string, error) { return reply, nil }}
	}
	switch {
	case in.role == people.Stranger:
		return Command{run: func(*invocation) (string, error) { return in.door(command) }}
	case in.item.Kind == inbox.Knock:
		return saying("You are admitted now. Please send that again.")
	case !known && in.item.Click != "":
		return saying("That button no longer works.")
	case !known:
		return saying("I was restarted before I could finish that. Please try again.")
	}
	return command
}

func (in *invocation) answer(tx *store.Tx) error {
	state := inbox.Answered
	if in.ignored != "" {
		state = inbox.Ignored
	}
	return errors.Join(inbox.Mark(tx, state, in.ignored, in.item), in.Outbox.Add(tx, in.reply))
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
