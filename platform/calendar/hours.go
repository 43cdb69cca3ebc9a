package calendar

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

type hoursArgs struct {
	Hours string `json:"hours,omitempty" jsonschema:"local working hours, such as 09:00-17:00"`
	Days  string `json:"days,omitempty" jsonschema:"such as mon-thu,sat"`
}

// or fills in what was left out, and says so.
func (in hoursArgs) or(common hoursArgs) (full hoursArgs, words string) {
	choose := func(given, usual string) (value, words string) {
		if given == "" {
			return usual, usual + " (assumed)"
		}
		return given, given
	}
	hours, hoursWords := choose(cmp.Or(in.Hours, common.Hours), "09:00-17:00")
	days, daysWords := choose(cmp.Or(in.Days, common.Days), "mon-fri")
	return hoursArgs{hours, days}, hoursWords + " " + daysWords
}

func (in hoursArgs) schedule() (s schedule, err error) {
	opens, closes, _ := strings.Cut(compact(in.Hours), "-")
	s.opens, s.closes = clockTime(opens), clockTime(closes)
	if s.opens < 0 || s.closes < 0 || s.opens == s.closes || s.opens == day {
		return s, problem("Write 09:00-17:00, 22:00-06:00 for a night shift, or 00:00-24:00.", "%.40q are not working hours.", in.Hours)
	}
	if s.closes < s.opens {
		s.closes += day
	}
	for part := range strings.SplitSeq(compact(in.Days), ",") {
		from, to, _ := strings.Cut(part, "-")
		first, last := weekday(from), weekday(cmp.Or(to, from))
		if first < 0 || last < 0 {
			return s, problem("Write mon-fri, sun-thu or mon,wed,sat.", "%.40q are not days of the week.", in.Days)
		}
		for i := range (last-first+7)%7 + 1 {
			s.days[(first+i)%7] = true
		}
	}
	return s, nil
}

func compact(written string) string {
	return strings.NewReplacer(" ", "", "–", "-").Replace(strings.ToLower(written))
}

// clockTime is the time since midnight, or negative for what is not a time.
func clockTime(written string) time.Duration {
	if written == "24:00" {
		return day
	}
	t, err := time.Parse("15:04", written)
	if err != nil {
		return -1
	}
	return time.Duration(t.Hour())*time.Hour + time.Duration(t.Minute())*time.Minute
}

func weekday(written string) int {
	return slices.IndexFunc([]string{"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"}, func(name string) bool {
		return len(written) >= 3 && strings.HasPrefix(name, written)
	})
}
