package library

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"errand/internal/gate"
	"errand/internal/store"
	"errand/skills/manifest"
)

// Options say how to import a batch.
type Options struct {
	Replace    bool
	EnableFor  []string
	Author     string // the agent that wrote the batch, which can replace only what it wrote
	Provenance string // who asked, and where
}

// A Summary says what Import did, by id.
type Summary struct {
	Added     []string
	Replaced  []string
	Unchanged []string
	Kept      []string // differ from what is installed, and Replace was not set
	Refused   []Refusal
	FileTypes map[string]int // of those added and replaced
	Notes     []string
}

// Import stores a batch in one transaction.
func (l *Library) Import(batch *Batch, options Options) (Summary, error) {
	summary := Summary{Refused: slices.Clone(batch.Refused), FileTypes: map[string]int{}}
	err := l.write(func(tx *store.Tx) error {
		rows, err := records(tx)
		if err != nil {
			return err
		}
		installed := map[string]*record{}
		for i := range rows {
			installed[rows[i].id] = &rows[i]
		}
		var taken []Staged
		for _, s := range batch.Skills {
			before := installed[s.ID]
			switch {
			case before == nil:
				summary.Added, taken = append(summary.Added, s.ID), append(taken, s)
			case before.Hash == s.Hash && !s.refresh:
				summary.Unchanged = append(summary.Unchanged, s.ID)
			case !options.Replace:
				summary.Kept = append(summary.Kept, s.ID)
			case options.Author != "" && options.Author != before.Author:
				summary.Refused = append(summary.Refused, Refusal{s.ID, "An agent can update only the skills that it wrote. Choose another name."})
			default:
				summary.Replaced, taken = append(summary.Replaced, s.ID), append(taken, s)
				if err := summary.disinherit(tx, before, batch.origin, options.Author); err != nil {
					return err
				}
			}
		}
		summary.describe(taken)
		if err := batch.store(tx, taken, options); err != nil {
			return err
		}
		for _, id := range slices.Concat(summary.Added, summary.Replaced, summary.Unchanged) {
			for _, agent := range options.EnableFor {
				if err := put(tx, holder{id, homeImported}, kindAgent, agent, []byte(on)); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return Summary{}, err
	}
	return summary, nil
}

// disinherit keeps what was trusted to one publisher from passing to another. An upload's name proves nothing.
func (s *Summary) disinherit(tx *store.Tx, before *record, from origin, author string) error {
	if from.publisher() == before.origin.publisher() && (from.location != "" || author != "") {
		return nil
	}
	lost, err := tx.Change(`DELETE FROM skill_choices WHERE skill = $1 AND home = $2 AND kind <> $3`, before.id, homeImported, kindAgent)
	if lost {
		s.Notes = append(s.Notes, before.id+" comes from another origin now, so its secrets, settings and grants were removed.")
	}
	return cmp.Or(err, gate.RevokeSkill(tx, before.id))
}

func (o origin) publisher() string {
	if r, onGitHub := parseRepository(o.location); onGitHub {
		return strings.ToLower(r.name)
	}
	return o.location
}

func (b *Batch) store(tx *store.Tx, taken []Staged, options Options) error {
	if len(taken) == 0 {
		return nil
	}
	t := taken[0].tree
	bundle := tree{files: slices.Clone(b.shared)}
	places := map[string]bool{}
	for _, s := range taken {
		for _, place := range append([]string{s.place}, s.links...) {
			if !places[place] {
				places[place] = true
				bundle.files = append(bundle.files, t.at(place)...)
			}
		}
	}
	bundle.sort()
	key, err := storeBundle(tx, slices.Compact(bundle.files), t.held)
	if err != nil {
		return err
	}
	for _, s := range taken {
		if err := tx.Exec(`DELETE FROM skills WHERE id = $1`, s.ID); err != nil {
			return err
		}
		if err := tx.Exec(`INSERT INTO skills (id, bundle, path, hash, source, location, guarded, author, provenance, imported_at)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`,
			s.ID, key, s.place, s.Hash, b.Source, b.origin.location, b.origin.guarded, options.Author, cmp.Or(options.Provenance, s.Provenance), store.Now()); err != nil {
			return err
		}
	}
	return sweep(tx)
}

// Remove deletes an imported skill with everything that was chosen for it.
func (l *Library) Remove(name string) error {
	id, removed := manifest.ID(name), false
	err := l.write(func(tx *store.Tx) (err error) {
		if removed, err = tx.Change(`DELETE FROM skills WHERE id = $1`, id); !removed {
			return err
		}
		if err := tx.Exec(`DELETE FROM skill_choices WHERE skill = $1 AND home = $2`, id, homeImported); err != nil {
			return err
		}
		return cmp.Or(gate.RevokeSkill(tx, id), sweep(tx))
	})
	if err != nil {
		return err
	}
	if removed {
		return os.RemoveAll(l.cache("skills", id))
	}
	e, err := l.Find(name)
	if err != nil {
		return err
	}
	return problem("Disable it, or list it under skills.exclude.", "%s was not imported: its source is %s.", e.ID, e.Source)
}

func (s *Summary) describe(taken []Staged) {
	for _, skill := range taken {
		for extension, count := range skill.FileTypes {
			s.FileTypes[extension] += count
		}
		if skill.Beside == Builtin {
			s.Notes = append(s.Notes, skill.ID+" takes the place of the built-in skill.")
		} else if skill.Beside != "" {
			s.Notes = append(s.Notes, skill.ID+" is hidden by the skill in "+skill.Beside+".")
		}
	}
	for _, skill := range taken {
		for _, warning := range skill.Warnings {
			s.Notes = append(s.Notes, skill.ID+": "+warning)
		}
	}
}

func (s Summary) String() string {
	var lines, types, refusals []string
	list := func(heading string, items []string, separator string) {
		const most = 20
		if len(items) > most {
			items = append(items[:most:most], fmt.Sprintf("and %d more", len(items)-most))
		}
		if len(items) > 0 {
			lines = append(lines, heading+strings.Join(items, separator))
		}
	}
	ids := func(what string, ids []string) { list(fmt.Sprintf("%s (%d): ", what, len(ids)), ids, ", ") }
	ids("Imported", s.Added)
	ids("Replaced", s.Replaced)
	ids("Already installed", s.Unchanged)
	ids("Not replaced, though the installed version differs", s.Kept)
	extensions := sortedKeys(s.FileTypes)
	slices.SortStableFunc(extensions, func(a, b string) int { return cmp.Compare(s.FileTypes[b], s.FileTypes[a]) })
	for _, extension := range extensions {
		types = append(types, fmt.Sprintf("%d %s", s.FileTypes[extension], extension))
	}
	list("Files: ", types, ", ")
	for _, r := range s.Refused {
		refusals = append(refusals, r.String())
	}
	list(fmt.Sprintf("Refused (%d):\n- ", len(refusals)), refusals, "\n- ")
	list("Notes:\n- ", s.Notes, "\n- ")
	return cmp.Or(strings.Join(lines, "\n"), "Nothing was imported.")
}
