package calc

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

const businessNote = "Business days are Monday to Friday; holidays are not known."

type unit int

const (
	seconds unit = iota
	days
	businessDays
	months
	toWeekday
)

type step struct {
	unit    unit
	count   int
	which   string // for toWeekday: next or last
	weekday time.Weekday
}

var stepPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:and )?(?:(next|last) ([a-z]+)|([+-])? ?(\d+(?:\.\d+)?) ?((?:business |working |work )?[a-z]+)) ?`)
})

func unitNamed(name string) (u unit, size float64, ok bool) {
	if name != "s" && name != "ms" {
		name = strings.TrimSuffix(name, "s")
	}
	switch name {
	case "year", "yr", "y":
		return months, 12, true
	case "month", "mo":
		return months, 1, true
	case "week", "wk", "w":
		return days, 7, true
	case "day", "d":
		return days, 1, true
	case "business day", "working day", "work day", "workday", "weekday":
		return businessDays, 1, true
	case "hour", "hr", "h":
		return seconds, 3600, true
	case "minute", "min":
		return seconds, 60, true
	case "second", "sec", "s":
		return seconds, 1, true
	}
	return 0, 0, false
}

// parseSteps lets a sign hold until the next one, so that "-1 year 2 months" goes back 14 months.
func parseSteps(text string) ([]step, error) {
	rest, ago := strings.CutSuffix(normalize(strings.ReplaceAll(text, "−", "-")), " ago")
	backward := ago
	var steps []step
	for rest != "" {
		match := stepPattern().FindStringSubmatch(rest)
		if match == nil {
			return nil, unreadableStep(rest)
		}
		if match[3] != "" {
			backward = ago || match[3] == "-"
		}
		next, err := parseStep(match, backward)
		if err != nil {
			return nil, err
		}
		// Years and months go as one, so that a short month on the way clamps nothing.
		if last := len(steps) - 1; last >= 0 && steps[last].unit == months && next.unit == months {
			steps[last].count += next.count
		} else {
			steps = append(steps, next)
		}
		rest = rest[len(match[0]):]
	}
	return steps, nil
}

func parseStep(match []string, backward bool) (step, error) {
	if weekday, ok := parseWeekday(match[2]); ok {
		return step{unit: toWeekday, which: match[1], weekday: weekday}, nil
	}
	u, size, ok := unitNamed(match[5])
	if !ok {
		return step{}, unreadableStep(match[0])
	}
	amount, _ := strconv.ParseFloat(match[4], 64)
	count := math.Round(amount * size)
	switch {
	case count > 1e12:
		return step{}, errYear
	case math.Abs(count-amount*size) > 1e-6:
		return step{}, problem(fmt.Sprintf("%s %s is not a whole amount.", match[4], match[5]), "Use a smaller unit.")
	case backward:
		count = -count
	}
	return step{unit: u, count: int(count)}, nil
}

func unreadableStep(text string) error {
	return problem(fmt.Sprintf("%.40q is not a step.", strings.TrimSpace(text)),
		"Write a number and years, months, weeks, days, business days, hours, minutes or seconds; or next friday, or last friday.")
}

// move keeps the time on the clock for days and longer units. Hours and shorter ones are time that passes.
func (c *calendar) move(start moment, text string) (moment, error) {
	steps, err := parseSteps(text)
	if err != nil {
		return moment{}, err
	}
	m := start
	for _, s := range steps {
		if s.unit == seconds {
			m = c.at(time.Unix(c.instant(m).Unix()+int64(s.count), 0))
		} else {
			m = m.onDay(c.moveDay(m.day(), s))
		}
		if err := checkYear(m.wall); err != nil {
			return moment{}, err
		}
	}
	if m.hasClock {
		c.noteClockChange(c.instant(start), c.instant(m))
	}
	return m, nil
}

func (c *calendar) moveDay(from time.Time, s step) time.Time {
	switch s.unit {
	case toWeekday:
		return seekWeekday(from, s.which, s.weekday)
	case businessDays:
		c.note(businessNote)
		return addBusinessDays(from, s.count)
	case months:
		to := addMonths(from, s.count)
		if to.Day() != from.Day() {
			c.note(fmt.Sprintf("%s has no day %d; its last day was used.", to.Format("January 2006"), from.Day()))
		}
		return to
	}
	return from.AddDate(0, 0, s.count)
}

func addMonths(from time.Time, count int) time.Time {
	to := from.AddDate(0, count, 0)
	if to.Day() != from.Day() {
		return to.AddDate(0, 0, -to.Day()) // it ran over into the month after
	}
	return to
}

func addBusinessDays(from time.Time, count int) time.Time {
	direction := 1
	if count < 0 {
		direction, count = -1, -count
	}
	// The last week is walked, so that the result is never on a weekend.
	weeks := max(0, count-1) / 5
	to := from.AddDate(0, 0, direction*weeks*7)
	for left := count - weeks*5; left > 0; {
		if to = to.AddDate(0, 0, direction); isBusinessDay(to) {
			left--
		}
	}
	return to
}

func isBusinessDay(t time.Time) bool {
	return t.Weekday() != time.Saturday && t.Weekday() != time.Sunday
}
