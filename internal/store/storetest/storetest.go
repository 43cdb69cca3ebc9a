// Package storetest gives tests a real, empty database.
package storetest

import (
	"testing"

	"errand/internal/store"
)

// Open returns a database that is closed and removed with the test.
func Open(t testing.TB) *store.DB {
	t.Helper()
	db, err := store.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// Write commits do, or fails the test.
func Write(t testing.TB, db *store.DB, do func(*store.Tx) error) {
	t.Helper()
	if err := db.Write(do); err != nil {
		t.Fatal(err)
	}
}
