package calendar

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	api "google.golang.org/api/calendar/v3"

	"errand/internal/text"
	"errand/platform/google"
	"errand/skills"
)

// quickSlack covers a request's time on the way, and Google's clock differing from ours.
const quickSlack = 3 * time.Minute

type quickArgs struct {
	Text     string `json:"text" jsonschema:"such as Dentist tomorrow at 3pm"`
	Calendar string `json:"calendar,omitempty"`
}

// A quickAttempt is saved before a quick add, which takes no id by which to find its event again.
type quickAttempt struct {
	Calendar string
	Began    time.Time
	Known    []string // the events made shortly before
}

func (s *session) quickCalendar(ctx context.Context, in quickArgs) (calendar, error) {
	if err := fits("text", maxLine, in.Text); err != nil {
		return calendar{}, err
	}
	switch {
	case text.Line(in.Text) == "":
		return calendar{}, problem("Say what and when.", "The text is empty.")
	case strings.ContainsAny(in.Text, "@＠﹫"):
		return calendar{}, problem(`Write "at" for a place or a time. For guests, use calendar_create_event.`, "Quick add takes no @, since Google may invite an address that it finds.")
	}
	return s.openToWrite(ctx, in.Calendar)
}

func (s *session) planQuickAdd(ctx context.Context, in quickArgs) (skills.Plan, error) {
	c, err := s.quickCalendar(ctx, in)
	if err != nil {
		return skills.Plan{}, err
	}
	plan := skills.Plan{Summary: "Create an event from a phrase", Details: []skills.Detail{
		{Label: "Text", Value: in.Text},
		{Label: "When", Value: fmt.Sprintf("as Google reads the text when this runs, in %s", c.zone)},
		{Label: "Calendar", Value: c.label()},
	}}
	readers, err := s.audienceOf(ctx, c, &api.Event{})
	readers.grade(&plan, nil)
	return plan, err
}

func (s *session) quickAdd(ctx context.Context, in quickArgs) (skills.Result, error) {
	c, err := s.quickCalendar(ctx, in)
	if err != nil {
		return skills.Result{}, err
	}
	note := quickAttempt{Calendar: c.id, Began: time.Now()}
	known, err := s.madeAround(ctx, note)
	if err != nil {
		return skills.Result{}, err
	}
	for _, event := range known {
		note.Known = append(note.Known, event.Id)
	}
	if err := s.save(note); err != nil {
		return skills.Result{}, err
	}
	event, err := s.api.Events.QuickAdd(c.id, in.Text).SendUpdates("none").Context(ctx).Do()
	if err != nil {
		return skills.Result{}, google.Explain(err)
	}
	return lines(s.quickReceipt(ctx, c.id, event)), nil
}

func (s *session) quickReceipt(ctx context.Context, calendarID string, event *api.Event) string {
	return s.receipt(ctx, calendarID, event, "Created "+s.headline(event)+".")
}

// madeAround returns the events that the account created near the time of an attempt, but for the known ones.
func (s *session) madeAround(ctx context.Context, note quickAttempt) (made []*api.Event, err error) {
	err = s.api.Events.List(note.Calendar).UpdatedMin(note.Began.Add(-quickSlack).Format(time.RFC3339)).Pages(ctx, func(page *api.Events) error {
		for _, event := range page.Items {
			created, err := time.Parse(time.RFC3339, event.Created)
			ours := event.Status != cancelled && event.Creator != nil && strings.EqualFold(event.Creator.Email, s.me)
			if err == nil && ours && created.Sub(note.Began).Abs() <= quickSlack && !slices.Contains(note.Known, event.Id) {
				made = append(made, event)
			}
		}
		return nil
	})
	if err != nil {
		return nil, google.Explain(err)
	}
	return made, nil
}

// quickAdded takes as proof exactly one new event whose title is made of the text's words.
func (s *session) quickAdded(ctx context.Context, in quickArgs) (string, error) {
	note, err := saved[quickAttempt](s)
	if note == nil || err != nil {
		return "", err
	}
	made, err := s.madeAround(ctx, *note)
	made = slices.DeleteFunc(made, func(event *api.Event) bool {
		words := strings.Fields(strings.ToLower(event.Summary))
		return len(words) == 0 || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(strings.ToLower(in.Text), word) })
	})
	if len(made) != 1 {
		return "", err
	}
	return s.quickReceipt(ctx, note.Calendar, made[0]), nil
}
