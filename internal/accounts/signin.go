package accounts

import (
	"time"

	"errand/internal/store"
	"errand/internal/vault"
)

// A SignIn is a link that a person has been given and has not finished with.
type SignIn struct {
	State    string
	Service  string
	Person   int64
	Holder   string // that person's name
	Verifier string
	Redirect string
	Expires  time.Time

	sealed []byte
}

const selectSignIns = `SELECT s.state, s.service, s.person, p.name, s.verifier, s.redirect, s.expires_at
	FROM sign_ins s JOIN people p ON p.id = s.person `

func (s SignIn) label() string { return "sign-in:" + s.State }

// Begin stores a sign-in, and clears away those that have expired.
func Begin(tx *store.Tx, v *vault.Vault, s SignIn) error {
	sealed, err := v.Seal(s.label(), s.Verifier)
	if err != nil {
		return err
	}
	if err := tx.Exec(`DELETE FROM sign_ins WHERE expires_at <= $1`, store.Now()); err != nil {
		return err
	}
	return tx.Exec(`INSERT INTO sign_ins (state, service, person, verifier, redirect, expires_at) VALUES ($1, $2, $3, $4, $5, $6)`,
		s.State, s.Service, s.Person, sealed, s.Redirect, s.Expires.UnixMilli())
}

// Pending finds a sign-in that is neither spent nor expired.
func Pending(q store.Querier, v *vault.Vault, service, state string) (SignIn, bool, error) {
	return findSignIn(q, v, selectSignIns+`WHERE s.service = $1 AND s.state = $2 AND s.expires_at > $3`, service, state, store.Now())
}

// Latest finds the sign-in of a person that expires last.
func Latest(q store.Querier, v *vault.Vault, service string, person int64) (SignIn, bool, error) {
	return findSignIn(q, v, selectSignIns+`WHERE s.service = $1 AND s.person = $2 ORDER BY s.expires_at DESC LIMIT 1`, service, person)
}

func findSignIn(q store.Querier, v *vault.Vault, query string, args ...any) (SignIn, bool, error) {
	s, found, err := store.One(q, func(s *SignIn) []any {
		return []any{&s.State, &s.Service, &s.Person, &s.Holder, &s.sealed, &s.Redirect, store.Time(&s.Expires)}
	}, query, args...)
	if found {
		s.Verifier, err = v.Open(s.label(), s.sealed)
	}
	return s, found && err == nil, err
}

// Spend ends a sign-in. For the one caller who did, it returns whose it is by now; for any other, 0.
func Spend(tx *store.Tx, s SignIn) (person int64, err error) {
	return store.Value[int64](tx, `DELETE FROM sign_ins WHERE state = $1 RETURNING person`, s.State)
}
