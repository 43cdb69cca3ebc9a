package drive

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	api "google.golang.org/api/drive/v3"

	"errand/skills"
)

const (
	anyone       = "anyone"
	domainPrefix = "domain:"

	permissionFields = "nextPageToken,permissions(id,type,role,emailAddress,domain,allowFileDiscovery,deleted,expirationTime,permissionDetails(role,inherited))"
)

var errHidden = &skills.Problem{
	What: "Drive does not show this account who has access to it.",
	Fix:  "Its owner, or a member of its shared drive, can look.",
}

// A permission is all the access that one grantee has to a file.
type permission struct{ *api.Permission }

// who is the grantee as a plan's destination: an address, domain:example.com or anyone.
// It is empty if Drive withholds it.
func (p permission) who() string {
	switch {
	case p.Type == anyone:
		return anyone
	case p.Type == "domain" && p.Domain != "":
		return domainPrefix + strings.ToLower(p.Domain)
	}
	return strings.ToLower(p.EmailAddress)
}

func (p permission) personal() bool { return p.Type == "user" || p.Type == "group" }

// grantee is who for people to read.
func (p permission) grantee() string {
	switch {
	case p.who() == "":
		return "someone unnamed"
	case p.Type == "group":
		return "the group " + p.who()
	case p.personal():
		return p.who()
	}
	name := anyone
	if p.Type != anyone {
		name += " at " + strings.ToLower(p.Domain)
	}
	if p.AllowFileDiscovery {
		return name + " who searches"
	}
	return name + " with the link"
}

// roles returns the role that was given on the file itself and the highest from a folder above. Either may be empty.
func (p permission) roles() (own, inherited string) {
	if len(p.PermissionDetails) == 0 {
		return p.Role, ""
	}
	for _, detail := range p.PermissionDetails {
		if !detail.Inherited {
			own = detail.Role
		} else if rank(detail.Role) > rank(inherited) {
			inherited = detail.Role
		}
	}
	return own, inherited
}

// rank orders the roles. It is negative for none.
func rank(role string) int {
	return slices.Index([]string{"reader", "commenter", "writer", "fileOrganizer", "organizer", "owner"}, role)
}

// roleName is a role as Drive's own pages call it.
func roleName(role string) string {
	return cmp.Or(map[string]string{"reader": "viewer", "writer": "editor", "fileOrganizer": "content manager", "organizer": "manager"}[role], role)
}

// permissions returns everyone who has access, in a stable order, or errHidden.
func (s session) permissions(ctx context.Context, id string) (all []permission, err error) {
	err = s.Permissions.List(id).SupportsAllDrives(true).PageSize(maxPage).Fields(permissionFields).Pages(ctx, func(page *api.PermissionList) error {
		for _, p := range page.Permissions {
			if !p.Deleted {
				all = append(all, permission{p})
			}
		}
		return nil
	})
	if refusedFor(err, "insufficientFilePermissions") {
		return nil, errHidden
	}
	slices.SortFunc(all, func(a, b permission) int { return cmp.Or(cmp.Compare(a.who(), b.who()), cmp.Compare(a.Id, b.Id)) })
	return all, err
}

func (s session) listPermissions(ctx context.Context, in fileArgs) (skills.Result, error) {
	f, err := s.target(ctx, in.File)
	if err != nil {
		return skills.Result{}, err
	}
	all, err := s.permissions(ctx, f.Id)
	if err != nil {
		return skills.Result{}, err
	}
	lines := []string{"Access to " + f.title() + ":"}
	for _, p := range all {
		line := fmt.Sprintf("- %s: %s", p.grantee(), roleName(p.Role))
		if own, _ := p.roles(); own != p.Role {
			line += ", inherited"
		}
		if p.ExpirationTime != "" {
			line += ", until " + s.local(p.ExpirationTime, minutes)
		}
		lines = append(lines, line)
	}
	return skills.Result{Text: strings.Join(lines, "\n")}, nil
}
