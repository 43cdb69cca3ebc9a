package library

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"errand/skills/manifest"
)

// PlanUpdate fetches a skill again from where it came. The diff is empty if nothing has changed.
// Importing the batch with Replace applies it.
func (l *Library) PlanUpdate(ctx context.Context, id string) (batch *Batch, diff string, err error) {
	installed, err := l.Find(id)
	if err != nil {
		return nil, "", err
	}
	if installed.origin.location == "" {
		return nil, "", problem("To change it, import the new version in its place.", "%s has no origin to update from: its source is %s.", installed.ID, installed.Source)
	}
	if batch, err = l.stageFrom(ctx, installed.origin, nil); err != nil {
		return nil, "", err
	}
	// The root's name often holds a version.
	inImport := func(place string) string { return strings.TrimPrefix(place, rootOf(place)) }
	for _, r := range batch.Refused {
		if inImport(r.Path) == inImport(installed.place) {
			return nil, "", problem("", "The new version of %s is refused. %s", installed.ID, r.Reason)
		}
	}
	at := slices.IndexFunc(batch.Skills, func(s Staged) bool { return inImport(s.place) == inImport(installed.place) })
	if at < 0 {
		at = slices.IndexFunc(batch.Skills, func(s Staged) bool { return s.ID == installed.ID })
	}
	if at < 0 {
		return nil, "", problem("Keep this version, or remove it.", "%s is no longer in %s.", installed.ID, installed.Source)
	}
	batch.Skills, batch.Refused = batch.Skills[at:at+1], nil
	newer := &batch.Skills[0]
	newer.ID, newer.Provenance, newer.Beside, newer.Exists = installed.ID, installed.Provenance, "", true
	if diff, err = difference(installed, newer.Entry); err != nil {
		return nil, "", err
	}
	newer.refresh, newer.Unchanged = diff != "", diff == ""
	return batch, diff, nil
}

func (e *Entry) reachByName() (map[string]file, error) {
	files, err := e.reach()
	byName := map[string]file{}
	for _, f := range files {
		byName[e.relative(f)] = f
	}
	return byName, err
}

func difference(older, newer *Entry) (string, error) {
	before, err := older.reachByName()
	if err != nil {
		return "", err
	}
	after, err := newer.reachByName()
	if err != nil {
		return "", err
	}
	either := maps.Clone(before)
	maps.Copy(either, after)
	var diff strings.Builder
	for _, name := range sortedKeys(either) {
		if before[name].hash == after[name].hash {
			continue
		}
		oldLabel, oldText, err := older.side("a/"+name, before[name])
		if err != nil {
			return "", err
		}
		newLabel, newText, err := newer.side("b/"+name, after[name])
		if err != nil {
			return "", err
		}
		if oldText == newText { // an empty file came or went
			fmt.Fprintf(&diff, "--- %s\n+++ %s\n", oldLabel, newLabel)
		}
		diff.WriteString(udiff.Unified(oldLabel, newLabel, oldText, newText))
	}
	// A terminal's control codes could hide a line from whoever reviews it.
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' || unicode.Is(unicode.Bidi_Control, r) {
			return utf8.RuneError
		}
		return r
	}, strings.ReplaceAll(diff.String(), "\r\n", "\n")), nil
}

// side is one side of a file's diff.
func (e *Entry) side(name string, f file) (label, content string, err error) {
	if f.path == "" {
		return "/dev/null", "", nil
	}
	data, err := e.tree.read(f)
	if len(data) > manifest.MaxSize || !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return name, fmt.Sprintf("(%d bytes, not shown, with hash %.12s)\n", len(data), f.hash), err
	}
	return name, string(data), err
}
