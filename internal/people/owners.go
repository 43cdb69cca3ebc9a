package people

import (
	"slices"

	"errand/internal/store"
)

// Owners returns the owners' accounts in the chat apps: the config's, then those that paired.
func (d *Directory) Owners(q store.Querier) ([]Account, error) {
	var owners []Account
	for _, list := range d.access {
		for _, user := range list.Owners {
			owners = append(owners, Account{list.Gateway, user})
		}
	}
	paired, err := store.All(q, accountFields,
		`SELECT gateway, user_id FROM identities WHERE role = $1 ORDER BY owner_rank`, Owner)
	for _, account := range paired {
		if !slices.Contains(owners, account) {
			owners = append(owners, account)
		}
	}
	return owners, err
}

func (d *Directory) firstOwner(q store.Querier) (Account, bool, error) {
	owners, err := d.Owners(q)
	if len(owners) == 0 {
		return Account{}, false, err
	}
	return owners[0], true, err
}

// FirstOwner returns the person whom the terminal's default user stands for, or 0 if they have never written.
func (d *Directory) FirstOwner(q store.Querier) (int64, error) {
	first, found, err := d.firstOwner(q)
	if err != nil {
		return 0, err
	}
	if !found {
		first = Account{Terminal, Operator}
	}
	owner, _, err := load(q, first)
	return owner.person, err
}

// seatOperator makes the terminal's default user the first owner, or a person of their own while there is none.
func (d *Directory) seatOperator(tx *store.Tx) error {
	operator, known, err := load(tx, Account{Terminal, Operator})
	if err != nil {
		return err
	}
	operator.Account = Account{Terminal, Operator}
	first, hasOwner, err := d.firstOwner(tx)
	if err != nil || !hasOwner && known {
		return err
	}
	if !hasOwner {
		_, err := d.create(tx, operator)
		return err
	}
	owner, known, err := load(tx, first)
	if err == nil && !known {
		owner.person, err = d.create(tx, identity{Account: first})
	}
	if err != nil || owner.person == operator.person {
		return err
	}
	// What the last holder of the seat said in the terminal is not the new one's to read.
	err = tx.Exec(`UPDATE chats SET chat = chat || ':' || id, peer = peer || ':' || id WHERE gateway = $1 AND peer = $2`, Terminal, Operator)
	if err != nil {
		return err
	}
	operator.person = owner.person
	return saveIdentity(tx, operator)
}

// loneOperator returns the terminal's default person if they have no account in a chat app, else 0.
func loneOperator(q store.Querier) (int64, error) {
	return store.Value[int64](q, `
		SELECT person FROM identities i WHERE gateway = $1 AND user_id = $2
		AND NOT EXISTS (SELECT 1 FROM identities WHERE person = i.person AND gateway <> $1)`, Terminal, Operator)
}
