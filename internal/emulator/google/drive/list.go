package drive

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	api "google.golang.org/api/drive/v3"

	"errand/internal/emulator/google"
)

func (s *Server) list(r *google.Request) (any, error) {
	inCorpus, err := s.corpus(r)
	if err != nil {
		return nil, err
	}
	match, fullText, err := s.parse(r.User, r.Query.Get("q"))
	if err != nil {
		return nil, err
	}
	if fullText && r.Query.Get("orderBy") != "" {
		return nil, forbidden("forbidden", "Sorting is not supported for queries with fullText terms.")
	}
	var found []*File
	for _, file := range s.order {
		// A link to a folder lets its holder list it.
		reachable := s.findable(file, r.User) || s.role(file, r.User) != "" && strings.Contains(r.Query.Get("q"), file.Parent)
		if file.Parent != "" && reachable && inCorpus(file) && match(file) {
			found = append(found, file)
		}
	}
	if err := sortFiles(found, r.Query.Get("orderBy")); err != nil {
		return nil, err
	}
	out := &api.FileList{Kind: "drive#fileList", IncompleteSearch: s.options.IncompleteSearch && r.Query.Get("corpora") == "allDrives"}
	if s.options.PageSize > 0 && r.Query.Get("pageToken") == "" {
		out.NextPageToken = tokenPrefix(r) + "0"
		return out, nil
	}
	found, out.NextPageToken, err = page(s, r, found, 100, 1000)
	for _, file := range found {
		out.Files = append(out.Files, s.wire(r, file))
	}
	return out, err
}

// corpus checks the parameters that say where a list looks.
func (s *Server) corpus(r *google.Request) (filter, error) {
	corpora, drive, all := cmp.Or(r.Query.Get("corpora"), "user"), r.Query.Get("driveId"), flag(r, "includeItemsFromAllDrives")
	switch {
	case !slices.Contains([]string{"user", "domain", "drive", "allDrives"}, corpora):
		return nil, invalid("Invalid Value: corpora")
	case all && !flag(r, "supportsAllDrives"):
		return nil, forbidden("supportsTeamDrivesRequired", "The supportsAllDrives parameter was not set to true.")
	case (corpora == "drive") != (drive != ""):
		return nil, forbidden("teamDriveIdRequiresTeamDriveCorpora", "The driveId parameter must be specified if and only if corpora is set to drive.")
	case (corpora == "drive" || corpora == "allDrives") && !all:
		return nil, forbidden("includeTeamDriveItemsRequired", "The includeItemsFromAllDrives parameter must be set to true for this corpus.")
	case corpora == "drive":
		_, err := s.sharedDrive(r, drive)
		return func(file *File) bool { return s.driveOf(file) == drive }, err
	}
	return func(file *File) bool {
		top := s.files[s.driveOf(file)]
		return top == nil || corpora == "allDrives" || all && s.role(top, r.User) == ""
	}, nil
}

func sortFiles(files []*File, orderBy string) error {
	if orderBy == "" {
		return nil
	}
	byName := func(a, b *File) int { return cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) }
	place := func(file *File) int { return map[string]int{Folder: -1}[file.MIME] }
	keys := map[string]func(a, b *File) int{
		"name":         byName,
		"folder":       func(a, b *File) int { return place(a) - place(b) },
		"createdTime":  func(a, b *File) int { return a.created.Compare(b.created) },
		"modifiedTime": func(a, b *File) int { return a.Modified.Compare(b.Modified) },
	}
	for _, key := range slices.Backward(strings.Split(orderBy, ",")) {
		key, descending := strings.CutSuffix(strings.TrimSpace(key), " desc")
		compare := keys[key]
		if compare == nil {
			return invalid("Invalid Value: orderBy")
		}
		slices.SortStableFunc(files, func(a, b *File) int {
			if descending {
				return compare(b, a)
			}
			return compare(a, b)
		})
	}
	return nil
}

func (s *Server) sharedDrive(r *google.Request, id string) (*File, error) {
	drive := s.files[id]
	if drive == nil || s.driveOf(drive) != id || s.role(drive, r.User) == "" {
		return nil, refuse(http.StatusNotFound, "notFound", "Shared drive not found: %s", id)
	}
	return drive, nil
}

func wireDrive(drive *File) *api.Drive {
	return &api.Drive{Kind: "drive#drive", Id: drive.ID, Name: drive.Name}
}

func (s *Server) getDrive(r *google.Request) (any, error) {
	drive, err := s.sharedDrive(r, r.Path["driveId"])
	if err != nil {
		return nil, err
	}
	return wireDrive(drive), nil
}

func (s *Server) listDrives(r *google.Request) (any, error) {
	if r.Query.Has("q") {
		return nil, badQuery() // searching shared drives is for a domain's admins
	}
	var drives []*api.Drive
	for _, file := range s.order {
		if drive, err := s.sharedDrive(r, file.ID); err == nil {
			drives = append(drives, wireDrive(drive))
		}
	}
	drives, next, err := page(s, r, drives, 10, 100)
	return &api.DriveList{Kind: "drive#driveList", Drives: drives, NextPageToken: next}, err
}
