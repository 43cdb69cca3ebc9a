package library

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// keepUnpacked is how long a version outlives its last use, since a script may still be running in it.
const keepUnpacked = 24 * time.Hour

func (l *Library) cache(parts ...string) string {
	return filepath.Join(append([]string{l.host.DB.Dir(), "cache"}, parts...)...)
}

// Unpack copies a skill, and the files of its import that it names, into the cache.
// It returns the import's root and the skill's folder, which is that or lies below it. Neither may be written to.
func (l *Library) Unpack(e *Entry) (root, dir string, err error) {
	files, err := e.reaches()
	if err != nil {
		if files, err = e.reach(); err != nil { // the remembered failure may have passed
			return "", "", err
		}
	}
	target := l.cache("skills", e.ID, "versions", fingerprint(files))
	if now := l.now(); os.Chtimes(target, now, now) != nil {
		if err := writeTree(target, e.tree, files); err != nil {
			return "", "", problem("Check that the data folder has room and can be written.", "Cannot unpack the skill %s: %v.", e.ID, err)
		}
		l.prune(target)
	}
	return filepath.Join(target, rootOf(e.place)), filepath.Join(target, e.dir()), nil
}

// writeTree makes target appear whole or not at all.
func writeTree(target string, t *tree, files []file) error {
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(filepath.Dir(target), "draft-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	root, err := os.OpenRoot(draft)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, f := range files {
		data, err := t.read(f)
		if err != nil {
			return err
		}
		// Most published scripts have lost their execute bit.
		f.executable = f.executable || bytes.HasPrefix(data, []byte("#!"))
		if err := root.MkdirAll(filepath.Dir(f.path), 0o755); err != nil {
			return err
		}
		if err := root.WriteFile(f.path, data, f.mode()); err != nil {
			return err
		}
	}
	if err := os.Rename(draft, target); !os.IsExist(err) { // another run may have been quicker
		return err
	}
	return nil
}

func (f file) mode() fs.FileMode {
	if f.executable {
		return 0o755
	}
	return 0o644
}

func (l *Library) prune(current string) {
	dir := filepath.Dir(current)
	versions, _ := os.ReadDir(dir)
	for _, version := range versions {
		if found, err := version.Info(); err == nil && version.Name() != filepath.Base(current) && l.now().Sub(found.ModTime()) > keepUnpacked {
			_ = os.RemoveAll(filepath.Join(dir, version.Name()))
		}
	}
}
