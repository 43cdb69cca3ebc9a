package calendar

import (
	"cmp"
	"strings"
	"time"
	_ "time/tzdata" // a container may have no zone files

	api "google.golang.org/api/calendar/v3"

	"errand/internal/wallclock"
)

const (
	day        = 24 * time.Hour
	dayLayout  = "Mon 2006-01-02"
	timeLayout = "Mon 2006-01-02 15:04"
)

// loadZone refuses abbreviations, since EST would ignore summer time and IST names three zones.
func loadZone(name string, fallback *time.Location) (*time.Location, error) {
	if name == "" {
		return fallback, nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name != "UTC" && !strings.Contains(name, "/") {
		return nil, problem("Use a name such as America/New_York or UTC.", "%.40q is not an IANA time zone.", name)
	}
	return zone, nil
}

// googleZone loads a zone that Google named.
func googleZone(name string, fallback *time.Location) *time.Location {
	if zone, err := time.LoadLocation(name); err == nil && name != "" {
		return zone
	}
	return fallback
}

// dateOf is t's day, as midnight in UTC.
func dateOf(t time.Time) time.Time { return wallclock.Of(t).Truncate(day) }

func instantOf(wall time.Time, zone *time.Location) (time.Time, error) {
	switch found := wallclock.Instants(wall, zone); len(found) {
	case 0:
		return time.Time{}, problem("Choose a time before or after the change.",
			"%s does not exist in %s: the clocks go forward for daylight saving time and skip it.", wall.Format(timeLayout), zone)
	case 1:
		return found[0], nil
	default:
		return time.Time{}, problem("Write "+found[0].Format(time.RFC3339)+" for the first or "+found[1].Format(time.RFC3339)+" for the second.",
			"%s happens twice in %s, as the clocks go back.", wall.Format(timeLayout), zone)
	}
}

// startOfDay allows for the zones whose clocks skip midnight.
func startOfDay(date time.Time, zone *time.Location) time.Time {
	return wallclock.First(date, zone)
}

// A moment is an instant, or a whole day held as midnight in UTC.
type moment struct {
	time.Time
	allDay bool
}

// parseMoment drops seconds, which no plan shows.
func parseMoment(written string, zone *time.Location) (moment, error) {
	value := strings.Replace(strings.TrimSpace(written), " ", "T", 1)
	if date, err := time.Parse(time.DateOnly, value); err == nil {
		return moment{date, true}, nil
	}
	for _, layout := range []string{"2006-01-02T15:04", "2006-01-02T15:04:05"} {
		if t, err := time.Parse(layout+"Z07:00", value); err == nil {
			return moment{Time: t.Truncate(time.Minute).In(zone)}, nil
		}
		if wall, err := time.Parse(layout, value); err == nil {
			t, err := instantOf(wall.Truncate(time.Minute), zone)
			return moment{Time: t}, err
		}
	}
	return moment{}, problem("Write 2027-03-01, 2027-03-01T14:00 or 2027-03-01T14:00+01:00.", "%.40q is not a date or a time.", written)
}

// momentOf reads a time from Google. One that is missing is the zero time.
func momentOf(at *api.EventDateTime) moment {
	if at == nil {
		return moment{}
	}
	if date, err := time.Parse(time.DateOnly, at.Date); err == nil {
		return moment{date, true}
	}
	t, _ := time.Parse(time.RFC3339, at.DateTime)
	return moment{Time: t}
}

// first is the instant at which m begins.
func (m moment) first(zone *time.Location) time.Time {
	if m.allDay {
		return startOfDay(m.Time, zone)
	}
	return m.In(zone)
}

// An interval includes its start and not its end.
type interval struct{ start, end time.Time }

func (i interval) text(zone *time.Location) string {
	start, end := i.start.In(zone), i.end.In(zone)
	switch {
	case !dateOf(start).Equal(dateOf(end)):
		return start.Format(timeLayout+" MST") + " to " + end.Format(timeLayout+" MST")
	case wallclock.Offset(start) != wallclock.Offset(end):
		return start.Format(timeLayout+" MST") + end.Format("–15:04 MST")
	}
	return start.Format(timeLayout) + end.Format("–15:04 MST")
}

// parseRange starts today unless told otherwise. Without an end, it covers that many days.
func parseRange(from, to string, days int, zone *time.Location) (interval, error) {
	start, err := parseMoment(cmp.Or(from, time.Now().In(zone).Format(time.DateOnly)), zone)
	if err != nil {
		return interval{}, err
	}
	within := interval{start: start.first(zone)}
	end, err := parseMoment(cmp.Or(to, dateOf(within.start).AddDate(0, 0, days-1).Format(time.DateOnly)), zone)
	if err != nil {
		return interval{}, err
	}
	if within.end = end.exclusive().first(zone); !within.end.After(within.start) {
		return interval{}, problem("Give from and to in that order; from is today if left out.", "The range %s is empty.", within.text(zone))
	}
	return within, nil
}

// exclusive turns a last day into the day after it.
func (m moment) exclusive() moment {
	if m.allDay {
		m.Time = m.Add(day)
	}
	return m
}

// A span is when an event takes place. As at Google, an all-day span ends on the day after its last.
type span struct{ start, end moment }

func spanOf(event *api.Event) span { return span{momentOf(event.Start), momentOf(event.End)} }

// move gives a span the start or end that was written. A new start alone keeps the length; where
// there is none to keep, it is an hour or a day.
func (old span) move(start, end string, zone *time.Location) (moved span, err error) {
	moved = old
	if start != "" {
		if moved.start, err = parseMoment(start, zone); err != nil {
			return span{}, err
		}
		length := time.Hour
		if !old.start.IsZero() && old.start.allDay == moved.start.allDay {
			length = old.end.Sub(old.start.Time)
		} else if moved.start.allDay {
			length = day
		}
		moved.end = moment{moved.start.Add(length), moved.start.allDay}
	}
	if end == "" {
		return moved, nil
	}
	last, err := parseMoment(end, zone)
	switch moved.end = last.exclusive(); {
	case err != nil:
		return span{}, err
	case moved.start.allDay != moved.end.allDay:
		return span{}, problem("Give two dates for an all-day event, or two times.", "One of start and end is a date and the other a time.")
	case !moved.end.After(moved.start.Time):
		return span{}, problem("Give a later end. An all-day event ends on its last day.", "The event would not end after it starts.")
	}
	return moved, nil
}

// put writes the span into an event or a patch, which must clear the form that it does not use.
func (s span) put(event *api.Event, zone *time.Location) {
	wire := func(m moment) *api.EventDateTime {
		if m.allDay {
			return &api.EventDateTime{Date: m.Format(time.DateOnly), NullFields: []string{"DateTime", "TimeZone"}}
		}
		return &api.EventDateTime{DateTime: m.In(zone).Format(time.RFC3339), TimeZone: zone.String(), NullFields: []string{"Date"}}
	}
	event.Start, event.End = wire(s.start), wire(s.end)
}

func (s span) text(zone *time.Location) string {
	if !s.start.allDay {
		return interval{s.start.Time, s.end.Time}.text(zone)
	}
	if last := s.end.Add(-day); last.After(s.start.Time) {
		return s.start.Format(dayLayout) + " to " + last.Format(dayLayout) + ", all day"
	}
	return s.start.Format(dayLayout) + ", all day"
}
