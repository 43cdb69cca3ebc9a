package routines

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"errand/internal/people"
	"errand/internal/store"
	"errand/internal/text"
	"errand/skills"
)

const (
	// MaxPerPerson bounds the routines of one person in one app.
	MaxPerPerson = 200
	configKey    = "config:"
)

// State says whether a routine runs.
type State string

const (
	Active  State = "active"
	Paused  State = "paused"
	Ended   State = "ended" // a one-off that has run
	Deleted State = "deleted"
	Unset   State = "unset" // its entry in the config has changed, and the new one is not set yet
)

// A Routine is a stored Spec.
type Routine struct {
	Spec
	ID           int64
	Key          string
	Conversation int64
	Chat         int64
	Direct       bool
	Creator      people.Account
	State        State
	Next         time.Time
	Last         time.Time
	LastOutcome  string

	entry      string
	cursor     string
	secretHash string
	failures   int
}

const selectRoutines = `
	SELECT r.spec, r.id, r.key, r.conversation, c.id, c.peer <> '', c.gateway, r.user_id, r.state, r.next_at, r.last_at, r.last_outcome, r.entry, r.cursor, r.secret_hash, r.failures
	FROM routines r JOIN conversations v ON v.id = r.conversation JOIN chats c ON c.id = v.chat `

func routineFields(r *Routine) []any {
	return []any{store.JSON(&r.Spec), &r.ID, &r.Key, &r.Conversation, &r.Chat, &r.Direct, &r.Creator.Gateway, &r.Creator.User, &r.State,
		store.Time(&r.Next), store.Time(&r.Last), &r.LastOutcome, &r.entry, &r.cursor, &r.secretHash, &r.failures}
}

func load(q store.Querier, id int64) (Routine, bool, error) {
	return store.One(q, routineFields, selectRoutines+`WHERE r.id = $1`, id)
}

// All returns the routines that are active or paused.
func All(q store.Querier) ([]Routine, error) {
	return store.All(q, routineFields, selectRoutines+`WHERE r.state IN ('active', 'paused') ORDER BY r.id`)
}

// MadeBy reports whether it is this person's.
func (r Routine) MadeBy(person skills.Person) bool {
	return person.Accounts[r.Creator.Gateway] == r.Creator.User
}

// Status is its trigger, state and next and last run, on one line.
func (r Routine) Status() string {
	parts := []string{r.When()}
	if r.State != Active {
		parts = append(parts, string(r.State))
	} else if r.Cron != "" {
		parts = append(parts, "next "+r.Next.In(r.zone()).Format(shownTime))
	}
	if r.LastOutcome != "" {
		parts = append(parts, "last "+r.Last.In(r.zone()).Format(shownTime)+": "+r.LastOutcome)
	}
	return strings.Join(parts, "; ")
}

func (r Routine) title() string { return fmt.Sprintf("routine %d (%s)", r.ID, r.Name) }

// create stores a routine under its key. One that the key has made before is given this spec.
func (s *Scheduler) create(tx *store.Tx, key string, conversation int64, user string, spec Spec) (id int64, err error) {
	next, err := spec.next(s.Now())
	if err != nil {
		return 0, err
	}
	state := Active
	if spec.timed() && next.IsZero() {
		state = Ended
	}
	tx.After(s.Wake)
	return store.Value[int64](tx, `
		INSERT INTO routines (key, conversation, user_id, spec, state, next_at) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (key) DO UPDATE SET conversation = $2, user_id = $3, spec = $4, state = $5, next_at = $6, failures = 0 RETURNING id`,
		key, conversation, user, store.JSON(spec), state, stored(next))
}

func stored(at time.Time) int64 { return max(0, at.UnixMilli()) }

// Change pauses, resumes, runs or deletes a routine for its creator or an owner. key makes a repeated run one run.
func (s *Scheduler) Change(tx *store.Tx, by skills.Person, action string, id int64, key string) (done string, err error) {
	r, found, err := load(tx, id)
	if !found || r.State != Active && r.State != Paused || !by.Owner && !r.MadeBy(by) {
		return "", cmp.Or(err, wrong(fmt.Sprintf("You have no routine %d.", id), "List the routines to see their numbers."))
	}
	tx.After(s.Wake)
	switch strings.ToLower(action) {
	case "pause":
		// Mail that comes during a pause that someone chose is not wanted later.
		return fmt.Sprintf("Paused routine %d.", id), cmp.Or(halt(tx, r, Paused), tx.Exec(`UPDATE routines SET cursor = '' WHERE id = $1`, id))
	case "delete":
		return fmt.Sprintf("Deleted routine %d.", id), halt(tx, r, Deleted)
	case "resume":
		if r.Cron != "" && r.State == Paused {
			r.Next, _ = r.next(s.Now())
		}
		return fmt.Sprintf("Resumed routine %d.", id), cmp.Or(
			tx.Exec(`UPDATE routines SET state = $1, next_at = $2, failures = 0 WHERE id = $3`, Active, stored(r.Next), id), s.release(tx, id))
	case "run":
		return fmt.Sprintf("Routine %d runs now.", id), s.occur(tx, r, "now:"+key, time.Time{}, "")
	}
	return "", wrong(fmt.Sprintf("%q is no action.", text.Clip(action, 20)), "Use pause, resume, run or delete.")
}
