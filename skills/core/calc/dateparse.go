package calc

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"errand/internal/wallclock"
)

var (
	clockPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:(.*?)(?: at | |t)|at )?(\d\d?(?::\d\d){1,2}(?:\.\d+)?(?: ?[ap]m)?|\d\d? ?[ap]m|noon) ?(z|utc|(?:utc)?[+-]\d\d(?::?\d\d)?)?$`)
	})
	yearLastPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\d\d?)[-/.](\d\d?)[-/.](\d{4})$`) })
	ordinalPattern  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\d)(?:st|nd|rd|th)\b`) })
)

func normalize(text string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(strings.ToLower(text), ", ", " ")), " ")
}

// parse reads a day, a time or both. A time alone or a weekday is counted from base.
func (c *calendar) parse(text string, base moment) (moment, error) {
	text = normalize(text)
	if text == "" || text == "now" {
		return c.now, nil
	}
	match := clockPattern().FindStringSubmatch(text)
	if match == nil {
		date, err := c.parseDay(text, base.day())
		return moment{wall: date}, err
	}
	date, err := c.parseDay(match[1], base.day())
	if err != nil {
		return moment{}, err
	}
	clock, ok := parseAny(strings.NewReplacer(" ", "", "noon", "12pm").Replace(match[2]), "15:04", time.TimeOnly, "3pm", "3:04pm", "3:04:05pm")
	if !ok {
		return moment{}, problem(fmt.Sprintf("%s is not a time of day.", match[2]), "Use 00:00 to 23:59.")
	}
	wall := time.Date(date.Year(), date.Month(), date.Day(), clock.Hour(), clock.Minute(), clock.Second(), 0, time.UTC)
	if match[3] == "" {
		return moment{wall: wall, hasClock: true}, nil
	}
	offset, ok := parseAny(cmp.Or(strings.TrimLeft(match[3], "utcz"), "+00"), "-07:00", "-0700", "-07")
	if !ok {
		return moment{}, problem(fmt.Sprintf("%s is not an offset from UTC.", match[3]), "Write one such as +05:30.")
	}
	return c.at(wall.Add(-wallclock.Offset(offset))), nil
}

func parseAny(text string, layouts ...string) (time.Time, bool) {
	for _, layout := range layouts {
		if t, err := time.ParseInLocation(layout, text, time.UTC); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

func (c *calendar) parseDay(text string, base time.Time) (time.Time, error) {
	switch text {
	case "":
		return base, nil
	case "today":
		return c.now.day(), nil
	case "tomorrow":
		return c.now.day().Add(day), nil
	case "yesterday":
		return c.now.day().Add(-day), nil
	}
	if weekday, ok := parseWeekday(text); ok {
		return seekWeekday(base, "this", weekday), nil
	}
	first, rest, _ := strings.Cut(text, " ")
	if weekday, ok := parseWeekday(rest); ok && (first == "next" || first == "last" || first == "this") {
		return seekWeekday(base, first, weekday), nil
	}
	weekday, named := parseWeekday(first)
	if !named {
		return parseDate(text)
	}
	date, err := parseDate(rest)
	if err == nil && date.Weekday() != weekday {
		err = problem(fmt.Sprintf("%s is a %s, not a %s.", date.Format(time.DateOnly), date.Weekday(), weekday), "Find out which was meant.")
	}
	return date, err
}

func parseDate(text string) (time.Time, error) {
	if match := yearLastPattern().FindStringSubmatch(text); match != nil {
		a, _ := strconv.Atoi(match[1])
		b, _ := strconv.Atoi(match[2])
		if a != b && min(a, b) >= 1 && max(a, b) <= 12 {
			return time.Time{}, problem(text+" is ambiguous.",
				fmt.Sprintf("Write %s-%02d-%02d for %d %s, or %[1]s-%02[3]d-%02[2]d for %[2]d %[6]s.", match[3], b, a, a, time.Month(b), time.Month(a)))
		}
		text = fmt.Sprintf("%s-%02d-%02d", match[3], min(a, b), max(a, b))
	}
	date, ok := parseAny(ordinalPattern().ReplaceAllString(text, "$1"),
		"2006-1-2", "2006/1/2", "2006.1.2", "2 January 2006", "2 Jan 2006", "January 2 2006", "Jan 2 2006")
	if !ok {
		return time.Time{}, problem(fmt.Sprintf("%.40q is not a day of the calendar.", text),
			"Write 2027-02-01 or 2027-02-01 14:30, with a day that the month has. A zone goes in zone, and an amount in add.")
	}
	return date, checkYear(date)
}

func checkYear(t time.Time) error {
	if t.Year() < 1 || t.Year() > 9999 {
		return errYear
	}
	return nil
}

func parseWeekday(text string) (time.Weekday, bool) {
	for weekday := time.Sunday; weekday <= time.Saturday; weekday++ {
		if len(text) >= 3 && strings.HasPrefix(strings.ToLower(weekday.String()), text) {
			return weekday, true
		}
	}
	return 0, false
}

// seekWeekday finds the closest such day: after from for "next", before it for "last",
// and from it on for "this".
func seekWeekday(from time.Time, which string, weekday time.Weekday) time.Time {
	ahead := int(weekday-from.Weekday()+7) % 7
	switch {
	case which == "last":
		ahead -= 7
	case which == "next" && ahead == 0:
		ahead = 7
	}
	return from.AddDate(0, 0, ahead)
}
