package accounts

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"errand/internal/store"
	"errand/internal/text"
	"errand/skills"
)

// Me names the asker's own account.
const Me = "me"

// ErrNone says that the asker, in a direct chat, must connect an account first.
var ErrNone = errors.New("no account is connected")

// A Choice is the account for a call.
type Choice struct {
	Account
	Shared bool
}

// Choose picks the account for a call. In a direct chat that is the named one, or else the asker's
// first, or else one shared with them. In a room it is one shared with that room, or else ErrPersonal.
// unstored are accounts of the asker's that need no sign-in, and rank after those that they connected.
func Choose(q store.Querier, service string, call *skills.Call, named string, unstored ...Account) (Choice, error) {
	mine, borrowed, err := usable(q, call)
	if err != nil {
		return Choice{}, err
	}
	if call.Room.Direct {
		mine = append(mine, unstored...)
	}
	named = strings.TrimSpace(named)
	wantsOwn := strings.EqualFold(named, Me)
	var choices []string
	for i, a := range append(mine, borrowed...) {
		if a.Service != service {
			continue
		}
		isOwn := i < len(mine)
		if named == "" || a.answersTo(named) || wantsOwn && isOwn {
			return Choice{a, !isOwn}, nil
		}
		if !slices.Contains(choices, a.Name) {
			choices = append(choices, a.Name)
		}
	}
	switch {
	case !call.Room.Direct:
		// Also for an unknown name: any other answer would tell the room which names are the asker's.
		return Choice{}, skills.ErrPersonal
	case wantsOwn || len(choices) == 0:
		return Choice{}, ErrNone
	}
	return Choice{}, &skills.Problem{
		What: fmt.Sprintf("There is no account %s here.", quote(named)),
		Fix:  fmt.Sprintf("Use one of these, or leave the account out: %s.", strings.Join(choices, ", ")),
	}
}

func usable(q store.Querier, call *skills.Call) (mine, borrowed []Account, err error) {
	with := Target{Room: call.Room.ID}
	if call.Room.Direct {
		with = Target{Person: call.Asker.ID}
		if mine, err = own(q, call.Asker.ID); err != nil {
			return nil, nil, err
		}
	}
	borrowed, err = store.All(q, accountFields,
		selectAccounts+`JOIN account_shares s ON s.account = a.id WHERE s.person = $1 AND s.room = $2`+inOrder, with.Person, with.Room)
	return mine, borrowed, err
}

func (a Account) answersTo(name string) bool {
	return strings.EqualFold(name, a.Name) || strings.EqualFold(name, a.Service+":"+a.Name)
}

func quote(name string) string { return strconv.Quote(text.Clip(name, 100)) }
