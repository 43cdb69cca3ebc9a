package calendar

import (
	"time"

	"errand/internal/wallclock"
)

// reschedule puts the new times into a revision's patch.
func (s *session) reschedule(r *revision, in updateArgs) error {
	if r.patch.Recurrence != nil && r.event.RecurringEventId != "" {
		return problem("Set series.", "One occurrence has no recurrence of its own.")
	}
	written, err := loadZone(in.Zone, s.zone)
	if err != nil {
		return err
	}
	// An event keeps its zone unless another is named, since a series follows that zone's summer time.
	own := googleZone(r.event.Start.TimeZone, r.calendar.eventZone(s.zone))
	zone := own
	if in.Zone != "" {
		zone = written
	}
	at := spanOf(r.event)
	if in.Start == "" && in.End == "" {
		// A series needs a zone, which a single event may lack.
		if in.Zone != "" || r.patch.Recurrence != nil && r.event.Start.TimeZone == "" && !at.start.allDay {
			at.put(r.patch, zone)
		}
		return nil
	}
	moved, err := spanOf(r.named).move(in.Start, in.End, written)
	if err != nil {
		return err
	}
	if r.named != r.event {
		usual := momentOf(r.named.OriginalStartTime)
		if moved, err = at.follow(usual, moved, in, own, zone); err != nil {
			return err
		}
	}
	if r.patch.Recurrence == nil && ruleFixesDay(r.event.Recurrence, at.start.date(own), moved.start.date(zone)) {
		return problem("Give recurrence too, with the new days.", "The series keeps to certain days: %s.", recurrenceText(r.event.Recurrence, s.zone))
	}
	moved.put(r.patch, zone)
	return nil
}

func (m moment) date(zone *time.Location) time.Time { return dateOf(m.first(zone)) }

// follow moves the first occurrence of a series as a later one was moved from its usual start: by as
// many days, and to the same time on the clock. Starting the series anew there would lose its past.
func (first span) follow(usual moment, moved span, in updateArgs, own, zone *time.Location) (span, error) {
	length := moved.end.Sub(moved.start.Time)
	if in.End == "" && moved.start.allDay == first.start.allDay {
		length = first.end.Sub(first.start.Time)
	}
	start := first.start
	if in.Start != "" {
		back := first.start.date(own).Sub(usual.date(own))
		if start = (moment{moved.start.Add(back), moved.start.allDay}); !start.allDay {
			var err error
			if start.Time, err = instantOf(wallclock.Of(moved.start.In(zone)).Add(back), zone); err != nil {
				return span{}, err
			}
		}
	}
	return span{start, moment{start.Add(length), start.allDay}}, nil
}
