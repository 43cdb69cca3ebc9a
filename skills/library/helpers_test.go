package library

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"errand/internal/store/storetest"
	"errand/internal/vault"
)

type contents = map[string]string

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func failure[T any](_ T, err error) error { return err }

func ok(t testing.TB, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

func says(t testing.TB, got any, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("want %q in: %v", want, got)
		}
	}
}

func open(t testing.TB, config Config, host Host) *Library {
	if host.DB == nil {
		host.DB = storetest.Open(t)
	}
	host.Vault = vault.New(host.DB.Dir(), func(string) string { return "" })
	if config.APIURL == "" && host.Download == nil {
		host.Offline = true
	}
	return New(config, host)
}

// passTime moves the library's clock on.
func passTime(l *Library, by time.Duration) {
	before := l.now
	l.now = func() time.Time { return before().Add(by) }
}

func skill(name, body string, keys ...string) string {
	return fmt.Sprintf("---\nname: %s\ndescription: About %[1]s.\n%s\n---\n%s\n", name, strings.Join(keys, "\n"), body)
}

func writeFiles(t testing.TB, dir string, files contents) string {
	t.Helper()
	for name, content := range files {
		name = filepath.Join(dir, name)
		ok(t, os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(content), 0o644))
	}
	return dir
}

// zipOf takes names and contents in turn, so that a name can repeat.
func zipOf(entries ...string) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for i := 0; i < len(entries); i += 2 {
		must(io.WriteString(must(archive.Create(entries[i])), entries[i+1]))
	}
	must(0, archive.Close())
	return out.Bytes()
}

func install(t testing.TB, l *Library, source string, options Options) Summary {
	t.Helper()
	return must(l.Import(must(l.Stage(t.Context(), source, nil)), options))
}

func ids(l *Library) (ids []string) {
	for _, e := range must(l.Entries()) {
		ids = append(ids, e.ID)
	}
	return ids
}

func staged(b *Batch) (ids []string) {
	for _, s := range b.Skills {
		ids = append(ids, s.ID)
	}
	return ids
}

func exported(t testing.TB, l *Library, id string, format Format, references map[string][]byte) *bytes.Buffer {
	t.Helper()
	var out bytes.Buffer
	ok(t, l.Export(id, &out, format, references))
	return &out
}
