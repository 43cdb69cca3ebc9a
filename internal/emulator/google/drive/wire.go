package drive

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	api "google.golang.org/api/drive/v3"

	"errand/internal/emulator/google"
)

// wire is a file as one request sees it. Without a mask, that is only what names it.
func (s *Server) wire(r *google.Request, file *File) *api.File {
	out := &api.File{Kind: "drive#file", Id: file.ID, Name: file.Name, MimeType: file.MIME, ResourceKey: file.ResourceKey}
	drive := s.driveOf(file)
	if drive == file.ID {
		out.Name = "Drive" // only the drives resource tells a shared drive's name
	}
	if !r.Query.Has("fields") {
		return out
	}
	out.DriveId, out.WebViewLink, out.AppProperties = drive, link(file), file.appProperties
	out.CreatedTime, out.ModifiedTime = stamp(file.created), stamp(file.Modified)
	out.Trashed, out.ExplicitlyTrashed, out.Size = s.trashed(file), file.Trashed, int64(len(file.Data))
	if parent := s.files[file.Parent]; parent != nil && s.role(parent, r.User) != "" {
		out.Parents = []string{parent.ID}
	}
	if drive == "" {
		out.Owners, out.OwnedByMe = []*api.User{wireUser(file.Owner, r.User)}, file.Owner == r.User
		out.Shared = len(s.others(file, file.Owner)) > 0
	}
	if target := s.files[file.Target]; target != nil {
		out.ShortcutDetails = &api.FileShortcutDetails{TargetId: target.ID, TargetMimeType: target.MIME, TargetResourceKey: target.ResourceKey}
	}
	edits := s.atLeast("writer", file, r.User)
	out.Capabilities = &api.FileCapabilities{
		CanEdit: edits, CanAddChildren: edits && file.MIME == Folder, CanShare: s.canShare(file, r.User), CanTrash: s.canTrash(file, r.User),
		CanDownload: s.canDownload(file, r.User), CanCopy: s.canDownload(file, r.User) && file.MIME != Folder,
	}
	return out
}

func wireUser(address, asker string) *api.User {
	name, _, _ := strings.Cut(address, "@")
	return &api.User{Kind: "drive#user", EmailAddress: address, DisplayName: name, Me: address == asker, PermissionId: Grant{Who: address}.id()}
}

func stamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

func link(file *File) string {
	return fmt.Sprintf(cmp.Or(map[string]string{
		Folder: "https://drive.google.com/drive/folders/%s",
		Doc:    "https://docs.google.com/document/d/%s/edit?usp=drivesdk",
		Sheet:  "https://docs.google.com/spreadsheets/d/%s/edit?usp=drivesdk",
		Slides: "https://docs.google.com/presentation/d/%s/edit?usp=drivesdk",
	}[file.MIME], "https://drive.google.com/file/d/%s/view?usp=drivesdk"), file.ID)
}

// page cuts out the page that a request asks for. A token fits only the list that it came from.
func page[T any](s *Server, r *google.Request, all []T, usual, most int) (items []T, next string, err error) {
	size, _ := strconv.Atoi(r.Query.Get("pageSize"))
	size = min(cmp.Or(size, usual), most, cmp.Or(s.options.PageSize, most))
	from := 0
	if token := r.Query.Get("pageToken"); token != "" {
		offset, ours := strings.CutPrefix(token, tokenPrefix(r))
		if from, err = strconv.Atoi(offset); err != nil || !ours || from < 0 {
			return nil, "", invalid("Invalid Value: pageToken")
		}
	}
	from = min(from, len(all))
	to := min(from+size, len(all))
	if to < len(all) {
		next = tokenPrefix(r) + strconv.Itoa(to)
	}
	return all[from:to], next, nil
}

func tokenPrefix(r *google.Request) string {
	return "~!!~" + digest(fmt.Sprintln(r.User, r.Path["fileId"], r.Query.Get("q"), r.Query.Get("orderBy"), r.Query.Get("driveId")))[:12] + "~"
}
