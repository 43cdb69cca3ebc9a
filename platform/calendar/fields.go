package calendar

import (
	"fmt"
	"net/mail"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	api "google.golang.org/api/calendar/v3"

	"errand/internal/htmltext"
	"errand/skills"
)

const (
	maxPeople          = 200
	maxLine            = 1024
	maxDescription     = 8192
	maxReminders       = 5
	maxReminderMinutes = 40320
)

var (
	plainAddress = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z0-9._%+'=&#-]+@[a-z0-9-]+(\.[a-z0-9-]+)+$`) })
	htmlTag      = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)</[a-z][a-z0-9-]*>|<br\s*/?>`) })
)

// addresses returns one lower-case address for each entry, sorted and without repeats.
func addresses(written []string) ([]string, error) {
	if len(written) > maxPeople {
		return nil, problem("Name fewer.", "There are %d addresses, and the limit is %d.", len(written), maxPeople)
	}
	var found []string
	for _, entry := range written {
		parsed, err := mail.ParseAddress(entry)
		if err != nil || !plainAddress().MatchString(strings.ToLower(parsed.Address)) {
			return nil, problem("Give one address an entry; people_find turns a name into one.", "%.80q is not a mail address.", entry)
		}
		found = append(found, strings.ToLower(parsed.Address))
	}
	return sortedSet(found), nil
}

// content is what creating and updating an event have in common.
type content struct {
	Description    string   `json:"description,omitempty"`
	Location       string   `json:"location,omitempty"`
	Meet           bool     `json:"meet,omitempty" jsonschema:"add a Google Meet link"`
	Recurrence     []string `json:"recurrence,omitempty" jsonschema:"such as RRULE:FREQ=WEEKLY;BYDAY=MO;COUNT=10"`
	Reminders      []int64  `json:"reminders,omitempty" jsonschema:"minutes before"`
	EmailReminders []int64  `json:"email_reminders,omitempty"`
	Zone           string   `json:"zone,omitempty" jsonschema:"IANA name"`
	notice
}

// event holds the fields that were given, apart from times, guests and Meet.
func (in content) event(title string) (event *api.Event, err error) {
	event = &api.Event{Summary: strings.TrimSpace(title), Location: in.Location, Description: toHTML(in.Description)}
	if err := fits("title or location", maxLine, event.Summary, event.Location); err != nil {
		return nil, err
	}
	if err := fits("description", maxDescription, event.Description); err != nil {
		return nil, err
	}
	if event.Recurrence, err = recurrenceLines(in.Recurrence); err != nil {
		return nil, err
	}
	event.Reminders, err = reminders(in.Reminders, in.EmailReminders)
	return event, err
}

func fits(what string, limit int, values ...string) error {
	if slices.ContainsFunc(values, func(value string) bool { return utf8.RuneCountInString(value) > limit }) {
		return problem("Shorten it.", "The %s is longer than %d characters.", what, limit)
	}
	return nil
}

func reminders(popups, mails []int64) (*api.EventReminders, error) {
	set := noReminders()
	for method, list := range [][]int64{popups, mails} {
		for _, minutes := range slices.Compact(slices.Sorted(slices.Values(list))) {
			if minutes < 0 || minutes > maxReminderMinutes {
				return nil, problem(fmt.Sprintf("Give 0 to %d minutes, which is four weeks.", maxReminderMinutes), "A reminder cannot be %d minutes before.", minutes)
			}
			set.Overrides = append(set.Overrides, &api.EventReminder{Method: []string{"popup", "email"}[method], Minutes: minutes, ForceSendFields: []string{"Minutes"}})
		}
	}
	switch count := len(set.Overrides); {
	case count == 0:
		return nil, nil
	case count > maxReminders:
		return nil, problem("Give fewer.", "There are %d reminders, and Google allows %d.", count, maxReminders)
	}
	return set, nil
}

func noReminders() *api.EventReminders {
	return &api.EventReminders{ForceSendFields: []string{"UseDefault", "Overrides"}}
}

func meetRequest(key string) *api.ConferenceData {
	return &api.ConferenceData{CreateRequest: &api.CreateConferenceRequest{
		RequestId: key, ConferenceSolutionKey: &api.ConferenceSolutionKey{Type: "hangoutsMeet"},
	}}
}

type notice struct {
	Notify string `json:"notify,omitempty" jsonschema:"which guests get a mail: all (default), external or none"`
}

// A mailing is a value of sendUpdates, and what it means.
type mailing struct{ sendUpdates, words string }

func (m mailing) detail() skills.Detail { return skills.Detail{Label: "Notifications", Value: m.words} }

func (n notice) mailing() (mailing, error) {
	switch strings.ToLower(n.Notify) {
	case "", "all":
		return mailing{"all", "Google mails the guests"}, nil
	case "external":
		return mailing{"externalOnly", "Google mails only the guests who do not use Google Calendar"}, nil
	case "none":
		return mailing{"none", "No mail goes out, but guests see it in Google Calendar"}, nil
	}
	return mailing{}, problem("Use all, external or none.", "%.40q is not a value of notify.", n.Notify)
}

// toHTML keeps text from being read as markup, which Google allows in a description.
// Other text stays as it is, since some calendar apps would show the escapes.
func toHTML(plain string) string {
	if !strings.Contains(plain, "<") && fromHTML(plain) == plain {
		return plain
	}
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(plain)
}

// fromHTML reads a description. Outlook's are plain text with links in angle brackets, which a parser would drop.
func fromHTML(description string) string {
	if htmlTag().MatchString(description) {
		if plain, err := htmltext.Markdown(strings.ReplaceAll(description, "\n", "<br>")); err == nil {
			return plain
		}
	}
	return strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">").Replace(description)
}
