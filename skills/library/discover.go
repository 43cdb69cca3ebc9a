package library

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"errand/internal/text"
	"errand/skills/manifest"
)

// A Refusal is a skill that cannot be loaded or imported.
type Refusal struct {
	Path   string // in its import, or its id
	Reason string
}

func (r Refusal) String() string { return r.Path + ": " + r.Reason }

// discover loads each skill of a tree. One that is broken does not affect the others.
func discover(ctx context.Context, t *tree, progress func(done, total int)) (found []*Entry, refused []Refusal, err error) {
	places := t.places()
	slices.Sort(t.links)
	for i, place := range places {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		e := &Entry{tree: t, place: place}
		if err := e.inspect(); err != nil {
			refused = append(refused, Refusal{place, err.Error()})
		} else {
			found = append(found, e)
		}
		if progress != nil {
			progress(i+1, len(places))
		}
	}
	for _, link := range t.links {
		if manifest.IsManifest(path.Base(link)) {
			refused = append(refused, Refusal{link, "It is a link, and links are not followed."})
		}
	}
	separate(found)
	return found, refused, nil
}

// places returns the folders that have a manifest, and the knowledge packs outside them, shallowest first.
func (t *tree) places() (places []string) {
	folders := map[string]bool{}
	for _, f := range t.files {
		if dir := path.Dir(f.path); manifest.IsManifest(path.Base(f.path)) && depth(dir) <= maxDepth && !folders[dir] {
			folders[dir] = true
			places = append(places, dir)
		}
	}
	for _, f := range t.files {
		if strings.EqualFold(path.Ext(f.path), ".json") && depth(f.path) <= maxDepth+1 && !isBelow(f.path, folders) && t.isPack(f) {
			places = append(places, f.path)
		}
	}
	slices.SortStableFunc(places, func(a, b string) int { return cmp.Compare(depth(a), depth(b)) })
	return places
}

func depth(name string) int { return strings.Count(name, "/") }

func isBelow(name string, places map[string]bool) bool {
	for ; name != "."; name = path.Dir(name) {
		if places[name] {
			return true
		}
	}
	return false
}

// isPack is true of a broken pack too, so that it is reported, but not of other JSON.
func (t *tree) isPack(f file) bool {
	if f.size > manifest.MaxSize {
		return false
	}
	data, err := t.read(f)
	if err != nil || !bytes.Contains(data, []byte(`"instructions"`)) && !bytes.Contains(data, []byte(`"guidelines"`)) {
		return false
	}
	_, err = manifest.ParsePack(data)
	return err == nil || !json.Valid(data)
}

// inspect checks a skill's files against the limits, hashes them and reads the manifest.
func (e *Entry) inspect() error {
	own := e.own()
	if err := checkLimits(own, e.dir()); err != nil {
		return err
	}
	if err := e.tree.digest(own); err != nil {
		return err
	}
	var listing []byte
	for _, f := range own {
		listing = fmt.Appendf(listing, "%s\x00%s\n", e.relative(f), f.hash)
	}
	e.Hash = hashOf(listing)
	if err := e.parse(); err != nil {
		return err
	}
	if at, _ := slices.BinarySearch(e.tree.links, e.place+"/"); at < len(e.tree.links) {
		if link, inside := strings.CutPrefix(e.tree.links[at], e.place+"/"); inside {
			e.Warnings = append(e.Warnings, fmt.Sprintf("Links are left out, such as %q.", text.Clip(link, 100)))
		}
	}
	return nil
}

func (e *Entry) parse() (err error) {
	pack, isPack := e.tree.find(e.place)
	if !isPack {
		e.Package, err = manifest.Parse(e.tree, e.place)
		return err
	}
	data, err := e.tree.read(pack)
	if err == nil {
		e.Package, err = manifest.ParsePack(data)
	}
	return err
}

// checkLimits applies the limits of one skill to the files below dir.
func checkLimits(files []file, dir string) error {
	const fix = "Take out what the skill does not need."
	if len(files) > maxSkillFiles {
		return problem(fix, "The skill has more than 4,096 files.")
	}
	var size int64
	folded := map[string]bool{}
	for _, f := range files {
		name := strings.TrimPrefix(f.path, dir+"/")
		parts := strings.Split(name, "/")
		if size += f.size; size > maxSkillSize {
			return problem(fix, "The skill is larger than 64 MiB.")
		}
		if len(name) > maxPathBytes || len(parts) > maxPathParts || slices.ContainsFunc(parts, func(part string) bool { return len(part) > maxNameBytes }) {
			return problem("Keep to 16 parts, 255 bytes a part and 1,024 in all.", "The path %q is too long.", text.Clip(name, 100))
		}
		if _, err := safePath(name); err != nil {
			return err
		}
		if folded[strings.ToLower(name)] {
			return problem("Rename one.", "Two files collide at %q where case is ignored.", name)
		}
		folded[strings.ToLower(name)] = true
	}
	return nil
}

// separate gives a suffix to each id that an earlier skill has.
func separate(found []*Entry) {
	first := map[string]*Entry{}
	for _, e := range slices.Backward(found) {
		first[e.ID] = e
	}
	last := map[string]int{}
	for _, e := range found {
		id := e.ID
		if first[id] == e {
			continue
		}
		stem := strings.TrimRight(text.Head(id, 58), "-")
		for first[e.ID] != nil {
			last[stem] = max(last[stem], 1) + 1
			e.ID = fmt.Sprintf("%s-%d", stem, last[stem])
		}
		first[e.ID] = e
		e.Warnings = append(e.Warnings, fmt.Sprintf("Another skill from the same place is called %s, so this one is %s.", id, e.ID))
	}
}
