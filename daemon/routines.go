package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"errand/gateways"
	"errand/internal/budget"
	"errand/internal/chats"
	"errand/internal/lanes"
	"errand/internal/people"
	"errand/internal/routines"
	"errand/internal/store"
	"errand/internal/text"
	"errand/platform/calendar"
	"errand/platform/gmail"
	"errand/skills"
)

// watch is the routines.Watcher for mail and meetings. It has the access that its creator has in the routine's chat.
func (b *Bot) watch(ctx context.Context, r routines.Routine, asker skills.Person, cursor string) (found []routines.Arrival, next string, err error) {
	conversation, err := chats.Load(b.db, r.Conversation)
	if err != nil {
		return nil, "", err
	}
	set, err := b.agentOrFirst(conversation.Agent).skills()
	if err != nil {
		return nil, "", err
	}
	call := &skills.Call{Agent: conversation.Agent, Asker: asker, Room: conversation.Room()}
	_, skill, err := set.Tool(ctx, r.TriggerTool()[0])
	if err == nil {
		err = skill.Admit(ctx, call, r.Account)
	}
	if err != nil {
		return nil, "", err
	}
	if r.Mail != "" {
		// A cursor means nothing in another mailbox.
		mailbox := call.Account.Name + " "
		cursor, same := strings.CutPrefix(cursor, mailbox)
		if !same {
			cursor = ""
		}
		mails, next, err := gmail.NewMail(ctx, b.google, call, r.Mail, cursor)
		for _, mail := range mails {
			found = append(found, routines.Arrival(mail))
		}
		return found, mailbox + next, err
	}
	// Half a poll early is as near as half a poll late. A meeting that moves is a new occurrence.
	meetings, err := calendar.Meetings(ctx, b.google, call, b.now(), b.now().Add(time.Duration(r.BeforeMeeting)*time.Minute+routines.PollEvery/2))
	for _, meeting := range meetings {
		found = append(found, routines.Arrival{ID: fmt.Sprint(meeting.ID, ":", meeting.Start.Unix()), Summary: meeting.Summary})
	}
	return found, "", err
}

// schedule runs the routines until ctx ends. Those of the config wait, if they must, for their creator's chat.
func (b *Bot) schedule(ctx context.Context) {
	listener := &listener{Bot: b}
	defer listener.stop()
	if err := b.scheduler.Prune(b.config.Routines); err != nil {
		slog.Error("routines that have left the config may still run", "error", err)
	}
	if b.config.PublicURL != "" && b.config.Platform.Google.Enabled() {
		listener.start()
	}
	var configuring sync.WaitGroup
	defer configuring.Wait()
	for _, entry := range b.config.Routines {
		configuring.Go(func() {
			for pause, told := lanes.Backoff(), false; ctx.Err() == nil; told = true {
				err := b.configure(ctx, entry)
				if err == nil {
					return
				}
				if !told {
					slog.Warn("a routine of the config is not set yet", "routine", entry.Name, "error", err)
				}
				_ = lanes.Sleep(ctx, pause.NextBackOff())
			}
		})
	}
	b.scheduler.Run(ctx, listener.start)
}

func (b *Bot) configure(ctx context.Context, entry routines.Config) error {
	gateway, chat, inGroup := strings.Cut(entry.To, ":")
	creator, err := b.creatorOf(entry, gateway)
	if err != nil {
		return err
	}
	place, peer := gateways.Place{Gateway: creator.Gateway, Chat: chat}, ""
	switch app := b.gateways[creator.Gateway]; {
	case creator.Gateway == people.Terminal:
		place.Chat, peer = daemonChat, creator.User
	case app == nil || inGroup && gateway != creator.Gateway:
		return errors.New("`as` and `to` must be on one gateway that is set up")
	case !inGroup:
		if place.Chat, err = app.Direct(ctx, creator.User); err != nil {
			return err
		}
		peer = creator.User
	}
	var conversation chats.Conversation
	err = b.db.Write(func(tx *store.Tx) error {
		if admitted, err := b.people.Introduce(tx, creator); !admitted {
			return cmp.Or(err, fmt.Errorf("%s is not admitted", creator))
		}
		conversation, err = chats.Ensure(tx, b.agentAt(place), place, peer)
		if err == nil && conversation.Peer != peer {
			return errors.New("`to` is a direct chat: leave it out, and name that person in `as`")
		}
		return err
	})
	if err != nil {
		return err
	}
	return b.scheduler.Configure(entry, conversation.ID, creator.User, b.config.zone())
}

// creatorOf is the entry's `as`, else the first owner on the gateway that it delivers to.
func (b *Bot) creatorOf(entry routines.Config, gateway string) (people.Account, error) {
	if entry.As != "" {
		account, _ := b.people.ParseAccount(entry.As)
		return account, nil
	}
	if !b.HasGateway() && gateway == "" {
		return people.Account{Gateway: people.Terminal, User: people.Operator}, nil
	}
	owners, err := b.people.Owners(b.db)
	at := slices.IndexFunc(owners, func(a people.Account) bool {
		return b.gateways[a.Gateway] != nil && (gateway == "" || a.Gateway == gateway)
	})
	if at < 0 {
		return people.Account{}, cmp.Or(err, errors.New("there is no owner for it to run as"))
	}
	return owners[at], nil
}

// A RoutineRow describes a routine to the first owner.
type RoutineRow struct {
	ID      int64  `json:"id"`
	Name    string `json:"name"`
	Creator string `json:"creator"`
	State   string `json:"state"`
	Status  string `json:"status"`
}

// Routines lists everyone's. Those of other people's direct chats show neither name nor trigger.
func (b *Bot) Routines() (rows []RoutineRow, err error) {
	owner, _, err := b.operator("")
	if err != nil {
		return nil, err
	}
	all, err := routines.All(b.db)
	for _, r := range all {
		row := RoutineRow{r.ID, r.Name, r.Creator.String(), string(r.State), r.Status()}
		if r.Direct && !r.MadeBy(owner) {
			row.Name, row.Status = "(private)", r.LastOutcome
		}
		rows = append(rows, row)
	}
	return rows, err
}

// ChangeRoutine pauses, resumes, runs or deletes a routine, as the first owner.
func (b *Bot) ChangeRoutine(action string, id int64) (done string, err error) {
	owner, _, err := b.operator("")
	if err != nil {
		return "", err
	}
	err = b.db.Write(func(tx *store.Tx) (err error) {
		done, err = b.scheduler.Change(tx, owner, action, id, text.RandomHex(16))
		return err
	})
	return done, err
}

// Usage sums everyone's use over the last days, today included.
func (b *Bot) Usage(days int) ([]budget.Use, error) { return b.ledger.Report(b.db, days, 0) }
