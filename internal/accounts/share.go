package accounts

import (
	"errors"
	"fmt"
	"slices"

	"errand/internal/store"
	"errand/skills"
)

// A Target is whom an account is shared with: a person, or a room by its skills.Room.ID.
type Target struct {
	Person, Room int64
	Label        string // how lists show it
}

// Share lets a person use an account in their direct chat, or everyone in a room use it there.
func Share(tx *store.Tx, asker skills.Person, name string, with Target) error {
	account, err := lendable(tx, asker, name, with)
	if err != nil {
		return err
	}
	if with.Person == asker.ID {
		return &skills.Problem{What: account.Name + " is your own account.", Fix: "Name someone else."}
	}
	return tx.Exec(`
		INSERT INTO account_shares (account, person, room, label) VALUES ($1, $2, $3, $4)
		ON CONFLICT (account, person, room) DO UPDATE SET label = $4`, account.ID, with.Person, with.Room, with.Label)
}

// Unshare takes a Share back.
func Unshare(tx *store.Tx, asker skills.Person, name string, with Target) error {
	account, err := lendable(tx, asker, name, with)
	if err != nil {
		return err
	}
	removed, err := tx.Change(`DELETE FROM account_shares WHERE account = $1 AND person = $2 AND room = $3`, account.ID, with.Person, with.Room)
	if err == nil && !removed {
		err = &skills.Problem{What: fmt.Sprintf("%s is not shared with %s.", account.Name, with.Label), Fix: seeList}
	}
	return err
}

const seeList = "Send /accounts in a direct chat to see yours."

// lendable names no other account in its errors, since they may appear in a room.
func lendable(q store.Querier, asker skills.Person, name string, with Target) (Account, error) {
	if (with.Person == 0) == (with.Room == 0) {
		return Account{}, errors.New("a share is with either a person or a room")
	}
	if !asker.Owner {
		return Account{}, &skills.Problem{What: "Only an owner can share an account.", Fix: "Ask an owner to connect and share it."}
	}
	mine, err := own(q, asker.ID)
	if err != nil {
		return Account{}, err
	}
	switch matches := slices.DeleteFunc(mine, func(a Account) bool { return !a.answersTo(name) }); len(matches) {
	case 0:
		return Account{}, &skills.Problem{What: fmt.Sprintf("You have not connected an account named %s.", quote(name)), Fix: seeList}
	case 1:
		return matches[0], nil
	default:
		return Account{}, &skills.Problem{
			What: fmt.Sprintf("You have %s at several services.", quote(name)),
			Fix:  fmt.Sprintf("Say which, as in %s:%s.", matches[0].Service, matches[0].Name),
		}
	}
}

// A Listing is an account as an asker may see it.
type Listing struct {
	Service string
	Name    string
	Own     bool
	Holder  string // who connected it
	Dead    bool
	Shares  []Target // of an own account
}

// List returns the accounts that a call could use: in a direct chat the asker's own and those
// shared with them, in a room only those shared with it.
func List(q store.Querier, call *skills.Call) (list []Listing, err error) {
	mine, borrowed, err := usable(q, call)
	if err != nil {
		return nil, err
	}
	for i, a := range append(mine, borrowed...) {
		listing := Listing{Service: a.Service, Name: a.Name, Own: i < len(mine), Holder: a.Holder, Dead: a.Dead()}
		if listing.Own {
			listing.Shares, err = store.All(q, func(t *Target) []any { return []any{&t.Person, &t.Room, &t.Label} },
				`SELECT person, room, label FROM account_shares WHERE account = $1 ORDER BY room, person`, a.ID)
			if err != nil {
				return nil, err
			}
		}
		list = append(list, listing)
	}
	return list, nil
}
