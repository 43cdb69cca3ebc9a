package commands

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"errand/gateways"
	"errand/internal/chats"
	"errand/internal/gate"
	"errand/internal/inbox"
	"errand/internal/markdown"
	"errand/internal/text"
	"errand/skills"
)

func approve(in *invocation) (string, error) {
	// Read again, since /stop may have come while this waited for the writer.
	if item, _, err := inbox.Get(in.tx, in.Conversation.ID, in.item.ID); item.Stopped || err != nil {
		return "You stopped me before I took your approval, so the card still waits.", err
	}
	return in.decide(gate.Approved)
}

func deny(in *invocation) (string, error) { return in.decide(gate.Denied) }

// decide records the decision and stores it as an event of the conversation that asked, whose turn runs the calls.
func (in *invocation) decide(verdict gate.State) (string, error) {
	words := strings.Fields(strings.NewReplacer(",", " ", "#", "").Replace(strings.ToLower(in.arguments)))
	always := verdict == gate.Approved && slices.Contains(words, "always")
	chosen, err := in.chosen(slices.DeleteFunc(words, func(word string) bool { return word == "always" }))
	if err != nil {
		return "", err
	}
	var waiting []gate.Approval
	var remarks []string
	for _, approval := range chosen {
		switch {
		case approval.State == gate.Pending && time.Now().After(approval.Expires):
			remarks = append(remarks, fmt.Sprintf("#%d has expired, and was not done. Ask me again if you still want it.", approval.ID))
			err = in.Gate.Close(in.tx, gate.Expired, 0, approval)
		case approval.State == gate.Pending:
			if waiting = append(waiting, approval); always {
				err = approval.AlwaysAllow(in.tx)
			}
		case len(chosen) == 1 || !slices.ContainsFunc(chosen, func(a gate.Approval) bool { return a.State == gate.Pending }):
			remarks = append(remarks, fmt.Sprintf("#%d is no longer waiting: it is %s.", approval.ID, approval.State))
		}
		if err != nil {
			return "", err
		}
	}
	if always && len(waiting) > 0 {
		remarks = append(remarks, "I will not ask for that again. "+in.typed("rules")+" lists your standing rules.")
	}
	if err := in.Gate.Close(in.tx, verdict, in.asker.ID, waiting...); err != nil {
		return "", err
	}
	for len(waiting) > 0 {
		card := waiting[0].Card
		remark, err := in.resume(verdict, slices.DeleteFunc(slices.Clone(waiting), func(a gate.Approval) bool { return a.Card != card }))
		if err != nil {
			return "", err
		}
		remarks, waiting = append(remarks, remark), slices.DeleteFunc(waiting, func(a gate.Approval) bool { return a.Card == card })
	}
	return strings.Join(remarks, "\n"), nil
}

// resume returns a remark if the receipt will appear elsewhere.
func (in *invocation) resume(verdict gate.State, decided []gate.Approval) (remark string, err error) {
	first := decided[0]
	origin, err := chats.Load(in.tx, first.Conversation)
	if err != nil {
		return "", err
	}
	asking, _, err := inbox.Get(in.tx, first.Conversation, first.Turn)
	if err != nil {
		return "", err
	}
	item := inbox.Item{Kind: inbox.Decision, OfRoutine: asking.Kind == inbox.Routine || asking.OfRoutine, Event: gateways.Event{
		Key: "decision:" + first.Key, Place: origin.Place, Direct: origin.Direct(), From: gateways.Sender{ID: first.AskerUser, Name: first.AskerName},
	}}
	for _, approval := range decided {
		item.Approvals = append(item.Approvals, approval.ID)
		if origin.ID != in.Conversation.ID {
			remark += fmt.Sprintf("#%d is %s. ", approval.ID, verdict)
		}
	}
	return remark, in.Inbox.Add(in.tx, origin.ID, item)
}

// chosen resolves "12", "12 14", and "12+" for all on that card. No number means the only card.
func (in *invocation) chosen(numbers []string) (chosen []gate.Approval, err error) {
	if len(numbers) == 0 {
		return in.onlyCard()
	}
	for _, number := range numbers {
		id, _ := strconv.ParseInt(strings.TrimSuffix(number, "+"), 10, 64) // what is no number finds nothing
		approval, found, err := gate.Load(in.tx, id)
		switch {
		case err != nil:
			return nil, err
		case !found || !in.hasSeen(approval):
			return nil, &skills.Problem{What: "There is no request " + markdown.Literal(text.Clip(number, 20)) + ".", Fix: "Its card shows its number."}
		case !approval.Decider(in.asker) && approval.Plan.NeedsOwner:
			return nil, &skills.Problem{What: fmt.Sprintf("Only an owner can decide #%d.", id)}
		case !approval.Decider(in.asker):
			return nil, &skills.Problem{What: fmt.Sprintf("Only the person who asked can decide #%d.", id)}
		}
		batch := []gate.Approval{approval}
		if strings.HasSuffix(number, "+") {
			if batch, err = gate.OnCard(in.tx, approval.Card); err != nil {
				return nil, err
			}
		}
		for _, approval := range batch {
			if !slices.ContainsFunc(chosen, func(a gate.Approval) bool { return a.ID == approval.ID }) {
				chosen = append(chosen, approval)
			}
		}
	}
	return chosen, nil
}

// hasSeen keeps a command that waited behind a turn from approving a card that the turn made.
func (in *invocation) hasSeen(approval gate.Approval) bool {
	return approval.Card != 0 && approval.PostedAfter < in.item.ID
}

func (in *invocation) onlyCard() ([]gate.Approval, error) {
	all, err := gate.Waiting(in.tx)
	var here, elsewhere []gate.Approval
	for _, approval := range all {
		switch {
		case !approval.Decider(in.asker) || !in.hasSeen(approval):
		case approval.Conversation == in.Conversation.ID:
			here = append(here, approval)
		default:
			elsewhere = append(elsewhere, approval)
		}
	}
	if len(here) == 0 {
		here = elsewhere
	}
	if err != nil || len(here) == 0 {
		return nil, cmp.Or[error](err, &skills.Problem{What: "Nothing is waiting for your approval."})
	}
	if slices.ContainsFunc(here, func(a gate.Approval) bool { return a.Card != here[0].Card }) {
		var numbers []string
		for _, approval := range here {
			numbers = append(numbers, fmt.Sprint("#", approval.ID))
		}
		return nil, &skills.Problem{What: "Several requests are waiting: " + strings.Join(numbers, ", ") + ".", Fix: "Add the number that its card shows."}
	}
	return here, nil
}

func rules(in *invocation) (string, error) {
	if err := in.needDirect("Your rules name your contacts.", "rules"); err != nil {
		return "", err
	}
	if verb, number := text.CutWord(strings.ToLower(in.arguments)); verb != "" {
		id, _ := strconv.ParseInt(strings.TrimPrefix(number, "#"), 10, 64) // what is no number finds nothing
		if verb != "revoke" {
			id = 0
		}
		if found, err := gate.Revoke(in.tx, in.asker.ID, id); !found {
			return "", cmp.Or[error](err, &skills.Problem{What: "You have no such rule.", Fix: "Use " + in.typed("rules revoke N") + " with a number from " + in.typed("rules") + "."})
		}
		return fmt.Sprintf("Revoked rule %d.", id), nil
	}
	all, err := gate.Rules(in.tx, in.asker.ID)
	if len(all) == 0 {
		return "You have no standing rules. Always allow, on a card, makes one.", err
	}
	var lines []string
	for _, rule := range all {
		line := fmt.Sprintf("- Rule %d: `%s` may %s, to %s", rule.ID, rule.Tool, rule.Effect, markdown.Literal(rule.Destination))
		if rule.Account != "" {
			line += ", as " + markdown.Literal(rule.Account)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n") + "\n\nTo end one: " + in.typed("rules revoke N"), nil
}
