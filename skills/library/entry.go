package library

import (
	"bytes"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"errand/internal/text"
	"errand/skills"
	"errand/skills/manifest"
)

// Builtin is the Source of a skill from an embedded pack.
const Builtin = "builtin"

// An Entry is a skill and what owners chose for it. It never changes: a change makes a new one.
type Entry struct {
	*manifest.Package
	Source string
	Hash   string // of its own files' names and contents

	Imported   bool
	ImportedAt time.Time
	Author     string // the agent that wrote it, if one did
	Provenance string

	EnabledFor  []string
	DisabledFor []string
	Off         string   // what is missing and how to get it; empty when it is ready
	Granted     []string // the names of the variables that are set for it
	Hosts       []string
	Packages    []string
	Loosened    bool

	tree    *tree
	place   string // its folder in tree, or its knowledge pack
	home    home
	origin  origin
	chosen  choices
	reaches func() ([]file, error)
}

func (e *Entry) own() []file { return e.tree.at(e.place) }

func (e *Entry) isPack() bool {
	_, found := e.tree.find(e.place)
	return found
}

func (e *Entry) dir() string {
	if e.isPack() {
		return path.Dir(e.place)
	}
	return e.place
}

// relative returns the way to a file from the skill's folder.
func (e *Entry) relative(f file) string {
	way, _ := filepath.Rel(e.dir(), f.path) // both are relative to the same root
	return filepath.ToSlash(way)
}

// Files lists the skill's own files, from its folder.
func (e *Entry) Files() (names []string) {
	for _, f := range e.own() {
		names = append(names, e.relative(f))
	}
	return names
}

// Read returns a file, named from the skill's folder. ../ may lead anywhere within its import.
func (e *Entry) Read(name string) ([]byte, error) {
	if f, found := e.tree.find(path.Join(e.dir(), name)); found && !path.IsAbs(name) && e.mayRead(f) {
		return e.tree.read(f)
	}
	return nil, &skills.Problem{
		What:  "The skill " + e.ID + " has no file " + text.Clip(text.Line(name), 200) + ".",
		Fix:   "It has " + text.Clip(strings.Join(e.Files(), ", "), 1000) + ".",
		Cause: fs.ErrNotExist,
	}
}

// mayRead keeps a skill from the hidden files around it, such as another skill's .env.
func (e *Entry) mayRead(f file) bool {
	parts := strings.Split(e.relative(f), "/")
	return parts[0] != ".." || !slices.ContainsFunc(parts, func(part string) bool { return part != ".." && part[0] == '.' })
}

var outwardPath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:CLAUDE_PLUGIN_ROOT\}?/|\.\./)[\pL\pN_./@+-]*`)
})

// linked returns the places outside the skill that its files name: for each path, the topmost
// file or folder that does not hold the skill, since a shared script comes with its neighbours.
func (e *Entry) linked() ([]string, error) {
	dir, places := e.dir(), map[string]bool{}
	for _, f := range e.own() {
		if f.size > manifest.MaxSize {
			continue
		}
		data, err := e.tree.read(f)
		if err != nil {
			return nil, err
		}
		if !bytes.Contains(data, []byte("../")) && !bytes.Contains(data, []byte("CLAUDE_PLUGIN_ROOT")) {
			continue
		}
		for _, way := range outwardPath().FindAllString(string(data), -1) {
			from := path.Dir(f.path)
			if way[0] != '.' {
				from = rootOf(dir)
				_, way, _ = strings.Cut(way, "/")
			}
			target := path.Join(from, strings.TrimRight(way, "."))
			for depth(target) > 0 && !strings.HasPrefix(dir+"/", path.Dir(target)+"/") {
				target = path.Dir(target)
			}
			if !strings.HasPrefix(dir+"/", target+"/") && !strings.HasPrefix(target, dir+"/") {
				places[target] = true
			}
		}
	}
	return slices.DeleteFunc(sortedKeys(places), func(place string) bool { return checkLimits(e.tree.at(place), path.Dir(place)) != nil }), nil
}

// ReachHash covers the skill's own files and those that it links to.
func (e *Entry) ReachHash() string {
	files, err := e.reachByName()
	if err != nil || len(files) == len(e.own()) {
		return e.Hash
	}
	var listing []byte
	for _, name := range sortedKeys(files) {
		listing = fmt.Appendf(listing, "%s\x00%s\n", name, files[name].hash)
	}
	return hashOf(listing)
}

// reach returns the skill's own files and those that it links to.
func (e *Entry) reach() ([]file, error) {
	places, err := e.linked()
	files := slices.Clone(e.own())
	for _, place := range places {
		for _, f := range e.tree.at(place) {
			if e.mayRead(f) {
				files = append(files, f)
			}
		}
	}
	return files, err
}
