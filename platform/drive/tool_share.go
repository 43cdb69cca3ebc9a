package drive

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	api "google.golang.org/api/drive/v3"

	"errand/platform/google"
	"errand/skills"
)

// maxMessage keeps a request within what a URL can carry.
const maxMessage = 2000

type shareArgs struct {
	File    string   `json:"file"`
	With    []string `json:"with" jsonschema:"each an address, group:ADDRESS, domain:NAME or anyone (with the link)"`
	Role    string   `json:"role,omitempty" jsonschema:"viewer (default), commenter, editor; for shared drives also content manager, manager"`
	Notify  *bool    `json:"notify,omitempty" jsonschema:"mail them; default true"`
	Message string   `json:"message,omitempty" jsonschema:"for that mail"`
}

type unshareArgs struct {
	File string   `json:"file"`
	With []string `json:"with" jsonschema:"as for drive_share"`
}

// sharing is a file, who has access to it, and whose access is to change.
type sharing struct {
	file
	present []permission
	named   []permission
}

func (s session) sharing(ctx context.Context, reference string, with []string) (sh sharing, err error) {
	if sh.named, err = parseGrantees(with); err != nil {
		return sh, err
	}
	if sh.file, err = s.target(ctx, reference); err != nil {
		return sh, err
	}
	if sh.home {
		return sh, &skills.Problem{What: "My Drive as a whole cannot be shared.", Fix: "Name a file or folder in it."}
	}
	// For a shared drive, this capability speaks of its files and not of its members.
	if !sh.isDrive() && !sh.Capabilities.CanShare {
		return sh, notAllowed("change who has access to", sh.file)
	}
	sh.present, err = s.permissions(ctx, sh.Id)
	return sh, err
}

// held returns what a grantee has now, by name or by link. Its Id is empty if that is nothing.
func held(present []permission, who string) permission {
	for _, p := range present {
		if p.who() == who && !p.AllowFileDiscovery {
			return p
		}
	}
	return permission{&api.Permission{}}
}

func inheritedProblem(p permission, role string) error {
	return &skills.Problem{
		What: fmt.Sprintf("The role %s comes to %s from a folder or shared drive above.", roleName(role), p.grantee()),
		Fix:  "Change it there, or move the file.",
	}
}

// grants returns what must be set for all who are named to have the role. One with an Id replaces a role.
func (sh sharing) grants(role string) (grants []permission, err error) {
	for _, p := range sh.named {
		now := held(sh.present, p.who())
		own, inherited := now.roles()
		switch {
		case now.Role == role || now.Role == "owner":
			continue
		case sh.isDrive() && !p.personal():
			return nil, &skills.Problem{What: "The members of a shared drive are people and groups.", Fix: "Share a folder or file in it instead."}
		case rank(inherited) > rank(role):
			return nil, inheritedProblem(now, inherited)
		case own != "":
			p.Id = now.Id
		}
		p.Role = role
		grants = append(grants, p)
	}
	if len(grants) == 0 {
		return nil, &skills.Problem{What: fmt.Sprintf("Nothing to do: they already have that access to %s, %s", sh.title(), sh.WebViewLink)}
	}
	return grants, nil
}

func (s session) share(ctx context.Context, in shareArgs) (change, error) {
	sh, err := s.sharing(ctx, in.File, in.With)
	if err = cmp.Or(err, notTrashed(sh.file)); err != nil {
		return change{}, err
	}
	role, err := parseRole(cmp.Or(in.Role, "reader"), sh.file)
	if err != nil {
		return change{}, err
	}
	grants, err := sh.grants(role)
	if err != nil {
		return change{}, err
	}
	// Drive mails only people and groups, and not for a change of role.
	mails := func(p permission) bool { return p.personal() && p.Id == "" && (in.Notify == nil || *in.Notify) }
	mailed := slices.DeleteFunc(slices.Clone(grants), func(p permission) bool { return !mails(p) })
	switch {
	case len(in.Message) > maxMessage:
		return change{}, &skills.Problem{What: fmt.Sprintf("The message is over the limit of %d bytes.", maxMessage), Fix: "Shorten it."}
	case in.Message != "" && len(mailed) == 0:
		return change{}, &skills.Problem{What: "Nobody would get the message: Drive mails only people and groups who are new, and only with notify.", Fix: "Leave it out."}
	}

	what := fmt.Sprintf(" %s with %s as %s", sh.title(), names(grants), roleName(role))
	c := sh.change("Share"+what, "Shared"+what, grants, func(ctx context.Context, p permission) (err error) {
		if p.Id != "" {
			_, err = s.Permissions.Update(sh.Id, p.Id, &api.Permission{Role: role}).SupportsAllDrives(true).Context(ctx).Do()
			return err
		}
		request := s.Permissions.Create(sh.Id, p.Permission).SupportsAllDrives(true).Context(ctx)
		if p.personal() {
			request.SendNotificationEmail(mails(p))
		}
		if mails(p) && in.Message != "" {
			request.EmailMessage(in.Message)
		}
		_, err = request.Do()
		return err
	})
	c.reaches(grants)
	for _, p := range grants {
		c.detail("Access", fmt.Sprintf("%s: %s (now %s)", p.grantee(), roleName(role), roleName(cmp.Or(held(sh.present, p.who()).Role, "none"))))
	}
	c.detail("Mail to", cmp.Or(names(mailed), "nobody"))
	if in.Message != "" {
		c.detail("Message", in.Message)
	}
	if len(grants) < len(sh.named) {
		c.note.Receipt += " (the others had that access already)"
	}
	return c, nil
}

// removals returns the permissions that those who are named hold on the file itself, without their roles.
func (sh sharing) removals() (removals []permission, remaining []string, err error) {
	for _, named := range sh.named {
		before := len(removals)
		for _, p := range sh.present {
			own, inherited := p.roles()
			switch {
			case p.who() != named.who():
				continue
			case own == "owner":
				return nil, nil, &skills.Problem{What: fmt.Sprintf("%s owns %s, and cannot lose access.", p.grantee(), sh.title()), Fix: "Leave them out."}
			case own == "":
				return nil, nil, inheritedProblem(p, inherited)
			case inherited != "":
				remaining = append(remaining, fmt.Sprintf("%s stays %s through a folder above", p.grantee(), roleName(inherited)))
			}
			removed := *p.Permission
			removed.Role = ""
			removals = append(removals, permission{&removed})
		}
		if len(removals) == before {
			return nil, nil, &skills.Problem{
				What: fmt.Sprintf("There is no permission for %s on %s.", named.grantee(), sh.title()),
				Fix:  "See drive_list_permissions: access may come from a group, a domain or the link.",
			}
		}
	}
	return removals, remaining, nil
}

func (s session) unshare(ctx context.Context, in unshareArgs) (change, error) {
	sh, err := s.sharing(ctx, in.File, in.With)
	if err != nil {
		return change{}, err
	}
	removals, remaining, err := sh.removals()
	if err != nil {
		return change{}, err
	}
	what := fmt.Sprintf(" sharing %s with %s", sh.title(), names(removals))
	if len(remaining) > 0 {
		what += " (" + strings.Join(remaining, "; ") + ")"
	}
	return sh.change("Stop"+what, "Stopped"+what, removals, func(ctx context.Context, p permission) error {
		return s.Permissions.Delete(sh.Id, p.Id).SupportsAllDrives(true).Context(ctx).Do()
	}), nil
}

// change sets each permission in turn, since Drive loses changes that are made to one file at once.
func (sh sharing) change(summary, receipt string, wanted []permission, set func(context.Context, permission) error) change {
	c := change{plan: skills.Plan{Summary: summary}, note: note{Receipt: receipt, File: sh.Id, Roles: map[string]string{}}}
	c.detail("Applies to", sh.whole())
	for _, p := range wanted {
		c.note.Roles[p.who()] = p.Role
	}
	c.apply = func(ctx context.Context, _ string) (*api.File, error) {
		for done, p := range wanted {
			if err := google.Explain(set(ctx, p)); err != nil && done > 0 {
				return nil, &skills.Problem{
					What:  fmt.Sprintf("Access changed for %s, then it stopped at %s: %v", names(wanted[:done]), p.grantee(), err),
					Fix:   "Tell the person that it is done only in part.",
					Cause: err,
				}
			} else if err != nil {
				return nil, err
			}
		}
		return sh.File, nil
	}
	return c
}

// granted proves that each grantee has the noted role, or has lost their own.
func (s session) granted(ctx context.Context, n note) (*api.File, error) {
	present, err := s.permissions(ctx, n.File)
	if err != nil {
		return nil, err
	}
	for who, role := range n.Roles {
		lingers := slices.ContainsFunc(present, func(p permission) bool {
			own, _ := p.roles()
			return p.who() == who && own != ""
		})
		if role == "" && lingers || role != "" && held(present, who).Role != role {
			return nil, nil
		}
	}
	f, err := s.get(ctx, n.File, "")
	return f.File, err
}
