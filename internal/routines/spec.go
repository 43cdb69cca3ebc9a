// Package routines starts turns that nobody is there to ask for: on a schedule, for new mail,
// before a meeting, or from a webhook. Each occurrence is one inbox event.
package routines

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"errand/internal/people"
	"errand/internal/text"
	"errand/internal/wallclock"
	"errand/skills"
)

const (
	maxTaskBytes   = 8 << 10
	maxLeadMinutes = 24 * 60
	runsShown      = 3
	// shownTime is how a run's time reads.
	shownTime = "Mon 2 Jan 2006 15:04 MST"
)

// A Spec says when a routine runs and what it does. It has exactly one trigger, and Remind or Task.
type Spec struct {
	Name string `yaml:"name" json:"name,omitempty"`

	At            string `yaml:"at" json:"at,omitempty"`
	Cron          string `yaml:"cron" json:"cron,omitempty"`
	Mail          string `yaml:"mail" json:"mail,omitempty"`
	BeforeMeeting int    `yaml:"before_meeting" json:"before_meeting,omitempty"`
	Webhook       bool   `yaml:"webhook" json:"webhook,omitempty"`
	Timezone      string `yaml:"timezone" json:"timezone,omitempty"`
	Account       string `yaml:"account" json:"account,omitempty"`

	Remind string   `yaml:"remind" json:"remind,omitempty"`
	Task   string   `yaml:"task" json:"task,omitempty"`
	Tools  []string `yaml:"tools" json:"tools,omitempty"`
}

func wrong(what, fix string) error { return &skills.Problem{What: what, Fix: fix} }

// normalise checks the spec, and gives it a name and a zone if it has none.
func (s Spec) normalise(zone *time.Location) (Spec, error) {
	triggers := 0
	for _, set := range []bool{s.At != "", s.Cron != "", s.Mail != "", s.BeforeMeeting != 0, s.Webhook} {
		if set {
			triggers++
		}
	}
	s.Remind, s.Task = strings.TrimSpace(s.Remind), strings.TrimSpace(s.Task)
	switch {
	case triggers != 1:
		return s, wrong("A routine has exactly one trigger.", "Give at, cron, mail, before_meeting or webhook.")
	case (s.Remind == "") == (s.Task == ""):
		return s, wrong("A routine either reminds or does a task.", "Give one of the two.")
	case s.Remind != "" && !s.timed():
		return s, wrong("A plain reminder needs a time.", "Give at or cron, or make it a task.")
	case len(s.Remind)+len(s.Task) > maxTaskBytes:
		return s, wrong(fmt.Sprintf("Its text is over %d KB.", maxTaskBytes>>10), "Shorten it.")
	case s.BeforeMeeting < 0 || s.BeforeMeeting > maxLeadMinutes:
		return s, wrong("before_meeting is in minutes, up to a day.", "Give 1 to 1440.")
	}
	if s.Timezone != "" {
		var ok bool
		if zone, ok = people.ParseZone(s.Timezone); !ok {
			return s, wrong(fmt.Sprintf("%q is no time zone.", s.Timezone), "Use an IANA name, such as Europe/Berlin.")
		}
	}
	s.Timezone, s.Name = zone.String(), text.Clip(text.Line(cmp.Or(s.Name, s.Remind, s.Task)), 60)
	_, err := s.next(time.Time{})
	return s, err
}

func (s Spec) timed() bool   { return s.At != "" || s.Cron != "" }
func (s Spec) watches() bool { return s.Mail != "" || s.BeforeMeeting != 0 }

func (s Spec) zone() *time.Location {
	zone, _ := people.ParseZone(s.Timezone)
	return cmp.Or(zone, time.UTC)
}

// next returns the first run after a time, or the zero time if there is none.
func (s Spec) next(after time.Time) (time.Time, error) {
	if s.At != "" {
		at, err := parseTime(s.At, s.zone())
		if !at.After(after) {
			return time.Time{}, err
		}
		return at, nil
	}
	if s.Cron == "" {
		return time.Time{}, nil
	}
	schedule, err := parseCron(s.Cron)
	if err != nil || after.IsZero() {
		return time.Time{}, err
	}
	// The schedule runs on wall times, which have no gaps or repeats. It starts early enough to meet
	// one that a gap has moved forward, and such a one may come after the wall times that follow it.
	const widestGap = 2 * time.Hour
	var soonest time.Time
	for wall := wallclock.Of(after.In(s.zone())).Add(-widestGap); ; {
		if wall = schedule.Next(wall); wall.IsZero() || !soonest.IsZero() && !wall.Before(wallclock.Of(soonest)) {
			return soonest, nil
		}
		if at := wallclock.First(wall, s.zone()); at.After(after) && (soonest.IsZero() || at.Before(soonest)) {
			soonest = at
		}
	}
}

func parseCron(line string) (cron.Schedule, error) {
	fields := strings.Fields(line)
	if len(fields) == 5 {
		// Cron has always taken 7 for Sunday, but the library does not.
		days := strings.Split(strings.ReplaceAll(strings.ToLower(fields[4]), "-sun", "-7"), ",")
		for i, day := range days {
			if from, ranged := strings.CutSuffix(day, "-7"); ranged {
				days[i] = from + "-6,0"
			} else if day == "7" {
				days[i] = "0"
			}
		}
		fields[4] = strings.Join(days, ",")
	}
	if joined := strings.Join(fields, " "); !strings.Contains(joined, "=") {
		if schedule, err := cron.ParseStandard(joined); err == nil {
			if fixed, ok := schedule.(*cron.SpecSchedule); ok {
				fixed.Location = time.UTC
				return fixed, nil
			}
		}
	}
	return nil, wrong(fmt.Sprintf("%q is no cron schedule.", line), `Give minute, hour, day, month and weekday, as in "30 9 * * mon-fri".`)
}

func parseTime(typed string, zone *time.Location) (time.Time, error) {
	joined := strings.Replace(strings.TrimSpace(typed), " ", "T", 1)
	for _, layout := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if at, err := time.Parse(layout+"Z07:00", joined); err == nil {
			return at.In(zone), nil
		}
		if wall, err := time.Parse(layout, joined); err == nil {
			return wallclock.First(wall, zone), nil
		}
	}
	return time.Time{}, wrong(fmt.Sprintf("%q is no time.", typed), "Write it as 2027-03-01T14:00.")
}

// When describes the trigger, without regard to the clock.
func (s Spec) When() string {
	switch {
	case s.At != "":
		at, _ := parseTime(s.At, s.zone())
		return "once, " + at.Format(shownTime)
	case s.Cron != "":
		return fmt.Sprintf("on the schedule %q in %s", s.Cron, s.Timezone)
	case s.Mail != "":
		return fmt.Sprintf("for new mail that matches %q", s.Mail)
	case s.BeforeMeeting != 0:
		return fmt.Sprintf("%d minutes before each meeting", s.BeforeMeeting)
	}
	return "when its webhook is called"
}

// nextRuns names the coming runs in the routine's own zone.
func (s Spec) nextRuns(after time.Time) string {
	var runs []string
	for range runsShown {
		if after, _ = s.next(after); after.IsZero() {
			break
		}
		runs = append(runs, after.Format(shownTime))
	}
	return strings.Join(runs, "; ")
}
