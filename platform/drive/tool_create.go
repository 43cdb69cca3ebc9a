package drive

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"mime"
	"net/http"
	"path"
	"regexp"
	"strings"
	"sync"

	api "google.golang.org/api/drive/v3"
	"google.golang.org/api/googleapi"

	"errand/internal/files"
	"errand/internal/text"
	"errand/platform/google"
	"errand/skills"
)

const (
	maxContent = 1 << 20
	// uploadChunk is how much of a file is in memory at once.
	uploadChunk = 4 << 20
	// callProperty marks a new file with the key of the call that made it.
	callProperty  = "errandCall"
	receiptFields = "id,webViewLink"
)

type createFolderArgs struct {
	Name   string `json:"name"`
	Folder string `json:"folder,omitempty" jsonschema:"its parent"`
}

type createFileArgs struct {
	Name    string `json:"name" jsonschema:"with extension"`
	Content string `json:"content"`
	Folder  string `json:"folder,omitempty"`
}

type createDocArgs struct {
	Name    string `json:"name"`
	Content string `json:"content" jsonschema:"Markdown"`
	Folder  string `json:"folder,omitempty"`
}

type uploadArgs struct {
	File   string `json:"file" jsonschema:"handle"`
	Name   string `json:"name,omitempty"`
	Folder string `json:"folder,omitempty"`
}

type copyArgs struct {
	File   string `json:"file"`
	Name   string `json:"name,omitempty"`
	Folder string `json:"folder,omitempty"`
}

// A draft is a file that is yet to be made.
type draft struct {
	name, mime, folder string
	verb, done         string // "Create", "Created"
	// send makes the file from its metadata.
	send func(context.Context, *api.File) (*api.File, error)
}

// create resolves what creating, uploading and copying have in common.
func (s session) create(ctx context.Context, d draft) (change, error) {
	if d.name = text.Line(d.name); d.name == "" || len(d.name) > maxName {
		return change{}, &skills.Problem{What: "That is no name for a file.", Fix: fmt.Sprintf("Give a name of 1 to %d bytes.", maxName)}
	}
	c, folder, err := s.putInto(ctx, d.folder)
	if err != nil {
		return c, err
	}
	made := file{File: &api.File{Name: d.name, MimeType: d.mime}}
	what := fmt.Sprintf(" %s in %s", made.title(), folder.title())
	c.plan.Summary = d.verb + what
	c.note = note{Receipt: d.done + what, Keyed: made.isFolder() || !made.isNative()}
	c.apply = func(ctx context.Context, id string) (*api.File, error) {
		// The parent is always named: a copy would otherwise land beside its original, among that folder's readers.
		return d.send(ctx, &api.File{Id: id, Name: d.name, MimeType: d.mime, Parents: []string{folder.Id}, AppProperties: map[string]string{callProperty: s.call.Key}})
	}
	return c, nil
}

// sending returns a draft's send for content of this type and size. A folder has no content.
func (s session) sending(content io.Reader, mediaType string, size int64) func(context.Context, *api.File) (*api.File, error) {
	return func(ctx context.Context, metadata *api.File) (*api.File, error) {
		// A domain's admin can have every new file shared with all, which no plan could show.
		request := s.Files.Create(metadata).IgnoreDefaultVisibility(true).SupportsAllDrives(true).Fields(receiptFields).Context(ctx)
		if content != nil {
			request.Media(content, googleapi.ContentType(mediaType), googleapi.ChunkSize(int(min(size+1, uploadChunk))))
		}
		return request.Do()
	}
}

func (s session) createFolder(ctx context.Context, in createFolderArgs) (change, error) {
	return s.create(ctx, draft{name: in.Name, mime: folderType, folder: in.Folder, verb: "Create", done: "Created", send: s.sending(nil, "", 0)})
}

func (s session) createFile(ctx context.Context, in createFileArgs) (change, error) {
	name := text.Line(in.Name)
	mediaType := plainType(mime.TypeByExtension(path.Ext(name)), "text/plain")
	return s.write(ctx, draft{name: name, mime: mediaType, folder: in.Folder}, files.Defuse(name, in.Content), mediaType)
}

// embed finds what may be a picture, in Markdown or in HTML. It errs towards finding one, since Google's parser decides.
var embed = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`!\[|<[a-zA-Z]+[\s/][^>]*=`) })

func (s session) createDoc(ctx context.Context, in createDocArgs) (change, error) {
	c, err := s.write(ctx, draft{name: in.Name, mime: docType, folder: in.Folder}, in.Content, "text/markdown")
	if err == nil && embed().MatchString(in.Content) {
		c.plan.Effect, c.plan.Quiet, c.plan.Destinations = skills.Send, false, nil
		c.detail("Pictures", "Google fetches any picture in this text, so its server sees the whole address")
	}
	return c, err
}

// write makes a file from the model's text.
func (s session) write(ctx context.Context, d draft, content, mediaType string) (change, error) {
	if len(content) > maxContent {
		return change{}, &skills.Problem{What: fmt.Sprintf("The content is over the limit of %d MB.", maxContent>>20), Fix: "Split it, or use drive_upload."}
	}
	d.verb, d.done, d.send = "Create", "Created", s.sending(nil, "", 0)
	if content != "" {
		d.send = s.sending(strings.NewReader(content), mediaType, int64(len(content)))
	}
	c, err := s.create(ctx, d)
	c.detail("Content", content)
	return c, err
}

func (s session) upload(ctx context.Context, in uploadArgs) (change, error) {
	source, content, err := s.call.Files.Open(ctx, in.File)
	if err != nil {
		return change{}, err
	}
	mediaType := plainType(source.MIME, "application/octet-stream")
	c, err := s.create(ctx, draft{
		name: cmp.Or(in.Name, source.Name), mime: mediaType, folder: in.Folder,
		verb: "Upload", done: "Uploaded", send: s.sending(content, mediaType, source.Size),
	})
	c.plan.Files = []skills.File{source}
	return c, err
}

// plainType refuses Google's own types, which a sender can claim and which would have Drive convert the file.
func plainType(claimed, otherwise string) string {
	mediaType, _, _ := mime.ParseMediaType(claimed)
	if !strings.Contains(mediaType, "/") || strings.HasPrefix(mediaType, nativePrefix) {
		return otherwise
	}
	return mediaType
}

func (s session) copy(ctx context.Context, in copyArgs) (change, error) {
	original, err := s.target(ctx, in.File)
	switch {
	case err != nil:
		return change{}, err
	case original.isFolder():
		return change{}, &skills.Problem{What: "Drive cannot copy a folder.", Fix: "Create a folder, and copy the files one by one."}
	case !original.Capabilities.CanCopy:
		return change{}, notAllowed("copy", original)
	}
	source := original.title() + " to"
	c, err := s.create(ctx, draft{
		name: cmp.Or(in.Name, text.Head("Copy of "+original.Name, maxName)), mime: original.MimeType, folder: in.Folder,
		verb: "Copy " + source, done: "Copied " + source,
		send: func(ctx context.Context, metadata *api.File) (*api.File, error) {
			metadata.MimeType = "" // a copy keeps its type
			return withKey(s.Files.Copy(original.Id, metadata), original.Id, original.ResourceKey).
				IgnoreDefaultVisibility(true).SupportsAllDrives(true).Fields(receiptFields).Context(ctx).Do()
		},
	})
	c.detail("Original", original.identity()+", last changed "+s.local(original.ModifiedTime, "2 Jan 2006 15:04:05 MST"))
	return c, err
}

// created finds a new file by its generated id, or else by its call's key.
func (s session) created(ctx context.Context, n note) (*api.File, error) {
	if n.Keyed {
		made, err := s.get(ctx, n.File, "")
		if google.Status(err) == http.StatusNotFound {
			return nil, nil
		}
		return made.File, err
	}
	found, err := s.list(ctx, query{terms: fmt.Sprintf("appProperties has { key=%s and value=%s }", literal(callProperty), literal(s.call.Key))}, 1, "")
	if len(found.files) == 0 {
		return nil, err
	}
	return found.files[0].File, nil
}
