package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"
)

// A Querier is the DB, which sees what is committed, or a Tx, which sees its own writes too.
// Queries use $1 placeholders and are prepared once, so their text must not vary with the data.
type Querier interface {
	statement(query string) (*sql.Stmt, error)
}

type statements struct {
	prepare  func(context.Context, string) (*sql.Stmt, error)
	prepared sync.Map
}

func (s *statements) statement(query string) (*sql.Stmt, error) {
	if stmt, ok := s.prepared.Load(query); ok {
		return stmt.(*sql.Stmt), nil
	}
	stmt, err := s.prepare(context.Background(), query)
	if err != nil {
		return nil, err
	}
	first, raced := s.prepared.LoadOrStore(query, stmt)
	if raced {
		_ = stmt.Close()
	}
	return first.(*sql.Stmt), nil
}

func (s *statements) close() {
	for _, stmt := range s.prepared.Range {
		_ = stmt.(*sql.Stmt).Close()
	}
}

// All returns every row. fields points at where each column of a row goes.
func All[T any](q Querier, fields func(*T) []any, query string, args ...any) ([]T, error) {
	stmt, err := q.statement(query)
	if err != nil {
		return nil, err
	}
	rows, err := stmt.Query(args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var row T
		if err := rows.Scan(fields(&row)...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// One returns the first row, if there is one.
func One[T any](q Querier, fields func(*T) []any, query string, args ...any) (row T, found bool, err error) {
	stmt, err := q.statement(query)
	if err != nil {
		return row, false, err
	}
	err = stmt.QueryRow(args...).Scan(fields(&row)...)
	if errors.Is(err, sql.ErrNoRows) {
		return row, false, nil
	}
	return row, err == nil, err
}

// Column is the fields of a row that has one.
func Column[T any](value *T) []any { return []any{value} }

// Value returns the one column of the first row, or its zero value if there is no row.
func Value[T any](q Querier, query string, args ...any) (T, error) {
	value, _, err := One(q, Column[T], query, args...)
	return value, err
}

// JSON stores a value as text, or, given a pointer, scans it.
func JSON(value any) JSONColumn { return JSONColumn{value} }

// A JSONColumn comes from JSON.
type JSONColumn struct{ value any }

func (c JSONColumn) Value() (driver.Value, error) {
	data, err := json.Marshal(c.value)
	return string(data), err
}

func (c JSONColumn) Scan(column any) error {
	text, ok := column.(string)
	if !ok {
		return fmt.Errorf("want JSON text, got %T", column)
	}
	return json.Unmarshal([]byte(text), c.value)
}

// Now is the current time in its stored form.
func Now() int64 { return time.Now().UnixMilli() }

// Time scans a stored time.
func Time(into *time.Time) sql.Scanner { return timeColumn{into} }

type timeColumn struct{ into *time.Time }

func (c timeColumn) Scan(column any) error {
	millis, ok := column.(int64)
	if !ok {
		return fmt.Errorf("want Unix milliseconds, got %T", column)
	}
	*c.into = time.UnixMilli(millis)
	return nil
}
