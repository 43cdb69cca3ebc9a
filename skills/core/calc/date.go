package calc

import (
	"fmt"
	"strings"
	"time"

	"errand/internal/wallclock"
)

const (
	maxDateText = 200
	dayLayout   = "Monday 2006-01-02"
	day         = 24 * time.Hour
)

var errYear = problem("The date falls outside the years 1 to 9999.", "Use a smaller amount.")

// A moment is a day, or a time on that day, in a calendar's zone.
type moment struct {
	wall     time.Time // what the clocks show, held in UTC so that every day has 24 hours
	hasClock bool
	instant  time.Time // zero while only the wall time is known
}

func (m moment) day() time.Time { return m.wall.Truncate(day) }

// onDay moves the moment to another day, at the same time on the clock.
func (m moment) onDay(other time.Time) moment {
	if other.Equal(m.day()) {
		return m
	}
	return moment{wall: other.Add(m.wall.Sub(m.day())), hasClock: m.hasClock}
}

// A calendar answers one question in one zone.
type calendar struct {
	notes
	zone *time.Location
	now  moment
}

// answerDate takes the asker's zone from now.
func answerDate(in dateArgs, now time.Time) (string, error) {
	if max(len(in.Date), len(in.Add), len(in.Until), len(in.Zone), len(in.ToZone)) > maxDateText {
		return "", problem(fmt.Sprintf("An argument is longer than %d characters.", maxDateText), "Give the date alone.")
	}
	zone, err := loadZone(in.Zone, now.Location())
	if err != nil {
		return "", err
	}
	toZone, err := loadZone(in.ToZone, nil)
	if err != nil {
		return "", err
	}
	c := &calendar{zone: zone}
	c.now = c.at(now.Truncate(time.Second))
	start, err := c.parse(in.Date, c.now)
	if err != nil {
		return "", err
	}
	result, err := c.move(start, in.Add)
	if err != nil {
		return "", err
	}
	lines := []string{c.describe(result)}
	if result != start {
		lines = append(lines, "Counted from "+c.describe(start))
	}
	if toZone != nil {
		if !result.hasClock {
			return "", problem("A day alone cannot be converted to another zone.", "Add a time, as in 2027-02-01 14:30.")
		}
		lines = append(lines, "Converted: "+describeInstant(c.instant(result).In(toZone)))
	}
	if strings.TrimSpace(in.Until) != "" {
		until, err := c.parse(in.Until, result)
		if err != nil {
			return "", err
		}
		lines = append(lines, "Until "+c.describe(until))
		lines = append(lines, c.difference(result, until)...)
	}
	return c.below(lines...), nil
}

// loadZone refuses abbreviations: IST names three zones, and EST would ignore summer time.
func loadZone(name string, fallback *time.Location) (*time.Location, error) {
	switch name = strings.TrimSpace(name); strings.ToUpper(name) {
	case "":
		return fallback, nil
	case "UTC", "GMT", "Z":
		return time.UTC, nil
	}
	zone, err := time.LoadLocation(strings.ReplaceAll(name, " ", "_"))
	if err != nil || !strings.Contains(name, "/") {
		return nil, problem(fmt.Sprintf("%.40q is not an IANA time zone.", name), "Use a name such as America/New_York, Asia/Kolkata or UTC.")
	}
	return zone, nil
}

func (c *calendar) at(instant time.Time) moment {
	instant = instant.In(c.zone)
	return moment{wall: instant.UTC().Add(wallclock.Offset(instant)), hasClock: true, instant: instant}
}

// instant finds when the clocks show m. A skipped time moves forward by the gap, and a repeated
// time is its first occurrence; time.Date promises neither.
func (c *calendar) instant(m moment) time.Time {
	if !m.instant.IsZero() {
		return m.instant
	}
	first, all := wallclock.First(m.wall, c.zone), wallclock.Instants(m.wall, c.zone)
	const layout = "2006-01-02 15:04"
	switch len(all) {
	case 0:
		c.note(fmt.Sprintf("%s does not exist in %s, as the clocks go forward; %s was used.", m.wall.Format(layout), c.zone, first.Format(layout)))
	case 2:
		c.note(fmt.Sprintf("%s happens twice in %s, as the clocks go back; the first was used. For the second, write %s.",
			m.wall.Format(layout), c.zone, all[1].Format(layout+"-07:00")))
	}
	return first
}

func (c *calendar) noteClockChange(from, to time.Time) {
	if wallclock.Offset(from) != wallclock.Offset(to) {
		c.note(fmt.Sprintf("The clocks change in between, from UTC%s to UTC%s.", from.Format("-07:00"), to.Format("-07:00")))
	}
}

func (c *calendar) describe(m moment) string {
	if m.hasClock {
		return describeInstant(c.instant(m))
	}
	return m.wall.Format(dayLayout) + isoWeek(m.wall)
}

func describeInstant(t time.Time) string {
	clock := strings.TrimSuffix(t.Format(time.TimeOnly), ":00")
	return fmt.Sprintf("%s %s %s (UTC%s)%s", t.Format(dayLayout), clock, t.Location(), t.Format("-07:00"), isoWeek(t))
}

func isoWeek(t time.Time) string {
	year, week := t.ISOWeek()
	return fmt.Sprintf(", ISO week %d-W%02d", year, week)
}
