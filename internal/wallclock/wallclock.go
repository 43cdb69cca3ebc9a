// Package wallclock turns what a zone's clocks show into instants, across daylight saving changes.
// A wall time is a time.Time in UTC whose fields are the clocks'.
package wallclock

import (
	"slices"
	"time"
)

// Offset is how far t's zone is ahead of UTC at t.
func Offset(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}

// Of returns what the clocks of t's zone show.
func Of(t time.Time) time.Time { return t.UTC().Add(Offset(t)) }

// Instants returns when a zone's clocks show wall: never if they skip it, twice if they repeat it.
func Instants(wall time.Time, zone *time.Location) (found []time.Time) {
	for _, side := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		if at := withOffsetAt(wall, side, zone); Of(at).Equal(wall) && !slices.ContainsFunc(found, at.Equal) {
			found = append(found, at)
		}
	}
	return found
}

// First returns the first of the Instants. A time that the clocks skip moves forward by the gap.
func First(wall time.Time, zone *time.Location) time.Time {
	return append(Instants(wall, zone), withOffsetAt(wall, -24*time.Hour, zone))[0]
}

// withOffsetAt reads wall with the offset that the zone has some time before or after it.
func withOffsetAt(wall time.Time, side time.Duration, zone *time.Location) time.Time {
	return wall.Add(-Offset(wall.Add(side).In(zone))).In(zone)
}
