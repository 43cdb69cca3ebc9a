package slack

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"errand/skills"
)

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	anyID       = pattern(`^[@#]?([CDGUW][A-Z0-9]{8,})$|\(([CDGUW][A-Z0-9]{8,})\)$|^<[@#]([A-Z0-9]+)(?:\|.*)?>$`)
	userID      = pattern(`^[UW][A-Z0-9]{8,}$`)
	timestamp   = pattern(`^\d{10}\.\d{6}$`)
	messageLink = pattern(`/archives/([A-Z0-9]+)(?:/p(\d{10})(\d{6}))?`)
)

func isUserID(text string) bool { return userID().MatchString(text) }

// idIn finds the id in "U123", "@Ana (U123)", "<#C123>" or a link, and the ts in a link to a message.
func idIn(name string) (id, ts string) {
	if match := messageLink().FindStringSubmatch(name); match != nil {
		return match[1], strings.Trim(match[2]+"."+match[3], ".")
	}
	// A bare word of capitals, such as UNDERWOOD, is a name first.
	if match := anyID().FindStringSubmatch(name); match != nil && (match[1] == "" || strings.ContainsAny(name, "0123456789")) {
		return cmp.Or(match[1:]...), ""
	}
	return "", ""
}

func checkTS(argument, ts string) error {
	if ts != "" && !timestamp().MatchString(ts) {
		return &skills.Problem{What: fmt.Sprintf("%s is %q, which is no message ts.", argument, ts), Fix: "Use one that slack_read shows, such as 1712345678.123456."}
	}
	return nil
}

// findPerson takes an id, a mail address, a handle, a name, or one word of a name.
func (c *Client) findPerson(ctx context.Context, name string) (Profile, error) {
	if id, _ := idIn(name); id != "" {
		return c.Person(ctx, id)
	}
	people, err := c.People(ctx)
	if err != nil {
		return Profile{}, err
	}
	name = strings.TrimPrefix(name, "@")
	is := func(text string) bool { return text != "" && strings.EqualFold(text, name) }
	var exact, partial []Profile
	for _, person := range people {
		if is(person.Name) || is(person.Handle) || is(person.Email) || person.ID == name {
			exact = append(exact, person)
		} else if slices.ContainsFunc(strings.Fields(person.Name), is) {
			partial = append(partial, person)
		}
	}
	if exact == nil {
		exact = partial
	}
	switch len(exact) {
	case 0:
		return Profile{}, &skills.Problem{
			What: fmt.Sprintf("No person in Slack, and no channel of the asker's, is called %q.", name),
			Fix:  "Give a full name, a mail address, a user id or a #channel.",
		}
	case 1:
		return exact[0], nil
	}
	var choices []string
	for _, person := range exact[:min(len(exact), 8)] {
		choices = append(choices, fmt.Sprintf("@%s (%s)", person.Name, person.ID))
	}
	return Profile{}, &skills.Problem{
		What: fmt.Sprintf("%d people are called %q, such as %s.", len(exact), name, strings.Join(choices, ", ")),
		Fix:  "Ask which one is meant.",
	}
}

// threadAt returns the thread that a message opens or stands in.
func (c *Client) threadAt(ctx context.Context, chat, ts string) (string, error) {
	if err := checkTS("thread", ts); err != nil || ts == "" {
		return "", err
	}
	messages, err := c.Thread(ctx, chat, ts, Span{Before: ts})
	if err != nil || len(messages) == 0 {
		return ts, err
	}
	return cmp.Or(messages[0].ThreadTimestamp, ts), nil
}
