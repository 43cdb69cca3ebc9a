package library

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// settle is the coarsest step of a file system's clock: a file that young can change unseen.
const settle = 2 * time.Second

// A folder holds skills on disk.
type folder struct {
	shelf
	dir      string
	optional bool

	found   fs.FileInfo // nil while there is no such folder
	tree    *tree
	skipped []string
	scanned time.Time
	watcher *watcher // nil where changes are not announced
}

// refreshFolder reports whether the folder's skills changed.
func (l *Library) refreshFolder(f *folder) bool {
	found, err := os.Stat(f.dir)
	if err != nil || !found.IsDir() {
		had := f.found != nil
		f.watcher.close()
		*f = folder{dir: f.dir, optional: f.optional}
		if !f.optional {
			f.problems = []string{f.dir + " is not a folder. Create it, or take it out of skills.paths."}
		}
		return had
	}
	if f.found != nil && os.SameFile(found, f.found) {
		if f.watcher != nil && !f.watcher.fired() || f.watcher == nil && l.now().Sub(f.scanned) < recheck {
			return false
		}
	} else {
		f.watcher.close()
		f.watcher, f.tree = newWatcher(), nil
	}
	started := l.now()
	t, skipped := l.readFolder(f.dir, func(dir string) {
		if f.watcher != nil && !f.watcher.add(filepath.Join(f.dir, dir)) {
			f.watcher.close()
			f.watcher = nil
		}
	})
	same := f.tree != nil && f.carryHashes(t) && slices.Equal(skipped, f.skipped)
	f.found, f.scanned = found, started
	if !same {
		f.tree, f.skipped = t, skipped
		f.load()
	}
	return !same
}

// carryHashes saves reading the files that have not changed, and reports whether none has.
func (f *folder) carryHashes(t *tree) bool {
	for i, now := range t.files {
		before, found := f.tree.find(now.path)
		if now.hash = before.hash; !found || before.hash == "" || now != before {
			continue
		}
		if f.scanned.Sub(time.Unix(0, now.modified)) > settle {
			t.files[i] = now
		} else if t.digest(t.files[i:i+1]) != nil {
			return false
		}
	}
	slices.Sort(t.links)
	return slices.Equal(t.files, f.tree.files) && slices.Equal(t.links, f.tree.links)
}

func (f *folder) load() {
	onDisk := func(name string) string { return filepath.Join(f.dir, strings.TrimPrefix(name, rootOf(name))) }
	f.shelf = shelf{}
	for _, reason := range f.skipped {
		f.problems = append(f.problems, f.dir+": "+reason)
	}
	place := homeDisk
	if !f.optional { // the data folder's own moves with it
		place += home(":" + f.dir)
	}
	f.shelf.load(f.tree, place, onDisk)
	for _, link := range f.tree.links {
		if target, err := os.Stat(onDisk(link)); err == nil && target.IsDir() {
			f.problems = append(f.problems, onDisk(link)+" is a link, and links are not followed. If it leads to skills, add it to skills.paths.")
		}
	}
}

// readFolder lists a folder on disk. Its files are later opened through os.Root, so that no link made since leads outside.
func (l *Library) readFolder(dir string, entering func(dir string)) (*tree, []string) {
	var private []fs.FileInfo
	for _, name := range append([]string{l.host.DB.Dir()}, l.host.Private...) {
		if found, err := os.Stat(name); err == nil {
			private = append(private, found)
		}
	}
	t, skipped := walk(os.DirFS(dir), filepath.Base(dir), private, entering)
	t.open = func(f file) (io.ReadCloser, error) {
		return openRegular(dir, strings.TrimPrefix(f.path, rootOf(f.path)+"/"))
	}
	return t, skipped
}

func openRegular(dir, name string) (io.ReadCloser, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if found, err := root.Lstat(name); err == nil && !found.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	return root.Open(name)
}

// walk lists files as a tree whose root has the given name, and says what it had to skip.
func walk(files fs.FS, name string, private []fs.FileInfo, entering func(dir string)) (t *tree, skipped []string) {
	name = folderName(name)
	t = &tree{open: func(f file) (io.ReadCloser, error) { return files.Open(strings.TrimPrefix(f.path, name+"/")) }}
	seen := 0
	_ = fs.WalkDir(files, ".", func(at string, entry fs.DirEntry, err error) error {
		var found fs.FileInfo
		if err == nil {
			found, err = entry.Info()
		}
		switch seen++; {
		case err != nil:
			skipped = append(skipped, fmt.Sprintf("Cannot read it all: %v.", err))
		case seen > maxEntries:
			skipped = append(skipped, errEntries.Error())
			return fs.SkipAll
		case isClutter(path.Base(at)) || slices.ContainsFunc(private, func(p fs.FileInfo) bool { return os.SameFile(p, found) }):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case entry.IsDir():
			entering(at)
		case found.Mode().IsRegular():
			t.files = append(t.files, file{path: name + "/" + at, size: found.Size(), executable: found.Mode()&0o100 != 0, modified: found.ModTime().UnixNano()})
		default:
			t.links = append(t.links, name+"/"+at)
		}
		return nil
	})
	t.sort()
	return t, skipped
}
