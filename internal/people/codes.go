package people

import (
	"crypto/rand"
	"strings"
	"time"

	"errand/internal/store"
)

// Purpose says what a Code does.
type Purpose string

const (
	FirstOwner  Purpose = "first_owner"  // printed by a daemon that has no owner
	InviteOwner Purpose = "invite_owner" // makes whoever sends it an owner
	Invite      Purpose = "invite"       // admits whoever sends it
	Knock       Purpose = "knock"        // names a stranger, for an owner to admit
	Link        Purpose = "link"         // joins the account that sends it to the one that asked for it
)

const (
	codeLength = 10 // 50 bits
	// CodeLife is how long a code works, but for a Link.
	CodeLife = 24 * time.Hour
	// LinkLife is short, since a Link code gives away all that its person has.
	LinkLife = 10 * time.Minute
)

// A Code is a secret that works once.
type Code struct {
	Text    string
	Purpose Purpose
	Account Account // the stranger of a Knock; the asker of a Link
	Name    string
}

const selectCodes = `SELECT code, purpose, gateway, user_id, name FROM codes WHERE expires_at > $1 `

func codeFields(c *Code) []any {
	return []any{&c.Text, &c.Purpose, &c.Account.Gateway, &c.Account.User, &c.Name}
}

// NewCode stores code under a new Text.
func NewCode(tx *store.Tx, code Code) (Code, error) {
	life := CodeLife
	if code.Purpose == Link {
		life = LinkLife
	}
	code.Text = rand.Text()[:codeLength]
	if err := tx.Exec(`DELETE FROM codes WHERE expires_at <= $1`, store.Now()); err != nil {
		return code, err
	}
	return code, tx.Exec(`INSERT INTO codes (code, purpose, gateway, user_id, name, expires_at) VALUES ($1, $2, $3, $4, $5, $6)`,
		code.Text, code.Purpose, code.Account.Gateway, code.Account.User, code.Name, time.Now().Add(life).UnixMilli())
}

// FindCode finds a code as people type it: in any case, and with digits for the letters they resemble.
func FindCode(q store.Querier, typed string) (Code, bool, error) {
	clean := strings.NewReplacer("0", "O", "1", "I", "8", "B", "-", "", " ", "", "`", "").Replace(strings.ToUpper(strings.TrimSpace(typed)))
	return store.One(q, codeFields, selectCodes+`AND code = $2`, store.Now(), clean)
}

// Codes returns those that still work.
func Codes(q store.Querier, purpose Purpose) ([]Code, error) {
	return store.All(q, codeFields, selectCodes+`AND purpose = $2 ORDER BY expires_at`, store.Now(), purpose)
}

// Spend ends a code.
func Spend(tx *store.Tx, code Code) error {
	return tx.Exec(`DELETE FROM codes WHERE code = $1`, code.Text)
}

// FirstOwnerCode ends any earlier such code and, unless there is an owner, returns a new one.
func (d *Directory) FirstOwnerCode(db *store.DB) (text string, err error) {
	err = db.Write(func(tx *store.Tx) error {
		if err := tx.Exec(`DELETE FROM codes WHERE purpose = $1`, FirstOwner); err != nil {
			return err
		}
		if _, found, err := d.firstOwner(tx); found || err != nil {
			return err
		}
		code, err := NewCode(tx, Code{Purpose: FirstOwner})
		text = code.Text
		return err
	})
	return text, err
}
