package gmail

import (
	"cmp"
	"context"
	"fmt"
	"net/mail"
	"slices"
	"strings"
	"unicode"

	"errand/internal/text"
	"errand/platform/google"
	"errand/skills"
)

const (
	// sampled is how many sent mails, and how many received, are searched for people.
	sampled  = 12
	maxWords = 6
)

// Correspondents returns the people matching a name or an address whom call.Account has written to or heard
// from, by its latest mails with them. Those it has written to come first, since anyone can send
// a mail under any name; then those seen most often. Addresses are in lower case.
func Correspondents(ctx context.Context, client *google.Client, call *skills.Call, query string) ([]*mail.Address, error) {
	// No quote or bracket survives, so the query cannot become search syntax.
	words := strings.FieldsFunc(strings.ToLower(text.Head(query, maxQuery/10)), func(r rune) bool {
		return separates(r) && !unicode.IsMark(r) && !strings.ContainsRune("@._+-'", r)
	})
	if words = slices.DeleteFunc(words, func(word string) bool { return letters(word) == "" }); len(words) == 0 {
		return nil, nil
	}
	words = words[:min(len(words), maxWords)]
	box, err := open(ctx, client, call)
	if err != nil {
		return nil, err
	}
	sent, received := "in:sent", "-in:sent -in:drafts"
	for _, word := range words {
		sent += fmt.Sprintf(` {to:"%[1]s" cc:"%[1]s" bcc:"%[1]s"}`, word)
		received += fmt.Sprintf(` from:"%s"`, word)
	}
	found, err := each(ctx, []string{sent, received}, func(ctx context.Context, q string) ([]message, error) {
		mails, _, err := box.mails(ctx, box.users.Messages.List(me).Q(q).MaxResults(sampled))
		return mails, err
	})
	if err != nil {
		return nil, google.Explain(err)
	}
	writtenTo, heardFrom := ranked(found[0], words, "To", "Cc", "Bcc"), ranked(found[1], words, "From")
	for _, person := range writtenTo {
		if at := slices.IndexFunc(heardFrom, people{person}.has); at >= 0 {
			person.Name = cmp.Or(person.Name, heardFrom[at].Name)
		}
	}
	return slices.Concat(writtenTo, heardFrom.without(writtenTo)).without(people{{Address: call.Account.Name}}), nil
}

// ranked returns those in these headers who match, the most frequent first.
func ranked(mails []message, words []string, headers ...string) (found people) {
	times := map[string]int{}
	for _, m := range mails {
		for _, person := range m.people(headers...) {
			person, err := tidy(person)
			if err != nil || !matches(person, words) {
				continue
			}
			person.Address = strings.ToLower(person.Address)
			if at := slices.IndexFunc(found, people{person}.has); at >= 0 {
				found[at].Name = cmp.Or(found[at].Name, person.Name)
			} else {
				found = append(found, person)
			}
			times[person.Address]++
		}
	}
	slices.SortStableFunc(found, func(a, b *mail.Address) int { return times[b.Address] - times[a.Address] })
	return found
}

// matches wants each word at the start of a word of the name or the address.
func matches(person *mail.Address, words []string) bool {
	spaced := func(s string) string {
		return " " + strings.Join(strings.FieldsFunc(strings.ToLower(s), separates), " ")
	}
	known := spaced(person.Name + " " + person.Address)
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(known, spaced(word)) })
}
