package mcp

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"errand/skills"
	"errand/skills/foreign/foreigntest"
	"errand/skills/sandbox"
)

// published returns the path of a server that .ci/mcp installed.
func published(t *testing.T, name string) string {
	needSandbox(t, "node")
	folder := cmp.Or(os.Getenv("ERRAND_MCP_SERVERS"), filepath.Join(os.Getenv("HOME"), ".cache/errand/mcp-servers"))
	program := filepath.Join(folder, "node_modules/.bin/mcp-server-"+name)
	if _, err := os.Stat(program); err != nil {
		lacking(t, "@modelcontextprotocol/server-"+name+" is not installed: run .ci/mcp")
	}
	return program
}

func TestServerEverything(t *testing.T) {
	t.Setenv("OF_THE_BOT", "not for servers")
	u := use(t, Config{Command: []string{published(t, "everything")}, Env: map[string]string{"TOKEN": secret}}, sandbox.Config{}).WithFiles()
	contains(t, u.Run("s_instructions", "").Text, "Everything Server")
	equal(t, u.Run("s_get-sum", `{"a":2,"b":3}`).Text, "The sum of 2 and 3 is 5.")
	equal(t, u.Run("s_get-tiny-image", "").Pictures[0].MIME, "image/png")
	equal(t, strings.Count(u.Run("s_get-structured-content", `{"location":"Chicago"}`).Text, "humidity"), 1)
	equal(t, len(u.Run("s_get-resource-reference", `{"resourceType":"Blob"}`).Files), 1)
	contains(t, u.Run("s_get-resource-links", `{"count":1}`).Text, "Link: demo://")
	env := u.Run("s_get-env", "").Text
	contains(t, env, `"TOKEN": "[secret]"`)
	equal(t, strings.Contains(env, "OF_THE_BOT"), false)
}

func TestServerFilesystem(t *testing.T) {
	root := t.TempDir()
	for name, content := range map[string]string{"docs/a.txt": "Hello.", "docs/a.png": png, "out/old.txt": "", "private/a.txt": "Private."} {
		foreigntest.Must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
		foreigntest.Must(t, os.WriteFile(filepath.Join(root, name), []byte(content), 0o644))
	}
	// The server itself allows all of root, so each refusal is the sandbox's.
	u := use(t, Config{
		Command: []string{published(t, "filesystem"), root}, TrustHints: true,
		Folders: []string{root + "/docs", root + "/out"}, Writable: []string{root + "/out"},
	}, sandbox.Config{}).WithFiles()
	at := func(name string) string {
		return fmt.Sprintf(`{"path":%q,"content":"New."}`, filepath.Join(root, name))
	}

	equal(t, u.Tool("s_read_text_file").Effect, skills.Read)
	equal(t, u.Plan("s_write_file", at("out/b.txt")).Effect, skills.Send)
	equal(t, u.Run("s_read_text_file", at("docs/a.txt")).Text, "Hello.")
	picture := u.Run("s_read_media_file", at("docs/a.png"))
	equal(t, picture.Text, "Attached image.png (image/png, 8 bytes) as the file with handle "+picture.Pictures[0].Handle+".")
	u.Run("s_write_file", at("out/b.txt"))
	written, _ := os.ReadFile(root + "/out/b.txt")
	equal(t, string(written), "New.")
	u.Fails("s_write_file", at("docs/b.txt"), "read-only file system", false)
	u.Fails("s_read_text_file", at("private/a.txt"), "ENOENT", false)
}
