package routines

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"strings"
	"time"

	"errand/internal/config"
	"errand/internal/store"
)

const minSecretLength = 16

// Config is one entry of the config's routines.
type Config struct {
	Spec `yaml:",inline"`
	// As is its creator, such as slack:U012AB3CD; the first owner if empty.
	As string `yaml:"as"`
	// To is a group, such as slack:C024BE91L; the creator's direct chat if empty.
	To     string `yaml:"to"`
	Secret string `yaml:"secret" secret:"true"` // of a webhook
}

// Validate implements the config's check of this block.
func (c Config) Validate() error {
	if c.Name == "" {
		return &config.KeyError{Key: "name", What: "is missing", Fix: "a routine in the config is known by it"}
	}
	if c.Webhook && len(c.Secret) < minSecretLength {
		return &config.KeyError{Key: "secret", What: "is too short for a webhook", Fix: "give at least 16 random characters"}
	}
	for key, place := range map[string]string{"as": c.As, "to": c.To} {
		if gateway, id, _ := strings.Cut(place, ":"); place != "" && (gateway == "" || id == "") {
			return &config.KeyError{Key: key, What: "lacks its gateway or id", Fix: "write it as slack:C024BE91L"}
		}
	}
	_, err := c.normalise(time.UTC)
	return err
}

// fingerprint changes with all of an entry but its secret.
func (c Config) fingerprint() string {
	spec, _ := json.Marshal(c.Spec) // it holds only text and numbers
	return hash(fmt.Sprintf("%s %q %q", spec, c.As, c.To))
}

// Configure stores a routine of the config. While its entry stays the same, so do its state and next run.
func (s *Scheduler) Configure(c Config, conversation int64, user string, zone *time.Location) error {
	spec, err := c.normalise(zone)
	if err != nil {
		return err
	}
	if len(spec.Tools) == 0 {
		spec.Tools = nil // as it is read back
	}
	return s.DB.Write(func(tx *store.Tx) error {
		r, found, err := store.One(tx, routineFields, selectRoutines+`WHERE r.key = $1`, configKey+c.Name)
		if err == nil && (!found || r.State == Unset || !reflect.DeepEqual(r.Spec, spec) || r.Conversation != conversation || r.Creator.User != user) {
			r.ID, err = s.create(tx, configKey+c.Name, conversation, user, spec)
			slog.Info("a routine of the config is set", "routine", r.ID, "next", spec.nextRuns(s.Now()))
		}
		return cmp.Or(err, tx.Exec(`UPDATE routines SET secret_hash = $1, entry = $2 WHERE id = $3`, hash(c.Secret), c.fingerprint(), r.ID), s.release(tx, r.ID))
	})
}

// Prune ends the routines that have left the config, stops those whose entry has changed, and voids old secrets.
func (s *Scheduler) Prune(configured []Config) error {
	all, err := store.All(s.DB, routineFields, selectRoutines+`WHERE SUBSTR(r.key, 1, LENGTH($1)) = $1`, configKey)
	for _, r := range all {
		at := slices.IndexFunc(configured, func(c Config) bool { return configKey+c.Name == r.Key })
		err = cmp.Or(err, s.DB.Write(func(tx *store.Tx) (err error) {
			if at < 0 {
				// Its name is freed, so that an entry that comes back starts afresh.
				return cmp.Or(halt(tx, r, Deleted), tx.Exec(`UPDATE routines SET key = 'was:' || id WHERE id = $1`, r.ID))
			}
			if configured[at].fingerprint() != r.entry {
				err = setAside(tx, r, Unset)
			}
			return cmp.Or(err, tx.Exec(`UPDATE routines SET secret_hash = $1 WHERE id = $2`, hash(configured[at].Secret), r.ID))
		}))
	}
	return err
}
