package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	lockTries = 10
	lockRetry = 20 * time.Millisecond
)

// ErrLocked says that another process holds the lock.
var ErrLocked = errors.New("the data folder is locked")

// Lock takes the data lock, whose holder alone recovers, dispatches and sends.
// The system frees a lock when the process ends.
func (db *DB) Lock() (io.Closer, error) {
	// A terminal chat holds it for a moment when it looks whether a daemon runs.
	for range lockTries {
		if lock, err := db.lock("daemon", (*flock.Flock).TryLock); !errors.Is(err, ErrLocked) {
			return lock, err
		}
		time.Sleep(lockRetry)
	}
	return nil, ErrLocked
}

// KeepDaemonOut shares the data lock among terminal chats, each of which serves itself alone.
func (db *DB) KeepDaemonOut() (io.Closer, error) { return db.lock("daemon", (*flock.Flock).TryRLock) }

// LockChat keeps a second terminal out of a chat.
func (db *DB) LockChat(chat string) (io.Closer, error) {
	return db.lock(fmt.Sprintf("chat-%.8x", sha256.Sum256([]byte(chat))), (*flock.Flock).TryLock)
}

func (db *DB) lock(name string, try func(*flock.Flock) (bool, error)) (io.Closer, error) {
	lock := flock.New(filepath.Join(db.dir, name+".lock"))
	if got, err := try(lock); !got {
		return nil, cmp.Or(err, ErrLocked)
	}
	return lock, nil
}

// Watch calls changed at once, and then after other processes commit, until ctx ends.
func (db *DB) Watch(ctx context.Context, every time.Duration, changed func() error) {
	ticker := time.NewTicker(every)
	defer ticker.Stop()
	for seen := int64(-1); ; {
		// The writer's own commits leave its data_version as it is.
		<-db.turn
		version, err := Value[int64](&db.writes, "PRAGMA data_version")
		db.turn <- struct{}{}
		if err == nil && version != seen && changed() == nil {
			seen = version
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}
