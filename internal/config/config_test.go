package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

type settings struct {
	Dir      string            `yaml:"dir" env:"DIR" path:"true"`
	Folders  []string          `yaml:"folders" env:"FOLDERS" path:"true"`
	Name     string            `yaml:"name" env:"NAME"`
	Offline  bool              `yaml:"offline" env:"OFFLINE"`
	Count    int               `yaml:"count" env:"COUNT"`
	Rate     float64           `yaml:"rate"`
	Wait     time.Duration     `yaml:"wait"`
	IDs      []string          `yaml:"ids" env:"IDS"`
	Listen   *string           `yaml:"listen" env:"LISTEN"`
	Key      string            `yaml:"-" env:"KEY" secret:"true"`
	Headers  map[string]string `yaml:"headers" secret:"true"`
	Gateways gateways          `yaml:"gateways"`
	Servers  []Server          `yaml:"servers"`
	Named    map[string]Server `yaml:"named"`
	Model    Server            `yaml:"model"`
}

type gateways struct {
	Chat chat `yaml:"chat"`
	Mail struct {
		Password string `yaml:"password" env:"MAIL_PASSWORD" secret:"true"`
	} `yaml:"mail"`
}

type chat struct {
	Access `yaml:",inline"`
	Token  string `yaml:"token" env:"CHAT_TOKEN" secret:"true"`
}

func (c chat) Validate() error {
	if strings.HasPrefix(c.Token, "bad") {
		return &KeyError{Key: "token", What: fmt.Sprintf("is %q", c.Token), Fix: "copy it again"}
	}
	if c.Token == "" && len(c.Owners) > 0 {
		return &KeyError{Key: "token", What: "is missing", Fix: "set it"}
	}
	return nil
}

type Access struct {
	Owners []string `yaml:"owners" env:"CHAT_OWNERS"`
}

func (a Access) Validate() error {
	var all []error
	for i, owner := range a.Owners {
		if strings.HasPrefix(owner, "@") {
			all = append(all, &KeyError{Key: fmt.Sprintf("owners[%d]", i), What: "is a name", Fix: "use the id"})
		}
	}
	return errors.Join(all...)
}

type Server struct {
	URL  string `yaml:"url" env:"URL"`
	Kind string `yaml:"kind" env:"KIND"`
	Auth auth   `yaml:"auth"`
}

type auth struct {
	Key string `yaml:"key" env:"API_KEY" secret:"true"`
}

func (s *Server) Validate() error {
	if s.URL == "" {
		return errors.New("no url; add one")
	}
	return nil
}

type env map[string]string

func (e env) get(name string) string { return e[name] }

func write(t testing.TB, source string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "c.yaml")
	if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantSettings(t *testing.T, path string, e env, want settings) {
	t.Helper()
	var got settings
	if err := Load(path, e.get, &got); err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(got, want) {
		gotText, _ := json.Marshal(got)
		wantText, _ := json.Marshal(want)
		t.Errorf("got  %s\nwant %s", gotText, wantText)
	}
}

func ids(list ...string) settings { return settings{IDs: list} }

func withChat(token string, owners ...string) settings {
	return settings{Gateways: gateways{Chat: chat{Access{owners}, token}}}
}

func TestFormsThatPeopleWrite(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("name: Zoë\r\n")
	if err != nil {
		t.Fatal(err)
	}
	variables := env{"T": " 12:ab\n", "N": "42", "LIST": "1, 2\n3", "YAML": "a\nb: [c] # ${T}", "BLANK": " "}
	for name, test := range map[string]struct {
		source string
		want   settings
	}{
		"empty":               {"", settings{}},
		"comments alone":      {"# nothing\n---\n", settings{}},
		"null blocks":         {"gateways:\n  chat:\nmodel: ~\nids:\nheaders: null\nservers:\n  -\nlisten:", settings{}},
		"BOM and CRLF":        {"\uFEFFname: |\r\n  a\r\n  b\r\n# c\r\ncount: 1\r\n", settings{Name: "a\nb", Count: 1}},
		"UTF-16":              {utf16, settings{Name: "Zoë"}},
		"Latin-1 in comment":  {"name: a # Zo\xeb", settings{Name: "a"}},
		"document marks":      {"%YAML 1.2\n---\nname: a\n...\n---\n", settings{Name: "a"}},
		"JSON":                {`{"name":"a:b","count":3,"ids":[1,"2"]}`, settings{Name: "a:b", Count: 3, IDs: []string{"1", "2"}}},
		"tabs in JSON":        {"{\n\t\"name\": \"a\",\n\t\"model\": {\n\t\t\"url\": \"u\"\n\t}\n}", settings{Name: "a", Model: Server{URL: "u"}}},
		"tabs in a block":     {"name: |\n  a:\n  \tb: c\n  \t# d", settings{Name: "a:\n\tb: c\n\t# d"}},
		"tabs between":        {"name:\ta\t# b\n\t\n\t# c\ncount: 1\t\n", settings{Name: "a", Count: 1}},
		"digits kept":         {`ids: [123456789012345678901234567890, -1001234, 007, 1e5, 1.10, 0x1F, 1_0, +49, "8", no, .inf]`, ids("123456789012345678901234567890", "-1001234", "007", "1e5", "1.10", "0x1F", "1_0", "+49", "8", "no", ".inf")},
		"negative ids":        {"ids:\n- -1\n- -2 # b\n\n- 3", ids("-1", "-2", "3")},
		"list over lines":     {"ids: [\n  1, # a\n  2\n]", ids("1", "2")},
		"one for a list":      {"ids: 007", ids("007")},
		"one with spaces":     {"ids: 'a, b c'", ids("a, b c")},
		"none for a list":     {`ids: ""`, settings{}},
		"one block":           {"servers: {url: u}", settings{Servers: []Server{{URL: "u"}}}},
		"stray spaces":        {"name: \" a b\\n\"\nids: [' 1 ']\nheaders: {A: ' b '}", settings{Name: "a b", IDs: []string{"1"}, Headers: map[string]string{"A": "b"}}},
		"quoted":              {"count: '128_000'\nrate: \"0.5\"\noffline: 'Yes'", settings{Count: 128000, Rate: 0.5, Offline: true}},
		"decimal, not octal":  {"count: 010\noffline: no", settings{Count: 10}},
		"duration":            {"wait: 1m30s", settings{Wait: 90 * time.Second}},
		"bare seconds":        {"wait: 1.5", settings{Wait: 1500 * time.Millisecond}},
		"folded":              {"name: >\n  a\n  b: #c\n", settings{Name: "a b: #c"}},
		"plain over lines":    {"name: a\n  b", settings{Name: "a b"}},
		"tagged":              {"name: !!str 12", settings{Name: "12"}},
		"empty means off":     {`listen: ""`, settings{Listen: new("")}},
		"colons in braces":    {"{ids: [host:80, ::1, http://a:1/b], name: 12:ab}", settings{Name: "12:ab", IDs: []string{"host:80", "::1", "http://a:1/b"}}},
		"alias":               {"name: &n a\nids: [*n, b]", settings{Name: "a", IDs: []string{"a", "b"}}},
		"merges":              {"x-a: &a {url: a, kind: a}\nmodel: &b\n  url: b\nnamed:\n  c:\n    kind: c\n    <<: [*b, *a]", settings{Model: Server{URL: "b"}, Named: map[string]Server{"c": {URL: "b", Kind: "c"}}}},
		"variable":            {"name: Bearer ${T}!", settings{Name: "Bearer 12:ab!"}},
		"variable in braces":  {"gateways: {chat: {token: ${T}, owners: [${N}, ${UNSET}, ${UNSET:-a,b}]}}", withChat("12:ab", "42", "a,b")},
		"variable as number":  {"count: ${N}\nwait: ${N}\nrate: ${UNSET}\noffline: ${UNSET:-yes}", settings{Count: 42, Wait: 42 * time.Second, Offline: true}},
		"variable as list":    {"ids: ${LIST}", ids("1", "2", "3")},
		"variable as item":    {"ids:\n  - ${LIST}", ids("1, 2\n3")},
		"variable stays text": {"name: ${YAML}", settings{Name: "a\nb: [c] # ${T}"}},
		"defaults":            {"ids: [${BLANK:-http://a:1/#b}, ${UNSET:-${N}}, '${N:-1}']", ids("http://a:1/#b", "42", "42")},
		"dollars":             {"ids: [pa$s, pa$$s$, $N, $${N}]", ids("pa$s", "pa$$s$", "$N", "${N}")},
	} {
		t.Run(name, func(t *testing.T) { wantSettings(t, write(t, test.source), variables, test.want) })
	}
}

func TestEnvironmentAlone(t *testing.T) {
	want := withChat("t", "1", "2", "3")
	want.Name, want.Count, want.Offline, want.Listen, want.Key = "${COUNT}", 3, true, new(":80"), "k"
	wantSettings(t, "", env{
		"NAME": "${COUNT}", "COUNT": " 3\n", "OFFLINE": "1", "LISTEN": ":80", "KEY": "k",
		"CHAT_TOKEN": "t\r\n", "CHAT_OWNERS": "1,2 3,",
	}, want)
}

func TestEnvironmentFillsOnlyWhatTheFileLeavesOut(t *testing.T) {
	variables := env{"NAME": "env", "COUNT": "3", "CHAT_TOKEN": "t", "MAIL_PASSWORD": "p", "URL": "env", "KIND": "env", "API_KEY": "k"}
	want := withChat("t")
	want.Name, want.Count = "file", 3
	want.Model, want.Servers, want.Named = Server{URL: "a"}, []Server{{URL: "b"}}, map[string]Server{"n": {URL: "c"}}
	source := "name: file\ngateways: {mail: {}}\nmodel: {url: a}\nservers: [{url: b}]\nnamed: {n: {url: c}}"
	wantSettings(t, write(t, source), variables, want)

	wantSettings(t, write(t, "gateways:\n  chat:\n    # token: x"), env{"CHAT_TOKEN": "t"}, withChat("t"))
}

func TestPaths(t *testing.T) {
	path := write(t, "dir: ./data\nfolders: [../a, ~/b c, /d, 'https://e/f']")
	dir := filepath.Dir(path)
	t.Chdir(filepath.Dir(dir))
	wantSettings(t, filepath.Join(filepath.Base(dir), "c.yaml"), env{"HOME": "/home/u"}, settings{
		Dir: dir + "/data", Folders: []string{filepath.Dir(dir) + "/a", "/home/u/b c", "/d", "https://e/f"},
	})
	wantSettings(t, write(t, ""), env{"HOME": "/home/u", "DIR": "data", "FOLDERS": "~/a b, /c"},
		settings{Dir: "data", Folders: []string{"/home/u/a b", "/c"}})
}

func TestFind(t *testing.T) {
	t.Chdir(t.TempDir())
	if got := Find("", env{}.get); got != "" {
		t.Errorf("with nothing there: %q", got)
	}
	if err := os.WriteFile("config.yaml", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	named := env{"BOT_CONFIG": "env.yaml\n"}
	got := []string{Find("flag.yaml", named.get), Find("", named.get), Find("", env{}.get)}
	if want := []string{"flag.yaml", "env.yaml", "./config.yaml"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSecrets(t *testing.T) {
	s := withChat("token", "owner")
	s.Key, s.Name = "token", "name"
	s.Headers = map[string]string{"A": "Bearer token", "B": ""}
	s.Servers = []Server{{URL: "url", Auth: auth{"k1"}}}
	s.Named = map[string]Server{"n": {Auth: auth{"k2"}}}
	for _, from := range []any{s, &s} {
		if got, want := Secrets(from), []string{"Bearer token", "token", "k1", "k2"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func BenchmarkLoad500IDs(b *testing.B) {
	source := "gateways:\n  chat:\n    token: t\n    owners:\n"
	for i := range 500 {
		source += fmt.Sprintf("      - %d\n", 700000000+i)
	}
	path := write(b, source)
	for b.Loop() {
		if err := Load(path, env{}.get, new(settings)); err != nil {
			b.Fatal(err)
		}
	}
}
