package library

import (
	"cmp"
	"context"
	"io"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"errand/internal/text"
	"errand/skills/manifest"
)

const sourceForms = "Give a SKILL.md, a JSON pack, a folder, a .zip or .skill, the URL of one, or a GitHub repository such as owner/name."

// A Batch is skills that have been read and checked, but not stored.
type Batch struct {
	Source  string
	Skills  []Staged // Import takes those that are still listed
	Refused []Refusal

	origin origin
	shared []file // outside every skill
}

// Staged is one skill of a Batch. Its Entry can be read and linted.
type Staged struct {
	*Entry
	FileTypes map[string]int // counts by extension, such as ".md"; "other" is none
	Exists    bool           // an imported skill has this id
	Unchanged bool           // and the same hash
	Beside    string         // the Source of a built-in or on-disk skill with this id

	links   []string
	refresh bool // store it even if unchanged, since files that it links to differ
}

// An origin is where an import can be fetched again.
type origin struct {
	location string // empty for what was uploaded or written here
	guarded  bool   // a model chose it
}

// Stage reads the skills at a local path, a URL or a GitHub repository. progress may be nil.
func (l *Library) Stage(ctx context.Context, source string, progress func(done, total int)) (*Batch, error) {
	return l.stageFrom(ctx, origin{location: source}, progress)
}

// StageRemote is Stage for a source that a model chose: it never looks at the disk, and fetches a URL with Host.Download.
func (l *Library) StageRemote(ctx context.Context, source string, progress func(done, total int)) (*Batch, error) {
	return l.stageFrom(ctx, origin{location: source, guarded: true}, progress)
}

// StageFile reads an uploaded manifest, knowledge pack or archive.
func (l *Library) StageFile(name string, content io.Reader) (*Batch, error) {
	data, err := readAtMost(content)
	if err != nil {
		return nil, err
	}
	t, err := readFile(path.Base(name), data)
	if err != nil {
		return nil, err
	}
	return l.stage(context.Background(), t, "upload of "+folderName(path.Base(name)), origin{}, nil)
}

// StageMarkdown stages a skill that is one manifest.
func (l *Library) StageMarkdown(skillMD string) (*Batch, error) {
	return l.StageFiles(map[string]string{manifest.FileName: skillMD})
}

// StageFiles stages a package given as contents by path.
func (l *Library) StageFiles(files map[string]string) (*Batch, error) {
	var members []member
	for name, content := range files {
		members = append(members, inMemory(name, []byte(content)))
	}
	t, err := assemble("skill", members)
	if err != nil {
		return nil, err
	}
	return l.stage(context.Background(), t, "written here", origin{}, nil)
}

func (l *Library) stageFrom(ctx context.Context, from origin, progress func(done, total int)) (*Batch, error) {
	source := strings.TrimSpace(from.location)
	repository, onGitHub := parseRepository(source)
	address, _ := url.Parse(source)
	var t *tree
	var err error
	switch {
	case !from.guarded && exists(source):
		if source, err = filepath.Abs(source); err == nil {
			t, err = l.readLocal(source)
		}
		from.location = source
	case onGitHub:
		t, err = l.readRepository(ctx, &repository)
		source = repository.String()
		from.location = source
	case address != nil && (address.Scheme == "https" || address.Scheme == "http") && address.Host != "":
		t, err = l.readURL(ctx, address, from.guarded)
		source, from.location = shown(address), source
	case from.guarded:
		err = problem("Give a URL or a GitHub repository. An owner can import a local path with `bot skills import`.", "%q is not a remote source.", text.Clip(source, 200))
	default:
		err = problem(sourceForms, "There is nothing at %q.", text.Clip(source, 200))
	}
	if err != nil {
		return nil, err
	}
	return l.stage(ctx, t, source, from, progress)
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

func (l *Library) readLocal(name string) (*tree, error) {
	found, err := os.Stat(name)
	switch {
	case err != nil:
		return nil, err
	case found.IsDir():
		t, skipped := l.readFolder(name, func(string) {})
		if len(skipped) > 0 {
			return nil, problem("", "%s: %s", name, skipped[0])
		}
		for i := range t.files {
			t.files[i].modified = 0
		}
		return t, nil
	case !found.Mode().IsRegular():
		return nil, problem(sourceForms, "%s is not a file.", name)
	case found.Size() > maxArchive:
		return nil, errArchive
	}
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, problem("", "Cannot read the file: %v.", err)
	}
	return readFile(filepath.ToSlash(name), data)
}

// readFile tells an archive, a knowledge pack and a manifest apart.
func readFile(name string, data []byte) (*tree, error) {
	base := path.Base(name)
	extension := path.Ext(base)
	stem := strings.TrimSuffix(base, extension)
	if manifest.IsManifest(base) {
		stem = strings.Trim(path.Base(path.Dir(name)), "/")
	}
	if isZip(data) {
		return readZip(stem, data)
	}
	switch strings.ToLower(extension) {
	case ".json":
		if _, err := manifest.ParsePack(data); err != nil {
			return nil, err
		}
		return assemble(stem, []member{inMemory(folderName(stem)+".json", data)})
	case ".md", ".markdown":
		return assemble(stem, []member{inMemory(manifest.FileName, data)})
	}
	return nil, problem(sourceForms, "%q is not a zip archive, a Markdown file or a JSON pack.", text.Clip(base, 100))
}

func (l *Library) stage(ctx context.Context, t *tree, source string, from origin, progress func(done, total int)) (*Batch, error) {
	t.held = map[string][]byte{}
	found, refused, err := discover(ctx, t, progress)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 && len(refused) == 0 {
		return nil, problem("A skill is a folder with a SKILL.md, at most 8 folders down.", "There is no skill in %s.", source)
	}
	if len(found) == 0 {
		return nil, problem("", "%s", refused[0])
	}
	batch := &Batch{Source: source, Refused: refused, origin: from}
	for _, e := range found {
		e.Source = source
		staged := Staged{Entry: e, FileTypes: map[string]int{}}
		if err := staged.hold(); err != nil {
			batch.Refused = append(batch.Refused, Refusal{e.place, err.Error()})
			continue
		}
		batch.Skills = append(batch.Skills, staged)
	}
	batch.holdShared(t, found)
	return batch, l.compare(batch.Skills)
}

// hold counts the skill's files and reads those that it links to.
func (s *Staged) hold() (err error) {
	for _, f := range s.own() {
		s.FileTypes[cmp.Or(strings.ToLower(path.Ext(strings.TrimPrefix(path.Base(f.path), "."))), "other")]++
	}
	if s.links, err = s.linked(); err != nil {
		return err
	}
	for _, place := range s.links {
		if err := s.tree.digest(s.tree.at(place)); err != nil {
			return err
		}
	}
	return nil
}

// holdShared reads the files around the skills, unless they are more than one skill may have.
func (b *Batch) holdShared(t *tree, found []*Entry) {
	places := map[string]bool{}
	for _, e := range found {
		places[e.place] = true
	}
	for _, r := range b.Refused {
		places[r.Path] = true
	}
	var around []file
	for _, f := range t.files {
		if !isBelow(f.path, places) && !strings.HasPrefix(path.Base(f.path), ".") {
			around = append(around, f)
		}
	}
	if checkLimits(around, rootOf(found[0].place)) == nil && t.digest(around) == nil {
		b.shared = around
	}
}

// compare notes which ids the library has already.
func (l *Library) compare(staged []Staged) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.refresh(); err != nil {
		return err
	}
	byID := map[string]*Staged{}
	for i := range staged {
		byID[staged[i].ID] = &staged[i]
	}
	for _, s := range l.shelves() {
		for _, e := range s.entries {
			switch same := byID[e.ID]; {
			case same == nil:
			case e.Imported:
				same.refresh = len(same.links) > 0 && same.ReachHash() != e.ReachHash()
				same.Exists, same.Unchanged = true, same.Hash == e.Hash && !same.refresh
			default:
				same.Beside = e.Source
			}
		}
	}
	return nil
}
