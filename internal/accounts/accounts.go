// Package accounts stores people's logins to outside services, their sign-ins in progress,
// and who else may use them. It chooses the account for a call.
package accounts

import (
	"time"

	"errand/internal/store"
	"errand/internal/vault"
)

// An Account is one person's login to a service.
type Account struct {
	ID      int64
	Service string
	Person  int64
	Holder  string // that person's name
	Name    string
	Sealed  []byte // empty where the config holds the secret
	Origin  string // a hash of the config's secret, if the account came from there
	Scopes  []string
	Version int64 // rises with each Save
	DiedAt  time.Time
}

const selectAccounts = `SELECT a.id, a.service, a.person, p.name, a.name, a.secret, a.origin, a.scopes, a.version, a.died_at
	FROM accounts a JOIN people p ON p.id = a.person `

// inOrder puts first the account that was connected first. One that only the config can revive goes last.
const inOrder = ` ORDER BY a.died_at > 0 AND a.secret IS NULL, a.id`

func accountFields(a *Account) []any {
	return []any{&a.ID, &a.Service, &a.Person, &a.Holder, &a.Name, &a.Sealed, &a.Origin, store.JSON(&a.Scopes), &a.Version, store.Time(&a.DiedAt)}
}

// Dead reports whether the account must be connected again.
func (a Account) Dead() bool { return a.DiedAt.UnixMilli() > 0 }

// label leaves out the person, whom Move may change.
func (a Account) label() string { return "account:" + a.Service + ":" + a.Name }

// Seal sets the secret of an account that has its Service and Name.
func (a *Account) Seal(v *vault.Vault, secret string) (err error) {
	a.Sealed, err = v.Seal(a.label(), secret)
	return err
}

// Secret opens what Seal set.
func (a Account) Secret(v *vault.Vault) (string, error) { return v.Open(a.label(), a.Sealed) }

// Get finds an account by its id.
func Get(q store.Querier, id int64) (Account, bool, error) {
	return store.One(q, accountFields, selectAccounts+`WHERE a.id = $1`, id)
}

// Named finds one of a person's own accounts.
func Named(q store.Querier, service string, person int64, name string) (Account, bool, error) {
	return store.One(q, accountFields, selectAccounts+`WHERE a.person = $1 AND a.service = $2 AND a.name = $3`, person, service, name)
}

// All returns everyone's accounts at a service.
func All(q store.Querier, service string) ([]Account, error) {
	return store.All(q, accountFields, selectAccounts+`WHERE a.service = $1`+inOrder, service)
}

// Configured returns the accounts that came from the config.
func Configured(q store.Querier, service string) ([]Account, error) {
	return store.All(q, accountFields, selectAccounts+`WHERE a.service = $1 AND a.origin <> ''`, service)
}

func own(q store.Querier, person int64) ([]Account, error) {
	return store.All(q, accountFields, selectAccounts+`WHERE a.person = $1`+inOrder, person)
}

// Save stores an account as alive. One that the person has by this name keeps its id and its shares.
func Save(tx *store.Tx, a Account) error {
	var secret any // NULL
	if len(a.Sealed) > 0 {
		secret = a.Sealed
	}
	return tx.Exec(`
		INSERT INTO accounts (service, person, name, secret, origin, scopes) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (person, service, name) DO UPDATE SET secret = $4, origin = $5, scopes = $6, died_at = 0, version = accounts.version + 1`,
		a.Service, a.Person, a.Name, secret, a.Origin, store.JSON(a.Scopes))
}

// Kill marks an account as dead, and reports true to the one caller who did.
// It spares an account that has been saved again since a was read.
func Kill(tx *store.Tx, a Account) (bool, error) {
	return tx.Change(`UPDATE accounts SET died_at = $1 WHERE id = $2 AND version = $3 AND died_at = 0`, store.Now(), a.ID, a.Version)
}

// Orphan notes that the config no longer holds an account's secret. Without one of its own the account
// counts as long dead, and keeps its shares for when it is connected again.
func Orphan(tx *store.Tx, a Account) error {
	return tx.Exec(`UPDATE accounts SET origin = '', died_at = CASE WHEN secret IS NULL THEN 1 ELSE died_at END WHERE id = $1 AND origin = $2`, a.ID, a.Origin)
}

// Delete removes an account and its shares.
func Delete(tx *store.Tx, id int64) error { return tx.Exec(`DELETE FROM accounts WHERE id = $1`, id) }
