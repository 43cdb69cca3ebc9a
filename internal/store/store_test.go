package store_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"errand/internal/store"
	"errand/internal/store/storetest"
)

const addPerson = `INSERT INTO people (name) VALUES ($1)`

func TestAFailedWriteUndoesOnlyItself(t *testing.T) {
	db := storetest.Open(t)
	var writing sync.WaitGroup
	var afters atomic.Int64
	for i := range 300 {
		writing.Go(func() {
			name := []string{"kept", "failed", "panicked"}[i%3]
			err := db.Write(func(tx *store.Tx) error {
				tx.After(func() { afters.Add(1) })
				err := tx.Exec(addPerson, name)
				switch name {
				case "panicked":
					panic("boom")
				case "failed":
					return errors.New("no")
				}
				return err
			})
			if (err == nil) != (name == "kept") {
				t.Errorf("%s: %v", name, err)
			}
		})
	}
	writing.Wait()
	counts, err := store.All(db, store.Column[string], `SELECT name || COUNT(*) FROM people GROUP BY name`)
	if err != nil || len(counts) != 1 || counts[0] != "kept100" || afters.Load() != 100 {
		t.Fatalf("got %v and %d hooks, %v", counts, afters.Load(), err)
	}
}

func TestCommitsAreSynced(t *testing.T) {
	storetest.Write(t, storetest.Open(t), func(tx *store.Tx) error {
		const full = 2
		level, err := store.Value[int](tx, "PRAGMA synchronous")
		if level != full {
			t.Errorf("synchronous is %d", level)
		}
		return err
	})
}

func open(t *testing.T, dir string) *store.DB {
	db, err := store.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func TestAFolderWithAnOddNameHoldsItsDatabase(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "my data?x=1#100%", "é")
	if err := open(t, dir).Exec(addPerson, "Ana"); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(filepath.Join(dir, "errand.db")); err != nil || info.Size() == 0 {
		t.Fatalf("%v, %v", info, err)
	}
}

func TestANewerDatabaseIsRefused(t *testing.T) {
	db := storetest.Open(t)
	if err := db.Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, 1)`); err != nil {
		t.Fatal(err)
	}
	if _, err := store.Open(db.Dir()); err == nil || !strings.Contains(err.Error(), "newer version") {
		t.Fatalf("got %v", err)
	}
}

func TestWatchNoticesAnotherWriter(t *testing.T) {
	db := storetest.Open(t)
	other := open(t, db.Dir())
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	calls := 0
	db.Watch(ctx, time.Millisecond, func() error {
		if calls++; calls == 2 {
			cancel()
		}
		return other.Exec(addPerson, "Ana")
	})
	if calls < 2 {
		t.Fatal("the write went unnoticed")
	}
}

func TestTerminalsShareTheLockThatADaemonHoldsAlone(t *testing.T) {
	db := storetest.Open(t)
	first, err1 := db.KeepDaemonOut()
	second, err2 := db.KeepDaemonOut()
	if _, err := db.Lock(); errors.Join(err1, err2) != nil || !errors.Is(err, store.ErrLocked) {
		t.Fatal(err1, err2, err)
	}
	_, _ = first.Close(), second.Close()
	daemon, err := db.Lock()
	if err != nil {
		t.Fatal(err)
	}
	defer daemon.Close()
	if _, err := db.KeepDaemonOut(); !errors.Is(err, store.ErrLocked) {
		t.Fatal(err)
	}
}
