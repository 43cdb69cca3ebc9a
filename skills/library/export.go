package library

import (
	"archive/zip"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"errand/skills/manifest"
)

// A Format is a way to export a skill.
type Format string

const (
	Full        Format = "full"        // its files, byte for byte
	AgentSkills Format = "agentskills" // with a manifest that meets the Agent Skills specification
)

// Export writes a zip whose bytes depend only on the skill and on references, which go under references/.
// Nothing that owners chose for the skill is in it.
func (l *Library) Export(id string, w io.Writer, format Format, references map[string][]byte) error {
	if format != Full && format != AgentSkills {
		return problem("Choose full or agentskills.", "There is no export format %q.", format)
	}
	e, err := l.Find(id)
	if err != nil {
		return err
	}
	// A knowledge pack has no folder of its own for references to lie in.
	members, err := e.members(format == AgentSkills || e.isPack() && len(references) > 0)
	if err != nil {
		return err
	}
	members = addReferences(members, references)
	slices.SortFunc(members, func(a, b member) int { return strings.Compare(a.path, b.path) })
	files := make([]file, len(members))
	for i, m := range members {
		files[i] = m.file
	}
	if err := checkLimits(files, "."); err != nil {
		return problem("", "The export could not be imported again. %v", err)
	}
	archive := zip.NewWriter(w)
	for _, m := range members {
		if err := writeMember(archive, e.ID, m); err != nil {
			return err
		}
	}
	return archive.Close()
}

func (e *Entry) members(standard bool) (members []member, err error) {
	if standard {
		members = append(members, inMemory(manifest.FileName, e.Standard()))
	}
	for _, f := range e.own() {
		name := e.relative(f)
		if standard && (manifest.IsManifest(name) || e.isPack()) {
			continue
		}
		data, err := e.tree.read(f)
		if err != nil {
			return nil, err
		}
		m := inMemory(name, data)
		m.executable = f.executable
		members = append(members, m)
	}
	return members, nil
}

// addReferences makes any name a safe one that no other file has.
func addReferences(members []member, references map[string][]byte) []member {
	taken := map[string]bool{"references/skill.md": true}
	for _, m := range members {
		for name := m.path; name != "."; name = path.Dir(name) {
			taken[strings.ToLower(name)] = true
		}
	}
	for _, given := range sortedKeys(references) {
		base := "references/" + folderName(strings.TrimPrefix(given, "references/"))
		name, extension := base, path.Ext(base)
		for n := 2; taken[strings.ToLower(name)]; n++ {
			name = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(base, extension), n, extension)
		}
		taken[strings.ToLower(name)] = true
		members = append(members, inMemory(name, references[given]))
	}
	return members
}

func writeMember(archive *zip.Writer, folder string, m member) error {
	header := &zip.FileHeader{Name: folder + "/" + m.path, Method: zip.Deflate, Modified: time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)}
	header.SetMode(m.mode())
	out, err := archive.CreateHeader(header)
	if err != nil {
		return err
	}
	content, err := m.open()
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.Copy(out, content)
	return err
}
