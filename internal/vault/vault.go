// Package vault encrypts secrets for the database, under a key that is kept outside it.
package vault

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"errand/internal/text"
	"errand/skills"
)

const (
	keyVariable = "BOT_SECRET_KEY"
	keyFile     = "secret.key"
	keyBytes    = 32
)

// A Vault seals and opens secrets with AES-256-GCM.
type Vault struct {
	path   string
	getenv func(string) string

	mu   sync.Mutex
	aead cipher.AEAD
}

// New returns a vault whose key is $BOT_SECRET_KEY, or else the file secret.key in dir. It touches no file yet.
func New(dir string, getenv func(string) string) *Vault {
	return &Vault{path: filepath.Join(dir, keyFile), getenv: getenv}
}

// Seal encrypts a secret so that it opens only under the same label. It makes the key file if there is no key.
func (v *Vault) Seal(label, secret string) ([]byte, error) {
	aead, err := v.cipher(true)
	if err != nil {
		return nil, err
	}
	return aead.Seal(nil, nil, []byte(secret), []byte(label)), nil
}

// Open decrypts what Seal returned.
func (v *Vault) Open(label string, sealed []byte) (string, error) {
	aead, err := v.cipher(false)
	if err != nil {
		return "", err
	}
	secret, err := aead.Open(nil, nil, sealed, []byte(label))
	if err != nil {
		return "", &skills.Problem{
			What: fmt.Sprintf("The key in %s does not open a stored secret.", v.source()),
			Fix:  "Put back the key that it was stored with and restart the bot, or connect the account again.",
		}
	}
	return string(secret), nil
}

func (v *Vault) source() string {
	if v.getenv(keyVariable) != "" {
		return keyVariable
	}
	return v.path
}

// cipher remembers no failure, so a key file that is put back works at once.
func (v *Vault) cipher(mayCreate bool) (cipher.AEAD, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.aead != nil {
		return v.aead, nil
	}
	digits, err := v.readKey(mayCreate)
	if err != nil {
		return nil, err
	}
	key, err := hex.DecodeString(strings.TrimSpace(digits))
	if err != nil || len(key) != keyBytes {
		return nil, &skills.Problem{
			What: fmt.Sprintf("The key in %s is not %d hex digits.", v.source(), 2*keyBytes),
			Fix:  "Put the right key back, or make a first one with `openssl rand -hex 32`.",
		}
	}
	block, err := aes.NewCipher(key)
	if err == nil {
		v.aead, err = cipher.NewGCMWithRandomNonce(block)
	}
	return v.aead, err
}

func (v *Vault) readKey(mayCreate bool) (string, error) {
	if digits := v.getenv(keyVariable); digits != "" {
		return digits, nil
	}
	digits, err := os.ReadFile(v.path)
	if errors.Is(err, fs.ErrNotExist) {
		if !mayCreate {
			return "", &skills.Problem{
				What: fmt.Sprintf("A stored secret needs the key file %s, which is missing.", v.path),
				Fix:  fmt.Sprintf("Put it back, set %s to its content, or connect the account again.", keyVariable),
			}
		}
		if err = v.createKey(); err == nil {
			digits, err = os.ReadFile(v.path)
		}
	}
	if err != nil {
		return "", &skills.Problem{
			What: fmt.Sprintf("Cannot use the key file: %v.", err),
			Fix:  fmt.Sprintf("Let this user read and write it, or set %s.", keyVariable),
		}
	}
	return string(digits), nil
}

// createKey links a finished file into place. A link never replaces, so of two processes one wins and both read its key.
func (v *Vault) createKey() error {
	draft, err := os.CreateTemp(filepath.Dir(v.path), keyFile+".*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(text.RandomHex(2*keyBytes) + "\n")
	if err = errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), v.path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	folder, err := os.Open(filepath.Dir(v.path))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
