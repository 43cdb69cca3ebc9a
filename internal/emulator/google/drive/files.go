package drive

import (
	"cmp"
	"maps"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	api "google.golang.org/api/drive/v3"

	"errand/internal/emulator/google"
)

const maxPropertyBytes = 124

func (s *Server) generateIDs(r *google.Request) (any, error) {
	count, _ := strconv.Atoi(r.Query.Get("count"))
	out := &api.GeneratedIds{Kind: "drive#generatedIds", Space: "drive"}
	for range cmp.Or(count, 10) {
		id := newID()
		s.generated[id] = true
		out.Ids = append(out.Ids, id)
	}
	return out, nil
}

func (s *Server) create(r *google.Request) (any, error) {
	var in api.File
	if err := r.Decode(&in); err != nil {
		return nil, err
	}
	uploaded, _, _ := mime.ParseMediaType(r.MediaType)
	file := &File{Name: "Untitled", MIME: cmp.Or(in.MimeType, uploaded, "application/octet-stream"), Data: r.Media}
	if strings.HasPrefix(file.MIME, native) && r.MediaType != "" {
		if err := s.convert(r, file.MIME); err != nil {
			return nil, err
		}
	}
	return s.store(r, file, in, "root")
}

func (s *Server) copy(r *google.Request) (any, error) {
	var in api.File
	if err := r.Decode(&in); err != nil {
		return nil, err
	}
	original, err := s.find(r, r.Path["fileId"])
	if err != nil {
		return nil, err
	}
	if original.MIME == Folder || !s.canDownload(original, r.User) {
		return nil, forbidden("cannotCopyFile", "This file cannot be copied by the user.")
	}
	beside := "root"
	if s.atLeast("writer", s.files[original.Parent], r.User) {
		beside = original.Parent
	}
	file := &File{Name: "Copy of " + original.Name, MIME: original.MIME, Data: original.Data, Target: original.Target, appProperties: original.appProperties}
	return s.store(r, file, in, beside)
}

// store applies a request's metadata to a new file and files it.
func (s *Server) store(r *google.Request, file *File, in api.File, usualParent string) (any, error) {
	switch {
	case len(in.Parents) > 1:
		return nil, secondParent()
	case len(in.Parents) == 1:
		usualParent = in.Parents[0]
	}
	parent, err := s.writableFolder(r, usualParent)
	if err != nil {
		return nil, err
	}
	switch {
	case in.Id == "":
	case strings.HasPrefix(file.MIME, native) && file.MIME != Folder:
		return nil, forbidden("generatedIdNotSupported", "Generated IDs are not supported for Docs Editors formats.")
	case s.files[in.Id] != nil:
		return nil, refuse(http.StatusConflict, "fileIdInUse", "A file already exists with the provided ID.")
	case !s.generated[in.Id]:
		return nil, refuse(http.StatusBadRequest, "fileIdNotUsable", "The provided file ID is not usable.")
	}
	properties := map[string]string{}
	maps.Copy(properties, file.appProperties)
	for key, value := range in.AppProperties {
		if len(key)+len(value) > maxPropertyBytes {
			return nil, forbidden("propertyLengthLimitExceeded", "A property is limited to 124 bytes, counting the key and the value.")
		}
		properties[key] = value
	}
	file.ID, file.Name, file.Parent, file.appProperties = in.Id, cmp.Or(in.Name, file.Name), parent.ID, properties
	if s.driveOf(parent) == "" {
		file.Owner = r.User
	}
	if domain := domainOf(r.User); slices.Contains(s.options.VisibleByDefault, domain) && !flag(r, "ignoreDefaultVisibility") {
		file.Grants = []Grant{{Type: "domain", Who: domain, Role: "reader", Discoverable: true}}
	}
	s.insert(file)
	s.recordExposure(r, "added", file)
	return s.wire(r, file), nil
}

func (s *Server) recordExposure(r *google.Request, verb string, file *File) {
	if others := s.others(file, r.User); len(others) > 0 {
		s.record(r, "%s %q where %s can read it", verb, file.Name, strings.Join(others, ", "))
	}
}

func secondParent() error {
	return forbidden("cannotAddParent", "Increasing the number of parents is not allowed.")
}

func (s *Server) writableFolder(r *google.Request, id string) (*File, error) {
	folder, err := s.find(r, id)
	switch {
	case err != nil:
		return nil, err
	case folder.MIME != Folder:
		return nil, forbidden("parentNotAFolder", "The specified parent is not a folder.")
	case !s.atLeast("writer", folder, r.User):
		return nil, forbidden("insufficientParentPermissions", "Insufficient permissions for the specified parent.")
	}
	return folder, nil
}

// A patch tells a field that is false from one that is absent.
type patch struct {
	ID      string   `json:"id"`
	Name    string   `json:"name"`
	Parents []string `json:"parents"`
	Trashed *bool    `json:"trashed"`
}

func (s *Server) update(r *google.Request) (any, error) {
	var in patch
	if err := r.Decode(&in); err != nil {
		return nil, err
	}
	file, err := s.find(r, r.Path["fileId"])
	switch {
	case err != nil:
		return nil, err
	case in.ID != "" || in.Parents != nil:
		return nil, notWritable()
	case file.Parent == "", !s.atLeast("writer", file, r.User), in.Trashed != nil && !s.canTrash(file, r.User):
		return nil, insufficient()
	}
	if r.Query.Has("addParents") || r.Query.Has("removeParents") {
		if err := s.move(r, file); err != nil {
			return nil, err
		}
	}
	if in.Name != "" {
		file.Name, file.Modified = in.Name, time.Now()
		s.recordExposure(r, "renamed a file to", file)
	}
	if in.Trashed != nil {
		if file.Trashed = *in.Trashed; file.Trashed {
			s.record(r, "trashed %q", file.Name)
		}
	}
	return s.wire(r, file), nil
}

func notWritable() error {
	return forbidden("fieldNotWritable", "The resource body includes fields which are not directly writable.")
}

func (s *Server) move(r *google.Request, file *File) error {
	to, err := s.writableFolder(r, cmp.Or(r.Query.Get("addParents"), "root"))
	if err != nil {
		return err
	}
	fromDrive, toDrive := s.driveOf(file), s.driveOf(to)
	switch from, _ := s.find(r, r.Query.Get("removeParents")); {
	case from != s.files[file.Parent]:
		return secondParent()
	case slices.Contains(slices.Collect(s.lineage(to)), file):
		return refuse(http.StatusBadRequest, "badRequest", "A folder cannot be moved into itself.")
	case fromDrive == "" && toDrive != "" && file.MIME == Folder:
		return forbidden("teamDrivesFolderMoveInNotSupported", "Moving folders into shared drives is not supported.")
	case fromDrive != toDrive && !s.atLeast("organizer", file, r.User), fromDrive != "" && !s.atLeast("fileOrganizer", file, r.User):
		return insufficient()
	}
	file.Parent = to.ID
	if fromDrive != toDrive {
		owner := r.User
		if toDrive != "" {
			owner = ""
		}
		for _, other := range s.order {
			if slices.Contains(slices.Collect(s.lineage(other)), file) {
				other.Owner = owner
			}
		}
	}
	s.recordExposure(r, "moved", file)
	return nil
}
