package calendar

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"errand/skills"
)

const (
	slotsPerPage  = 12
	maxSlotZones  = 4
	maxSlotLength = 24 * 60
)

type slotsArgs struct {
	People  []string `json:"people,omitempty" jsonschema:"addresses; the asker is always included"`
	Minutes int      `json:"minutes"`
	rangeArgs
	hoursArgs
	Schedules []scheduleArgs `json:"schedules,omitempty" jsonschema:"people whose zone is known or whose hours differ"`
	Page      int            `json:"page,omitempty"`
}

type scheduleArgs struct {
	Email string `json:"email"`
	Zone  string `json:"zone,omitempty"`
	hoursArgs
}

// A participant is someone who must be free.
type participant struct {
	schedule
	hours      string // in words, with what was assumed
	zoneSource string
}

// participants returns the account and the people who were named, with the same index in both lists.
func (s *session) participants(in slotsArgs) (emails []string, people []participant, err error) {
	if emails, err = addresses(in.People); err != nil {
		return nil, nil, err
	}
	own := map[string]scheduleArgs{}
	for _, args := range in.Schedules {
		email, err := addresses([]string{args.Email})
		if err != nil {
			return nil, nil, err
		}
		own[email[0]], emails = args, append(emails, email[0])
	}
	if emails, err = addresses(slices.DeleteFunc(sortedSet(emails), func(email string) bool { return email == s.me })); err != nil {
		return nil, nil, err
	}
	emails = slices.Insert(emails, 0, s.me)
	for _, email := range emails {
		hours, words := own[email].or(in.hoursArgs)
		p := participant{hours: words, zoneSource: "as given"}
		if p.schedule, err = hours.schedule(); err != nil {
			return nil, nil, err
		}
		if p.zone, err = loadZone(own[email].Zone, nil); err != nil {
			return nil, nil, err
		}
		people = append(people, p)
	}
	return emails, people, nil
}

// fillZones gives each participant without a zone their calendar's, or else the asker's.
func (s *session) fillZones(ctx context.Context, emails []string, people []participant) error {
	var reads errgroup.Group
	reads.SetLimit(parallelReads)
	for i := range people {
		if p := &people[i]; p.zone == nil {
			reads.Go(func() error {
				p.zone, p.zoneSource = s.zone, "assumed: the asker's zone, as the calendar's cannot be read"
				if c, err := s.open(ctx, emails[i]); err == nil {
					p.zone, p.zoneSource = c.zone, "the calendar's zone"
				}
				return ctx.Err()
			})
		}
	}
	return reads.Wait()
}

func (s *session) findSlots(ctx context.Context, in slotsArgs) (skills.Result, error) {
	if in.Minutes < 1 || in.Minutes > maxSlotLength {
		return skills.Result{}, problem(fmt.Sprintf("Give 1 to %d.", maxSlotLength), "A meeting cannot last %d minutes.", in.Minutes)
	}
	within, err := s.busyRange(in.rangeArgs)
	if err != nil {
		return skills.Result{}, err
	}
	now := time.Now()
	if !within.end.After(now) {
		return skills.Result{}, problem("It is now "+now.In(s.zone).Format(timeLayout)+"; give a later one.", "The range %s is in the past.", within.text(s.zone))
	}
	within.start = later(within.start, now)
	emails, people, err := s.participants(in)
	if err != nil {
		return skills.Result{}, err
	}
	var calendars []availability
	reads, readCtx := errgroup.WithContext(ctx)
	reads.Go(func() error { return s.fillZones(readCtx, emails, people) })
	reads.Go(func() (err error) {
		calendars, err = s.availabilities(readCtx, emails, within)
		return err
	})
	if err := reads.Wait(); err != nil {
		return skills.Result{}, err
	}

	var schedules []schedule
	var busy []interval
	var warnings []string
	for i, a := range calendars {
		schedules, busy = append(schedules, people[i].schedule), append(busy, a.busy...)
		if a.unknown != "" {
			warnings = append(warnings, a.warning(emails[i]))
		}
	}
	if len(warnings) == len(people) {
		return skills.Result{}, problem("Try again later.", "No calendar could be read. %s", strings.Join(warnings, " "))
	}
	slots := commonSlots(within, time.Duration(in.Minutes)*time.Minute, schedules, busy)
	head := fmt.Sprintf("Slots of %d minutes from %s, free in %d of %d calendars:", in.Minutes, within.text(s.zone), len(people)-len(warnings), len(people))
	rows := paged(s.slotRows(slots, people), in.Page, slotsPerPage, "slots")
	if len(slots) == 0 {
		rows = append(rows, "Try a wider range, longer hours, fewer minutes or fewer people.")
	}
	return lines(slices.Concat([]string{head}, warnings, rows, []string{"Working hours used:"}, assumptions(emails, people))...), nil
}

func (s *session) slotRows(slots []slot, people []participant) (rows []string) {
	var zones []*time.Location
	for _, p := range people {
		same := func(zone *time.Location) bool { return zone.String() == p.zone.String() }
		if !same(s.zone) && !slices.ContainsFunc(zones, same) && len(zones) < maxSlotZones {
			zones = append(zones, p.zone)
		}
	}
	for _, slot := range slots {
		row := fmt.Sprintf("%s | start %s end %s", slot.text(s.zone), slot.start.In(s.zone).Format(time.RFC3339), slot.end.In(s.zone).Format(time.RFC3339))
		for _, zone := range zones {
			row += fmt.Sprintf(" | %s in %s", slot.start.In(zone).Format("Mon 15:04"), zone)
		}
		if slot.freeUntil.After(slot.end) {
			row += " | may end as late as " + slot.freeUntil.In(s.zone).Format("Mon 15:04")
		}
		rows = append(rows, row)
	}
	return rows
}

// assumptions has one line for all who share a schedule.
func assumptions(emails []string, people []participant) (rows []string) {
	var order []string
	who := map[string][]string{}
	for i, p := range people {
		words := fmt.Sprintf("%s in %s (%s)", p.hours, p.zone, p.zoneSource)
		if who[words] == nil {
			order = append(order, words)
		}
		who[words] = append(who[words], emails[i])
	}
	for _, words := range order {
		rows = append(rows, strings.Join(who[words], ", ")+": "+words)
	}
	return rows
}
