package library

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"errand/internal/text"
)

const (
	defaultSource = "github/awesome-copilot"
	catalogLife   = 6 * time.Hour
	maxFound      = 20
)

// Found is a skill that a source offers.
type Found struct {
	ID          string
	Description string
	Source      string // for Stage
}

// Search returns the sources' best matches by id and description.
// If only some sources fail, it returns the matches of the others beside the error.
func (l *Library) Search(ctx context.Context, query string) ([]Found, error) {
	sources := l.config.Sources
	if len(sources) == 0 {
		sources = []string{defaultSource}
	}
	words := strings.FieldsFunc(strings.ToLower(text.Head(query, 1000)), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	var hits []Found
	var failures []error
	scores := map[Found]int{}
	for _, source := range sources {
		catalog, err := l.catalog(ctx, source)
		failures = append(failures, err)
		for _, skill := range catalog {
			if scores[skill] = score(skill, words); scores[skill] > 0 || len(words) == 0 {
				hits = append(hits, skill)
			}
		}
	}
	slices.SortStableFunc(hits, func(a, b Found) int { return cmp.Compare(scores[b], scores[a]) })
	return hits[:min(len(hits), maxFound)], errors.Join(failures...)
}

// score puts matching more of the words before matching them in the id.
func score(skill Found, words []string) (score int) {
	description := strings.ToLower(skill.Description)
	for _, word := range words {
		switch {
		case slices.Contains(strings.Split(skill.ID, "-"), word):
			score += 14
		case strings.Contains(skill.ID, word):
			score += 12
		case strings.Contains(description, word):
			score += 10
		}
	}
	if skill.ID == strings.Join(words, "-") {
		score++
	}
	return score
}

// catalog lists a source's skills from its archive. GitHub's code search needs a token, and
// fetching descriptions one by one would spend an hour's anonymous requests in a few searches.
func (l *Library) catalog(ctx context.Context, source string) (catalog []Found, err error) {
	r, ok := parseRepository(source)
	if !ok {
		return nil, problem("Write it as owner/name.", "%q in skills.sources is not a GitHub repository.", source)
	}
	saved := l.cache("catalogs", fmt.Sprintf("%.32s.json", hashOf([]byte(l.config.APIURL+" "+r.String()))))
	if found, err := os.Stat(saved); err == nil && l.now().Sub(found.ModTime()) < catalogLife {
		if data, err := os.ReadFile(saved); err == nil && json.Unmarshal(data, &catalog) == nil {
			return catalog, nil
		}
	}
	t, err := l.readRepository(ctx, &r)
	if err != nil {
		return nil, err
	}
	for _, place := range t.places() {
		if e := (&Entry{tree: t, place: place}); e.parse() == nil {
			at := repository{r.name, r.ref, strings.TrimPrefix(path.Join(r.path, strings.TrimPrefix(place, rootOf(place))), "/")}
			catalog = append(catalog, Found{ID: e.ID, Description: text.Clip(text.Line(e.Description), 1024), Source: at.String()})
		}
	}
	if data, err := json.Marshal(catalog); err == nil && os.MkdirAll(filepath.Dir(saved), 0o700) == nil {
		_ = os.WriteFile(saved, data, 0o600) // without it, the next search is only slower
	}
	return catalog, nil
}
