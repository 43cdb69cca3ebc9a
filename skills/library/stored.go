package library

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"errand/internal/store"
)

// A record is a row of the skills table.
type record struct {
	Entry
	id, bundle string
}

func records(q store.Querier) ([]record, error) {
	return store.All(q, func(r *record) []any {
		return []any{&r.id, &r.bundle, &r.place, &r.Hash, &r.Source, &r.origin.location, &r.origin.guarded, &r.Author, &r.Provenance, store.Time(&r.ImportedAt)}
	}, `SELECT id, bundle, path, hash, source, location, guarded, author, provenance, imported_at FROM skills ORDER BY id`)
}

// loadStored reads the imported skills and all choices, parsing only the manifests that it has not seen.
func (l *Library) loadStored() error {
	rows, err := records(l.host.DB)
	if err != nil {
		return err
	}
	chosen, err := l.loadChoices()
	if err != nil {
		return err
	}
	known, trees := map[string]*Entry{}, map[string]*tree{}
	if l.imported != nil {
		for _, e := range l.imported.entries {
			known[e.ID], trees[e.tree.bundle] = e, e.tree
		}
	}
	imported := &shelf{}
	for _, row := range rows {
		if trees[row.bundle] == nil {
			if trees[row.bundle], err = l.loadBundle(row.bundle); err != nil {
				return err
			}
		}
		e := row.Entry
		e.tree, e.home, e.Imported = trees[row.bundle], homeImported, true
		if before := known[row.id]; before != nil && before.tree == e.tree && before.place == e.place {
			e.Package = before.Package
		} else if err := e.parse(); err != nil {
			imported.problems = append(imported.problems, fmt.Sprintf("%s: %v", row.id, err))
			continue
		} else {
			e.ID = row.id
		}
		imported.add(&e)
	}
	l.imported, l.choices = imported, chosen
	return nil
}

func (l *Library) loadBundle(bundle string) (t *tree, err error) {
	t = &tree{bundle: bundle, open: l.openBlob}
	t.files, err = store.All(l.host.DB, func(f *file) []any { return []any{&f.path, &f.hash, &f.size, &f.executable} },
		`SELECT path, hash, size, executable FROM skill_files WHERE bundle = $1`, bundle)
	t.sort()
	return t, err
}

func (l *Library) openBlob(f file) (io.ReadCloser, error) {
	data, found, err := store.One(l.host.DB, store.Column[[]byte], `SELECT data FROM skill_blobs WHERE hash = $1`, f.hash)
	if err == nil && !found {
		err = errors.New("the skill has been replaced or removed")
	}
	return io.NopCloser(bytes.NewReader(data)), err
}

func storeBundle(tx *store.Tx, files []file, contents map[string][]byte) (bundle string, err error) {
	bundle = fingerprint(files)
	for _, f := range files {
		if err := tx.Exec(`INSERT INTO skill_blobs (hash, data) VALUES ($1, $2) ON CONFLICT DO NOTHING`, f.hash, contents[f.hash]); err != nil {
			return "", err
		}
		if err := tx.Exec(`INSERT INTO skill_files (bundle, path, hash, size, executable) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
			bundle, f.path, f.hash, f.size, f.executable); err != nil {
			return "", err
		}
	}
	return bundle, nil
}

// sweep deletes the files of the imports that have no skill left.
func sweep(tx *store.Tx) error {
	swept, err := tx.Change(`DELETE FROM skill_files WHERE bundle NOT IN (SELECT bundle FROM skills)`)
	if !swept {
		return err
	}
	return tx.Exec(`DELETE FROM skill_blobs WHERE hash NOT IN (SELECT hash FROM skill_files)`)
}
