// Package daemon wires a config into a running bot. A Go program can use it to add skills of its own.
package daemon

import (
	"fmt"
	"strings"

	"errand/gateways"
	"errand/internal/commands"
	"errand/internal/gate"
	"errand/internal/inbox"
	"errand/internal/outbox"
	"errand/internal/people"
	"errand/internal/store"
	"errand/skills"
	"errand/skills/core"
)

// A Bot is an open database with all that works on it. Opening one touches no network.
type Bot struct {
	config   Config
	db       *store.DB
	people   *people.Directory
	inbox    *inbox.Inbox
	outbox   *outbox.Outbox
	gate     *gate.Gate
	commands *commands.Commands
	skills   *skills.Set
	voice    core.Voice
	gateways map[string]gateways.Gateway // those with credentials
	ports    []*inbox.Port
}

// Open prepares a bot with the built-in skills and any others given.
func Open(config Config, more ...skills.Skill) (*Bot, error) {
	dir, err := config.dataDir()
	if err != nil {
		return nil, &skills.Problem{What: fmt.Sprintf("There is no folder for the bot's data: %v.", err), Fix: "Set data_dir or BOT_DATA_DIR."}
	}
	db, err := store.Open(dir)
	if err != nil {
		return nil, err
	}
	b := &Bot{config: config, db: db, gateways: map[string]gateways.Gateway{}}
	if err := b.wire(config.scrubber(), more); err != nil {
		_ = db.Close()
		return nil, err
	}
	return b, nil
}

func (b *Bot) wire(scrub *strings.Replacer, more []skills.Skill) (err error) {
	b.voice = b.newVoice()
	b.outbox = outbox.New(b.db, scrub)
	b.inbox = &inbox.Inbox{DB: b.db, Outbox: b.outbox, Agent: DefaultAgent, Classify: commands.Classify}
	list := b.coreSkills()
	var access []people.Access
	for _, app := range b.apps() {
		list, access = append(list, app.skill), append(access, app.access())
		if app.on {
			port := b.inbox.Port(app.gateway)
			b.gateways[port.Name()], b.ports = app.gateway, append(b.ports, port)
		}
	}
	b.people = people.NewDirectory(access, b.config.zone())
	b.inbox.People = b.people
	if b.skills, err = skills.NewSet(append(list, more...)...); err != nil {
		return err
	}
	b.commands = &commands.Commands{DB: b.db, People: b.people, Inbox: b.inbox, Outbox: b.outbox, Skills: b.skills, Gateways: b.gateways}
	b.gate = &gate.Gate{
		DB: b.db, Skills: b.skills, Outbox: b.outbox, People: b.people, Scrub: scrub,
		Policy: b.config.agent().Approvals, MailDomains: b.config.MailDomains, Typed: b.commands.TypedOn,
	}
	b.commands.Gate = b.gate
	return b.gate.Policy.Check(b.skills)
}

// Close closes the database.
func (b *Bot) Close() error { return b.db.Close() }

// Skills returns the agent's skills, those that are off too.
func (b *Bot) Skills() *skills.Set { return b.skills }

// HasGateway reports whether any chat app has credentials.
func (b *Bot) HasGateway() bool { return len(b.ports) > 0 }
