// Package manifest reads a skill in any dialect: Agent Skills, Oya, OpenClaw, OmniAgent, Oscova,
// SoAI and JSON knowledge packs. It loads what it can and warns about the rest, and runs nothing.
package manifest

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"errand/internal/text"
	"errand/skills"
)

const (
	// FileName is the manifest's name, which is matched in any case.
	FileName = "SKILL.md"
	// MaxSize is the most bytes that a manifest may have.
	MaxSize = 1 << 20

	maxID       = 64
	sidecarPath = "agents/openai.yaml"
)

// A Package is what a skill says about itself.
type Package struct {
	ID          string
	Name        string // as written
	Title       string
	Description string
	Body        string
	Emoji       string

	ModelMayLoad bool
	UserMayCall  bool
	ArgumentHint string

	Needs
	InstallHints []string // to show, never to run

	// Tools without an Entry name built-in tools.
	Tools        []Tool
	Entry        string   // the script behind Tools, from the skill's folder
	Requirements []string // the Python packages that an Oya manifest lists
	Variables    []Variable
	Settings     []Setting

	AllowedTools    []string // advice, never a grant
	DisallowedTools []string
	HasScripts      bool
	Warnings        []string

	front     *value
	folder    string
	arguments []string
	malformed bool // the frontmatter is absent, or was repaired
}

// Parse reads the skill in the folder dir of files.
func Parse(files fs.FS, dir string) (*Package, error) {
	source, err := readManifest(files, dir)
	if err != nil {
		return nil, err
	}
	p := &Package{}
	if dir != "." {
		p.folder = path.Base(dir)
	}
	p.readDocument(source)
	sidecar := p.readSidecar(files, dir)
	find := p.finder()
	p.readIdentity(find, sidecar)
	p.readInvocation(find, sidecar)
	p.readNeeds(find, sidecar)
	p.readOya(find, files, dir)
	p.HasScripts = p.Entry != "" || hasScripts(files, dir)
	return p, nil
}

// Frontmatter returns every key of the manifest as a JSON object, those without a meaning here too.
func (p *Package) Frontmatter() json.RawMessage {
	return cmp.Or(p.front, &value{kind: mapping}).json()
}

// IsManifest reports whether a file of this name makes its folder a skill.
func IsManifest(name string) bool { return strings.EqualFold(name, FileName) }

// ID turns a name into an id, which is empty if the name has no ASCII letter or digit.
func ID(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	return strings.TrimRight(text.Head(strings.Join(words, "-"), maxID), "-")
}

func readManifest(files fs.FS, dir string) (string, error) {
	entries, err := fs.ReadDir(files, dir)
	if err != nil {
		return "", err
	}
	// Upper case sorts first, so SKILL.md wins over skill.md.
	at := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return IsManifest(e.Name()) && e.Type().IsRegular() })
	if at < 0 {
		return "", &skills.Problem{What: "There is no SKILL.md.", Fix: "Put one in the skill's folder."}
	}
	return readText(files, path.Join(dir, entries[at].Name()))
}

func readText(files fs.FS, name string) (string, error) {
	file, err := files.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxSize+1))
	if err != nil {
		return "", err
	}
	return asText(path.Base(name), data)
}

func asText(name string, data []byte) (string, error) {
	if len(data) > MaxSize {
		return "", &skills.Problem{What: name + " is larger than 1 MiB.", Fix: "Move the long parts into files under references/."}
	}
	if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return "", &skills.Problem{What: name + " is not text.", Fix: "Save it as UTF-8."}
	}
	source := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(string(data), "\ufeff"))
	if strings.TrimSpace(source) == "" {
		return "", &skills.Problem{What: name + " is empty.", Fix: "Write the skill's instructions in it."}
	}
	return source, nil
}

func (p *Package) readSidecar(files fs.FS, dir string) *value {
	name := path.Join(dir, sidecarPath)
	if !isFile(files, name) {
		return nil
	}
	source, err := readText(files, name)
	if err != nil {
		p.warn("%s is ignored: %v", sidecarPath, err)
		return nil
	}
	sidecar, _ := p.readYAML(source)
	return sidecar
}

func (p *Package) readIdentity(find finder, sidecar *value) {
	p.Name = cmp.Or(p.front.get("name").line(), p.folder)
	p.ID = cmp.Or(ID(p.Name), ID(p.folder), hashedID(cmp.Or(p.Name, p.Body)))
	p.Name = cmp.Or(p.Name, p.ID)
	p.Title = cmp.Or(cmp.Or(p.front.get("display_name"), find("display_name")).line(), sidecar.get("interface").get("display_name").line(), p.Name)
	if p.Description = p.front.get("description").string(); p.Description == "" {
		p.Description = cmp.Or(summary(p.Body), p.Name)
		p.warn("There is no description, so the opening of the text stands in.")
	}
}

func hashedID(name string) string { return fmt.Sprintf("skill-%.4x", sha256.Sum256([]byte(name))) }

func (p *Package) readInvocation(find finder, sidecar *value) {
	own := func(key string) *value { return cmp.Or(p.front.get(key), find(key)) }
	p.ModelMayLoad = !own("disable-model-invocation").flag(false) && sidecar.get("policy").get("allow_implicit_invocation").flag(true)
	p.UserMayCall = own("user-invocable").flag(true)
	p.ArgumentHint = own("argument-hint").hint()
	p.arguments = own("arguments").words()
	p.AllowedTools = own("allowed-tools").words()
	p.DisallowedTools = own("disallowed-tools").words()
}

func (p *Package) warn(format string, args ...any) {
	const most = 20
	if len(p.Warnings) < most {
		p.Warnings = append(p.Warnings, text.Clip(text.Line(fmt.Sprintf(format, args...)), 300))
	}
}

func isFile(files fs.FS, name string) bool {
	info, err := fs.Stat(files, name)
	return err == nil && info.Mode().IsRegular()
}

func hasScripts(files fs.FS, dir string) (found bool) {
	scripts := path.Join(dir, "scripts") + "/"
	_ = fs.WalkDir(files, dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return nil
		}
		switch strings.ToLower(path.Ext(name)) {
		case ".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".mts":
			found = true
		case "":
			found = strings.HasPrefix(name, scripts)
		}
		if found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}
