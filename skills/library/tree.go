package library

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"
)

// A tree lists the regular files of one import, wherever they are kept. Every path starts with the
// name of the import's root folder. What is not listed cannot be read, which is what confines a skill.
type tree struct {
	files  []file   // by path
	links  []string // and other things that are not regular files
	open   func(file) (io.ReadCloser, error)
	bundle string // its key in the database, once stored
	// held keeps contents by hash while staging, so that what was reviewed is what is stored.
	held     map[string][]byte
	heldSize int64
}

type file struct {
	path       string
	size       int64
	executable bool
	modified   int64  // on disk only
	hash       string // empty until it is needed
}

func (t *tree) sort() {
	slices.SortFunc(t.files, func(a, b file) int { return strings.Compare(a.path, b.path) })
}

func (t *tree) search(name string) (int, bool) {
	return slices.BinarySearchFunc(t.files, name, func(f file, name string) int { return strings.Compare(f.path, name) })
}

// at returns the file of that name, or all files below the folder of that name.
func (t *tree) at(name string) []file {
	if i, found := t.search(name); found {
		return t.files[i : i+1]
	}
	from, _ := t.search(name + "/")
	to, _ := t.search(name + "0") // the character after the slash
	return t.files[from:to]
}

func (t *tree) find(name string) (file, bool) {
	if i, found := t.search(name); found {
		return t.files[i], true
	}
	return file{}, false
}

func (t *tree) read(f file) ([]byte, error) {
	if data, ok := t.held[f.hash]; ok {
		return data, nil
	}
	if f.size > maxSkillSize {
		return nil, problem("", "%s is larger than 64 MiB.", f.path)
	}
	content, err := t.open(f)
	if err == nil {
		defer content.Close()
		buffer := bytes.NewBuffer(make([]byte, 0, f.size+bytes.MinRead))
		if _, err = buffer.ReadFrom(io.LimitReader(content, maxSkillSize)); err == nil {
			return buffer.Bytes(), nil
		}
	}
	return nil, problem("", "Cannot read %s: %v.", f.path, err)
}

// digest fills in the hashes of files, which are a part of t.files.
func (t *tree) digest(files []file) error {
	for i := range files {
		f := &files[i]
		if f.hash != "" {
			continue
		}
		if t.heldSize+f.size > maxUnpacked {
			return errUnpacked
		}
		data, err := t.read(*f)
		if err != nil {
			return err
		}
		f.hash = hashOf(data)
		if t.held != nil {
			f.size = int64(len(data))
			t.held[f.hash] = data
			t.heldSize += f.size
		}
	}
	return nil
}

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// fingerprint changes with anything about files.
func fingerprint(files []file) string {
	var listing []byte
	for _, f := range files {
		listing = fmt.Appendf(listing, "%s\x00%d %t %d %s\n", f.path, f.size, f.executable, f.modified, f.hash)
	}
	return hashOf(listing)[:32]
}

// Open, Stat and ReadDir make a tree the fs.FS that the manifest reader needs.

func (t *tree) Open(name string) (fs.File, error) {
	f, found := t.find(name)
	if !found {
		return nil, fs.ErrNotExist
	}
	content, err := t.read(f)
	return openFile{bytes.NewReader(content), info{name: path.Base(name), size: f.size}}, err
}

func (t *tree) Stat(name string) (fs.FileInfo, error) {
	if f, found := t.find(name); found {
		return info{name: path.Base(name), size: f.size}, nil
	}
	if len(t.at(name)) == 0 {
		return nil, fs.ErrNotExist
	}
	return info{name: path.Base(name), mode: fs.ModeDir}, nil
}

func (t *tree) ReadDir(name string) (entries []fs.DirEntry, err error) {
	for _, f := range t.at(name) {
		child, _, isDir := strings.Cut(strings.TrimPrefix(f.path, name+"/"), "/")
		if !isDir {
			entries = append(entries, fs.FileInfoToDirEntry(info{name: child, size: f.size}))
		} else if len(entries) == 0 || entries[len(entries)-1].Name() != child {
			entries = append(entries, fs.FileInfoToDirEntry(info{name: child, mode: fs.ModeDir}))
		}
	}
	return entries, nil
}

type openFile struct {
	io.Reader
	info info
}

func (f openFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f openFile) Close() error               { return nil }

type info struct {
	name string
	size int64
	mode fs.FileMode
}

func (i info) Name() string       { return i.name }
func (i info) Size() int64        { return i.size }
func (i info) Mode() fs.FileMode  { return i.mode }
func (i info) IsDir() bool        { return i.mode.IsDir() }
func (i info) ModTime() time.Time { return time.Time{} }
func (i info) Sys() any           { return nil }
