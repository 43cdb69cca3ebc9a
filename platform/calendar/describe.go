package calendar

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	api "google.golang.org/api/calendar/v3"

	"errand/internal/text"
	"errand/skills"
)

func titleOf(event *api.Event) string {
	if event.Summary == "" && event.Visibility == "private" {
		return "(private)"
	}
	return cmp.Or(text.Line(event.Summary), "(no title)")
}

// headline names an event on one line.
func (s *session) headline(event *api.Event) string {
	line := fmt.Sprintf("“%s”, %s", titleOf(event), spanOf(event).text(s.zone))
	if len(event.Recurrence) > 0 {
		return fmt.Sprintf("the series “%s”, from %s", titleOf(event), spanOf(event).text(s.zone))
	} else if event.RecurringEventId != "" {
		return "one occurrence of " + line
	}
	return line
}

// when adds the event's own zone where that is not the asker's.
func (s *session) when(event *api.Event) string {
	at := spanOf(event)
	words := at.text(s.zone)
	if event.Start == nil || at.start.allDay {
		return words
	}
	if zone := googleZone(event.Start.TimeZone, s.zone); zone.String() != s.zone.String() {
		words += fmt.Sprintf(" (%s in %s)", at.start.In(zone).Format("Mon 15:04"), zone)
	}
	return words
}

func organizerOf(event *api.Event) string {
	if event.Organizer == nil || event.Organizer.Self {
		return ""
	}
	return strings.ToLower(event.Organizer.Email)
}

func ownEntry(event *api.Event) *api.EventAttendee {
	if at := slices.IndexFunc(event.Attendees, func(a *api.EventAttendee) bool { return a.Self }); at >= 0 {
		return event.Attendees[at]
	}
	return nil
}

// others returns everyone on these events but the account itself, organizers included.
func (s *session) others(events ...*api.Event) []string {
	var all []string
	for _, event := range events {
		all = append(all, organizerOf(event))
		for _, a := range event.Attendees {
			all = append(all, strings.ToLower(a.Email))
		}
	}
	return slices.DeleteFunc(sortedSet(all), func(address string) bool { return address == "" || address == s.me })
}

func guestsHidden(event *api.Event) bool {
	return event.AttendeesOmitted || organizerOf(event) != "" && event.GuestsCanSeeOtherGuests != nil && !*event.GuestsCanSeeOtherGuests
}

func answerOf(a *api.EventAttendee) string {
	if a.ResponseStatus == "needsAction" || a.ResponseStatus == "" {
		return "not answered"
	}
	return a.ResponseStatus
}

func conferenceStatus(event *api.Event) string {
	if data := event.ConferenceData; data != nil && data.CreateRequest != nil && data.CreateRequest.Status != nil {
		return data.CreateRequest.Status.StatusCode
	}
	return ""
}

func videoLink(event *api.Event) string {
	if event.ConferenceData != nil {
		for _, entry := range event.ConferenceData.EntryPoints {
			if entry.EntryPointType == "video" {
				return entry.Uri
			}
		}
	}
	return event.HangoutLink
}

func videoText(event *api.Event) string {
	switch link, status := videoLink(event), conferenceStatus(event); {
	case link != "":
		return link
	case status == "pending":
		return "Google is still making the Meet link"
	case status == "failure":
		return "Google could not make a Meet link"
	case event.ConferenceData != nil && event.ConferenceData.CreateRequest != nil:
		return "a new Google Meet link"
	}
	return ""
}

func remindersText(set *api.EventReminders) string {
	if set == nil || set.UseDefault {
		return ""
	}
	var parts []string
	for _, reminder := range set.Overrides {
		parts = append(parts, fmt.Sprintf("%s %d min before", reminder.Method, reminder.Minutes))
	}
	return cmp.Or(strings.Join(sortedSet(parts), ", "), "none")
}

// The labels of the details that are treated apart from the rest.
const (
	repeatsLabel     = "Repeats"
	guestsLabel      = "Guests"
	remindersLabel   = "Reminders"
	descriptionLabel = "Description"
)

// details is an event's whole content, always with the same labels. It leaves out what changes
// by itself, such as guests' answers, which would void an approval.
func (s *session) details(event *api.Event) []skills.Detail {
	var files []string
	for _, file := range event.Attachments {
		files = append(files, file.Title+" "+file.FileUrl)
	}
	organizer := organizerOf(event)
	guests := slices.DeleteFunc(s.others(event), func(address string) bool { return address == organizer })
	return []skills.Detail{
		{Label: "Title", Value: cmp.Or(event.Summary, titleOf(event))},
		{Label: "When", Value: s.when(event)},
		{Label: repeatsLabel, Value: recurrenceText(event.Recurrence, s.zone)},
		{Label: "Organizer", Value: organizer},
		{Label: guestsLabel, Value: strings.Join(guests, ", ")},
		{Label: "Location", Value: event.Location},
		{Label: "Video", Value: videoText(event)},
		{Label: remindersLabel, Value: remindersText(event.Reminders)},
		{Label: "Attachments", Value: strings.Join(files, ", ")},
		{Label: descriptionLabel, Value: fromHTML(event.Description)},
	}
}

func filled(details ...skills.Detail) []skills.Detail {
	return slices.DeleteFunc(details, func(detail skills.Detail) bool { return detail.Value == "" })
}

// meetPause is how long a receipt waits, a few times over, for a pending Meet link.
const meetPause = 400 * time.Millisecond

// receipt says what was done, then what the model may need next.
func (s *session) receipt(ctx context.Context, calendarID string, event *api.Event, done string) string {
	for try := range 4 {
		if conferenceStatus(event) != "pending" {
			break
		}
		select {
		case <-time.After(time.Duration(try) * meetPause):
		case <-ctx.Done():
		}
		// The change is made, so a failure here only costs the link.
		if fresh, err := s.api.Events.Get(calendarID, event.Id).Context(ctx).Do(); err == nil {
			event = fresh
		}
	}
	rows := []string{done, reference(calendarID, event)}
	for _, detail := range filled(skills.Detail{Label: "Video", Value: videoText(event)}, skills.Detail{Label: "Link", Value: event.HtmlLink}) {
		rows = append(rows, detail.Label+": "+detail.Value)
	}
	return strings.Join(rows, "\n")
}

// reference gives the arguments by which other tools find an event.
func reference(calendarID string, event *api.Event) string {
	if calendarID == primary {
		return "id " + event.Id
	}
	return "id " + event.Id + " calendar " + calendarID
}
