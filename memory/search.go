package memory

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"errand/internal/fulltext"
	"errand/internal/store"
)

const (
	sampledFacts  = 64
	factsPerWord  = 128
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

// Search returns the facts in view that share words with question, best first. A fact scores by the
// rarity of those words. Only the newest facts with each word are read, so the time does not grow with the view.
func (v View) Search(q store.Querier, question string, limit int) (facts []Fact, err error) {
	depth, scores := max(factsPerWord, limit), map[int64]float64{}
	// The scope as a term saves reading others' facts, but costs a walk through all of one's own.
	own, err := store.Value[int](q, `SELECT COUNT(*) FROM (SELECT agent, scope FROM facts ORDER BY id DESC LIMIT $4) newest
		WHERE agent = $1 AND scope IN ($2, $3)`, v.agent, v.own, Team, sampledFacts)
	if err != nil {
		return nil, err
	}
	credit := func(terms string) (common bool, err error) {
		match := "terms:(" + terms + ")"
		if own < sampledFacts/4 {
			match = fulltext.InScopes(terms, string(v.own), string(Team))
		}
		ids, err := store.All(q, store.Column[int64], `SELECT s.rowid FROM facts_search s CROSS JOIN facts f ON f.id = s.rowid
			WHERE facts_search MATCH $4 AND f.agent = $1 AND f.scope IN ($2, $3) ORDER BY s.rowid DESC LIMIT $5`, v.agent, v.own, Team, match, depth)
		for _, id := range ids {
			scores[id] += math.Log(2 * float64(depth) / float64(len(ids)))
		}
		return len(ids) == depth, err
	}
	previous := ""
	for _, phrase := range fulltext.Phrases(question) {
		common, err := credit(phrase)
		// Two common words together can still single out an old fact.
		if common && previous != "" && err == nil {
			_, err = credit(previous + " AND " + phrase)
		}
		if err != nil {
			return nil, err
		}
		if common {
			previous = phrase
		}
	}
	best := slices.SortedFunc(maps.Keys(scores), func(a, b int64) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(b, a)) })
	for _, id := range best[:min(len(best), limit)] {
		fact, found, err := v.get(q, id)
		if err != nil {
			return nil, err
		}
		if found {
			facts = append(facts, fact)
		}
	}
	return facts, nil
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
