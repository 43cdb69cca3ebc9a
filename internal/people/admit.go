package people

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"errand/internal/store"
	"errand/skills"
)

// Admit grants an account a role. It never lowers one.
func (d *Directory) Admit(tx *store.Tx, account Account, name string, role Role) error {
	i, known, err := load(tx, account)
	if err != nil {
		return err
	}
	promoted := role == Owner && i.granted != Owner
	i.Account, i.name, i.granted = account, cmp.Or(name, i.name), max(role, i.granted)
	if err := tx.Exec(`DELETE FROM codes WHERE purpose = $1 AND gateway = $2 AND user_id = $3`, Knock, account.Gateway, account.User); err != nil {
		return err
	}
	if known {
		err = save(tx, i)
	} else {
		_, err = d.create(tx, i)
	}
	if err != nil || !promoted {
		return err
	}
	return tx.Exec(`UPDATE identities SET owner_rank = (SELECT MAX(owner_rank) + 1 FROM identities) WHERE gateway = $1 AND user_id = $2`, account.Gateway, account.User)
}

// Revoke takes back what pairing granted to any account of this person. Their data stays.
func (d *Directory) Revoke(tx *store.Tx, account Account) error {
	person, _, err := d.Find(tx, account)
	if err != nil {
		return err
	}
	if person.ID == 0 && d.role(identity{Account: account}) == Stranger {
		return &skills.Problem{What: fmt.Sprintf("Nobody has the account %s.", account), Fix: "`bot people` lists the accounts."}
	}
	if err := tx.Exec(`UPDATE identities SET role = $1 WHERE person = $2`, Stranger, person.ID); err != nil {
		return err
	}
	if _, role, err := d.Find(tx, account); err != nil || role == Stranger && person.ID != 0 {
		return err
	}
	return &skills.Problem{
		What: fmt.Sprintf("The config admits %s, or an account linked to it.", account),
		Fix:  "Take them out of owners and allow, then restart the bot.",
	}
}

// ParseAccount reads "telegram:123".
func (d *Directory) ParseAccount(s string) (Account, bool) {
	gateway, user, _ := strings.Cut(strings.TrimSpace(s), ":")
	known := slices.ContainsFunc(d.access, func(list Access) bool { return list.Gateway == gateway })
	return Account{gateway, user}, known && user != ""
}

// Link makes an account part of a person. If it was another person's, all their accounts move,
// and it returns that person, whose data the caller must move too.
func (d *Directory) Link(tx *store.Tx, account Account, name string, to skills.Person) (former int64, err error) {
	from, _, err := d.Find(tx, account)
	if err != nil || from.ID == to.ID {
		return 0, err
	}
	if from.ID == 0 {
		from.Accounts = map[string]string{account.Gateway: account.User}
	}
	for gateway := range from.Accounts {
		if _, taken := to.Accounts[gateway]; taken {
			return 0, &skills.Problem{What: fmt.Sprintf("%s already has an account on %s.", to.Name, gateway), Fix: "A person can link one account for each app."}
		}
	}
	if from.ID == 0 {
		return 0, saveIdentity(tx, identity{Account: account, person: to.ID, name: name})
	}
	if err := tx.Exec(`UPDATE identities SET person = $1 WHERE person = $2`, to.ID, from.ID); err != nil {
		return 0, err
	}
	return from.ID, tx.Exec(`UPDATE people SET zone = (SELECT zone FROM people WHERE id = $2) WHERE id = $1 AND zone = ''`, to.ID, from.ID)
}

// A Listing is one line of `bot people`.
type Listing struct {
	Name     string
	Role     Role
	Accounts []Account
}

// List returns everyone known, then the config's accounts that have not written yet.
func (d *Directory) List(q store.Querier) ([]Listing, error) {
	profiles, err := store.All(q, profileFields, selectProfiles+`ORDER BY i.person, i.gateway`)
	var list []Listing
	stored := map[Account]bool{}
	for at, p := range profiles {
		if at == 0 || p.person != profiles[at-1].person {
			list = append(list, Listing{Name: p.personName})
		}
		last := &list[len(list)-1]
		last.Role, last.Accounts = max(last.Role, d.role(p.identity)), append(last.Accounts, p.Account)
		if p.Account == (Account{Terminal, Operator}) {
			last.Role = Owner
		}
		stored[p.Account] = true
	}
	for _, access := range d.access {
		for _, user := range slices.Concat(access.Owners, access.Allow) {
			if account := (Account{access.Gateway, user}); !stored[account] {
				list, stored[account] = append(list, Listing{Role: d.role(identity{Account: account}), Accounts: []Account{account}}), true
			}
		}
	}
	return list, err
}

// Named finds the one admitted person whom a name, a mention or an account stands for.
func (d *Directory) Named(q store.Querier, who string) (skills.Person, error) {
	profiles, err := store.All(q, profileFields, selectProfiles+`ORDER BY i.person`)
	if err != nil {
		return skills.Person{}, err
	}
	name := strings.TrimPrefix(who, "@")
	var found []skills.Person
	var choices []string
	for _, p := range profiles {
		byID := who == p.String() || who == p.User || strings.HasSuffix(who, "("+p.User+")")
		if !byID && !strings.EqualFold(name, p.name) {
			continue
		}
		person, role, err := d.Find(q, p.Account)
		if err != nil || byID && role != Stranger {
			return person, err
		}
		if role != Stranger && (len(found) == 0 || found[len(found)-1].ID != person.ID) {
			found, choices = append(found, person), append(choices, "`"+p.String()+"`")
		}
	}
	switch len(found) {
	case 0:
		return skills.Person{}, &skills.Problem{What: "I know no admitted person by that name.", Fix: "They must have written to me once; `bot people` lists the accounts."}
	case 1:
		return found[0], nil
	}
	return skills.Person{}, &skills.Problem{What: "Several people have that name.", Fix: "Give one of " + strings.Join(choices, ", ") + "."}
}

// AccountsOf returns a person's accounts in the apps.
func AccountsOf(q store.Querier, person int64) ([]Account, error) {
	return store.All(q, accountFields, `SELECT gateway, user_id FROM identities WHERE person = $1 ORDER BY gateway`, person)
}
