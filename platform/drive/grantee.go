package drive

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	api "google.golang.org/api/drive/v3"

	"errand/skills"
)

const (
	maxGrantees = 50
	maxAddress  = 254
)

// granteeForm admits plain ASCII only, so that what a plan shows cannot pass for another address.
var granteeForm = sync.OnceValue(func() *regexp.Regexp {
	const host = `[a-z0-9-]+(?:\.[a-z0-9-]+)+`
	return regexp.MustCompile(`^(?:(group:)?([\w.%+'-]+@` + host + `)|` + domainPrefix + `(` + host + `)|` + anyone + `)$`)
})

// parseGrantees returns each grantee once, in a stable order and without a role.
func parseGrantees(list []string) (grantees []permission, err error) {
	if len(list) == 0 || len(list) > maxGrantees {
		return nil, &skills.Problem{What: fmt.Sprintf("That names %d people or groups.", len(list)), Fix: fmt.Sprintf("Name 1 to %d in one call.", maxGrantees)}
	}
	for _, entry := range list {
		match := granteeForm().FindStringSubmatch(strings.ToLower(strings.TrimSpace(entry)))
		if match == nil || len(entry) > maxAddress {
			return nil, &skills.Problem{
				What: fmt.Sprintf("Drive cannot share with %s.", quoted(entry)),
				Fix:  "Write each as ana@example.com, group:team@example.com, domain:example.com or anyone. people_find turns a name into an address.",
			}
		}
		p := &api.Permission{Type: anyone, EmailAddress: match[2], Domain: match[3]}
		switch {
		case match[1] != "":
			p.Type = "group"
		case p.EmailAddress != "":
			p.Type = "user"
		case p.Domain != "":
			p.Type = "domain"
		}
		grantees = append(grantees, permission{p})
	}
	slices.SortStableFunc(grantees, func(a, b permission) int { return strings.Compare(a.who(), b.who()) })
	return slices.CompactFunc(grantees, func(a, b permission) bool { return a.who() == b.who() }), nil
}

// parseRole takes a role that fits the file, as Drive's pages or its API call it.
func parseRole(name string, f file) (string, error) {
	roles := []string{"reader", "commenter", "writer"}
	if f.DriveId != "" && f.isFolder() {
		roles = append(roles, "fileOrganizer")
	}
	if f.isDrive() {
		roles = append(roles, "organizer")
	}
	if slices.Contains(roles, name) {
		return name, nil
	}
	choices := map[string]string{}
	for _, role := range roles {
		choices[roleName(role)] = role
	}
	return pick("role", name, choices)
}

func names(grantees []permission) string {
	all := make([]string, len(grantees))
	for i, p := range grantees {
		all[i] = p.grantee()
	}
	return strings.Join(all, ", ")
}
