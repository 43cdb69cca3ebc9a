// Package drive is the skill for Google Drive: finding, reading, making, filing and sharing files
// as the person who asked.
package drive

import (
	"context"
	"errors"
	"slices"
	"time"

	api "google.golang.org/api/drive/v3"
	"google.golang.org/api/googleapi"

	"errand/platform/google"
	"errand/skills"
)

const (
	transferTimeout = 10 * time.Minute

	instructions = `A file or folder argument takes an id, a Drive or Docs link, or a unique name. ` +
		`A folder may also be a shared drive or "My Drive", which is the default for new files. ` +
		`Whoever can read a folder can read what you put in it. ` +
		`To attach a file to a mail, call drive_download with handle_only.`
)

// Skill acts in the Drive of the call's account.
func Skill(c *google.Client) skills.Skill {
	return c.Skill("drive", "find, read, create and share Google Drive files", instructions,
		reading(c, session.search, skills.Def[searchArgs]{
			Name: "drive_search", Description: "List or search files. With no arguments, the latest.",
		}),
		reading(c, session.listDrives, skills.Def[pageArgs]{
			Name: "drive_list_drives", Description: "List shared drives.",
		}),
		reading(c, session.describe, skills.Def[fileArgs]{
			Name: "drive_get", Description: "Get a file's type, size, owner, folder and dates.",
		}),
		reading(c, session.listPermissions, skills.Def[fileArgs]{
			Name: "drive_list_permissions", Description: "List who has access to a file, folder or shared drive.",
		}),
		reading(c, session.read, skills.Def[fileArgs]{
			Name: "drive_read", Description: "Read a Doc, Sheet, Slides or text file as text.",
		}),
		reading(c, session.download, skills.Def[downloadArgs]{
			Name: "drive_download", Description: "Send a file to the chat. Exports Docs, Sheets and Slides.", Timeout: transferTimeout,
		}),
		changing(c, session.createFile, session.created, skills.Def[createFileArgs]{
			Name: "drive_create_file", Description: "Create a text file.", Effect: skills.Write, Repeatable: true,
		}),
		changing(c, session.createDoc, session.created, skills.Def[createDocArgs]{
			Name: "drive_create_doc", Description: "Create a Google Doc.", Effect: skills.Write,
		}),
		changing(c, session.createFolder, session.created, skills.Def[createFolderArgs]{
			Name: "drive_create_folder", Description: "Create a folder.", Effect: skills.Write, Repeatable: true,
		}),
		changing(c, session.upload, session.created, skills.Def[uploadArgs]{
			Name: "drive_upload", Description: "Upload a file from this chat.", Effect: skills.Write, Repeatable: true, Timeout: transferTimeout,
		}),
		changing(c, session.copy, session.created, skills.Def[copyArgs]{
			Name: "drive_copy", Description: "Copy a file.", Effect: skills.Write, Repeatable: true,
		}),
		changing(c, session.move, session.moved, skills.Def[moveArgs]{
			Name: "drive_move", Description: "Move a file or folder.", Effect: skills.Write,
		}),
		changing(c, session.trash, session.trashed, skills.Def[fileArgs]{
			Name: "drive_trash", Description: "Move a file or folder to the trash.", Effect: skills.Destroy,
		}),
		changing(c, session.share, session.granted, skills.Def[shareArgs]{
			Name: "drive_share", Description: "Give access to a file, folder or shared drive, or change a role.", Effect: skills.Send,
		}),
		changing(c, session.unshare, session.granted, skills.Def[unshareArgs]{
			Name: "drive_unshare", Description: "Take access away.", Effect: skills.Destroy,
		}),
	)
}

type fileArgs struct {
	File string `json:"file"`
}

// A session is Drive as one call's account sees it.
type session struct {
	*api.Service
	call *skills.Call
}

// within runs one part of a tool in a session, and explains its failure.
func within[Out any](ctx context.Context, c *google.Client, call *skills.Call, part func(session) (Out, error)) (out Out, err error) {
	service, err := api.NewService(ctx, c.Options(call, "drive/v3/")...)
	if err == nil {
		out, err = part(session{service, call})
	}
	return out, google.Explain(err)
}

func refusedFor(err error, reason string) bool {
	refusal, ok := errors.AsType[*googleapi.Error](err)
	return ok && slices.ContainsFunc(refusal.Errors, func(item googleapi.ErrorItem) bool { return item.Reason == reason })
}

func reading[In any](c *google.Client, read func(session, context.Context, In) (skills.Result, error), def skills.Def[In]) skills.Tool {
	def.Effect = skills.Read
	def.Run = func(ctx context.Context, call *skills.Call, in In) (skills.Result, error) {
		return within(ctx, c, call, func(s session) (skills.Result, error) { return read(s, ctx, in) })
	}
	return skills.NewTool(def)
}
