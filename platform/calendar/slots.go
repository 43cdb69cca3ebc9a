package calendar

import (
	"slices"
	"time"

	"errand/internal/wallclock"
)

// grid is where slots start if they can. Every zone's offset is a multiple of it.
const grid = 15 * time.Minute

// A schedule is someone's working hours, by the clocks of their zone.
type schedule struct {
	zone *time.Location
	// opens and closes count from midnight. A night shift closes after 24 hours, and belongs to the day it opens.
	opens, closes time.Duration
	days          [7]bool // by time.Weekday
}

// working returns the working time within a range, in order. It takes the range one offset at a
// time, so an hour that the clocks skip or repeat needs no special case.
func (s schedule) working(within interval) (found []interval) {
	for from := within.start.In(s.zone); from.Before(within.end); {
		part := interval{from, within.end}
		if _, change := from.ZoneBounds(); change.After(from) {
			part.end = earlier(change, within.end)
		} else if !change.IsZero() {
			// On the last day of a leap year, ZoneBounds can give an end that has passed.
			part.end = earlier(from.Add(day), within.end)
		}
		offset := wallclock.Offset(from)
		for date := dateOf(from).Add(-day); date.Add(-offset).Before(part.end); date = date.Add(day) {
			shift := interval{later(date.Add(s.opens-offset), part.start), earlier(date.Add(s.closes-offset), part.end)}
			if s.days[date.Weekday()] && shift.start.Before(shift.end) {
				found = append(found, shift)
			}
		}
		from = part.end.In(s.zone)
	}
	return found
}

// gaps returns the parts of a range that none of the intervals covers, in order.
func gaps(within interval, taken []interval) (free []interval) {
	from := within.start
	for _, next := range slices.SortedFunc(slices.Values(taken), func(a, b interval) int { return a.start.Compare(b.start) }) {
		if !next.start.Before(next.end) {
			continue
		}
		if until := earlier(next.start, within.end); from.Before(until) {
			free = append(free, interval{from, until})
		}
		from = later(from, next.end)
	}
	if from.Before(within.end) {
		free = append(free, interval{from, within.end})
	}
	return free
}

// A slot is the earliest meeting that fits into one stretch of common free time.
type slot struct {
	interval
	freeUntil time.Time
}

// commonSlots returns a slot for each stretch in which everyone works and nobody is busy.
func commonSlots(within interval, length time.Duration, schedules []schedule, busy []interval) (slots []slot) {
	taken := slices.Clone(busy)
	for _, s := range schedules {
		taken = append(taken, gaps(within, s.working(within))...)
	}
	for _, free := range gaps(within, taken) {
		for _, step := range []time.Duration{grid, time.Minute} {
			start := free.start.Add(step - 1).Truncate(step)
			if end := start.Add(length); !end.After(free.end) {
				slots = append(slots, slot{interval{start, end}, free.end})
				break
			}
		}
	}
	return slots
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
