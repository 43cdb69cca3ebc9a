package calc

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"errand/skills"
)

// fridayNight is already Saturday in Asia, and two days before Berlin's clocks go forward.
func fridayNight(t testing.TB) time.Time {
	t.Helper()
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	return time.Date(2027, 3, 26, 23, 30, 0, 0, berlin)
}

func TestDates(t *testing.T) {
	// Each answer starts with its first string and holds the others.
	for in, want := range map[dateArgs][]string{
		{}:                                       {"Friday 2027-03-26 23:30 Europe/Berlin (UTC+01:00), ISO week 2027-W12"},
		{Date: "today", Zone: "Asia/Tokyo"}:      {"Saturday 2027-03-27,"},
		{Date: "Tomorrow at 9 AM"}:               {"Saturday 2027-03-27 09:00 "},
		{Date: "12am"}:                           {"Friday 2027-03-26 00:00 "},
		{Date: "yesterday noon"}:                 {"Thursday 2027-03-25 12:00 "},
		{Date: "2027-01-01"}:                     {"Friday 2027-01-01, ISO week 2026-W53"},
		{Date: "Mon, February 1st, 2027"}:        {"Monday 2027-02-01,"},
		{Date: "25/12/2027"}:                     {"Saturday 2027-12-25,"},
		{Date: "12/25/2027 2:05pm"}:              {"Saturday 2027-12-25 14:05 "},
		{Date: "2027-07-01T10:00:07.5Z"}:         {"Thursday 2027-07-01 12:00:07 Europe/Berlin (UTC+02:00)"},
		{Date: "friday"}:                         {"Friday 2027-03-26,"},
		{Date: "next friday"}:                    {"Friday 2027-04-02,"},
		{Date: "next sat 9:00"}:                  {"Saturday 2027-03-27 09:00 "},
		{Date: "last friday"}:                    {"Friday 2027-03-19,"},
		{Date: "2027-06-01", Add: "last monday"}: {"Monday 2027-05-31,", "Counted from Tuesday 2027-06-01"},

		{Date: "2027-01-31", Add: "1 month"}:             {"Sunday 2027-02-28,", "February 2027 has no day 31"},
		{Date: "2028-03-31", Add: "-1 month"}:            {"Tuesday 2028-02-29,"},
		{Date: "2028-02-29", Add: "1 year"}:              {"Wednesday 2029-02-28,"},
		{Date: "2028-02-29", Add: "1 year, and 1 month"}: {"Thursday 2029-03-29,"},
		{Date: "today", Add: "-1 year 2 months +1w"}:     {"Monday 2026-02-02,"},
		{Date: "today", Add: "2 weeks 1 day ago"}:        {"Thursday 2027-03-11,"},
		{Date: "today", Add: "1 business day"}:           {"Monday 2027-03-29,", "holidays are not known"},
		{Date: "tomorrow", Add: "10 business days"}:      {"Friday 2027-04-09,"},
		{Date: "tomorrow", Add: "-5 working days"}:       {"Monday 2027-03-22,"},
		{Date: "today", Add: "1.5 hours 5min"}:           {"Friday 2027-03-26 01:35 "},

		{Add: "2 days"}:                                  {"Sunday 2027-03-28 23:30 ", "from UTC+01:00 to UTC+02:00"},
		{Add: "48 hours"}:                                {"Monday 2027-03-29 00:30 ", "The clocks change"},
		{Date: "2027-03-28 02:30"}:                       {"Sunday 2027-03-28 03:30 ", "02:30 does not exist in Europe/Berlin"},
		{Date: "2027-03-27 02:30", Add: "1 day"}:         {"Sunday 2027-03-28 03:30 ", "does not exist"},
		{Date: "2027-02-28 02:30", Add: "1 month 1 day"}: {"Monday 2027-03-29 02:30 "},
		{Date: "2027-10-31 02:30"}:                       {"Sunday 2027-10-31 02:30 Europe/Berlin (UTC+02:00)", "happens twice", "write 2027-10-31 02:30+01:00"},
		{Date: "2027-10-31 02:30+01:00"}:                 {"Sunday 2027-10-31 02:30 Europe/Berlin (UTC+01:00)"},
		{Date: "2027-10-31 02:30", Add: "1 hour"}:        {"Sunday 2027-10-31 02:30 Europe/Berlin (UTC+01:00)"},

		{Date: "2027-03-14 02:30", Zone: "America/New_York"}:    {"Sunday 2027-03-14 03:30 America/New_York (UTC-04:00)", "does not exist"},
		{Date: "2027-10-03 02:15", Zone: "Australia/Lord_Howe"}: {"Sunday 2027-10-03 02:45 ", "does not exist"},
		{Date: "2011-12-30 12:00", Zone: "Pacific/Apia"}:        {"Saturday 2011-12-31 12:00 ", "does not exist"},
		{Date: "2027-09-05", Zone: "America/Santiago"}:          {"Sunday 2027-09-05,"},

		{ToZone: "Asia/Kathmandu"}: {"Friday", "Converted: Saturday 2027-03-27 04:15 Asia/Kathmandu (UTC+05:45)"},
		{Date: "2027-03-20 9:00", Zone: "America/New_York", ToZone: "Europe/London"}: {"Saturday", "Converted: Saturday 2027-03-20 13:00 "},

		{Date: "2027-01-31", Until: "2028-03-01"}:             {"Sunday", "By date: 395 days; 56 weeks 3 days; 1 year 1 month 1 day; 283 business days"},
		{Date: "today", Until: "2027-03-21"}:                  {"Friday", "By date: 5 days earlier; 5 business days"},
		{Date: "today", Until: "today"}:                       {"Friday", "By date: 0 days; 0 business days"},
		{Date: "1600-01-01", Until: "2000-01-01"}:             {"Saturday", "146097 days", "400 years"},
		{Date: "2027-06-01 09:00", Until: "17:45"}:            {"Tuesday", "Elapsed: 8 hours 45 minutes"},
		{Date: "2027-03-27 12:00", Until: "2027-03-28 12:00"}: {"Saturday", "By date: 1 day;", "Elapsed: 23 hours", "The clocks change"},
	} {
		got, err := answerDate(in, fridayNight(t))
		ok := err == nil && strings.HasPrefix(got, want[0])
		for _, part := range want[1:] {
			ok = ok && strings.Contains(got, part)
		}
		if !ok {
			t.Errorf("%+v gave %q, %v; want %q", in, got, err, want)
		}
	}
}

func TestRefusedDates(t *testing.T) {
	for in, want := range map[dateArgs]string{
		{Date: "01/02/2027"}:                  "ambiguous. Write 2027-02-01 for 1 February, or 2027-01-02 for 2 January.",
		{Until: "1.2.2027 10:00"}:             "ambiguous",
		{Date: "01/02/27"}:                    "not a day",
		{Date: "2027-02-29"}:                  "not a day",
		{Date: "2027-02-01 10:00 EST"}:        "A zone goes in zone",
		{Date: "Tuesday 2027-02-01"}:          "is a Monday, not a Tuesday",
		{Date: "25:00"}:                       "not a time of day",
		{Date: "10:00+99:00"}:                 "not an offset",
		{Zone: "EST"}:                         "not an IANA time zone",
		{ToZone: "Mars/Base"}:                 "not an IANA time zone",
		{Date: "today", ToZone: "UTC"}:        "Add a time",
		{Add: "5m"}:                           "not a step",
		{Add: "1,000 days"}:                   "not a step",
		{Add: "1.5 months"}:                   "not a whole amount",
		{Add: "8000 years"}:                   "outside the years",
		{Add: "-999999999999 business days"}:  "outside the years",
		{Add: "99999999999999999999 hours"}:   "outside the years",
		{Add: strings.Repeat("+1 day ", 100)}: "longer than 200",
	} {
		got, err := answerDate(in, fridayNight(t))
		wantProblem(t, in, got, err, want)
	}
}

func TestToolsRunAsTheAsker(t *testing.T) {
	set, err := skills.NewSet(Skill())
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		zone             *time.Location
		tool, args, want string
	}{
		{nil, "calc_eval", `{"expression":"0.1+0.2"}`, "0.3"},
		{nil, "calc_date", `{"date":"2027-02-01 12:00Z"}`, "Monday 2027-02-01 12:00 UTC (UTC+00:00), ISO week 2027-W05"},
		{fridayNight(t).Location(), "calc_date", `{"date":"2027-02-01 12:00Z"}`, "Monday 2027-02-01 13:00 Europe/Berlin (UTC+01:00), ISO week 2027-W05"},
	} {
		tool, _, missing := set.Tool(t.Context(), test.tool)
		if missing != nil || tool.Effect != skills.Read || !tool.Trusted || tool.Always {
			t.Fatalf("%s is declared as %+v", test.tool, tool)
		}
		bound, err := tool.Bind(&skills.Call{Asker: skills.Person{Zone: test.zone}}, json.RawMessage(test.args))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := bound.Run(t.Context()); got.Text != test.want || err != nil {
			t.Errorf("%s gave %q, %v; want %q", test.args, got.Text, err, test.want)
		}
	}
}
