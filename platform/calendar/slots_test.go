package calendar

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// oracle tries every minute, and reads each person's clock afresh for it.
func oracle(within interval, length time.Duration, schedules []schedule, busy []interval) (slots []string) {
	free := func(t time.Time) bool {
		for _, s := range schedules {
			local := t.In(s.zone)
			clock := time.Duration(local.Hour())*time.Hour + time.Duration(local.Minute())*time.Minute
			today := s.days[local.Weekday()] && s.opens <= clock && clock < s.closes
			sinceYesterday := s.days[(local.Weekday()+6)%7] && clock+24*time.Hour < s.closes
			if !today && !sinceYesterday {
				return false
			}
		}
		return t.Before(within.end) && !slices.ContainsFunc(busy, func(b interval) bool { return !t.Before(b.start) && t.Before(b.end) })
	}
	var run []time.Time
	for t := within.start; !t.After(within.end); t = t.Add(time.Minute) {
		if free(t) {
			run = append(run, t)
			continue
		}
		if spare := len(run) - int(length.Minutes()); spare >= 0 {
			start := run[max(0, slices.IndexFunc(run[:spare+1], func(t time.Time) bool { return t.UTC().Minute()%15 == 0 }))]
			slots = append(slots, fmt.Sprint(start.UTC(), start.Add(length).UTC(), t.UTC()))
		}
		run = nil
	}
	return slots
}

func TestSlotsMatchTheOracle(t *testing.T) {
	// Each day has a change of the clocks in its zone, or ends a leap year.
	changes := []struct{ zone, day string }{
		{"Europe/Berlin", "2027-03-28"}, {"Europe/Berlin", "2027-10-31"}, {"America/New_York", "2027-03-14"},
		{"America/New_York", "2027-11-07"}, {"Australia/Lord_Howe", "2027-04-04"}, {"Australia/Lord_Howe", "2027-10-03"},
		{"America/Santiago", "2024-09-08"}, {"America/Santiago", "2024-04-07"}, {"Pacific/Chatham", "2027-09-26"},
		{"Pacific/Apia", "2011-12-30"}, {"Europe/Berlin", "2048-12-31"}, {"Asia/Kathmandu", "2027-03-28"},
	}
	withSlots := 0
	for seed := range uint64(600) {
		random := rand.New(rand.NewPCG(seed, 1))
		minutes := func(below int) time.Duration { return time.Duration(random.IntN(below)) * time.Minute }
		change := changes[random.IntN(len(changes))]
		date, _ := time.Parse(time.DateOnly, change.day)
		within := interval{date.Add(-day - minutes(2000)), date.Add(day + minutes(2000))}
		var schedules []schedule
		for i := range 1 + random.IntN(3) {
			s := schedule{opens: 30 * minutes(48)}
			if s.zone, _ = time.LoadLocation(change.zone); i > 0 {
				s.zone, _ = time.LoadLocation(changes[random.IntN(len(changes))].zone)
			}
			s.closes = s.opens + day - 30*minutes(36)
			for weekday := range s.days {
				s.days[weekday] = random.IntN(5) > 0
			}
			schedules = append(schedules, s)
		}
		var busy []interval
		for range random.IntN(25) {
			start := date.Add(-3*day + minutes(9000))
			busy = append(busy, interval{start, start.Add(minutes(4) * time.Duration(random.IntN(100)))})
		}
		length := time.Minute + minutes(120)

		var got []string
		for _, slot := range commonSlots(within, length, schedules, busy) {
			got = append(got, fmt.Sprint(slot.start.UTC(), slot.end.UTC(), slot.freeUntil.UTC()))
		}
		if want := oracle(within, length, schedules, busy); !slices.Equal(got, want) {
			t.Fatalf("seed %d:\ngot  %q\nwant %q", seed, got, want)
		}
		withSlots += min(len(got), 1)
	}
	if withSlots < 400 {
		t.Errorf("only %d cases had a slot, so the comparison shows little", withSlots)
	}
}

func TestWorkingHoursFollowTheClocksPastALeapYearsEnd(t *testing.T) {
	person, _ := hoursArgs{"09:00-17:00", "mon-sun"}.schedule()
	person.zone, _ = time.LoadLocation("Europe/Berlin")
	shifts := person.working(interval{time.Date(2048, 12, 31, 12, 0, 0, 0, time.UTC), time.Date(2049, 4, 2, 0, 0, 0, 0, time.UTC)})
	equal(t, shifts[len(shifts)-1].text(person.zone), "Thu 2049-04-01 09:00–17:00 CEST")
}

func BenchmarkSlotsFor200PeopleOver62Days(b *testing.B) {
	zone, _ := time.LoadLocation("Europe/Berlin")
	from := time.Date(2047, 3, 1, 0, 0, 0, 0, zone)
	person, _ := hoursArgs{"09:00-17:00", "mon-fri"}.schedule()
	person.zone = zone
	var busy []interval
	for i := range maxPeople * maxBusyDays * 4 {
		start := from.Add(time.Duration(i*7919%(maxBusyDays*24)) * time.Hour)
		busy = append(busy, interval{start, start.Add(30 * time.Minute)})
	}
	schedules := slices.Repeat([]schedule{person}, maxPeople)
	for b.Loop() {
		commonSlots(interval{from, from.AddDate(0, 0, maxBusyDays)}, 30*time.Minute, schedules, busy)
	}
}
