package drive

import (
	"iter"
	"net/http"
	"slices"
	"strings"

	"errand/internal/emulator/google"
)

// A Grant gives someone a role on a file and on all below it.
type Grant struct {
	Type         string // user, group, domain or anyone
	Who          string // an address or a domain; empty for anyone
	Role         string // reader, commenter, writer, fileOrganizer or organizer
	Discoverable bool   // a domain or anyone finds it without the link
}

// id is the same for one grantee on every file.
func (g Grant) id() string {
	switch {
	case g.Type == "anyone" && g.Discoverable:
		return "anyone"
	case g.Type == "anyone":
		return "anyoneWithLink"
	case g.Type == "domain" && !g.Discoverable:
		return digest(g.Who)[:20] + "k"
	}
	return digest(g.Who)[:20]
}

func (g Grant) grantee() string {
	if g.Type == "anyone" {
		return g.Type
	}
	return g.Who
}

func (g Grant) personal() bool { return g.Type == "user" || g.Type == "group" }

// rank orders the roles. It is negative for none.
func rank(role string) int {
	return slices.Index([]string{"reader", "commenter", "writer", "fileOrganizer", "organizer", "owner"}, role)
}

// lineage yields a file and each folder above it.
func (s *Server) lineage(file *File) iter.Seq[*File] {
	return func(yield func(*File) bool) {
		for at := file; at != nil && yield(at); {
			at = s.files[at.Parent]
		}
	}
}

// driveOf returns the id of the shared drive that holds a file, or "".
func (s *Server) driveOf(file *File) string {
	for at := range s.lineage(file) {
		if at.Parent == "" && at.Owner == "" {
			return at.ID
		}
	}
	return ""
}

func (s *Server) trashed(file *File) bool {
	return slices.ContainsFunc(slices.Collect(s.lineage(file)), func(at *File) bool { return at.Trashed })
}

// A source is a grant that applies to a file, and where it was made.
type source struct {
	Grant
	on *File
}

func (s *Server) sources(file *File) (all []source) {
	for at := range s.lineage(file) {
		switch {
		case at.Owner != "" && at == file:
			all = append(all, source{Grant{Type: "user", Who: at.Owner, Role: "owner"}, at})
		case at.Owner != "" && at.Owner != file.Owner:
			all = append(all, source{Grant{Type: "user", Who: at.Owner, Role: "writer"}, at})
		}
		for _, grant := range at.Grants {
			all = append(all, source{grant, at})
		}
	}
	return all
}

func (s *Server) covers(grant Grant, user string) bool {
	return grant.Type == "anyone" || grant.Who == user || grant.Who == domainOf(user) || slices.Contains(s.groups[grant.Who], user)
}

func (s *Server) role(file *File, user string) (best string) {
	for _, source := range s.sources(file) {
		if s.covers(source.Grant, user) && rank(source.Role) > rank(best) {
			best = source.Role
		}
	}
	return best
}

func (s *Server) atLeast(role string, file *File, user string) bool {
	return rank(s.role(file, user)) >= rank(role)
}

// findable reports whether a user can come to a file without its link.
func (s *Server) findable(file *File, user string) bool {
	return slices.ContainsFunc(s.sources(file), func(source source) bool {
		return s.covers(source.Grant, user) && (source.personal() || source.Discoverable)
	})
}

// others lists who besides the user can read a file.
func (s *Server) others(file *File, user string) (names []string) {
	for _, source := range s.sources(file) {
		if source.Who != user {
			names = append(names, source.grantee())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (s *Server) canShare(file *File, user string) bool {
	if file.Parent == "" && file.Owner != "" {
		return false
	}
	if file.OnlyOwnerShares || file.Parent == "" || file.Owner == "" && file.MIME == Folder {
		return s.atLeast("organizer", file, user)
	}
	return s.atLeast("writer", file, user)
}

func (s *Server) canTrash(file *File, user string) bool {
	return file.Parent != "" && s.atLeast("fileOrganizer", file, user)
}

func (s *Server) canDownload(file *File, user string) bool {
	return !file.ReadersCannotGet || s.atLeast("writer", file, user)
}

// find returns a file that this request can see. To a request without supportsAllDrives,
// nothing in a shared drive exists.
func (s *Server) find(r *google.Request, id string) (*File, error) {
	file, err := s.findAnywhere(r, id)
	if err == nil && s.driveOf(file) != "" && !flag(r, "supportsAllDrives") {
		return nil, notFound(id)
	}
	return file, err
}

func (s *Server) findAnywhere(r *google.Request, id string) (*File, error) {
	if id == "root" {
		return s.home(r.User), nil
	}
	file := s.files[id]
	if file == nil || s.role(file, r.User) == "" {
		return nil, notFound(id)
	}
	keys := strings.Split(r.Header.Get("X-Goog-Drive-Resource-Keys"), ",")
	if file.ResourceKey != "" && !s.findable(file, r.User) && !slices.Contains(keys, id+"/"+file.ResourceKey) {
		return nil, notFound(id)
	}
	return file, nil
}

func notFound(id string) error {
	return refuse(http.StatusNotFound, "notFound", "File not found: %s.", id)
}
