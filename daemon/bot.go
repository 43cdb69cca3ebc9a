// Package daemon wires a config into a running bot. A Go program can use it to add skills of its own.
package daemon

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"errand/gateways"
	"errand/internal/budget"
	"errand/internal/commands"
	"errand/internal/egress"
	"errand/internal/extract"
	"errand/internal/files"
	"errand/internal/gate"
	"errand/internal/inbox"
	"errand/internal/outbox"
	"errand/internal/people"
	"errand/internal/routines"
	"errand/internal/store"
	"errand/internal/vault"
	"errand/llm"
	"errand/memory"
	"errand/platform/google"
	"errand/skills"
	"errand/skills/core"
	"errand/skills/library"
	"errand/skills/runner"
	"errand/skills/sandbox"
)

// A Bot is an open database with all that works on it. Opening one touches no network.
type Bot struct {
	config    Config
	db        *store.DB
	vault     *vault.Vault
	people    *people.Directory
	inbox     *inbox.Inbox
	outbox    *outbox.Outbox
	gate      *gate.Gate
	commands  *commands.Commands
	google    *google.Client
	library   *library.Library
	sandbox   *sandbox.Sandbox
	runner    *runner.Runner
	scheduler *routines.Scheduler
	extractor *extract.Extractor
	reader    *files.Reader
	memory    *memory.Engine
	guarded   *egress.Client
	ledger    *budget.Ledger
	now       func() time.Time
	voice     core.Voice
	gateways  map[string]gateways.Gateway // those with credentials
	ports     []*inbox.Port

	compiled []skills.Skill // every skill that is not from a SKILL.md
	agents   []*staffed
	closers  []func() error
}

// Open prepares a bot with the built-in skills and those of any extensions.
func Open(config Config, extensions ...Extension) (*Bot, error) {
	dir, err := config.dataDir()
	if err != nil {
		return nil, &skills.Problem{What: fmt.Sprintf("There is no folder for the bot's data: %v.", err), Fix: "Set data_dir or BOT_DATA_DIR."}
	}
	db, err := store.Open(dir)
	if err != nil {
		return nil, err
	}
	b := &Bot{config: config, db: db, vault: vault.New(db.Dir(), os.Getenv), gateways: map[string]gateways.Gateway{}, closers: []func() error{db.Close}, now: time.Now}
	b.wire()
	if err := b.staff(extensions); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

func (b *Bot) wire() {
	scrub := b.config.scrubber()
	b.voice = b.newVoice()
	b.extractor = extract.New(b.cacheDir())
	b.reader = &files.Reader{Documents: b.extractor}
	var embedder memory.Embedder
	if configured := llm.NewEmbedder(b.config.Embeddings, b.config.LLM); configured != nil {
		embedder = configured
	}
	b.memory = memory.NewEngine(b.db, embedder)
	if b.guarded = egress.New(b.config.HTTP); b.config.Offline {
		b.guarded, _ = b.guarded.Offline()
	}
	b.outbox = outbox.New(b.db, scrub)
	b.commands = &commands.Commands{
		DB: b.db, Outbox: b.outbox, Gateways: b.gateways, Memory: b.memory,
		Skills: func(agent string) (*skills.Set, error) { return b.agentOrFirst(agent).skills() },
	}
	b.inbox = &inbox.Inbox{DB: b.db, Outbox: b.outbox, Agent: b.agentAt, Classify: b.commands.Classify}

	now := func() time.Time { return b.now() }
	b.ledger = &budget.Ledger{Config: b.config.Budgets, Zone: b.config.zone(), Now: now}
	b.scheduler = &routines.Scheduler{DB: b.db, Inbox: b.inbox, Outbox: b.outbox, Now: now, Zone: b.config.zone(), Watch: b.watch, Typed: b.commands.TypedOn, HookURL: b.config.hookURL()}

	apps, workspace := b.apps()
	b.compiled = slices.Concat(b.coreSkills(), b.platformSkills(workspace))
	var access []people.Access
	for _, app := range apps {
		b.compiled, access = append(b.compiled, app.skill), append(access, app.access())
		if app.on {
			port := b.inbox.Port(app.gateway)
			b.gateways[port.Name()], b.ports = app.gateway, append(b.ports, port)
		}
	}
	b.people = people.NewDirectory(access, b.config.zone())
	b.gate = &gate.Gate{DB: b.db, Outbox: b.outbox, People: b.people, Scrub: scrub, MailDomains: b.config.MailDomains, Typed: b.commands.TypedOn}
	b.inbox.People, b.scheduler.People = b.people, b.people
	b.commands.Routines, b.commands.Ledger = b.scheduler, b.ledger
	b.commands.People, b.commands.Inbox, b.commands.Gate = b.people, b.inbox, b.gate
}

// staff starts the extensions and gives each agent its skills.
func (b *Bot) staff(extensions []Extension) error {
	b.compiled = append(b.compiled, b.addOns(extensions)...)
	for _, extension := range extensions {
		if extension.Init != nil {
			if err := extension.Init(Values{b.db, extension.Name}); err != nil {
				return fmt.Errorf("the extension %s did not start: %w", extension.Name, err)
			}
		}
		b.closers = append(b.closers, extension.Close)
		for _, skill := range extension.Skills {
			skill.Tier = cmp.Or(skill.Tier, skills.AddOn)
			b.compiled = append(b.compiled, skill)
		}
	}
	for _, skill := range b.compiled {
		b.closers = append(b.closers, skill.Close)
	}
	for _, configured := range b.config.agents() {
		agent := &staffed{Agent: configured, bot: b}
		b.agents = append(b.agents, agent)
		// A large library is slow to read, so it waits for its first use unless `approvals` may name its tools.
		skillsOf := agent.skills
		if len(agent.Approvals) == 0 {
			skillsOf = func() (*skills.Set, error) { return agent.build(nil) }
		}
		set, err := skillsOf()
		if err != nil {
			return err
		}
		if err := gate.Policy(agent.Approvals).Check(set); err != nil {
			return err
		}
	}
	return nil
}

// Close ends the skills' servers and closes the database.
func (b *Bot) Close() (err error) {
	for _, closer := range slices.Backward(b.closers) {
		if closer != nil {
			err = errors.Join(err, closer())
		}
	}
	b.closers = nil
	return err
}

// Skills returns an agent's skills, those that are off too. No name means the first agent.
func (b *Bot) Skills(name string) (*skills.Set, error) {
	agent, err := b.agent(name)
	if err != nil {
		return nil, err
	}
	return agent.skills()
}

// AgentName checks an agent's name. No name means the first agent.
func (b *Bot) AgentName(name string) (string, error) {
	agent, err := b.agent(name)
	if err != nil {
		return "", err
	}
	return agent.Name, nil
}

func (b *Bot) cacheDir() string { return filepath.Join(b.db.Dir(), "cache") }

// HasGateway reports whether any chat app has credentials.
func (b *Bot) HasGateway() bool { return len(b.ports) > 0 }
