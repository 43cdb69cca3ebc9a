package calendar

import (
	"errors"
	"net/http"
	"net/mail"
	"strings"
	"time"

	"github.com/teambition/rrule-go"
	api "google.golang.org/api/calendar/v3"
)

// instant places a date in the calendar's zone, and a time in its own zone if it has one.
func instant(at *api.EventDateTime, calendarZone *time.Location) (time.Time, error) {
	if at.Date != "" {
		return time.ParseInLocation(time.DateOnly, at.Date, calendarZone)
	}
	if at.TimeZone == "" {
		return time.Parse(time.RFC3339, at.DateTime)
	}
	zone, err := time.LoadLocation(at.TimeZone)
	if err != nil || zone == time.Local {
		return time.Time{}, errors.New("not an IANA zone")
	}
	if t, err := time.Parse(time.RFC3339, at.DateTime); err == nil {
		return t.In(zone), nil
	}
	return time.ParseInLocation("2006-01-02T15:04:05", at.DateTime, zone)
}

func bounds(event *api.Event, calendarZone *time.Location) (start, end time.Time) {
	return must(instant(event.Start, calendarZone)), must(instant(event.End, calendarZone))
}

func recurrence(event *api.Event, start time.Time) (*rrule.Set, error) {
	for _, line := range event.Recurrence {
		if strings.Contains(line, "DTSTART") || strings.Contains(line, "DTEND") || strings.ContainsAny(line, "\r\n") {
			return nil, errors.New("not a recurrence line")
		}
	}
	set, err := rrule.StrSliceToRRuleSetInLoc(event.Recurrence, start.Location())
	if err != nil {
		return nil, err
	}
	set.DTStart(start)
	set.RDate(start) // the start is an occurrence even where the rule skips its day
	return set, nil
}

func validate(event *api.Event) error {
	if err := validateTimes(event); err != nil {
		return err
	}
	for _, a := range event.Attendees {
		if parsed, err := mail.ParseAddress(a.Email); err != nil || parsed.Address != a.Email {
			return invalid("Invalid attendee email.")
		}
	}
	reminders := event.Reminders
	switch {
	case reminders == nil:
		return nil
	case reminders.UseDefault && len(reminders.Overrides) > 0:
		return refuse(http.StatusBadRequest, "cannotUseDefaultRemindersAndSpecifyOverride", "Cannot specify both default reminders and overrides at the same time.")
	case len(reminders.Overrides) > 5:
		return refuse(http.StatusBadRequest, "eventRemindersCountExceedsLimit", "The event exceeds the allowed maximum number of reminders.")
	}
	for _, reminder := range reminders.Overrides {
		if reminder.Method != "popup" && reminder.Method != "email" || reminder.Minutes < 0 || reminder.Minutes > 40320 {
			return invalid("Invalid reminder.")
		}
	}
	return nil
}

func validateTimes(event *api.Event) error {
	for _, at := range []*api.EventDateTime{event.Start, event.End} {
		if at == nil {
			return refuse(http.StatusBadRequest, "required", "Missing start or end time.")
		}
		if _, err := instant(at, time.UTC); err != nil || at.Date != "" && at.DateTime != "" {
			return invalid("Invalid start or end time.")
		}
		if len(event.Recurrence) > 0 && at.Date == "" && at.TimeZone == "" {
			return refuse(http.StatusBadRequest, "required", "Missing time zone definition for start or end time.")
		}
	}
	start, end := bounds(event, time.UTC)
	allDay := event.Start.Date != ""
	switch {
	case allDay != (event.End.Date != ""):
		return invalid("Start and end times must either both be date or both be dateTime.")
	case end.Before(start), allDay && end.Equal(start):
		return emptyRange()
	}
	if _, err := recurrence(event, start); err != nil || len(event.Recurrence) > 0 && event.RecurringEventId != "" {
		return invalid("Invalid recurrence rule.")
	}
	return nil
}
