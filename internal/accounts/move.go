package accounts

import (
	"errors"

	"errand/internal/store"
)

// Move gives one person's accounts, sign-ins and borrowed accounts to another, when the two are linked.
func Move(tx *store.Tx, from, to int64) error {
	if from == to || from == 0 {
		return nil
	}
	moving, err := own(tx, from)
	if err != nil {
		return err
	}
	for _, account := range moving {
		if err := mergeTwin(tx, account, to); err != nil {
			return err
		}
	}
	return errors.Join(
		tx.Exec(`UPDATE accounts SET person = $2 WHERE person = $1`, from, to),
		tx.Exec(`UPDATE sign_ins SET person = $2 WHERE person = $1`, from, to),
		tx.Exec(`
			INSERT INTO account_shares (account, person, room, label)
			SELECT account, $2, 0, label FROM account_shares WHERE person = $1 ON CONFLICT DO NOTHING`, from, to),
		tx.Exec(`DELETE FROM account_shares WHERE person = $1 OR person = $2 AND account IN (SELECT id FROM accounts WHERE person = $2)`, from, to),
	)
}

// mergeTwin leaves one of an account that both have connected: one that works, with the shares of both.
func mergeTwin(tx *store.Tx, dropped Account, to int64) error {
	kept, found, err := Named(tx, dropped.Service, to, dropped.Name)
	if !found {
		return err
	}
	if kept.Dead() && !dropped.Dead() {
		kept, dropped = dropped, kept
	}
	return errors.Join(
		tx.Exec(`
			INSERT INTO account_shares (account, person, room, label)
			SELECT $2, person, room, label FROM account_shares WHERE account = $1 ON CONFLICT DO NOTHING`, dropped.ID, kept.ID),
		Delete(tx, dropped.ID),
	)
}
