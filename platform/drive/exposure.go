package drive

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"errand/skills"
)

// An audience is who besides the account can read a file or folder.
type audience struct {
	readers []permission
	hidden  bool // Drive does not tell
}

func (s session) audience(ctx context.Context, f file) (audience, error) {
	if f.home {
		return audience{}, nil
	}
	all, err := s.permissions(ctx, f.Id)
	if errors.Is(err, errHidden) || err == nil && len(all) == 0 {
		return audience{hidden: true}, nil
	}
	return audience{readers: slices.DeleteFunc(all, func(p permission) bool { return strings.EqualFold(p.who(), s.call.Account.Name) })}, err
}

func (a audience) empty() bool { return !a.hidden && len(a.readers) == 0 }

// putInto starts a change that puts something into a folder, and so shows it to the folder's readers.
func (s session) putInto(ctx context.Context, reference string) (change, file, error) {
	folder, err := s.folder(ctx, reference)
	if err != nil {
		return change{}, folder, err
	}
	if !folder.Capabilities.CanAddChildren {
		return change{}, folder, notAllowed("add to", folder)
	}
	exposed, err := s.audience(ctx, folder)
	if err != nil {
		return change{}, folder, err
	}
	var c change
	c.detail("Into", folder.identity())
	if exposed.hidden {
		c.plan.Effect = skills.Send
		c.detail("Readable by", "unknown: Drive does not show who can read that folder")
		return c, folder, nil
	}
	c.detail("Readable by", cmp.Or(names(exposed.readers), "only "+s.call.Account.Name))
	c.reaches(exposed.readers)
	// A lent account is someone else's to look into.
	c.plan.Quiet = exposed.empty() && !s.call.Account.Shared
	inside, err := s.colleagues(ctx, exposed.readers)
	if c.plan.Effect = skills.Send; inside {
		c.plan.Effect = skills.Write
	}
	return c, folder, err
}

// reaches names the grantees as the plan's destinations, if they can all be named.
func (c *change) reaches(grantees []permission) {
	var all []string
	for _, p := range grantees {
		all = append(all, p.who())
	}
	slices.Sort(all)
	if c.plan.Public = slices.Contains(all, anyone); !c.plan.Public && !slices.Contains(all, "") {
		c.plan.Destinations = slices.Compact(all)
	}
}

// colleagues reports whether the readers are all in the account's own Workspace domain.
func (s session) colleagues(ctx context.Context, readers []permission) (bool, error) {
	if len(readers) == 0 {
		return true, nil
	}
	_, domain, _ := strings.Cut(strings.ToLower(s.call.Account.Name), "@")
	outsider := func(p permission) bool {
		return p.who() != domainPrefix+domain && !strings.HasSuffix(p.who(), "@"+domain)
	}
	if domain == "gmail.com" || domain == "googlemail.com" || slices.ContainsFunc(readers, outsider) {
		return false, nil
	}
	// A private Google account can have an address at any mail provider, whose other users are strangers.
	// Only Workspace has domain permissions and can create shared drives.
	if slices.ContainsFunc(readers, func(p permission) bool { return p.Type == "domain" }) {
		return true, nil
	}
	about, err := s.About.Get().Fields("canCreateDrives").Context(ctx).Do()
	return err == nil && about.CanCreateDrives, err
}
