package drive

import (
	"context"
	"fmt"
	"slices"
	"strings"

	api "google.golang.org/api/drive/v3"

	"errand/skills"
)

type moveArgs struct {
	File   string `json:"file"`
	Folder string `json:"folder"`
}

// movable resolves what is to be moved or trashed. For a shortcut that is the shortcut itself.
func (s session) movable(ctx context.Context, reference string) (file, error) {
	f, err := s.find(ctx, reference, false)
	if err != nil {
		return f, err
	}
	if f.home || f.isDrive() {
		return f, &skills.Problem{What: "A whole drive cannot be moved or trashed.", Fix: "Name a file or folder in it."}
	}
	return f, notTrashed(f)
}

// whole is identity for a change that reaches all below a folder.
func (f file) whole() string {
	if f.isFolder() {
		return f.identity() + " and everything in it"
	}
	return f.identity()
}

func (s session) move(ctx context.Context, in moveArgs) (change, error) {
	f, err := s.movable(ctx, in.File)
	if err != nil {
		return change{}, err
	}
	if !f.Capabilities.CanEdit {
		return change{}, notAllowed("move", f)
	}
	c, folder, err := s.putInto(ctx, in.Folder)
	if err != nil {
		return c, err
	}
	if slices.Contains(f.Parents, folder.Id) {
		return c, &skills.Problem{What: fmt.Sprintf("Nothing to do: %s is already in %s.", f.title(), folder.title())}
	}
	before, err := s.audience(ctx, f)
	if err != nil {
		return c, err
	}
	what := fmt.Sprintf(" %s to %s", f.title(), folder.title())
	c.plan.Summary = "Move" + what
	c.detail("Moves", f.whole())
	if !before.empty() {
		c.plan.Quiet = false
		c.detail("Present access", "what was given on it stays, and what came from its old folder ends")
	}
	if f.DriveId != folder.DriveId {
		c.plan.Quiet = false
		c.detail("Ownership", "changes, since it leaves its drive")
	}
	c.note = note{Receipt: "Moved" + what, File: f.Id, Folder: folder.Id}
	c.apply = func(ctx context.Context, id string) (*api.File, error) {
		request := s.Files.Update(id, &api.File{}).AddParents(folder.Id)
		if len(f.Parents) > 0 {
			request.RemoveParents(strings.Join(f.Parents, ","))
		}
		return request.SupportsAllDrives(true).Fields(receiptFields).Context(ctx).Do()
	}
	return c, nil
}

func (s session) moved(ctx context.Context, n note) (*api.File, error) {
	f, err := s.get(ctx, n.File, "")
	if err != nil || !slices.Contains(f.Parents, n.Folder) {
		return nil, err
	}
	return f.File, nil
}

func (s session) trash(ctx context.Context, in fileArgs) (change, error) {
	f, err := s.movable(ctx, in.File)
	if err != nil {
		return change{}, err
	}
	if !f.Capabilities.CanTrash {
		return change{}, notAllowed("trash", f)
	}
	c := change{
		plan: skills.Plan{Summary: "Move " + f.title() + " to the trash"},
		note: note{Receipt: "Moved " + f.title() + " to the trash", File: f.Id},
		apply: func(ctx context.Context, id string) (*api.File, error) {
			return s.Files.Update(id, &api.File{Trashed: true}).SupportsAllDrives(true).Fields(receiptFields).Context(ctx).Do()
		},
	}
	c.detail("Trashes", f.whole())
	return c, nil
}

func (s session) trashed(ctx context.Context, n note) (*api.File, error) {
	f, err := s.get(ctx, n.File, "")
	if err != nil || !f.Trashed {
		return nil, err
	}
	return f.File, nil
}
