package files

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"errand/internal/store"
	"errand/internal/store/storetest"
	"errand/skills"
)

func TestFilesComeBackWholeAndOnlyInTheirConversation(t *testing.T) {
	folder := Folder{storetest.Open(t), 1}
	for _, size := range []int{0, 1, chunkSize, 2*chunkSize + 7} {
		data, _ := io.ReadAll(io.LimitReader(rand.NewChaCha8([32]byte{}), int64(size)))
		saved, err := folder.Save(t.Context(), "a.bin", "", bytes.NewReader(data))
		if err != nil {
			t.Fatal(size, err)
		}
		file, content, err := folder.Open(t.Context(), saved.Handle)
		got, _ := io.ReadAll(content)
		if err != nil || file != saved || !bytes.Equal(got, data) || file.SHA256 != fmt.Sprintf("%x", sha256.Sum256(data)) {
			t.Errorf("size %d: got %d bytes as %+v, %v", size, len(got), file, err)
		}
		if _, _, err := (Folder{folder.DB, 2}).Open(t.Context(), saved.Handle); err == nil {
			t.Error("another conversation opened it")
		}
	}
}

func TestAnEndlessFileIsRefusedAndLeavesNothing(t *testing.T) {
	folder := Folder{storetest.Open(t), 1}
	_, err := folder.Save(t.Context(), "big", "", rand.NewChaCha8([32]byte{}))
	if chunks, _ := store.Value[int](folder.DB, `SELECT COUNT(*) FROM file_chunks`); !errors.Is(err, ErrTooLarge) || chunks != 0 {
		t.Fatalf("%v, with %d chunks left", err, chunks)
	}
}

func TestSafeName(t *testing.T) {
	for name, want := range map[string]string{
		"../../etc/passwd": "passwd", `C:\tmp\a.txt`: "a.txt", "..": "file", "": "file", "a\r\nX: y.txt": "a X: y.txt",
		strings.Repeat("é", 300) + ".csv": strings.Repeat("é", 98) + ".csv",
	} {
		if got := safeName(name); got != want {
			t.Errorf("safeName(%q) = %q", name, got)
		}
	}
}

func TestText(t *testing.T) {
	late := strings.Repeat("a", 5000) + "é"
	for data, want := range map[string]string{"\ufeffé": "é", "\xff\xfeh\x00\xe9\x00": "hé", late: late, "caf\xe9": "", "a\x00b": ""} {
		if got, err := Text(skills.File{}, strings.NewReader(data)); got != want || (err == nil) != (want != "") {
			t.Errorf("Text(%.20q) = %.20q, %v", data, got, err)
		}
	}
}

func TestPagesAddUpToTheText(t *testing.T) {
	content, note := strings.Repeat("日本語 text ", 500), regexp.MustCompile(`\n\[\d+ bytes more: .*"offset":(\d+)\}\]$`)
	var whole string
	for offset := 0; ; {
		page := Page(skills.File{Handle: "f0123456789"}, content, offset, 401)
		whole += note.ReplaceAllString(page, "")
		next := note.FindStringSubmatch(page)
		if len(page) > 401 {
			t.Fatalf("a page of %d bytes", len(page))
		}
		if next == nil {
			break
		}
		offset, _ = strconv.Atoi(next[1])
	}
	if whole != content {
		t.Fatal("the pages differ from the text")
	}
}

func TestDefuse(t *testing.T) {
	const harmless = "a,-3,+49 30 1234,@ana,- note,x=1\n"
	for content, want := range map[string]string{
		"=1+1,\"=A1\";+SUM(A1)\t@cmd|x\r\n -2+cmd|' /c x'!A0": "'=1+1,\"'=A1\";'+SUM(A1)\t'@cmd|x\r\n '-2+cmd|' /c x'!A0",
		harmless: harmless,
	} {
		if got := Defuse("A.CSV", content); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got := Defuse("a.txt", "=1"); got != "=1" {
		t.Errorf("a text file became %q", got)
	}
}
