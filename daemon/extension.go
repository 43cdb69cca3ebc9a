package daemon

import (
	"io/fs"

	"errand/internal/store"
	"errand/skills"
)

// An Extension is what a Go program adds to the bot.
type Extension struct {
	// Name keeps its stored values apart from those of others.
	Name   string
	Skills []skills.Skill
	// Packs hold folders with a SKILL.md, usually through go:embed.
	Packs []fs.FS
	// Init, if set, runs once the database is open. An error stops the start.
	Init func(Values) error
	// Close, if set, runs before the database closes.
	Close func() error
}

// Values is an extension's key-value store, in the bot's database.
type Values struct {
	db        *store.DB
	extension string
}

// Get returns a value, if there is one.
func (v Values) Get(key string) (value string, found bool, err error) {
	return store.One(v.db, store.Column[string], `SELECT value FROM extension_values WHERE extension = $1 AND key = $2`, v.extension, key)
}

// Set returns once the value is on disk.
func (v Values) Set(key, value string) error {
	return v.db.Exec(`INSERT INTO extension_values (extension, key, value) VALUES ($1, $2, $3) ON CONFLICT (extension, key) DO UPDATE SET value = $3`,
		v.extension, key, value)
}

// Delete removes a value, if there is one.
func (v Values) Delete(key string) error {
	return v.db.Exec(`DELETE FROM extension_values WHERE extension = $1 AND key = $2`, v.extension, key)
}

// Keys returns all its keys, in order.
func (v Values) Keys() ([]string, error) {
	return store.All(v.db, store.Column[string], `SELECT key FROM extension_values WHERE extension = $1 ORDER BY key`, v.extension)
}
