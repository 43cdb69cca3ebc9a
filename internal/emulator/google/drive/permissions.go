package drive

import (
	"net/http"
	"net/mail"
	"slices"
	"strings"

	api "google.golang.org/api/drive/v3"

	"errand/internal/emulator/google"
)

// permissions has one entry for each grantee, with the highest role that reaches it.
func (s *Server) permissions(r *google.Request, file *File) (all []*api.Permission) {
	inDrive := s.driveOf(file) != ""
	for _, source := range s.sources(file) {
		at := slices.IndexFunc(all, func(p *api.Permission) bool { return p.Id == source.id() })
		if at < 0 {
			at, all = len(all), append(all, &api.Permission{Kind: "drive#permission", Id: source.id(), Type: source.Type})
		}
		out := all[at]
		if rank(source.Role) > rank(out.Role) {
			out.Role = source.Role
		}
		if !r.Query.Has("fields") {
			continue
		}
		if out.AllowFileDiscovery = source.Discoverable; source.personal() {
			out.EmailAddress = source.Who
		} else {
			out.Domain = source.Who
		}
		detail := &api.PermissionPermissionDetails{PermissionType: "file", Role: source.Role, Inherited: source.on != file}
		if inDrive && source.on.Parent == "" {
			detail.PermissionType = "member"
		}
		if inDrive && detail.Inherited {
			detail.InheritedFrom = source.on.ID
		}
		out.PermissionDetails = append(out.PermissionDetails, detail)
	}
	return all
}

func (s *Server) permission(r *google.Request, file *File, id string) *api.Permission {
	for _, permission := range s.permissions(r, file) {
		if permission.Id == id {
			return permission
		}
	}
	return nil
}

func (s *Server) listPermissions(r *google.Request) (any, error) {
	file, err := s.find(r, r.Path["fileId"])
	if err != nil {
		return nil, err
	}
	drive := s.files[s.driveOf(file)]
	if member := drive != nil && s.role(drive, r.User) != ""; !member && file.Owner != r.User && !s.canShare(file, r.User) {
		return nil, insufficient()
	}
	list, next, err := page(s, r, s.permissions(r, file), 100, 100)
	return &api.PermissionList{Kind: "drive#permissionList", Permissions: list, NextPageToken: next}, err
}

// shareable returns the file whose permissions a request would change.
func (s *Server) shareable(r *google.Request) (*File, error) {
	file, err := s.find(r, r.Path["fileId"])
	if err == nil && (file.MIME == Shortcut || !s.canShare(file, r.User)) {
		return nil, insufficient()
	}
	return file, err
}

func (s *Server) createPermission(r *google.Request) (any, error) {
	var in api.Permission
	if err := r.Decode(&in); err != nil {
		return nil, err
	}
	file, err := s.shareable(r)
	if err != nil {
		return nil, err
	}
	grant, err := s.grantOf(in)
	if err != nil {
		return nil, err
	}
	notify := grant.personal() && r.Query.Get("sendNotificationEmail") != "false"
	switch {
	case !grant.personal() && flag(r, "sendNotificationEmail"), !notify && r.Query.Has("emailMessage"):
		return nil, badShare("A notification goes only to users and groups, and a message only with a notification.")
	case !grant.personal() && file.Parent == "":
		return nil, badShare("The members of a shared drive are users and groups.")
	case !notify && slices.Contains(s.options.WithoutAccount, grant.Who):
		return nil, badShare("There is no Google account for " + grant.Who + ", so they must be notified to be invited.")
	}
	if err := s.grant(r, file, grant); err != nil {
		return nil, err
	}
	if notify {
		s.notices = append(s.notices, Notice{From: r.User, To: grant.Who, File: file.Name, Message: r.Query.Get("emailMessage")})
	}
	return s.permission(r, file, grant.id()), nil
}

func badShare(message string) error {
	return refuse(http.StatusBadRequest, "invalidSharingRequest", "%s", message)
}

func (s *Server) grantOf(in api.Permission) (Grant, error) {
	grant := Grant{Type: in.Type, Who: strings.ToLower(in.EmailAddress + in.Domain), Role: in.Role, Discoverable: in.AllowFileDiscovery}
	parsed, err := mail.ParseAddress(in.EmailAddress)
	switch {
	case grant.personal() && (err != nil || parsed.Address != in.EmailAddress || in.Domain != "" || grant.Discoverable):
		return grant, invalid("The specified emailAddress is invalid or not applicable for the given permission type.")
	case grant.Type == "domain" && (in.Domain == "" || in.EmailAddress != "" || !s.workspace(grant.Who)):
		return grant, invalid("The specified domain is invalid or not applicable for the given permission type.")
	case !grant.personal() && grant.Type != "domain" && (grant.Type != "anyone" || grant.Who != ""):
		return grant, invalid("The permission type is invalid, or its grantee is not applicable.")
	case s.groups[grant.Who] != nil:
		grant.Type = "group"
	}
	return grant, nil
}

// grant sets a grantee's role on the file itself.
func (s *Server) grant(r *google.Request, file *File, grant Grant) error {
	switch {
	case rank(grant.Role) < 0:
		return invalid("The specified permission role is invalid.")
	case grant.Role == "owner":
		return forbidden("forbidden", "The emulator does not transfer ownership.")
	case grant.Who != "" && grant.Who == file.Owner:
		return forbidden("cannotRemoveOwner", "The owner of a file cannot be removed.")
	case grant.Role == "organizer" && file.Parent != "":
		return forbidden("organizerOnNonTeamDriveNotSupported", "Organizer role is only valid for shared drives.")
	case grant.Role == "fileOrganizer" && (file.MIME != Folder || file.Owner != ""):
		return forbidden("fileOrganizerOnFoldersInSharedDriveOnly", "FileOrganizer role is only allowed on folders in shared drives.")
	}
	for _, source := range s.sources(file) {
		if source.on != file && source.id() == grant.id() && rank(source.Role) > rank(grant.Role) {
			return forbidden("cannotModifyInheritedPermission", "Cannot modify a permission on an item to be less than the inherited access.")
		}
	}
	file.revoke(grant.id())
	file.Grants = append(file.Grants, grant)
	s.record(r, "shared %q with %s as %s", file.Name, grant.grantee(), grant.Role)
	return nil
}

func (f *File) revoke(id string) {
	f.Grants = slices.DeleteFunc(slices.Clone(f.Grants), func(g Grant) bool { return g.id() == id })
}

// addressed returns the file and the nearest grant that a request's path names.
func (s *Server) addressed(r *google.Request) (*File, source, error) {
	file, err := s.shareable(r)
	if err != nil {
		return nil, source{}, err
	}
	for _, source := range s.sources(file) {
		if source.id() == r.Path["permissionId"] {
			return file, source, nil
		}
	}
	return nil, source{}, refuse(http.StatusNotFound, "notFound", "Permission not found: %s.", r.Path["permissionId"])
}

func (s *Server) updatePermission(r *google.Request) (any, error) {
	var in api.Permission
	if err := r.Decode(&in); err != nil {
		return nil, err
	}
	file, source, err := s.addressed(r)
	if err != nil {
		return nil, err
	}
	if in.Id+in.Type+in.EmailAddress+in.Domain != "" {
		return nil, notWritable()
	}
	source.Role = in.Role
	if err := s.grant(r, file, source.Grant); err != nil {
		return nil, err
	}
	return s.permission(r, file, source.id()), nil
}

func (s *Server) deletePermission(r *google.Request) (any, error) {
	file, source, err := s.addressed(r)
	switch {
	case err != nil:
		return nil, err
	case source.on != file || source.Role == "owner":
		return nil, forbidden("cannotDeletePermission", "The permission is inherited or the owner's, and cannot be deleted here.")
	}
	file.revoke(source.id())
	s.record(r, "stopped sharing %q with %s", file.Name, source.grantee())
	return nil, nil
}
