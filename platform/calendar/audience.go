package calendar

import (
	"context"
	"net/http"
	"slices"
	"strings"

	api "google.golang.org/api/calendar/v3"

	"errand/platform/google"
	"errand/skills"
)

// An audience is who can see an event without being its guest, because its calendar is shared.
type audience struct {
	readers   []string // in words
	outsiders []string // the addresses among them that are not of the account's domain
	unlisted  bool     // there may be outsiders without an address: a domain, the public, or hidden rules
	public    bool
	watched   bool // an outsider sees the calendar's busy times, or others use the account
}

func (s *session) audienceOf(ctx context.Context, c calendar, event *api.Event) (audience, error) {
	a := audience{watched: s.call.Account.Shared}
	err := s.api.Acl.List(c.id).MaxResults(250).Pages(ctx, func(page *api.Acl) error {
		for _, rule := range page.Items {
			who := strings.ToLower(rule.Scope.Value)
			// A secondary calendar is listed as an owner of itself.
			itself := who == c.id && strings.HasSuffix(who, "@group.calendar.google.com")
			switch {
			case rule.Role == "none" || who == s.me || itself:
			case rule.Role == "freeBusyReader" && event.Visibility != "public":
				a.watched = a.watched || !s.inside(who)
			default:
				a.add(rule.Scope.Type, who, s.inside(who))
			}
		}
		return nil
	})
	// An owner may always read the rules, so a 403 then has another cause.
	if google.Status(err) == http.StatusForbidden && c.role != "owner" {
		return audience{readers: []string{"whoever the calendar is shared with, which Google does not show to this account"}, unlisted: true}, nil
	} else if err != nil {
		return a, google.Explain(err)
	}
	slices.Sort(a.readers)
	return a, nil
}

func (a *audience) add(kind, who string, inside bool) {
	switch {
	case kind == "default":
		who, a.public, a.unlisted = "anyone on the internet", true, true
	case kind == "domain":
		who, a.unlisted = "everyone at "+who, a.unlisted || !inside
	case !inside:
		a.outsiders = append(a.outsiders, who)
	}
	a.readers = append(a.readers, who)
}

// inside reports whether an address or a domain is of the account's own organisation.
func (s *session) inside(who string) bool {
	domainOf := func(address string) string { return address[strings.LastIndex(address, "@")+1:] }
	own := domainOf(s.me)
	return domainOf(who) == own && own != "gmail.com" && own != "googlemail.com"
}

// grade sets a plan's effect from everyone who will see the event. It is Quiet if nobody will.
func (a audience) grade(plan *skills.Plan, guests []string) {
	if len(a.readers) > 0 {
		plan.Details = append(plan.Details, skills.Detail{Label: "Also visible to", Value: strings.Join(a.readers, ", ")})
	}
	plan.Effect, plan.Public = skills.Send, a.public
	if a.unlisted {
		return
	}
	if plan.Destinations = sortedSet(guests, a.outsiders); len(plan.Destinations) == 0 {
		plan.Effect, plan.Quiet = skills.Write, len(a.readers) == 0 && !a.watched
	}
}

func sortedSet(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}
