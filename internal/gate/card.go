package gate

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"errand/gateways"
	"errand/internal/chats"
	"errand/internal/markdown"
	"errand/internal/outbox"
	"errand/internal/people"
	"errand/internal/store"
	"errand/internal/text"
)

// PostCards posts the approvals that a step has made: one card for its person, and one for the owners.
func (g *Gate) PostCards(tx *store.Tx, conversation chats.Conversation) error {
	open, err := unrun(tx, conversation.ID)
	if err != nil {
		return err
	}
	for _, forOwners := range []bool{false, true} {
		batch := slices.DeleteFunc(slices.Clone(open), func(a Approval) bool { return a.Card != 0 || a.Plan.NeedsOwner != forOwners })
		if len(batch) == 0 {
			continue
		}
		places := []gateways.Place{conversation.Place}
		if forOwners {
			if places, err = g.ownersPlaces(tx, conversation, batch[0]); err != nil {
				return err
			}
		}
		if err := g.postCard(tx, batch, places); err != nil {
			return err
		}
	}
	return nil
}

// ownersPlaces is the conversation itself if an owner asked, and otherwise each owner's direct chat.
func (g *Gate) ownersPlaces(tx *store.Tx, conversation chats.Conversation, approval Approval) (places []gateways.Place, err error) {
	asker, _, err := g.People.Find(tx, people.Account{Gateway: conversation.Place.Gateway, User: approval.AskerUser})
	if asker.Owner || err != nil {
		return []gateways.Place{conversation.Place}, err
	}
	owners, err := g.People.Owners(tx)
	for _, owner := range owners {
		places = append(places, outbox.ToUser(owner.Gateway, owner.User))
	}
	if len(owners) == 0 || conversation.Place.Gateway == people.Terminal {
		places = append(places, gateways.Place{Gateway: people.Terminal, Chat: people.Operator})
	}
	return places, err
}

func (g *Gate) postCard(tx *store.Tx, batch []Approval, places []gateways.Place) error {
	for _, a := range batch {
		if err := tx.Exec(`UPDATE approvals SET card = $1, posted_after = (SELECT COALESCE(MAX(id), 0) FROM inbox) WHERE id = $2`, batch[0].ID, a.ID); err != nil {
			return err
		}
	}
	for i, place := range places {
		card := g.card(batch, place)
		card.Key = fmt.Sprint(cardKey(batch), i)
		if err := g.Outbox.Add(tx, card); err != nil {
			return err
		}
	}
	return nil
}

func cardKey(batch []Approval) string { return "card:" + batch[0].Key + ":" }

func (g *Gate) refreshCard(tx *store.Tx, id int64) error {
	batch, err := OnCard(tx, id)
	if err != nil {
		return err
	}
	copies, err := outbox.Find(tx, cardKey(batch))
	for _, posted := range copies {
		card := g.card(batch, posted.Place)
		card.Key, card.Amends = "amend:"+text.RandomHex(16), posted.Key
		if err := g.Outbox.Add(tx, card); err != nil {
			return err
		}
	}
	return err
}

// card shows the plans exactly. Only its last lines and its buttons change as they are decided.
func (g *Gate) card(batch []Approval, place gateways.Place) outbox.Message {
	var body strings.Builder
	var rules, closed, covers []string
	var waiting []Approval
	offersRule := true
	for _, a := range batch {
		body.WriteString(a.describe() + "\n\n")
		if a.State != Pending {
			closed = append(closed, fmt.Sprintf("#%d %s.", a.ID, verdict(a.State)))
			continue
		}
		waiting, rules = append(waiting, a), append(rules, a.Rule)
		covers, offersRule = append(covers, a.Covers...), offersRule && len(a.Covers) > 0
	}
	card := outbox.Message{Place: place, Text: body.String() + strings.Join(closed, " ")}
	if len(waiting) == 0 {
		return card
	}

	which, all := fmt.Sprint(waiting[0].ID), ""
	if len(batch) > 1 {
		which = fmt.Sprint(batch[0].ID, "+")
	}
	if len(waiting) > 1 {
		all = " all"
	}
	card.Text += fmt.Sprintf("\n%s Answer within a day: %s or %s", strings.Join(distinct(rules), " "),
		g.Typed(place.Gateway, "approve "+which), g.Typed(place.Gateway, "deny "+which))
	if len(waiting) > 1 {
		card.Text += " for all, or with single numbers"
	}
	card.Text += "."
	card.Buttons = []gateways.Button{{Label: "Approve" + all, Value: "approve:" + which}, {Label: "Deny" + all, Value: "deny:" + which}}
	if offersRule {
		label, lasting := "Always allow", ""
		if !slices.ContainsFunc(waiting, func(a Approval) bool { return !a.Plan.Task }) {
			label, lasting = "Allow for this task", ", in this conversation for an hour"
		}
		card.Text += fmt.Sprintf(" %s stops me asking for %s%s.",
			g.Typed(place.Gateway, "approve "+which+" always"), markdown.Literal(visible(strings.Join(distinct(covers), ", "))), lasting)
		card.Buttons = append(card.Buttons, gateways.Button{Label: label, Value: "approve:" + which + " always"})
	}
	return card
}

func verdict(state State) State {
	if state == Denied || state == Expired || state == Replaced {
		return state
	}
	return Approved
}

func distinct(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }

func (a Approval) describe() string {
	lines := []string{"**Approve?** " + a.title()}
	add := func(label, value string) {
		if value = visible(value); strings.Contains(value, "\n") {
			lines = append(lines, "**"+markdown.Literal(label)+":**\n\n"+markdown.Block(value)+"\n")
		} else {
			lines = append(lines, "**"+markdown.Literal(label)+":** "+markdown.Literal(value))
		}
	}
	if a.Plan.NeedsOwner {
		add("Asked by", a.AskerName)
	}
	if a.Account.Name != "" {
		add("Account", a.Account.Name)
	}
	for _, detail := range a.Plan.Details {
		add(detail.Label, detail.Value)
	}
	for _, file := range a.Plan.Files {
		add("File", fmt.Sprintf("%s, %d bytes, SHA-256 %.12s", file.Name, file.Size, file.SHA256))
	}
	return strings.Join(lines, "\n")
}

// visible spells out the characters that could hide or reorder what a card shows.
func visible(value string) string {
	var shown strings.Builder
	previous := ' '
	for _, r := range strings.ReplaceAll(value, "\r\n", "\n") {
		hidden := r != '\n' && r != '\t' && !unicode.IsGraphic(r) || unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
		// Emoji and several scripts need one joiner or selector after a character of theirs.
		joins := (r == '\u200c' || r == '\u200d' || r == '\ufe0f') && previous > unicode.MaxASCII && previous != r
		if previous = r; hidden && (r != '\ufe0f' || !joins) {
			previous = ' '
		}
		if hidden && !joins {
			fmt.Fprintf(&shown, "‹%U›", r)
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}
