package store

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"

	"errand/skills"
)

//go:embed migrations/*.sql
var migrations embed.FS

func (db *DB) migrate() error {
	// Two commands may start at once on a new folder.
	lock := flock.New(filepath.Join(db.dir, "migrate.lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	if err := createPrivate(filepath.Join(db.dir, fileName)); err != nil {
		return err
	}

	folder, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, db.writePool, folder)
	if err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(context.Background())
	if err != nil || stored == known {
		return err
	}
	if stored > known {
		return &skills.Problem{
			What: fmt.Sprintf("The database in %s was written by a newer version of Errand.", db.dir),
			Fix:  "Run that version.",
		}
	}
	_, err = provider.Up(context.Background())
	return err
}

// createPrivate makes the file before SQLite would make it readable by all. It never opens one
// that exists, since closing it would drop the locks that this process holds on it.
func createPrivate(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if os.IsExist(err) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}
