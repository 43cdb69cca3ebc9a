// Package people knows who may use the bot, and which accounts in the chat apps are one person.
package people

import (
	"cmp"
	"slices"
	"time"

	"errand/gateways"
	"errand/internal/store"
	"errand/skills"
)

// Role is what someone may do.
type Role int

const (
	Stranger Role = iota
	Member
	Owner
)

func (r Role) String() string { return [...]string{"not admitted", "member", "owner"}[r] }

const (
	// Terminal is the gateway of whoever runs `bot` itself. Everyone there is admitted.
	Terminal = "terminal"
	// Operator is the terminal's user when no name is given. They are the first owner.
	Operator = "operator"
	// Workspace in an allow list admits the workspace's full members.
	Workspace = "workspace"

	// membershipLife bounds how long someone who has left the workspace keeps access through a linked account.
	membershipLife = 7 * 24 * time.Hour
)

// Access is what the config grants on one gateway.
type Access struct {
	Gateway string
	Owners  []string
	Allow   []string
}

// An Account is a user of one app.
type Account struct {
	Gateway string
	User    string
}

func (a Account) String() string { return a.Gateway + ":" + a.User }

func accountFields(a *Account) []any { return []any{&a.Gateway, &a.User} }

// An identity is a stored Account.
type identity struct {
	Account
	person   int64
	name     string
	zone     string
	granted  Role
	memberAt time.Time
}

const identityColumns = `i.gateway, i.user_id, i.person, i.name, i.zone, i.role, i.member_at`

func identityFields(i *identity) []any {
	return []any{&i.Gateway, &i.User, &i.person, &i.name, &i.zone, &i.granted, store.Time(&i.memberAt)}
}

// A Directory joins the config's access lists with what is stored. The lists are never stored,
// so taking someone off the config takes their access away.
type Directory struct {
	access []Access
	zone   *time.Location
}

// NewDirectory takes the lists in the order that decides who is the first owner, and the default zone.
func NewDirectory(access []Access, zone *time.Location) *Directory {
	return &Directory{access: access, zone: zone}
}

func (d *Directory) role(i identity) Role {
	role := i.granted
	if i.Gateway == Terminal && i.User != Operator {
		return Member
	}
	for _, list := range d.access {
		switch {
		case list.Gateway != i.Gateway:
		case slices.Contains(list.Owners, i.User):
			return Owner
		case slices.Contains(list.Allow, i.User), time.Since(i.memberAt) < membershipLife && slices.Contains(list.Allow, Workspace):
			role = max(role, Member)
		}
	}
	return role
}

// A profile is one identity with its person.
type profile struct {
	identity
	personName string
	personZone string
}

const selectProfiles = `SELECT ` + identityColumns + `, p.name, p.zone FROM identities i JOIN people p ON p.id = i.person `

func profileFields(p *profile) []any {
	return append(identityFields(&p.identity), &p.personName, &p.personZone)
}

// Find returns the person behind an account, with the highest role of all their accounts.
func (d *Directory) Find(q store.Querier, account Account) (skills.Person, Role, error) {
	profiles, err := store.All(q, profileFields,
		selectProfiles+`WHERE i.person = (SELECT person FROM identities WHERE gateway = $1 AND user_id = $2)`, account.Gateway, account.User)
	if len(profiles) == 0 {
		return skills.Person{}, Stranger, err
	}
	person, role := d.merge(profiles)
	if account == (Account{Terminal, Operator}) {
		person.Owner, role = true, Owner
	}
	return person, role, nil
}

func (d *Directory) merge(profiles []profile) (skills.Person, Role) {
	person := skills.Person{ID: profiles[0].person, Name: profiles[0].personName, Zone: d.zone, Accounts: map[string]string{}}
	role, zone := Stranger, profiles[0].personZone
	for _, p := range profiles {
		person.Accounts[p.Gateway] = p.User
		role, zone = max(role, d.role(p.identity)), cmp.Or(zone, p.zone)
	}
	if zone != "" {
		if location, err := time.LoadLocation(zone); err == nil {
			person.Zone = location
		}
	}
	person.Owner = role == Owner
	return person, role
}

// Note records what an event tells about its sender, and reports whether they are admitted.
// Nothing is stored about a stranger.
func (d *Directory) Note(tx *store.Tx, gateway string, from gateways.Sender) (admitted bool, err error) {
	account := Account{gateway, from.ID}
	if from.ID == "" {
		return false, nil
	}
	if account == (Account{Terminal, Operator}) {
		return true, d.seatOperator(tx)
	}
	stored, known, err := load(tx, account)
	if err != nil {
		return false, err
	}
	seen := stored
	seen.Account, seen.name, seen.zone = account, cmp.Or(from.Name, stored.name), cmp.Or(from.Zone, stored.zone)
	if !from.Member {
		seen.memberAt = time.UnixMilli(0)
	} else if time.Since(seen.memberAt) > time.Hour {
		seen.memberAt = time.Now()
	}
	admitted = d.role(seen) != Stranger
	switch {
	case !known && !admitted:
		return false, nil
	case !known:
		_, err = d.create(tx, seen)
	case seen != stored:
		err = save(tx, seen)
	}
	if admitted || err != nil {
		return admitted, err
	}
	_, role, err := d.Find(tx, account)
	return role != Stranger, err
}

// Introduce is Note for someone whom the config names before they have written.
func (d *Directory) Introduce(tx *store.Tx, account Account) (admitted bool, err error) {
	if person, role, err := d.Find(tx, account); person.ID != 0 || err != nil {
		return role != Stranger, err
	}
	return d.Note(tx, account.Gateway, gateways.Sender{ID: account.User})
}

func load(q store.Querier, account Account) (identity, bool, error) {
	return store.One(q, identityFields, `SELECT `+identityColumns+` FROM identities i WHERE gateway = $1 AND user_id = $2`, account.Gateway, account.User)
}

// create stores a new identity as a new person. The first owner instead becomes the person
// who has used the terminal so far, and so keeps what they told the bot there.
func (d *Directory) create(tx *store.Tx, i identity) (person int64, err error) {
	if d.role(i) == Owner {
		if first, found, err := d.firstOwner(tx); err != nil {
			return 0, err
		} else if !found || first == i.Account {
			if i.person, err = loneOperator(tx); err != nil {
				return 0, err
			}
		}
	}
	if i.person == 0 {
		if i.person, err = store.Value[int64](tx, `INSERT INTO people (name) VALUES ($1) RETURNING id`, cmp.Or(i.name, i.User)); err != nil {
			return 0, err
		}
		return i.person, saveIdentity(tx, i)
	}
	return i.person, save(tx, i)
}

// save stores an identity, and names its person after it.
func save(tx *store.Tx, i identity) error {
	if err := tx.Exec(`UPDATE people SET name = $1 WHERE id = $2 AND $1 <> ''`, i.name, i.person); err != nil {
		return err
	}
	return saveIdentity(tx, i)
}

func saveIdentity(tx *store.Tx, i identity) error {
	return tx.Exec(`
		INSERT INTO identities (gateway, user_id, person, name, zone, role, member_at) VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (gateway, user_id) DO UPDATE SET person = $3, name = $4, zone = $5, role = $6, member_at = $7`,
		i.Gateway, i.User, i.person, i.name, i.zone, i.granted, max(0, i.memberAt.UnixMilli()))
}
