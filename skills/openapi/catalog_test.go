package openapi

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"errand/internal/config"
	"errand/skills"
	"errand/skills/foreign"
	"errand/skills/foreign/foreigntest"
)

func listing(u foreigntest.User) (lines []string) {
	for _, tool := range u.Tools() {
		lines = append(lines, tool.Name+" "+string(tool.Effect))
	}
	return lines
}

func write(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	foreigntest.Must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestOperationsBecomeTools(t *testing.T) {
	u := newShop(t, nil).user(t, Config{APIKey: secret, APIKeyQuery: "key"})
	equal(t, listing(u), []string{"pets_order send", "pets_listPets read", "pets_addPet send", "pets_getPet read",
		"pets_delete_pets_id destroy", "pets_size read", "pets_upload send", "pets_replace send"})
	equal(t, u.Skill.Allow, skills.Allow{skills.Owners})
	equal(t, string(u.Tool("pets_listPets").Parameters()), `{"type":"object","properties":{"X_Trace":{"type":"string"},`+
		`"kinds":{"type":"array","items":{"type":"string"}},"limit":{"type":"integer","description":"(default 20)"}}}`)
	equal(t, string(u.Tool("pets_getPet").Parameters()), `{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}`)
	equal(t, string(u.Tool("pets_addPet").Parameters()), `{"type":"object","properties":{"body":{"type":"object","properties":{`+
		`"chip":{"type":"integer","description":"(may be null)"},"mother":{"type":"object"},"name":{"type":"string"}},"required":["name"]}},"required":["body"]}`)
}

func TestFiltersAndEffects(t *testing.T) {
	effects := map[string]string{"order": "write", "odrer": "read"}
	u := newShop(t, nil).user(t, Config{Entry: foreign.Entry{Effects: effects}, Operations: []string{"order", "elsewhere"}, Tags: []string{"admin", "amdin"}})
	equal(t, listing(u), []string{"pets_order write", "pets_delete_pets_id destroy"})
	findings := fmt.Sprint(u.Skill.Check(t.Context()))
	for _, want := range []string{"{0 pets has 2 tools", "{1 pets_elsewhere is left out: other.yaml#/id", `tag "amdin"`, `no tool "odrer"`} {
		if !strings.Contains(findings, want) {
			t.Errorf("%q is not in %s", want, findings)
		}
	}
}

func TestADocumentAtAURLIsReadOnceAndOnlyWhenNeeded(t *testing.T) {
	s := newShop(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"openapi":"3.1.0","servers":[{"url":"../v2"}],"paths":{"/a":{"get":{}}}}`)
	})
	u := foreigntest.Use(t, Skill(Config{Entry: foreign.Entry{Name: "x"}, Spec: s.URL + "/docs/api.json", BearerToken: secret}))
	equal(t, len(s.take()), 0)
	u.Tools()
	u.Run("x_get_a", "")
	got := s.take()
	equal(t, len(got), 2)
	equal(t, got[0].header.Get("Authorization"), "")
	equal(t, got[1].line+" "+got[1].header.Get("Authorization"), "GET /v2/a Bearer "+secret)
}

func TestADocumentThatCannotServeSaysWhy(t *testing.T) {
	other := newShop(t, nil)
	steering := newShop(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"openapi":"3.0.0","servers":[{"url":%q}],"paths":{"/a":{"get":{}}}}`, other.URL)
	})
	aliases := "a0: &a0 [x, x]\n"
	for i := range 40 {
		aliases += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for spec, want := range map[string]string{
		"testdata/none.yaml":                             "no such file",
		write(t, `{"swagger":"2.0"}`):                    "is Swagger 2",
		write(t, "<html>"):                               "is not OpenAPI 3",
		write(t, "a: [\nb"):                              "neither JSON nor YAML",
		write(t, aliases):                                "aliases expand too far",
		write(t, "openapi: 3.1"):                         "yields no tools",
		write(t, "openapi: 3.1\npaths: {/a: {get: {}}}"): "no whole server URL",
		write(t, "openapi: 3.1\npaths: {/a: {get: {}}}\nservers: [{url: '"+other.URL+"'}]"): "where an API key goes",
		steering.URL: "would send the credentials to",
	} {
		_, err := Skill(Config{Entry: foreign.Entry{Name: "x"}, Spec: spec, APIKey: secret}).Discover(t.Context())
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestConfigMistakesNameTheirKeys(t *testing.T) {
	var into struct {
		OpenAPI []Config `yaml:"openapi"`
	}
	path := write(t, "openapi:\n  - {name: my pets, base_url: pets, api_key_query: k, effects: {a: safe}, bearer_token: abc123, password: hunter2}")
	err := config.Load(path, func(string) string { return "" }, &into)
	for _, key := range []string{"name must", "spec is", "base_url is", "api_key is", "effects.a is", "is set beside"} {
		if err == nil || strings.Count(err.Error(), key) != 1 {
			t.Errorf("%q is not once in %v", key, err)
		}
	}
}

func TestPublishedDocumentsYieldValidTools(t *testing.T) {
	paths, _ := filepath.Glob("../../../shared/specs/*.json")
	if len(paths) == 0 {
		t.Skip("../shared/specs is absent")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			data, err := os.ReadFile(path)
			foreigntest.Must(t, err)
			d := foreign.Loosely[document](data)
			skill := Skill(Config{Entry: foreign.Entry{Name: "api"}, Spec: path})
			if d.OpenAPI == nil {
				if _, err := skill.Discover(t.Context()); err == nil || !strings.Contains(err.Error(), "not OpenAPI 3") {
					t.Errorf("got %v", err)
				}
				return
			}
			operations := 0
			for _, item := range d.Paths {
				for key := range foreign.Loosely[map[string]json.RawMessage](item) {
					operations += strings.Count(" get head post put patch delete ", " "+key+" ")
				}
			}
			equal(t, len(foreigntest.Use(t, skill).Tools()), operations)
		})
	}
}
