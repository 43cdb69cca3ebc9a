package drive

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	api "google.golang.org/api/drive/v3"

	"errand/platform/google"
	"errand/skills"
)

const (
	maxName       = 1000
	maxCandidates = 10
	idPattern     = `[\w-]{15,200}`

	isFolderTerm = "(mimeType = '" + folderType + "' or mimeType = '" + nativePrefix + "shortcut')"
)

var (
	bareID    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^` + idPattern + `$`) })
	driveLink = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:https?://)?(?:drive|docs|drive\.usercontent)\.google\.com/(?:\S*?(?:\bd/|\bfolders/|[?&]id=)(` + idPattern + `))?`)
	})
)

// find resolves an id, a link or a unique name. A shortcut stays a shortcut.
func (s session) find(ctx context.Context, reference string, folder bool) (file, error) {
	reference = strings.TrimSpace(reference)
	link := driveLink().FindStringSubmatch(reference)
	switch {
	case reference == "" || len(reference) > maxName:
		return file{}, &skills.Problem{What: "That names no file.", Fix: fmt.Sprintf("Give an id, a link or a name of up to %d bytes.", maxName)}
	case reference == "root" || strings.EqualFold(reference, myDrive):
		return s.get(ctx, "root", "")
	case link != nil && link[1] == "":
		return file{}, &skills.Problem{What: "That link holds no file id.", Fix: "Use the link from the file's Share button, or its name."}
	case link != nil:
		var key string
		if parsed, err := url.Parse(reference); err == nil {
			key = parsed.Query().Get("resourcekey")
		}
		return s.get(ctx, link[1], url.QueryEscape(key))
	case bareID().MatchString(reference):
		// A long name without spaces looks the same.
		if f, err := s.get(ctx, reference, ""); google.Status(err) != http.StatusNotFound {
			return f, err
		}
	}
	return s.named(ctx, reference, folder)
}

// follow returns what a shortcut points to, and any other file as it is.
func (s session) follow(ctx context.Context, f file) (file, error) {
	if f.ShortcutDetails == nil {
		return f, nil
	}
	return s.get(ctx, f.ShortcutDetails.TargetId, f.ShortcutDetails.TargetResourceKey)
}

// target is find for the tools that mean what a shortcut points to.
func (s session) target(ctx context.Context, reference string) (file, error) {
	f, err := s.find(ctx, reference, false)
	if err != nil {
		return f, err
	}
	return s.follow(ctx, f)
}

// folder resolves a folder or a shared drive. The default is My Drive.
func (s session) folder(ctx context.Context, reference string) (file, error) {
	f, err := s.find(ctx, cmp.Or(reference, myDrive), true)
	if err == nil {
		f, err = s.follow(ctx, f)
	}
	if err == nil && !f.isFolder() {
		err = &skills.Problem{What: fmt.Sprintf("That is %s, not a folder.", f.title()), Fix: "Name a folder or a shared drive."}
	}
	return f, cmp.Or(err, notTrashed(f))
}

func notTrashed(f file) error {
	if f.File == nil || !f.Trashed {
		return nil
	}
	return &skills.Problem{What: fmt.Sprintf("Drive has %s in the trash.", f.title()), Fix: "The person can restore it there."}
}

func (s session) named(ctx context.Context, name string, folder bool) (file, error) {
	what, among := "file", "trashed = false"
	if folder {
		what, among = "folder or shared drive", among+" and "+isFolderTerm
	}
	var found listing
	var drives []file
	group, both := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		found, err = s.list(both, query{terms: among + " and name = " + literal(name)}, maxCandidates, "")
		return err
	})
	group.Go(func() (err error) {
		drives, err = s.drivesNamed(both, name)
		return err
	})
	if err := group.Wait(); err != nil {
		return file{}, err
	}
	found.files = append(drives, withoutShortcuts(found.files)...)
	switch {
	case len(found.files) == 1 && found.next == "" && !found.incomplete:
		return s.get(ctx, found.files[0].Id, found.files[0].ResourceKey)
	case len(found.files) > 0:
		return file{}, s.choose(fmt.Sprintf("The name %s may mean more than one %s.", quoted(name), what), found)
	}
	similar, err := s.list(ctx, query{terms: among + " and name contains " + literal(name)}, maxCandidates, "")
	if err != nil {
		return file{}, err
	}
	return file{}, s.choose(fmt.Sprintf("Found no %s with the name or id %s.", what, quoted(name)), similar)
}

// withoutShortcuts drops each shortcut whose target is there too. They share a name unless someone changes it.
func withoutShortcuts(files []file) (kept []file) {
	present := map[string]bool{}
	for _, f := range files {
		present[f.Id] = true
	}
	for _, f := range files {
		if f.ShortcutDetails == nil || !present[f.ShortcutDetails.TargetId] {
			kept = append(kept, f)
		}
	}
	return kept
}

// drivesNamed compares names here, since only a domain's admins can search shared drives.
func (s session) drivesNamed(ctx context.Context, name string) (named []file, err error) {
	err = s.Drives.List().PageSize(maxPage).Pages(ctx, func(page *api.DriveList) error {
		for _, drive := range page.Drives {
			if strings.EqualFold(drive.Name, name) {
				named = append(named, asFile(drive))
			}
		}
		return nil
	})
	return named, err
}

func asFile(drive *api.Drive) file {
	return file{File: &api.File{Id: drive.Id, DriveId: drive.Id, Name: drive.Name}}
}

func (s session) choose(what string, candidates listing) error {
	if len(candidates.files) == 0 {
		return &skills.Problem{What: what, Fix: "Look for it with drive_search."}
	}
	fix := "Use the id of the one that is meant, and ask if that is unclear:\n" + s.lines(candidates.files)
	if candidates.next != "" || candidates.incomplete {
		fix += "\nThere may be more: narrow it down with drive_search."
	}
	return &skills.Problem{What: what, Fix: fix}
}
