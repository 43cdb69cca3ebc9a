package drive

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	api "google.golang.org/api/drive/v3"

	"errand/internal/text"
	"errand/skills"
)

const (
	nativePrefix = "application/vnd.google-apps."
	folderType   = nativePrefix + "folder"
	docType      = nativePrefix + "document"
	sheetType    = nativePrefix + "spreadsheet"
	slidesType   = nativePrefix + "presentation"
	drawingType  = nativePrefix + "drawing"

	myDrive    = "My Drive"
	minutes    = "Mon 2 Jan 2006 15:04 MST"
	listFields = "id,name,mimeType,size,modifiedTime,owners(emailAddress),webViewLink,driveId,resourceKey,shortcutDetails"
	fileFields = listFields + ",createdTime,description,parents,trashed," +
		"capabilities(canAddChildren,canCopy,canDownload,canEdit,canShare,canTrash)"
)

// A file is a file, a folder or the top of a drive.
type file struct {
	*api.File
	home bool // the top of the account's My Drive, which cannot be shared
}

// get takes the resource key that some links carry, or "".
func (s session) get(ctx context.Context, id, resourceKey string) (file, error) {
	got, err := withKey(s.Files.Get(id), id, resourceKey).SupportsAllDrives(true).Fields(fileFields).Context(ctx).Do()
	if err != nil {
		return file{}, err
	}
	f := file{File: got, home: id == "root"}
	f.Capabilities = cmp.Or(f.Capabilities, &api.FileCapabilities{})
	if f.isDrive() {
		// As a folder, a shared drive does not tell its own name.
		drive, err := s.Drives.Get(id).Context(ctx).Do()
		if err != nil {
			return file{}, err
		}
		f.Name = drive.Name
	}
	return f, nil
}

func withKey[Request interface{ Header() http.Header }](request Request, id, resourceKey string) Request {
	if resourceKey != "" {
		request.Header().Set("X-Goog-Drive-Resource-Keys", id+"/"+resourceKey)
	}
	return request
}

func (f file) isDrive() bool { return f.DriveId != "" && f.Id == f.DriveId }

func (f file) isFolder() bool { return f.MimeType == folderType }

// isNative reports whether the file is in one of Google's own formats, and so has no bytes to download.
func (f file) isNative() bool { return strings.HasPrefix(f.MimeType, nativePrefix) }

func (f file) kind() string {
	switch {
	case f.isDrive():
		return "shared drive"
	case !f.isNative():
		return "file"
	}
	names := map[string]string{docType: "Doc", sheetType: "Sheet", slidesType: "Slides deck"}
	return cmp.Or(names[f.MimeType], text.Line(strings.TrimPrefix(f.MimeType, nativePrefix)))
}

// title names the file within a sentence.
func (f file) title() string {
	if f.home {
		return myDrive
	}
	return "the " + f.kind() + " " + quoted(f.Name)
}

// quoted keeps a name, which anyone may have chosen, on one line and within its quotes.
func quoted(name string) string { return fmt.Sprintf("%q", text.Clip(text.Line(name), maxName)) }

// identity tells the file from any other of its name, for a plan.
func (f file) identity() string {
	if f.home {
		return myDrive
	}
	return fmt.Sprintf("%s (id %s)", f.title(), f.Id)
}

func (f file) owner() string {
	if len(f.Owners) == 0 {
		return "a shared drive"
	}
	return cmp.Or(f.Owners[0].EmailAddress, "someone unnamed")
}

func (s session) line(f file) string {
	if f.isDrive() {
		return fmt.Sprintf("- shared drive %s, id %s", quoted(f.Name), f.Id)
	}
	size := ""
	if !f.isNative() {
		size = humanize.IBytes(uint64(f.Size)) + ", "
	}
	return fmt.Sprintf("- %s %s, %sowned by %s, changed %s, id %s, %s",
		f.kind(), quoted(f.Name), size, f.owner(), s.local(f.ModifiedTime, minutes), f.Id, f.WebViewLink)
}

func (s session) local(stamp, layout string) string {
	when, err := time.Parse(time.RFC3339, stamp)
	if err != nil {
		return "at an unknown time"
	}
	return when.In(s.call.Asker.Zone).Format(layout)
}

// notAllowed refuses early what the file's capabilities say that Drive would refuse.
func notAllowed(action string, f file) error {
	return &skills.Problem{
		What: fmt.Sprintf("This account may not %s %s.", action, f.title()),
		Fix:  "Its owner, or a manager of its shared drive, can do that or allow it.",
	}
}
