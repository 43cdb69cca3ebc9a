package runner

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"errand/internal/files"
	"errand/internal/store/storetest"
	"errand/skills"
	"errand/skills/sandbox"
)

// A rig is a Runner with one skill, demo, which is part of a larger import.
type rig struct {
	*testing.T
	runner *Runner
	skill  Skill
	call   *skills.Call
}

func newRig(t *testing.T, c sandbox.Config) *rig {
	data := t.TempDir()
	r := &rig{T: t, skill: Skill{ID: "demo", Root: data + "/library/import", Dir: "skills/demo"}}
	r.runner = &Runner{
		Sandbox: sandbox.New(c, data+"/cache", data), DB: storetest.Open(t), Dir: data + "/cache",
		Skill: func(_ *skills.Call, id string) (Skill, error) {
			if id != "demo" {
				return Skill{}, &skills.Problem{What: "SKILL_NOT_ALLOWED"}
			}
			return r.skill, nil
		},
	}
	r.moveTo(1)
	r.write("SKILL.md", "Demo")
	return r
}

func (r *rig) moveTo(conversation int64) {
	r.call = &skills.Call{Conversation: conversation, Files: files.Folder{DB: r.runner.DB, Conversation: conversation}}
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) write(name, content string) {
	file := filepath.Join(r.skill.folder(), name)
	r.must(os.MkdirAll(filepath.Dir(file), 0o700))
	r.must(os.WriteFile(file, []byte(content), 0o600))
}

func (r *rig) upload(name, content string) {
	_, err := r.call.Files.Save(r.Context(), name, "", strings.NewReader(content))
	r.must(err)
}

func (r *rig) bind(tool skills.Tool, args any) skills.Bound {
	r.Helper()
	encoded, err := json.Marshal(args)
	r.must(err)
	bound, err := tool.Bind(r.call, encoded)
	r.must(err)
	return bound
}

func (r *rig) command(skillID, command string) skills.Bound {
	return r.bind(r.runner.Shell().Tools[0], runArgs{command, skillID})
}

func (r *rig) send(path string) skills.Bound {
	return r.bind(r.runner.Shell().Tools[1], sendArgs{path})
}

func (r *rig) entry(args string) skills.Bound {
	return r.bind(r.runner.OyaTool("demo", "demo_tool", "", nil), json.RawMessage(args))
}

func (r *rig) run(bound skills.Bound) skills.Result {
	r.Helper()
	result, err := bound.Run(r.Context())
	r.must(err)
	return result
}

func (r *rig) wantText(bound skills.Bound, want string) {
	r.Helper()
	if got := r.run(bound).Text; got != want {
		r.Errorf("want %q, got %q", want, got)
	}
}

func (r *rig) wantError(bound skills.Bound, want string) {
	r.Helper()
	if result, err := bound.Run(r.Context()); err == nil || !strings.Contains(err.Error(), want) {
		r.Errorf("want an error with %q, got %+v, %v", want, result, err)
	}
}

// wantFiles takes each file as NAME=CONTENT.
func (r *rig) wantFiles(result skills.Result, want ...string) {
	r.Helper()
	var got []string
	for _, file := range result.Files {
		_, reader, err := r.call.Files.Open(r.Context(), file.Handle)
		r.must(err)
		content, _ := io.ReadAll(reader)
		got = append(got, file.Name+"="+string(content))
	}
	if strings.Join(got, "|") != strings.Join(want, "|") {
		r.Errorf("want the files %q, got %q with %q", want, got, result.Text)
	}
}

func (r *rig) wantProposals(result skills.Result, want string) {
	r.Helper()
	var got strings.Builder
	for _, proposal := range result.Proposes {
		got.WriteString(proposal.Tool + string(proposal.Arguments))
	}
	if got.String() != want {
		r.Errorf("want the proposals %s, got %s with %q", want, &got, result.Text)
	}
}
