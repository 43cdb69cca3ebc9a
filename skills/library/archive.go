package library

import (
	"archive/zip"
	"bytes"
	"cmp"
	"io"
	"path"
	"slices"
	"strings"
	"unicode"

	"errand/internal/text"
)

const (
	maxArchive    = 250 << 20
	maxUnpacked   = 1 << 30
	maxEntries    = 65_536
	maxSkillSize  = 64 << 20
	maxSkillFiles = 4096
	maxPathParts  = 16
	maxPathBytes  = 1024
	maxNameBytes  = 255
	maxDepth      = 8 // of a skill's folder within its import

	importLess = "Import a smaller part of it."
	repack     = "Ask its author for a clean copy."
)

var (
	errArchive  = problem(importLess, "The file is larger than 250 MiB.")
	errUnpacked = problem(importLess, "The import unpacks to more than 1 GiB.")
	errEntries  = problem(importLess, "The import has more than 65,536 entries.")
)

// isClutter reports whether a file or folder of this name is left out of every skill.
func isClutter(name string) bool {
	return slices.Contains([]string{".git", "node_modules", "__pycache__", ".venv", "__MACOSX", ".DS_Store"}, name)
}

func readAtMost(content io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(content, maxArchive+1))
	if err != nil {
		return nil, problem("Try again.", "The file broke off: %v.", withoutURL(err))
	}
	if len(data) > maxArchive {
		return nil, errArchive
	}
	return data, nil
}

func isZip(data []byte) bool {
	return bytes.HasPrefix(data, []byte("PK\x03\x04")) || bytes.HasPrefix(data, []byte("PK\x05\x06"))
}

// readZip lists an archive and unpacks nothing. Without a single top folder, its root gets the name given.
func readZip(name string, data []byte) (*tree, error) {
	// The zip reader would build all entries before they could be counted. Archives within the archive add some marks.
	if bytes.Count(data, []byte("PK\x01\x02")) > 2*maxEntries {
		return nil, errEntries
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if archive == nil {
		return nil, problem(repack, "The archive cannot be read: %v.", err)
	}
	if len(archive.File) > maxEntries {
		return nil, errEntries
	}
	var members []member
	var total uint64
	for _, entry := range archive.File {
		// The reader fails on an entry that outgrows its declared size.
		if total += min(entry.UncompressedSize64, maxUnpacked+1); total > maxUnpacked {
			return nil, errUnpacked
		}
		mode := entry.Mode()
		members = append(members, member{
			file:  file{path: entry.Name, size: int64(entry.UncompressedSize64), executable: mode&0o100 != 0},
			isDir: mode.IsDir() || strings.HasSuffix(entry.Name, `\`), isLink: !mode.IsRegular(), open: entry.Open,
		})
	}
	return assemble(name, members)
}

// A member is an entry of an archive, with its path not yet checked.
type member struct {
	file
	isDir, isLink bool
	open          func() (io.ReadCloser, error)
}

func inMemory(name string, data []byte) member {
	return member{file: file{path: name, size: int64(len(data))}, open: func() (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(data)), nil
	}}
}

func assemble(name string, all []member) (*tree, error) {
	var members []member
	for _, m := range all {
		var err error
		if m.path, err = safePath(m.path); err != nil {
			return nil, err
		}
		if !m.isDir && m.path != "." && !slices.ContainsFunc(strings.Split(m.path, "/"), isClutter) {
			members = append(members, m)
		}
	}
	prefix := ""
	if slices.ContainsFunc(members, func(m member) bool { return !strings.HasPrefix(m.path, rootOf(members[0].path)+"/") }) {
		prefix = folderName(name) + "/"
	}
	openers := map[string]func() (io.ReadCloser, error){}
	t := &tree{open: func(f file) (io.ReadCloser, error) { return openers[f.path]() }}
	for _, m := range members {
		if m.path = prefix + m.path; m.isLink {
			t.links = append(t.links, m.path)
			continue
		}
		openers[m.path] = m.open
		t.files = append(t.files, m.file)
	}
	t.sort()
	for i, f := range t.files {
		below, _ := t.search(f.path + "/")
		if i > 0 && t.files[i-1].path == f.path || below < len(t.files) && strings.HasPrefix(t.files[below].path, f.path+"/") {
			return nil, problem(repack, "Two entries collide at %q.", text.Clip(f.path, 100))
		}
	}
	return t, nil
}

func safePath(name string) (string, error) {
	slashed := strings.ReplaceAll(name, `\`, "/")
	if strings.HasPrefix(slashed, "/") || strings.Index(slashed, ":/") == 1 ||
		slices.Contains(strings.Split(slashed, "/"), "..") || strings.ContainsFunc(slashed, unicode.IsControl) {
		return "", problem(repack, "The path %q is unsafe.", text.Clip(name, 100))
	}
	return strings.ToValidUTF8(path.Clean(slashed), "_"), nil
}

func rootOf(name string) string {
	root, _, _ := strings.Cut(name, "/")
	return root
}

// folderName makes any name fit to be one part of a path.
func folderName(name string) string {
	name = strings.NewReplacer("/", "-", `\`, "-").Replace(text.Line(strings.ToValidUTF8(name, "_")))
	return cmp.Or(text.Head(strings.Trim(name, "."), 200), "skill")
}

// subtree makes the folder dir of t the root of a tree, under a new name.
func (t *tree) subtree(dir, name string) *tree {
	name = folderName(name)
	sub := &tree{open: func(f file) (io.ReadCloser, error) {
		f.path = dir + strings.TrimPrefix(f.path, name)
		return t.open(f)
	}}
	for _, f := range t.at(dir) {
		f.path = name + strings.TrimPrefix(f.path, dir)
		sub.files = append(sub.files, f)
	}
	for _, link := range t.links {
		if rest, inside := strings.CutPrefix(link, dir+"/"); inside {
			sub.links = append(sub.links, name+"/"+rest)
		}
	}
	return sub
}
