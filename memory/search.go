package memory

import (
	"slices"

	"errand/internal/fulltext"
	"errand/internal/store"
)

const (
	recallMatches = 8
	recallBytes   = 2400
	// A preference such as "answer in German" shares no word with the questions that it bears on,
	// so a new context also gets the newest few facts.
	openingFacts = 6
	openingBytes = 400
)

// List returns the facts in view, newest first.
func (v View) List(q store.Querier, offset, limit int) ([]Fact, error) {
	// Each half walks the index and stops early, which one query with IN would not.
	return store.All(q, factFields, `
		SELECT * FROM (`+selectFacts+`WHERE agent = $1 AND scope = $2 ORDER BY id DESC LIMIT $4 + $5) own UNION ALL
		SELECT * FROM (`+selectFacts+`WHERE agent = $1 AND scope = $3 AND $2 <> $3 ORDER BY id DESC LIMIT $4 + $5) team
		ORDER BY id DESC LIMIT $4 OFFSET $5`, v.agent, v.own, Team, limit, offset)
}

// Search returns the facts in view that share words with question, best first.
func (v View) Search(q store.Querier, question string, limit int) ([]Fact, error) {
	match := fulltext.Query(question, string(v.own), string(Team))
	if match == "" {
		return nil, nil
	}
	return store.All(q, factFields, selectFacts+`JOIN facts_search s ON s.rowid = f.id
		WHERE facts_search MATCH $1 AND f.agent = $2 ORDER BY bm25(facts_search, 0, 1), f.id DESC LIMIT $3`, match, v.agent, limit)
}

// Recall picks the facts to show with a message, less those that shown says the model already has.
// opening is set for the first message of a context.
func (v View) Recall(q store.Querier, message string, opening bool, shown func(Fact) bool) ([]Fact, error) {
	return v.recall(q, opening, shown, func() ([]Fact, error) { return v.Search(q, message, recallMatches) })
}

func (v View) recall(q store.Querier, opening bool, shown func(Fact) bool, search func() ([]Fact, error)) ([]Fact, error) {
	newest, err := v.List(q, 0, openingFacts)
	if len(newest) == 0 {
		return nil, err
	}
	matches, err := search()
	var picked []Fact
	pick := func(facts []Fact, budget int) {
		for _, fact := range facts {
			if budget > 0 && !shown(fact) && !slices.Contains(picked, fact) {
				picked, budget = append(picked, fact), budget-len(fact.Text)
			}
		}
	}
	pick(matches, recallBytes)
	if opening {
		pick(slices.DeleteFunc(newest, func(f Fact) bool { return len(f.Text) > openingBytes }), openingBytes)
	}
	return picked, err
}
