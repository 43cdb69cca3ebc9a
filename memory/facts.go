package memory

import (
	"fmt"
	"time"
	"unicode/utf8"

	"errand/internal/fulltext"
	"errand/internal/store"
	"errand/internal/text"
	"errand/skills"
)

// MaxFactLength is in characters.
const MaxFactLength = 2000

// A Fact is one remembered statement.
type Fact struct {
	ID    int64
	Scope Scope
	Text  string
	At    time.Time
}

// String is how the model sees the fact.
func (f Fact) String() string { return fmt.Sprintf("#%d (%s) %s", f.ID, f.Scope.Label(), f.Text) }

const selectFacts = `SELECT f.id, f.scope, f.text, f.at FROM facts f `

func factFields(f *Fact) []any { return []any{&f.ID, &f.Scope, &f.Text, store.Time(&f.At)} }

// Clean returns a statement as it would be stored.
func Clean(statement string) (string, error) {
	statement = text.Line(statement)
	if statement == "" {
		return "", &skills.Problem{What: "The fact is empty.", Fix: "Say what to remember."}
	}
	if utf8.RuneCountInString(statement) > MaxFactLength {
		return "", &skills.Problem{What: fmt.Sprintf("A fact can have at most %d characters.", MaxFactLength), Fix: "Split it into several."}
	}
	return statement, nil
}

// Add stores a fact, for the whole team if team is set. One that is there already is not stored again.
func (v View) Add(tx *store.Tx, statement string, team bool) (Fact, error) {
	statement, err := Clean(statement)
	if err != nil {
		return Fact{}, err
	}
	fact := Fact{Scope: v.ScopeFor(team), Text: statement, At: time.Now()}
	fact.ID, err = store.Value[int64](tx, `
		INSERT INTO facts (agent, scope, text, author, at) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (agent, scope, text) DO UPDATE SET at = $5 RETURNING id`, v.agent, fact.Scope, fact.Text, v.person, store.Now())
	if err != nil {
		return fact, err
	}
	return fact, index(tx, fact)
}

func index(tx *store.Tx, fact Fact) error {
	return tx.Exec(`INSERT OR REPLACE INTO facts_search (rowid, scope, terms) VALUES ($1, $2, $3)`, fact.ID, fact.Scope, fulltext.Terms(fact.Text))
}

// Get returns a fact in view. One out of view looks like one that does not exist.
func (v View) Get(q store.Querier, id int64) (Fact, error) {
	fact, found, err := v.get(q, id)
	if err == nil && !found {
		err = &skills.Problem{What: fmt.Sprintf("There is no fact #%d here.", id), Fix: "List the facts to see their numbers."}
	}
	return fact, err
}

func (v View) get(q store.Querier, id int64) (Fact, bool, error) {
	return store.One(q, factFields, selectFacts+`WHERE id = $1 AND agent = $2 AND scope IN ($3, $4)`, id, v.agent, v.own, Team)
}

// Update rewords a fact in view. It keeps its number and scope.
func (v View) Update(tx *store.Tx, id int64, statement string) (Fact, error) {
	fact, err := v.Get(tx, id)
	if err != nil {
		return fact, err
	}
	if fact.Text, err = Clean(statement); err != nil {
		return fact, err
	}
	twin, err := store.Value[int64](tx, `SELECT id FROM facts WHERE agent = $1 AND scope = $2 AND text = $3 AND id <> $4`, v.agent, fact.Scope, fact.Text, id)
	if err != nil {
		return fact, err
	}
	if err := remove(tx, twin); err != nil {
		return fact, err
	}
	if err := tx.Exec(`UPDATE facts SET text = $1, author = $2, at = $3 WHERE id = $4`, fact.Text, v.person, store.Now(), id); err != nil {
		return fact, err
	}
	return fact, index(tx, fact)
}

// Forget removes a fact in view, and returns it.
func (v View) Forget(tx *store.Tx, id int64) (Fact, error) {
	fact, err := v.Get(tx, id)
	if err != nil {
		return fact, err
	}
	return fact, remove(tx, id)
}

func remove(tx *store.Tx, id int64) error {
	if found, err := tx.Change(`DELETE FROM facts WHERE id = $1`, id); !found {
		return err
	}
	return tx.Exec(`DELETE FROM facts_search WHERE rowid = $1`, id)
}

// Move gives one person's facts and documents to another, when their accounts are linked.
func Move(tx *store.Tx, from, to int64) error {
	type owned struct {
		id          int64
		agent, text string
	}
	facts, err := store.All(tx, func(f *owned) []any { return []any{&f.id, &f.agent, &f.text} },
		`SELECT id, agent, text FROM facts WHERE scope = $1 ORDER BY id`, personal(from))
	if err != nil {
		return err
	}
	for _, fact := range facts {
		if _, err := (View{agent: fact.agent, own: personal(to), person: to}).Add(tx, fact.text, false); err != nil {
			return err
		}
		if err := remove(tx, fact.id); err != nil {
			return err
		}
	}
	return moveDocuments(tx, personal(from), personal(to))
}
