package calendar

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"
)

const maxRecurrenceLines = 100

var recurrenceLine = sync.OnceValue(func() *regexp.Regexp {
	const dates = `(RDATE|EXDATE)(;VALUE=DATE(-TIME)?|;TZID=[\w/+-]+)*:\d{8}(T\d{6}Z?)?(,\d{8}(T\d{6}Z?)?)*`
	const part = `(FREQ=(DAILY|WEEKLY|MONTHLY|YEARLY)|(COUNT|INTERVAL)=[1-9]\d*|UNTIL=\d{8}(T\d{6}Z)?|WKST=[A-Z]{2}|BY[A-Z]+=[A-Z0-9,+-]+)`
	return regexp.MustCompile(`^(RRULE:` + part + `(;` + part + `)*|` + dates + `)$`)
})

// recurrenceLines checks the form of each line, so that nobody is asked to approve what Google must refuse.
func recurrenceLines(written []string) (checked []string, err error) {
	if len(written) > maxRecurrenceLines {
		return nil, problem("Put several dates on one line.", "The recurrence has more than %d lines.", maxRecurrenceLines)
	}
	for _, line := range written {
		if line = strings.TrimSuffix(strings.TrimSpace(line), ";"); strings.HasPrefix(line, "FREQ=") {
			line = "RRULE:" + line
		}
		has := func(part string) bool { return strings.Contains(line, part) }
		if len(line) > maxLine || !recurrenceLine().MatchString(line) || has("RRULE:") != has("FREQ=") || has("COUNT=") && has("UNTIL=") {
			return nil, problem("Give RRULE, RDATE or EXDATE lines of RFC 5545, daily at most, without DTSTART, and with COUNT or UNTIL=20271231T235959Z but not both.",
				"%.80q is not a recurrence line.", line)
		}
		checked = append(checked, line)
	}
	return checked, nil
}

// recurrenceText gives each line, after its meaning in words where it is a common rule.
func recurrenceText(all []string, zone *time.Location) string {
	var parts []string
	for _, line := range all {
		if words := ruleInWords(line, zone); words != "" {
			line = fmt.Sprintf("%s (%s)", words, line)
		}
		parts = append(parts, line)
	}
	return strings.Join(parts, ", ")
}

func ruleInWords(line string, zone *time.Location) string {
	rule, isRule := strings.CutPrefix(line, "RRULE:")
	if !isRule {
		return ""
	}
	var unit, count, plural, on, limit string
	for part := range strings.SplitSeq(rule, ";") {
		switch key, value, _ := strings.Cut(part, "="); {
		case key == "WKST", part == "INTERVAL=1":
		case key == "FREQ":
			unit = map[string]string{"DAILY": "day", "WEEKLY": "week", "MONTHLY": "month", "YEARLY": "year"}[value]
		case key == "INTERVAL":
			count, plural = value+" ", "s"
		case key == "COUNT":
			limit = ", " + value + " times"
		case key == "UNTIL":
			last, err := time.Parse("20060102T150405Z", value)
			if last = last.In(zone); err != nil {
				if last, err = time.Parse("20060102", value); err != nil {
					return ""
				}
			}
			limit = ", until " + last.Format(time.DateOnly)
		case key == "BYDAY" && !strings.ContainsAny(value, "0123456789"):
			on = " on " + strings.NewReplacer("MO", "Mon", "TU", "Tue", "WE", "Wed", "TH", "Thu", "FR", "Fri", "SA", "Sat", "SU", "Sun", ",", ", ").Replace(value)
		default:
			return ""
		}
	}
	if unit == "" {
		return ""
	}
	return "every " + count + unit + plural + on + limit
}

// ruleFixesDay reports whether a series would keep to its old days although its start moved to another.
func ruleFixesDay(all []string, from, to time.Time) bool {
	rule := strings.Join(all, "\n")
	if strings.Contains(rule, "FREQ=WEEKLY") {
		return strings.Contains(rule, ";BY") && from.Weekday() != to.Weekday()
	}
	return strings.Contains(rule, ";BY") && !from.Equal(to)
}
