package library

import (
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"errand/internal/store"
	"errand/internal/text"
	"errand/skills/manifest"
)

// recheck is how long a look at something that cannot announce its changes is trusted.
const recheck = time.Second

// A home is the kind of place that a skill comes from.
type home string

const (
	homeBuiltin  home = "builtin"
	homeImported home = "imported"
	homeDisk     home = "disk"
)

// A shelf is the skills of one place, without what was chosen for them.
type shelf struct {
	entries  []*Entry
	problems []string
}

// Entries returns the skills by id. While nothing changes it returns the same slice, which callers must not alter.
func (l *Library) Entries() ([]*Entry, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	err := l.refresh()
	return l.entries, err
}

// Find returns a skill, even one that include or exclude leaves out.
func (l *Library) Find(id string) (*Entry, error) {
	byID, err := l.index()
	if err != nil {
		return nil, err
	}
	if e := byID[manifest.ID(id)]; e != nil {
		return e, nil
	}
	return nil, problem("`bot skills list` shows the ids. Built-in tools, MCP servers and APIs are switched by an agent's `skills` and `approvals` in the config.", "There is no skill %q in the library.", text.Clip(id, 100))
}

func (l *Library) index() (map[string]*Entry, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	err := l.refresh()
	return l.byID, err
}

// Problems says which skills and folders could not be loaded, and why.
func (l *Library) Problems() (problems []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.refresh(); err != nil {
		return []string{err.Error()}
	}
	for _, s := range l.shelves() {
		problems = append(problems, s.problems...)
	}
	return problems
}

func (l *Library) refresh() error {
	version, err := store.Value[int64](l.host.DB, `SELECT version FROM skill_version`)
	if err != nil {
		return err
	}
	if l.builtin == nil {
		l.builtin = l.loadPacks()
		l.folders = []*folder{{dir: filepath.Join(l.host.DB.Dir(), "skills"), optional: true}}
		for _, dir := range l.config.Paths {
			l.folders = append(l.folders, &folder{dir: dir})
		}
	}
	changed := version != l.version
	if changed {
		if err := l.loadStored(); err != nil {
			return err
		}
		l.version = version
	}
	for _, f := range l.folders {
		changed = l.refreshFolder(f) || changed
	}
	if changed || l.needsMet() {
		l.compose()
	}
	return nil
}

func (l *Library) loadPacks() *shelf {
	packs := &shelf{}
	for _, pack := range l.host.Packs {
		t, problems := walk(pack, Builtin, nil, func(string) {})
		packs.problems = append(packs.problems, problems...)
		packs.load(t, homeBuiltin, func(string) string { return Builtin })
	}
	return packs
}

// load adds the skills of a tree. source says where a path of the tree is, for people.
func (s *shelf) load(t *tree, h home, source func(string) string) {
	found, refused, _ := discover(context.Background(), t, nil) // fails only when cancelled
	for _, e := range found {
		e.home, e.Source = h, source(e.place)
		s.add(e)
	}
	for _, r := range refused {
		s.problems = append(s.problems, fmt.Sprintf("%s: %s", source(r.Path), r.Reason))
	}
}

func (s *shelf) add(e *Entry) {
	e.reaches = sync.OnceValues(e.reach)
	s.entries = append(s.entries, e)
}

// shelves are in the order in which they override each other.
func (l *Library) shelves() []*shelf {
	shelves := []*shelf{l.builtin, l.imported}
	for _, f := range l.folders {
		shelves = append(shelves, &f.shelf)
	}
	return shelves
}

func (l *Library) compose() {
	byID := map[string]*Entry{}
	for _, s := range l.shelves() {
		for _, e := range s.entries {
			byID[e.ID] = e
		}
	}
	l.byID, l.entries, l.lacking, l.checked = byID, nil, map[need]bool{}, l.now()
	for _, id := range sortedKeys(byID) {
		e := *byID[id]
		e.apply(l.choices[e.holder()])
		byID[id] = &e
		if (len(l.config.Include) == 0 || matches(l.config.Include, id)) && !matches(l.config.Exclude, id) {
			l.entries = append(l.entries, &e)
		}
		e.Off = l.off(&e)
	}
	maps.DeleteFunc(l.lacking, func(_ need, lacks bool) bool { return !lacks })
}

func matches(patterns []string, id string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, id)
		return matched
	})
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
