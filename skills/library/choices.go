package library

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"errand/internal/store"
	"errand/internal/text"
	"errand/skills/manifest"
)

const maxValue = 64 << 10

type kind string

const (
	kindAgent    kind = "agent" // the value is on or off
	kindSetting  kind = "setting"
	kindVariable kind = "variable" // sealed
	kindHost     kind = "host"
	kindPackage  kind = "package"
	kindLoosened kind = "loosened"

	on, off = "on", "off"
)

// choices are what owners chose for one skill, by kind and name.
type choices map[kind]map[string][]byte

// A holder is whose choices they are.
type holder struct {
	id   string
	home home
}

func (e *Entry) holder() holder { return holder{e.ID, e.home} }

func (h holder) label(variable string) string {
	return fmt.Sprintf("skill/%s/%s/%s", h.home, h.id, variable)
}

func (l *Library) loadChoices() (map[holder]choices, error) {
	type row struct {
		holder
		kind  kind
		name  string
		value []byte
	}
	rows, err := store.All(l.host.DB, func(r *row) []any { return []any{&r.id, &r.home, &r.kind, &r.name, &r.value} },
		`SELECT skill, home, kind, name, value FROM skill_choices`)
	all := map[holder]choices{}
	for _, r := range rows {
		if all[r.holder] == nil {
			all[r.holder] = choices{}
		}
		if all[r.holder][r.kind] == nil {
			all[r.holder][r.kind] = map[string][]byte{}
		}
		all[r.holder][r.kind][r.name] = r.value
	}
	return all, err
}

func (e *Entry) apply(c choices) {
	e.chosen = c
	for _, agent := range sortedKeys(c[kindAgent]) {
		if string(c[kindAgent][agent]) == off {
			e.DisabledFor = append(e.DisabledFor, agent)
		} else {
			e.EnabledFor = append(e.EnabledFor, agent)
		}
	}
	e.Granted, e.Hosts, e.Packages = sortedKeys(c[kindVariable]), sortedKeys(c[kindHost]), sortedKeys(c[kindPackage])
	e.Loosened = len(c[kindLoosened]) > 0
}

// put stores a choice. An empty value takes it back.
func put(tx *store.Tx, h holder, k kind, name string, value []byte) error {
	if len(value) == 0 {
		return tx.Exec(`DELETE FROM skill_choices WHERE skill = $1 AND home = $2 AND kind = $3 AND name = $4`, h.id, h.home, k, name)
	}
	return tx.Exec(`INSERT INTO skill_choices (skill, home, kind, name, value) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (skill, home, kind, name) DO UPDATE SET value = excluded.value`, h.id, h.home, k, name, value)
}

// choose stores one value under each name. It fails if the skill has been replaced since e was read.
func (l *Library) choose(e *Entry, k kind, value []byte, names ...string) error {
	return l.write(func(tx *store.Tx) error {
		hash, err := store.Value[string](tx, `SELECT hash FROM skills WHERE id = $1`, e.ID)
		if err != nil {
			return err
		}
		if e.Imported && hash != e.Hash {
			return problem("Look at it and try again.", "The skill %s has just been replaced or removed.", e.ID)
		}
		for _, name := range names {
			if err := put(tx, e.holder(), k, name, value); err != nil {
				return err
			}
		}
		return nil
	})
}

func (l *Library) mark(id string, k kind, value string, names ...string) error {
	e, err := l.Find(id)
	if err != nil {
		return err
	}
	return l.choose(e, k, []byte(value), names...)
}

// Enable switches a skill on for an agent.
func (l *Library) Enable(id, agent string) error { return l.mark(id, kindAgent, on, agent) }

// Disable switches a skill off for an agent.
func (l *Library) Disable(id, agent string) error { return l.mark(id, kindAgent, off, agent) }

// Loosen says whether commands for this skill may use its hosts and secrets without asking.
func (l *Library) Loosen(id string, loose bool) error {
	if loose {
		return l.mark(id, kindLoosened, on, "")
	}
	return l.mark(id, kindLoosened, "", "")
}

// Grant lets a skill's scripts reach a host.
func (l *Library) Grant(id, written string) error {
	host, err := l.host.ParseHost(written)
	if err != nil {
		return err
	}
	return l.mark(id, kindHost, on, host)
}

// Ungrant takes a host back.
func (l *Library) Ungrant(id, written string) error {
	host, err := l.host.ParseHost(written)
	if err != nil {
		return err
	}
	e, err := l.Find(id)
	if err != nil {
		return err
	}
	if !slices.Contains(e.Hosts, host) {
		return problem("`bot skills info "+e.ID+"` shows its hosts.", "%s has no grant for %s.", e.ID, host)
	}
	return l.choose(e, kindHost, nil, host)
}

var packagePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w@][\w@/.:,<>=!~^*+\[\]-]{0,213}$`) })

// AddPackages records dependencies that a skill did not declare and an owner approved.
func (l *Library) AddPackages(id string, names []string) error {
	for _, name := range names {
		if !packagePattern().MatchString(name) || strings.Contains(name, "://") {
			return problem("Write it as pip or npm knows it.", "%q is not the name of a package.", text.Clip(name, 100))
		}
	}
	return l.mark(id, kindPackage, on, names...)
}

// Set stores a setting, or else a variable, which need not be declared. An empty value unsets it.
func (l *Library) Set(id, key, value string) error {
	e, err := l.Find(id)
	if err != nil {
		return err
	}
	if len(value) > maxValue || strings.ContainsRune(value, 0) {
		return problem("Give text of at most 64 KiB.", "That value cannot be passed to a script.")
	}
	if at := slices.IndexFunc(e.Settings, func(s manifest.Setting) bool { return s.Key == key }); at >= 0 {
		if _, err := e.Settings[at].Parse(value); err != nil && value != "" {
			return err
		}
		return l.choose(e, kindSetting, []byte(value), key)
	}
	if !manifest.IsVariableName(key) {
		// The key is not repeated: it may be a secret typed in the wrong place.
		return problem("`bot skills info "+e.ID+"` shows its settings. A variable's name has letters, digits and underscores.",
			"That is neither a setting of %s nor the name of a variable.", e.ID)
	}
	var sealed []byte
	if value != "" {
		if sealed, err = l.host.Vault.Seal(e.holder().label(key), value); err != nil {
			return err
		}
	}
	return l.choose(e, kindVariable, sealed, key)
}

// setting falls back on the default if an update has made the chosen value wrong.
func (e *Entry) setting(s manifest.Setting) json.RawMessage {
	if typed := e.chosen[kindSetting][s.Key]; typed != nil {
		if value, err := s.Parse(string(typed)); err == nil {
			return value
		}
	}
	return s.Default
}

// Values returns a skill's settings, defaults included, and the variables that were set for it.
func (l *Library) Values(e *Entry) (settingsJSON json.RawMessage, variables map[string]string, err error) {
	settings := map[string]json.RawMessage{}
	for _, s := range e.Settings {
		if value := e.setting(s); value != nil {
			settings[s.Key] = value
		}
	}
	variables = map[string]string{}
	for name, sealed := range e.chosen[kindVariable] {
		if variables[name], err = l.host.Vault.Open(e.holder().label(name), sealed); err != nil {
			return nil, nil, err
		}
	}
	settingsJSON, err = json.Marshal(settings)
	return settingsJSON, variables, err
}
