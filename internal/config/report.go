package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const maxShown = 50

// A place is where a value came from: a line of the file, variables, or a line that names variables.
type place struct {
	line      int
	variables []string
}

type mistake struct {
	line int
	text string
}

// A report gathers the mistakes of one Load.
type report struct {
	file     string
	mistakes []mistake
}

func (r *report) addAt(line int, what, fix string) { r.add(place{line: line}, what+"; "+fix) }

func (r *report) add(at place, message string) {
	variables := "$" + strings.Join(at.variables, ", $")
	where := r.file
	switch {
	case at.line > 0 && len(at.variables) > 0:
		where = fmt.Sprintf("%s:%d: %s", r.file, at.line, variables)
	case at.line > 0:
		where = fmt.Sprintf("%s:%d", r.file, at.line)
	case len(at.variables) > 0:
		where = variables
	case r.file == "":
		where = "environment"
	}
	r.mistakes = append(r.mistakes, mistake{at.line, where + ": " + message})
}

// err lists the mistakes in the order of their lines.
func (r *report) err() error {
	slices.SortStableFunc(r.mistakes, func(a, b mistake) int { return a.line - b.line })
	var all []error
	seen := map[string]bool{}
	for _, m := range r.mistakes {
		if !seen[m.text] {
			seen[m.text] = true
			all = append(all, errors.New(m.text))
		}
	}
	if len(all) > maxShown {
		all = append(all[:maxShown], fmt.Errorf("and %d more", len(all)-maxShown))
	}
	return errors.Join(all...)
}
