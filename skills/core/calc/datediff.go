package calc

import (
	"fmt"
	"strings"
	"time"
)

// difference counts days on the calendar and, if either side has a time, the time that passes.
func (c *calendar) difference(from, to moment) []string {
	var lines []string
	if !from.day().Equal(to.day()) || !from.hasClock && !to.hasClock {
		lines = append(lines, calendarDifference(from.day(), to.day()))
		c.note(businessNote + " The earlier day is not counted; the later one is.")
	}
	if from.hasClock || to.hasClock {
		start, end := c.instant(from), c.instant(to)
		c.noteClockChange(start, end)
		passed := int(end.Unix() - start.Unix()) // a Duration ends at 292 years
		size := max(passed, -passed)
		lines = append(lines, "Elapsed: "+spell(amount{size / 3600, "hour"}, amount{size / 60 % 60, "minute"}, amount{size % 60, "second"})+direction(passed))
	}
	return lines
}

func calendarDifference(from, to time.Time) string {
	signed := daysBetween(from, to)
	if signed < 0 {
		from, to = to, from
	}
	count := daysBetween(from, to)
	parts := []string{spell(amount{count, "day"}) + direction(signed)}
	if count >= 7 {
		parts = append(parts, spell(amount{count / 7, "week"}, amount{count % 7, "day"}))
	}
	wholeMonths := (to.Year()-from.Year())*12 + int(to.Month()-from.Month())
	if addMonths(from, wholeMonths).After(to) {
		wholeMonths--
	}
	if wholeMonths > 0 {
		rest := daysBetween(addMonths(from, wholeMonths), to)
		parts = append(parts, spell(amount{wholeMonths / 12, "year"}, amount{wholeMonths % 12, "month"}, amount{rest, "day"}))
	}
	business := count / 7 * 5
	for back := range count % 7 {
		if isBusinessDay(to.AddDate(0, 0, -back)) {
			business++
		}
	}
	return "By date: " + strings.Join(append(parts, spell(amount{business, "business day"})), "; ")
}

func daysBetween(from, to time.Time) int { return int((to.Unix() - from.Unix()) / 86400) }

func direction(signed int) string {
	if signed < 0 {
		return " earlier"
	}
	return ""
}

type amount struct {
	count int
	unit  string
}

// spell leaves out the amounts that are zero, unless all are.
func spell(amounts ...amount) string {
	var parts []string
	for _, a := range amounts {
		if a.count == 1 {
			parts = append(parts, "1 "+a.unit)
		} else if a.count > 1 {
			parts = append(parts, fmt.Sprintf("%d %ss", a.count, a.unit))
		}
	}
	if len(parts) == 0 {
		return "0 " + amounts[0].unit + "s"
	}
	return strings.Join(parts, " ")
}
