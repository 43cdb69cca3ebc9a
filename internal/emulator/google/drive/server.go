// Package drive emulates Google Drive: a My Drive for each user, shared drives, inherited
// permissions, the query language, and the rules of import and export.
package drive

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	api "google.golang.org/api/drive/v3"

	"errand/internal/emulator/google"
)

// The types that Drive itself defines.
const (
	native   = "application/vnd.google-apps."
	Folder   = native + "folder"
	Shortcut = native + "shortcut"
	Doc      = native + "document"
	Sheet    = native + "spreadsheet"
	Slides   = native + "presentation"
	Drawing  = native + "drawing"
	Form     = native + "form"
)

// A File is a file, a folder, or the top of a drive.
type File struct {
	ID       string
	Name     string
	MIME     string
	Owner    string // empty in a shared drive
	Parent   string // empty for the top of a drive
	Data     []byte // Markdown for a Doc, CSV for a Sheet, text for Slides
	Modified time.Time
	Trashed  bool    // itself, not by way of a folder
	Grants   []Grant // those made on it, not the inherited ones
	Target   string  // of a shortcut

	ResourceKey      string // needed by whoever has only the link
	OnlyOwnerShares  bool   // editors may neither change nor see the permissions
	ReadersCannotGet bool   // viewers and commenters may not download or copy

	created       time.Time
	appProperties map[string]string
}

// Options are the ways in which Drive differs between domains and days.
type Options struct {
	PageSize         int      // if set, no page is longer, and each list of files starts with an empty page
	IncompleteSearch bool     // a search of all drives says that it skipped some
	VisibleByDefault []string // domains whose admin shares each new file with the whole domain
	Consumer         []string // mail domains without Workspace, besides gmail.com
	WithoutAccount   []string // addresses with no Google account, which must be invited by mail
}

// A Notice is a mail in which Drive tells someone of a share.
type Notice struct {
	From, To, File, Message string
}

// Server is the Drive part of a Google emulator.
type Server struct {
	core      *google.Server
	options   Options
	files     map[string]*File
	order     []*File
	generated map[string]bool
	groups    map[string][]string
	notices   []Notice
	outward   []string
}

// New adds Drive to core.
func New(core *google.Server) *Server {
	s := &Server{core: core, files: map[string]*File{}, generated: map[string]bool{}, groups: map[string][]string{}}
	for method, handler := range map[string]func(*google.Request) (any, error){
		"about.get":          s.about,
		"drives.get":         s.getDrive,
		"drives.list":        s.listDrives,
		"files.list":         s.list,
		"files.get":          s.get,
		"files.export":       s.export,
		"files.generateIds":  s.generateIDs,
		"files.create":       s.create,
		"files.copy":         s.copy,
		"files.update":       s.update,
		"permissions.list":   s.listPermissions,
		"permissions.create": s.createPermission,
		"permissions.update": s.updatePermission,
		"permissions.delete": s.deletePermission,
	} {
		core.Serve("drive."+method, handler)
	}
	return s
}

// Set replaces the options.
func (s *Server) Set(options Options) { s.core.Locked(func() { s.options = options }) }

// Add stores a file and returns its id. Without a Parent it goes into its Owner's My Drive;
// without an Owner it belongs to its Parent's.
func (s *Server) Add(file File) string {
	s.core.Locked(func() {
		if file.Parent == "" {
			file.Parent = s.home(file.Owner).ID
		}
		if parent := s.files[file.Parent]; file.Owner == "" || parent.Owner == "" {
			file.Owner = parent.Owner
		}
		s.insert(&file)
	})
	return file.ID
}

// AddDrive makes a shared drive and returns its id.
func (s *Server) AddDrive(name string, members ...Grant) string {
	drive := &File{ID: "0A" + rand.Text()[:17], Name: name, MIME: Folder, Grants: members}
	s.core.Locked(func() { s.insert(drive) })
	return drive.ID
}

// AddGroup makes a mailing group.
func (s *Server) AddGroup(address string, members ...string) {
	s.core.Locked(func() { s.groups[address] = members })
}

// Change edits a file behind the bot's back, a minute after its last change.
func (s *Server) Change(id string, edit func(*File)) {
	s.core.Locked(func() {
		s.files[id].Modified = s.files[id].Modified.Add(time.Minute)
		edit(s.files[id])
	})
}

// Home returns the id of a user's My Drive.
func (s *Server) Home(user string) (id string) {
	s.core.Locked(func() { id = s.home(user).ID })
	return id
}

// File returns the file with this id, or the zero File.
func (s *Server) File(id string) (file File) {
	s.core.Locked(func() {
		if found := s.files[id]; found != nil {
			file = found.snapshot()
		}
	})
	return file
}

// Named returns everyone's files of this name, oldest first.
func (s *Server) Named(name string) (files []File) {
	s.core.Locked(func() {
		for _, file := range s.order {
			if file.Name == name {
				files = append(files, file.snapshot())
			}
		}
	})
	return files
}

// Role returns what a user may do with a file, by any route, or "".
func (s *Server) Role(id, user string) (role string) {
	s.core.Locked(func() { role = s.role(s.files[id], user) })
	return role
}

// Notices returns the mails that shares have sent.
func (s *Server) Notices() (notices []Notice) {
	s.core.Locked(func() { notices = slices.Clone(s.notices) })
	return notices
}

// Outward has a line for each effect that reached anyone else or destroyed something.
func (s *Server) Outward() (lines []string) {
	s.core.Locked(func() { lines = slices.Clone(s.outward) })
	return lines
}

func (s *Server) record(r *google.Request, format string, args ...any) {
	s.outward = append(s.outward, r.User+" "+fmt.Sprintf(format, args...))
}

func (f *File) snapshot() File {
	file := *f
	file.Grants = slices.Clone(f.Grants)
	return file
}

func (s *Server) insert(file *File) {
	if file.ID == "" {
		file.ID = newID()
	}
	if file.Modified.IsZero() {
		file.Modified = time.Now()
	}
	file.created = file.Modified
	s.files[file.ID] = file
	s.order = append(s.order, file)
}

func (s *Server) home(user string) *File {
	id := "0A" + digest(user)[:17]
	if s.files[id] == nil {
		s.insert(&File{ID: id, Name: "My Drive", MIME: Folder, Owner: user})
	}
	return s.files[id]
}

func (s *Server) about(r *google.Request) (any, error) {
	if !r.Query.Has("fields") {
		return nil, refuse(http.StatusBadRequest, "required", "The 'fields' parameter is required for this method.")
	}
	return &api.About{Kind: "drive#about", User: wireUser(r.User, r.User), CanCreateDrives: s.workspace(domainOf(r.User))}, nil
}

func (s *Server) workspace(domain string) bool {
	return domain != "gmail.com" && !slices.Contains(s.options.Consumer, domain)
}

func newID() string { return "1" + rand.Text() + "-_" + rand.Text()[:4] }

func digest(s string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(s))) }

func domainOf(address string) string { return address[strings.LastIndex(address, "@")+1:] }

func flag(r *google.Request, name string) bool { return r.Query.Get(name) == "true" }

func refuse(status int, reason, format string, args ...any) error {
	return &google.Error{Status: status, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) error {
	return refuse(http.StatusBadRequest, "invalid", format, args...)
}

func forbidden(reason, message string) error {
	return refuse(http.StatusForbidden, reason, "%s", message)
}

func insufficient() error {
	return forbidden("insufficientFilePermissions", "The user does not have sufficient permissions for this file.")
}
