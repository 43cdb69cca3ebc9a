package vault_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"errand/internal/vault"
	"errand/skills"
)

func open(dir, key string) *vault.Vault {
	return vault.New(dir, func(name string) string { return map[string]string{"BOT_SECRET_KEY": key}[name] })
}

func seal(t *testing.T, v *vault.Vault) []byte {
	t.Helper()
	sealed, err := v.Seal("label", "the secret")
	if err != nil {
		t.Error(err)
	}
	return sealed
}

func wantOpens(t *testing.T, v *vault.Vault, sealed []byte) {
	t.Helper()
	if got, err := v.Open("label", sealed); got != "the secret" {
		t.Errorf("opened %q, %v", got, err)
	}
}

func wantProblem(t *testing.T, err error, words string) {
	t.Helper()
	if problem, ok := errors.AsType[*skills.Problem](err); !ok || !strings.Contains(problem.What, words) || problem.Fix == "" {
		t.Errorf("got %v, want a Problem with %q", err, words)
	}
}

func wantFiles(t *testing.T, dir string, count int) {
	t.Helper()
	if entries, _ := os.ReadDir(dir); len(entries) != count {
		t.Errorf("the folder holds %v, want %d files", entries, count)
	}
}

func TestTheKeyFileIsMadeOnFirstUse(t *testing.T) {
	dir := t.TempDir()
	v := open(dir, "")
	wantFiles(t, dir, 0)
	sealed := seal(t, v)
	if bytes.Contains(sealed, []byte("secret")) || bytes.Equal(sealed, seal(t, v)) {
		t.Errorf("%q shows the secret, or repeats", sealed)
	}
	path := filepath.Join(dir, "secret.key")
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("the key file: %v, %v", info, err)
	}
	wantOpens(t, open(dir, ""), sealed)
	key, _ := os.ReadFile(path)
	elsewhere := t.TempDir()
	wantOpens(t, open(elsewhere, string(key)), sealed)
	wantFiles(t, elsewhere, 0)
}

func TestASecretOpensOnlyWholeAndUnderItsLabel(t *testing.T) {
	v := open(t.TempDir(), "")
	sealed := seal(t, v)
	_, err := v.Open("another", sealed)
	wantProblem(t, err, "does not open")
	for _, broken := range [][]byte{nil, sealed[:5], sealed[:len(sealed)-1]} {
		_, err := v.Open("label", broken)
		wantProblem(t, err, "does not open")
	}
}

func TestVaultsThatRaceAgreeOnOneKey(t *testing.T) {
	dir := t.TempDir()
	sealed := make([][]byte, 16)
	var group sync.WaitGroup
	for i := range sealed {
		group.Go(func() { sealed[i] = seal(t, open(dir, "")) })
	}
	group.Wait()
	for _, one := range sealed {
		wantOpens(t, open(dir, ""), one)
	}
	wantFiles(t, dir, 1)
}

func TestAWrongOrMissingKeyDestroysNothing(t *testing.T) {
	dir := t.TempDir()
	path, sealed := filepath.Join(dir, "secret.key"), seal(t, open(dir, ""))
	key, _ := os.ReadFile(path)

	_, err := open(dir, strings.Repeat("ab", 32)).Open("label", sealed)
	wantProblem(t, err, "BOT_SECRET_KEY does not open")
	_, err = open(dir, "hunter2").Seal("label", "x")
	wantProblem(t, err, "BOT_SECRET_KEY is not 64 hex digits")

	v := open(dir, "")
	_ = os.Remove(path)
	_, err = v.Open("label", sealed)
	wantProblem(t, err, "is missing")
	wantFiles(t, dir, 0)

	_ = os.WriteFile(path, key[:10], 0o600)
	_, err = v.Seal("label", "x")
	wantProblem(t, err, "secret.key is not 64 hex digits")
	if now, _ := os.ReadFile(path); !bytes.Equal(now, key[:10]) {
		t.Error("a damaged key file was replaced")
	}

	_ = os.WriteFile(path, key, 0o600)
	wantOpens(t, v, sealed)
}
