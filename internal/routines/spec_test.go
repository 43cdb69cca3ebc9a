package routines

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func TestNextRunsAcrossClockChanges(t *testing.T) {
	for _, c := range []struct{ cron, zone, after, want string }{
		{"0 9 * * *", "Europe/Berlin", "2027-03-27T00:00:00Z", "Sat 27 Mar 2027 09:00 CET; Sun 28 Mar 2027 09:00 CEST; Mon 29 Mar 2027 09:00 CEST"},
		{"30 2 * * *", "America/New_York", "2027-03-13T00:00:00Z", "Sat 13 Mar 2027 02:30 EST; Sun 14 Mar 2027 03:30 EDT; Mon 15 Mar 2027 02:30 EDT"},
		{"30 2 * * *", "America/New_York", "2027-03-14T07:10:00Z", "Sun 14 Mar 2027 03:30 EDT; Mon 15 Mar 2027 02:30 EDT; Tue 16 Mar 2027 02:30 EDT"},
		{"30 1 * * *", "America/New_York", "2027-11-06T12:00:00Z", "Sun 7 Nov 2027 01:30 EDT; Mon 8 Nov 2027 01:30 EST; Tue 9 Nov 2027 01:30 EST"},
		{"10,50 2,3 * * *", "Europe/Berlin", "2027-03-28T00:00:00Z", "Sun 28 Mar 2027 03:10 CEST; Sun 28 Mar 2027 03:50 CEST; Mon 29 Mar 2027 02:10 CEST"},
		{"0 0 * * 7", "America/Santiago", "2027-09-01T00:00:00Z", "Sun 5 Sep 2027 01:00 -03; Sun 12 Sep 2027 00:00 -03; Sun 19 Sep 2027 00:00 -03"},
		{"0  12 29 feb *", "UTC", "2027-01-01T00:00:00Z", "Tue 29 Feb 2028 12:00 UTC; Sun 29 Feb 2032 12:00 UTC; Fri 29 Feb 2036 12:00 UTC"},
		{"0 8 * * 6-7", "utc", "2027-01-04T00:00:00Z", "Sat 9 Jan 2027 08:00 UTC; Sun 10 Jan 2027 08:00 UTC; Sat 16 Jan 2027 08:00 UTC"},
		{"0 8 * * Sat-Sun", "utc", "2027-01-04T00:00:00Z", "Sat 9 Jan 2027 08:00 UTC; Sun 10 Jan 2027 08:00 UTC; Sat 16 Jan 2027 08:00 UTC"},
		{"0 0 30 2 *", "UTC", "2027-01-01T00:00:00Z", ""},
	} {
		after, _ := time.Parse(time.RFC3339, c.after)
		if got := (Spec{Cron: c.cron, Timezone: c.zone}).nextRuns(after); got != c.want {
			t.Errorf("%s in %s: got %s", c.cron, c.zone, got)
		}
	}
}

func TestADailyScheduleRunsOnceADayHoweverOftenItIsAsked(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, zone := range []string{"Europe/Berlin", "America/New_York", "Australia/Lord_Howe", "America/Santiago"} {
		for _, cron := range []string{"30 1 * * *", "15 2 * * *", "0 0 * * *"} {
			spec, runs := Spec{Cron: cron, Timezone: zone}, 0
			now := time.Date(2026, 12, 31, 12, 0, 0, 0, spec.zone())
			for end := now.AddDate(1, 0, 0); ; runs++ {
				next, _ := spec.next(now)
				if next.After(end) {
					break
				}
				now = next.Add(time.Duration(random.IntN(7200)) * time.Second)
			}
			if runs != 365 {
				t.Errorf("%s in %s ran %d times", cron, zone, runs)
			}
		}
	}
}

func TestAWrongSpecNamesItsFault(t *testing.T) {
	for want, spec := range map[string]Spec{
		"exactly one trigger": {Remind: "x", At: "2027-01-01T10:00", Cron: "* * * * *"},
		"either reminds":      {Cron: "* * * * *"},
		"needs a time":        {Remind: "x", Webhook: true},
		"no time zone":        {Remind: "x", Cron: "* * * * *", Timezone: "Mars"},
		"no time.":            {Remind: "x", At: "01/02/2027"},
		`1s" is no cron`:      {Remind: "x", Cron: "@every 1s"},
		`UTC" is no cron`:     {Remind: "x", Cron: "TZ=UTC"},
	} {
		if _, err := spec.normalise(time.UTC); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v", spec, err)
		}
	}
}

func TestDaysKeepTheTimeOfDay(t *testing.T) {
	zone, _ := time.LoadLocation("Europe/Berlin")
	if at, ok := later(time.Date(2027, 3, 27, 9, 0, 0, 0, zone), "2d 30m"); !ok || at.Format(shownTime) != "Mon 29 Mar 2027 09:30 CEST" {
		t.Fatalf("got %v", at)
	}
}
