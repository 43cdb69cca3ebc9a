// Package store is the database: one writer that groups concurrent commits, and a few readers.
// Its calls are short and local, so they take no context.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"

	"modernc.org/sqlite"

	"errand/skills"
)

const (
	fileName = "errand.db"
	readers  = 3
)

// DB is an open database.
type DB struct {
	statements // on the readers
	dir        string
	readPool   *sql.DB
	writePool  *sql.DB
	writer     *sql.Conn
	writes     statements // on the writer

	queueMu sync.Mutex
	queue   []*write
	turn    chan struct{} // holds a token while nobody uses the writer
}

// Open opens the database in dir, creating and migrating it as needed.
func Open(dir string) (*DB, error) {
	db := &DB{turn: make(chan struct{}, 1)}
	db.turn <- struct{}{}
	if err := db.open(dir); err != nil {
		_ = db.Close()
		if _, named := errors.AsType[*skills.Problem](err); named {
			return nil, err
		}
		return nil, &skills.Problem{
			What:  fmt.Sprintf("Cannot open the database in %s: %v.", dir, err),
			Fix:   "Set data_dir or BOT_DATA_DIR to a folder that this user can write.",
			Cause: err,
		}
	}
	return db, nil
}

func (db *DB) open(dir string) (err error) {
	if db.dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	if err := os.MkdirAll(db.dir, 0o700); err != nil {
		return err
	}
	// As durable as fsync, without waiting for timestamps. Where there is none, fsync stays.
	_, _ = sqlite.Fdatasync(true)
	if db.writePool, err = db.pool("_journal_mode=WAL&_synchronous=FULL&_foreign_keys=on&_pragma=fullfsync(on)&_pragma=journal_size_limit(8388608)", 1); err != nil {
		return err
	}
	if err := db.migrate(); err != nil {
		return err
	}
	if db.writer, err = db.writePool.Conn(context.Background()); err != nil {
		return err
	}
	if db.readPool, err = db.pool("_query_only=on", readers); err != nil {
		return err
	}
	db.writes.prepare, db.prepare = db.writer.PrepareContext, db.readPool.PrepareContext
	return nil
}

func (db *DB) pool(options string, size int) (*sql.DB, error) {
	source := url.URL{Scheme: "file", Path: filepath.Join(db.dir, fileName), RawQuery: "_busy_timeout=30000&" + options}
	pool, err := sql.Open("sqlite", source.String())
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(size)
	pool.SetMaxIdleConns(size)
	return pool, nil
}

// Dir is the data folder.
func (db *DB) Dir() string { return db.dir }

// Close waits for the write in progress. Later calls fail.
func (db *DB) Close() (err error) {
	<-db.turn
	defer func() { db.turn <- struct{}{} }()
	if db.readPool != nil {
		db.close()
		err = db.readPool.Close()
	}
	if db.writer != nil {
		db.writes.close()
		err = errors.Join(err, db.writer.Close())
	}
	if db.writePool != nil {
		err = errors.Join(err, db.writePool.Close())
	}
	return err
}
