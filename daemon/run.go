package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"errand/agent"
	"errand/gateways"
	"errand/internal/inbox"
	"errand/internal/markdown"
	"errand/internal/people"
	"errand/internal/store"
	"errand/llm"
	"errand/skills"
)

// watchEvery is how soon a daemon notices what a command beside it has written.
const watchEvery = 200 * time.Millisecond

// ErrNoModel names the variables that set a model.
var ErrNoModel = &skills.Problem{
	What: "No model is set up.",
	Fix:  "Set OPENAI_API_KEY; or, for another server such as Ollama, OPENAI_BASE_URL and BOT_MODEL; or run `bot init`.",
}

// Run serves the chat apps until ctx ends, or until none of them can connect.
// It writes to console the code with which the first owner pairs.
func (b *Bot) Run(ctx context.Context, console io.Writer) error {
	lock, err := b.lockAsDaemon()
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := b.offerPairing(console); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer b.serve(ctx, scope{dispatches: true})()
	defer cancel()

	broken := make([]error, len(b.ports))
	var receiving sync.WaitGroup
	for i, port := range b.ports {
		receiving.Go(func() {
			if err := port.Receive(ctx); err != nil {
				slog.Error("a gateway is off until its set-up is fixed and the bot is restarted", "gateway", port.Name(), "error", err)
				broken[i] = fmt.Errorf("%s: %w", port.Name(), err)
			}
		})
	}
	receiving.Wait()
	if ctx.Err() != nil {
		slog.Info("stopping")
		return nil
	}
	return errors.Join(broken...)
}

func (b *Bot) lockAsDaemon() (io.Closer, error) {
	if !b.config.LLM.Enabled() {
		return nil, ErrNoModel
	}
	lock, err := b.db.Lock()
	if errors.Is(err, store.ErrLocked) {
		err = &skills.Problem{
			What: "Another daemon, or a `bot chat`, is already running on " + b.db.Dir() + ".",
			Fix:  "Stop it first, or give this one its own data_dir.",
		}
	}
	return lock, err
}

func (b *Bot) offerPairing(console io.Writer) error {
	code, err := b.people.FirstOwnerCode(b.db)
	if code != "" {
		_, err = fmt.Fprintf(console, "\nThis bot has no owner yet. To become the first, send it this in a direct chat:\n\n    !pair %s\n\n", code)
	}
	return err
}

// A scope says which of the stored work a process does.
type scope struct {
	dispatches bool
	only       int64 // the one conversation that it serves, or 0 for all
	// terminal, if set, prints the replies of one terminal chat.
	terminal gateways.Gateway
	chat     string
}

// serve starts the work on what is stored and what will be. wait returns once ctx has ended and all work with it.
func (b *Bot) serve(ctx context.Context, s scope) (wait func()) {
	var lines []gateways.Gateway
	if s.only == 0 {
		lines = slices.Collect(maps.Values(b.gateways))
	}
	if s.terminal != nil {
		lines = append(lines, s.terminal)
	}
	waits := []func(){b.outbox.Start(ctx, lines, func(at gateways.Place) bool { return at.Gateway != people.Terminal || at.Chat == s.chat })}
	every := attachedWatchEvery
	if s.dispatches {
		waits, every = append(waits, b.inbox.Start(ctx, b.handler(), s.only)), watchEvery
	}
	var watching sync.WaitGroup
	if s.dispatches && s.only == 0 {
		watching.Go(func() { b.schedule(ctx) })
	}
	if s.dispatches {
		watching.Go(func() { b.memory.Run(ctx) })
	}
	watching.Go(func() {
		b.db.Watch(ctx, every, func() error {
			b.scheduler.Wake()
			b.memory.Wake()
			return errors.Join(b.outbox.Scan(), b.inbox.Scan())
		})
	})
	return func() {
		for _, wait := range append(waits, watching.Wait) {
			wait()
		}
	}
}

func (b *Bot) handler() inbox.Handler {
	answerers, models := map[string]*agent.Agent{}, map[string]*llm.Client{}
	for _, a := range b.agents {
		models[a.Name] = llm.New(a.model(b.config.LLM))
		answerers[a.Name] = &agent.Agent{
			Name: a.Name, Instructions: a.Instructions, Model: models[a.Name], Skills: a.skills, Policy: a.Approvals,
			Gate: b.gate, Speaker: b.voice, DB: b.db, People: b.people, Inbox: b.inbox, Outbox: b.outbox, Gateways: b.gateways,
			Memory: b.memory, Reader: b.reader, Ledger: b.ledger, Routines: b.scheduler, Now: b.scheduler.Now,
		}
		if transcriber := llm.NewTranscriber(b.config.Transcription, b.config.LLM); transcriber != nil {
			answerers[a.Name].Transcriber = transcriber
		}
	}
	started := time.Now()
	b.commands.Status = func(name string) []string {
		name = b.agentOrFirst(name).Name
		return b.status(name, models[name], started)
	}
	return func(ctx context.Context, work inbox.Work) error {
		if work.Items[0].ForAgent() {
			return answerers[b.agentOrFirst(work.Conversation.Agent).Name].Answer(ctx, work)
		}
		return b.commands.Handle(ctx, work)
	}
}

func (b *Bot) status(agent string, model *llm.Client, started time.Time) []string {
	lines := []string{
		"Agent: " + markdown.Literal(agent),
		fmt.Sprintf("Model: %s, with a context of %d tokens", markdown.Literal(model.Name()), model.ContextTokens()),
		"Up for " + time.Since(started).Round(time.Second).String(),
	}
	for _, port := range b.ports {
		state := "not connected"
		if port.Online() {
			state = "connected"
		}
		lines = append(lines, port.Name()+": "+state)
	}
	return lines
}
