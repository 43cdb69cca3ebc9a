package store

import (
	"database/sql"
	"errors"
	"fmt"
	"runtime/debug"
)

// A Tx is one caller's part of a commit.
type Tx struct {
	db    *DB
	after []func()
}

type write struct {
	tx   Tx
	do   func(*Tx) error
	err  error
	done chan struct{}
}

// Write runs do in a transaction and returns once that is on disk. Callers that arrive during a
// commit share the next one, and a failure of one undoes only its own writes.
// do holds up all other writers, so it must not wait for anything or call Write.
func (db *DB) Write(do func(*Tx) error) error {
	mine := &write{tx: Tx{db: db}, do: do, done: make(chan struct{})}
	db.queueMu.Lock()
	db.queue = append(db.queue, mine)
	db.queueMu.Unlock()

	select {
	case <-mine.done:
	case <-db.turn:
		db.commitQueue()
		db.turn <- struct{}{}
	}
	if mine.err == nil {
		for _, run := range mine.tx.after {
			run()
		}
	}
	return mine.err
}

// Exec is a Write of one statement.
func (db *DB) Exec(query string, args ...any) error {
	return db.Write(func(tx *Tx) error { return tx.Exec(query, args...) })
}

func (db *DB) commitQueue() {
	db.queueMu.Lock()
	batch := db.queue
	db.queue = nil
	db.queueMu.Unlock()
	if len(batch) == 0 {
		return
	}
	err := db.commit(batch)
	for _, w := range batch {
		if w.err == nil {
			w.err = err
		}
		close(w.done)
	}
}

func (db *DB) commit(batch []*write) (err error) {
	tx := &Tx{db: db}
	if err := tx.Exec("BEGIN IMMEDIATE"); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = tx.Exec("ROLLBACK") // SQLite has done so itself after some errors
		}
	}()
	if len(batch) == 1 {
		if err := batch[0].run(); err != nil {
			return err
		}
		return tx.Exec("COMMIT")
	}
	for _, w := range batch {
		if err := tx.Exec("SAVEPOINT one"); err != nil {
			return err
		}
		if w.err = w.run(); w.err != nil {
			if err := tx.Exec("ROLLBACK TO one"); err != nil {
				return errors.Join(w.err, err)
			}
		}
		if err := tx.Exec("RELEASE one"); err != nil {
			return err
		}
	}
	return tx.Exec("COMMIT")
}

// run turns a panic into an error, since it may be running on another caller's goroutine.
func (w *write) run() (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic in a transaction: %v\n%s", p, debug.Stack())
		}
	}()
	return w.do(&w.tx)
}

func (tx *Tx) statement(query string) (*sql.Stmt, error) { return tx.db.writes.statement(query) }

// Exec runs a statement.
func (tx *Tx) Exec(query string, args ...any) error {
	_, err := tx.Change(query, args...)
	return err
}

// Change runs a statement and reports whether it touched a row.
func (tx *Tx) Change(query string, args ...any) (bool, error) {
	stmt, err := tx.statement(query)
	if err != nil {
		return false, err
	}
	result, err := stmt.Exec(args...)
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}

// After runs f once this transaction is on disk, before Write returns.
func (tx *Tx) After(f func()) { tx.after = append(tx.after, f) }
