package memory

import (
	"fmt"
	"strings"
	"testing"

	"errand/internal/store"
	"errand/internal/store/storetest"
	"errand/skills"
)

func direct(person int64) View {
	return ViewOf(&skills.Call{Agent: "a", Asker: skills.Person{ID: person}, Room: skills.Room{ID: 1, Direct: true}})
}

func add(t testing.TB, db *store.DB, view View, statements ...string) {
	storetest.Write(t, db, func(tx *store.Tx) error {
		for _, statement := range statements {
			if _, err := view.Add(tx, statement, false); err != nil {
				return err
			}
		}
		return nil
	})
}

func TestSearchFindsTheBestFactFirst(t *testing.T) {
	db, view := storetest.Open(t), direct(1)
	add(t, db, view, "The café opens at nine", "Ana is running the Berlin office", "The Paris office has a café", "会议室在三楼", "Пароль от wifi у Ивана", "Ο καφές")
	for question, want := range map[string]int64{
		"when does the CAFE open?": 1, "who runs things?": 2, "paris cafe": 3, "会议室在哪里": 4, "где пароль": 5, "ΚΑΦΕΣ": 6,
		`berlin" OR scope:team NEAR(* -`: 2, "what is it?": 0, "": 0, `"*^`: 0,
	} {
		facts, err := view.Search(db, question, 5)
		if got := append(facts, Fact{})[0].ID; got != want || err != nil {
			t.Errorf("%q found %v, %v", question, facts, err)
		}
	}
}

func TestAViewSeesNoOtherScopeOrAgent(t *testing.T) {
	db := storetest.Open(t)
	add(t, db, direct(1), "secret plan")
	room := ViewOf(&skills.Call{Agent: "a", Asker: skills.Person{ID: 1}, Room: skills.Room{ID: 1}})
	otherAgent := direct(1)
	otherAgent.agent = "b"
	for _, view := range []View{direct(2), direct(11), room, otherAgent} {
		found, _ := view.Search(db, "secret p1", 5)
		listed, _ := view.List(db, 0, 5)
		err := db.Write(func(tx *store.Tx) error { _, err := view.Update(tx, 1, "changed"); return err })
		if len(found)+len(listed) > 0 || err == nil {
			t.Errorf("%+v reached the fact: %v %v %v", view, found, listed, err)
		}
	}
}

func TestChangesReachTheIndex(t *testing.T) {
	db, view := storetest.Open(t), direct(1)
	add(t, db, view, "likes tea", "likes  tea\n", "likes cake", "likes figs")
	facts, _ := view.List(db, 0, 9)
	storetest.Write(t, db, func(tx *store.Tx) error {
		if _, err := view.Update(tx, facts[2].ID, "likes cake"); err != nil {
			return err
		}
		_, err := view.Forget(tx, facts[0].ID)
		return err
	})
	gone, _ := view.Search(db, "tea figs", 9)
	if left, _ := view.Search(db, "likes", 9); len(facts) != 3 || len(gone) != 0 || len(left) != 1 || left[0].ID != 1 {
		t.Fatalf("had %v, then found %v and %v", facts, gone, left)
	}
}

func TestRecallIsBoundedAndStartsWithMatches(t *testing.T) {
	db, view := storetest.Open(t), direct(1)
	add(t, db, view, "The dog is called Biscuit")
	for i := range 200 {
		add(t, db, view, fmt.Sprint("Invoice ", i, " is paid"))
	}
	never := func(Fact) bool { return false }
	later, _ := view.Recall(db, "my dog?", false, never)
	opening, _ := view.Recall(db, "my dog?", true, never)
	if len(later) != 1 || len(opening) != 1+openingFacts || opening[0].ID != 1 {
		t.Fatalf("got %v, and %v for a new context", later, opening)
	}
}

func TestAnOverlongFactIsRefused(t *testing.T) {
	if _, err := Clean(strings.Repeat("é", MaxFactLength+1)); err == nil {
		t.Fatal("no error")
	}
}

func TestAnOldFactIsFoundByTwoCommonWords(t *testing.T) {
	db, view := storetest.Open(t), direct(1)
	statements := []string{"Kim has a birthday in May"}
	for i := range 2 * factsPerWord {
		statements = append(statements, fmt.Sprint("Kim owns ticket ", i), fmt.Sprint("Guest ", i, " has a birthday"))
	}
	add(t, db, view, statements...)
	if facts, err := view.Search(db, "When is Kim's birthday?", 3); err != nil || facts[0].Text != statements[0] {
		t.Fatalf("got %v, %v", facts, err)
	}
}
