// Package files stores uploads and tools' files in the database, in chunks, so that a large
// file never stands whole in memory.
package files

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"path"
	"strings"

	"errand/internal/store"
	"errand/internal/text"
	"errand/skills"
)

const (
	// MaxSize is the largest file that the bot takes or makes.
	MaxSize   = 50 << 20
	chunkSize = 512 << 10
	maxName   = 200
)

// ErrTooLarge refuses a file over MaxSize.
var ErrTooLarge = &skills.Problem{What: fmt.Sprintf("The file is over the limit of %d MB.", MaxSize>>20), Fix: "Use a smaller one."}

// Folder is the files of one conversation.
type Folder struct {
	DB           *store.DB
	Conversation int64
}

var _ skills.Files = Folder{}

// Save stores content under a new handle.
func (f Folder) Save(ctx context.Context, name, mimeType string, content io.Reader) (skills.File, error) {
	file := skills.File{Handle: "f" + text.RandomHex(10), Name: safeName(name), MIME: mimeType}
	if err := f.write(ctx, &file, content); err != nil {
		_ = f.DB.Exec(`DELETE FROM file_chunks WHERE handle = $1`, file.Handle)
		return skills.File{}, err
	}
	return file, nil
}

// write commits the file's row with its last chunk, so a file that can be found is whole.
func (f Folder) write(ctx context.Context, file *skills.File, content io.Reader) error {
	hash := sha256.New()
	var chunk bytes.Buffer
	for position, last := 0, false; !last; position++ {
		chunk.Reset()
		size, err := chunk.ReadFrom(io.LimitReader(content, chunkSize))
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		if file.Size += size; file.Size > MaxSize {
			return ErrTooLarge
		}
		if file.MIME == "" {
			file.MIME = cmp.Or(mime.TypeByExtension(path.Ext(file.Name)), http.DetectContentType(chunk.Bytes()))
		}
		hash.Write(chunk.Bytes())
		last = size < chunkSize
		err = f.DB.Write(func(tx *store.Tx) error {
			err := tx.Exec(`INSERT INTO file_chunks (handle, position, data) VALUES ($1, $2, $3)`, file.Handle, position, chunk.Bytes())
			if err != nil || !last {
				return err
			}
			file.SHA256 = hex.EncodeToString(hash.Sum(nil))
			return tx.Exec(`INSERT INTO files (handle, conversation, name, mime, size, sha256, at) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
				file.Handle, f.Conversation, file.Name, file.MIME, file.Size, file.SHA256, store.Now())
		})
		if err != nil {
			return err
		}
	}
	return nil
}

const selectFiles = `SELECT handle, name, mime, size, sha256 FROM files `

func fileFields(file *skills.File) []any {
	return []any{&file.Handle, &file.Name, &file.MIME, &file.Size, &file.SHA256}
}

// List returns this conversation's files, oldest first.
func (f Folder) List() ([]skills.File, error) {
	return store.All(f.DB, fileFields, selectFiles+`WHERE conversation = $1 ORDER BY at, handle`, f.Conversation)
}

// Open finds a file of this conversation.
func (f Folder) Open(_ context.Context, handle string) (skills.File, io.Reader, error) {
	file, found, err := store.One(f.DB, fileFields, selectFiles+`WHERE handle = $1 AND conversation = $2`, strings.TrimSpace(handle), f.Conversation)
	if err == nil && !found {
		err = &skills.Problem{
			What: fmt.Sprintf("This conversation has no file with the handle %q.", text.Clip(handle, 40)),
			Fix:  "Use the handle shown with an upload or a tool result.",
		}
	}
	return file, Content(f.DB, file), err
}

// Lend makes the files whose handles stand in a text part of another conversation too.
func (f Folder) Lend(tx *store.Tx, to int64, mentionedIn string) error {
	return tx.Exec(`
		INSERT INTO files (conversation, handle, name, mime, size, sha256, at)
		SELECT $1, handle, name, mime, size, sha256, at FROM files WHERE conversation = $2 AND $3 LIKE '%' || handle || '%'
		ON CONFLICT DO NOTHING`, to, f.Conversation, mentionedIn)
}

// Content reads a file that the caller is already allowed to have.
func Content(db *store.DB, file skills.File) io.Reader {
	return &reader{db: db, handle: file.Handle, left: file.Size}
}

type reader struct {
	db       *store.DB
	handle   string
	left     int64
	position int
	chunk    []byte
}

func (r *reader) Read(into []byte) (n int, err error) {
	if r.left == 0 {
		return 0, io.EOF
	}
	if len(r.chunk) == 0 {
		r.chunk, err = store.Value[[]byte](r.db, `SELECT data FROM file_chunks WHERE handle = $1 AND position = $2`, r.handle, r.position)
		if len(r.chunk) == 0 {
			return 0, cmp.Or(err, io.ErrUnexpectedEOF)
		}
		r.position++
	}
	n = copy(into, r.chunk)
	r.chunk, r.left = r.chunk[n:], r.left-int64(n)
	return n, nil
}

// safeName leaves a name that is fit for a header and cannot lead out of a folder.
func safeName(name string) string {
	name = path.Base(strings.ReplaceAll(text.Line(name), `\`, "/"))
	if strings.Trim(name, "./") == "" {
		return "file"
	}
	if len(name) <= maxName {
		return name
	}
	extension := text.Head(path.Ext(name), 16)
	return text.Head(name, maxName-len(extension)) + extension
}
