package daemon

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"errand/internal/emulator"
	"errand/internal/emulator/google"
	"errand/internal/emulator/google/calendar"
	"errand/internal/emulator/google/gmail"
	"errand/internal/emulator/model"
	"errand/internal/emulator/slack"
	"errand/internal/store"
)

const (
	childConfig = "ERRAND_TEST_WEEK_CONFIG"
	mailbox     = "ana@acme.example"
)

// TestMain doubles as the daemon of the simulated week, which must be a process of its own to be killed.
func TestMain(m *testing.M) {
	if path := os.Getenv(childConfig); path != "" {
		fmt.Fprintln(os.Stderr, runOnFedClock(path))
		os.Exit(1)
	}
	os.Exit(m.Run())
}

// runOnFedClock runs the daemon with the time that the last line of its input gave.
func runOnFedClock(path string) error {
	config, err := LoadConfig(path)
	if err != nil {
		return err
	}
	bot, err := Open(config)
	if err != nil {
		return err
	}
	var clock atomic.Int64
	bot.now = func() time.Time { return time.Unix(clock.Load(), 0) }
	lines := bufio.NewScanner(os.Stdin)
	tick := func() bool {
		more := lines.Scan()
		if seconds, err := strconv.ParseInt(lines.Text(), 10, 64); err == nil {
			clock.Store(seconds)
		}
		bot.scheduler.Wake()
		return more
	}
	tick()
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer cancel()
		for tick() {
		}
	}()
	return bot.Run(ctx, io.Discard)
}

// A week is a daemon on a clock that the test moves.
type week struct {
	*testing.T
	dir    string
	app    *slack.Server
	room   emulator.Room
	model  *model.Server
	google *google.Server
	now    time.Time
	child  *exec.Cmd
	clock  io.Writer
}

func newWeek(t *testing.T, start time.Time, routines ...map[string]any) *week {
	w := &week{T: t, dir: t.TempDir(), app: slack.Start(), model: model.Start(), google: google.Start(), now: start}
	ana := w.app.NewUser("Ana")
	w.room = w.app.Direct(ana)
	chat, account := map[string]any{"owners": ana.ID, "sends_per_second": 5000}, w.google.Settings()
	for key, value := range w.app.Settings() {
		chat[key] = value
	}
	account["refresh_token"] = w.google.RefreshToken(mailbox)
	config, _ := json.Marshal(map[string]any{
		"data_dir": "data", "timezone": "UTC", "log_level": "error", "routines": routines,
		"llm":      map[string]any{"model": model.Name, "api_key": w.model.Key, "base_url": w.model.URL, "context_tokens": 128_000},
		"gateways": map[string]any{"slack": chat}, "platform": map[string]any{"google": account},
	})
	w.must(os.WriteFile(filepath.Join(w.dir, "config.yaml"), config, 0o600))
	t.Cleanup(func() {
		w.kill()
		for _, violation := range slices.Concat(w.model.Violations(), w.google.Violations(), w.app.Board().Violations()) {
			t.Error(violation)
		}
		w.app.Close()
		w.model.Close()
		w.google.Close()
	})
	return w
}

func (w *week) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *week) start() {
	var err error
	w.child = exec.Command(os.Args[0])
	w.child.Env = []string{childConfig + "=" + filepath.Join(w.dir, "config.yaml")}
	w.clock, err = w.child.StdinPipe()
	w.must(errors.Join(err, w.child.Start()))
	w.moveTo(w.now)
}

func (w *week) kill() {
	_ = w.child.Process.Kill()
	_ = w.child.Wait()
}

func (w *week) moveTo(now time.Time) {
	w.now = now
	_, _ = fmt.Fprintln(w.clock, now.Unix()) // a daemon that is down is told at its start
}

// stored returns once a query of the daemon's database gives this number.
func (w *week) stored(want int, query string) {
	w.Helper()
	db, err := store.Open(filepath.Join(w.dir, "data"))
	w.must(err)
	defer db.Close()
	ctx, cancel := context.WithTimeout(w.Context(), time.Minute)
	defer cancel()
	got := -1
	db.Watch(ctx, time.Millisecond, func() (err error) {
		if got, err = store.Value[int](db, query); got == want {
			cancel()
		}
		return err
	})
	if got != want {
		w.Fatalf("%s gave %d, want %d", query, got, want)
	}
}

func (w *week) said() string {
	var all strings.Builder
	for _, message := range w.app.Board().Messages(w.room) {
		all.WriteString(message.Text + "\n")
	}
	return all.String()
}

func (w *week) await(words string, times int) {
	w.Helper()
	ctx, cancel := context.WithTimeout(w.Context(), time.Minute)
	defer cancel()
	if w.app.Board().Wait(ctx, func() bool { return strings.Count(w.said(), words) >= times }) != nil {
		w.Fatalf("at %s, %q has not come %d times:\n%s", w.now, words, times, w.said())
	}
}

var mailNumber = regexp.MustCompile(`mail\d+x`)

// triager drafts a reply for each mail that it is shown, and then names them.
func triager(ids func(subject string) string) func(model.Request) model.Reply {
	return func(r model.Request) (reply model.Reply) {
		subjects := slices.Compact(mailNumber.FindAllString(r.Messages[0].Text, -1))
		if len(subjects) == 0 || r.Last().Role == "tool" {
			return model.Reply{Text: "did " + strings.Join(subjects, ", did ")}
		}
		for _, subject := range subjects {
			reply.Calls = append(reply.Calls, model.Call{Name: "gmail_save_draft", Arguments: fmt.Sprintf(`{"reply_to":%q,"body":"Thanks"}`, ids(subject))})
		}
		return reply
	}
}

// Berlin's clocks go forward on the Sunday of this week, and Lord Howe's go back half an hour on the Saturday after, in UTC.
func TestAWeekWithClockChangesMailAndKills(t *testing.T) {
	t.Parallel()
	start := time.Date(2027, 3, 27, 20, 0, 0, 0, time.UTC)
	w := newWeek(t, start,
		map[string]any{"name": "berlin", "cron": "30 2 * * *", "timezone": "Europe/Berlin", "remind": "Berlin bell"},
		map[string]any{"name": "Island report", "cron": "45 1 * * *", "timezone": "Australia/Lord_Howe", "task": "Report."},
		map[string]any{"name": "triage", "mail": "from:kim@acme.example", "task": "Triage.", "tools": "gmail_save_draft"})
	mail, random := gmail.New(w.google), rand.New(rand.NewPCG(7, 7))
	w.model.Respond(triager(func(subject string) string { return mail.Mails(mailbox, "in:inbox subject:"+subject)[0].ID }))
	w.start()
	w.stored(4, `SELECT COUNT(*) + SUM(cursor <> '') FROM routines`)

	// The runs, worked out by hand, in UTC.
	type run struct {
		due   time.Time
		words string
		times int
	}
	var runs []run
	for day := range 7 {
		date := time.Date(2027, 3, 28+day, 0, 0, 0, 0, time.UTC)
		bell := 30 * time.Minute
		if day == 0 {
			bell += time.Hour // 02:30 is skipped, so 03:30 CEST
		}
		runs = append(runs, run{date.Add(bell), "Berlin bell", day + 1}, run{date.Add(14*time.Hour + 45*time.Minute), "Island report", day + 1})
	}

	const mails = 200
	for i, run := range runs {
		w.moveTo(run.due.Add(-time.Second))
		w.stored(i, `SELECT COUNT(*) FROM inbox WHERE kind = 'routine' AND event LIKE '%"due"%'`)
		// Each batch makes more requests than this, so the kill always comes.
		killed, left, victim := make(chan struct{}), new(atomic.Int64), w.child.Process
		left.Store(1 + random.Int64N(50))
		w.google.Intercept(func(string, bool) {
			if left.Add(-1) == 0 {
				_ = victim.Kill()
				close(killed)
			}
		})
		last := (i + 1) * mails / len(runs)
		for n := i * mails / len(runs); n < last; n++ {
			mail.Deliver(mailbox, gmail.Mail{From: "kim@acme.example", Subject: fmt.Sprint("mail", n, "x"), Text: "Hello"})
			mail.Deliver(mailbox, gmail.Mail{From: "news@else.example", Subject: "mail999x"})
		}
		if i%4 == 1 {
			mail.ExpireHistory(mailbox)
		}
		w.moveTo(run.due.Add(time.Minute))
		<-killed
		w.kill()
		w.start()
		w.await(run.words, run.times)
		w.await(fmt.Sprint("did mail", last-1, "x"), 1)
	}
	// The repeated half hour on the island holds 01:45 again.
	w.moveTo(runs[len(runs)-1].due.Add(45 * time.Minute))
	w.stored(len(runs)+mails, `SELECT COUNT(*) FROM inbox WHERE state = 'answered'`)
	w.stored(0, `SELECT COUNT(*) FROM outbox WHERE state = 'waiting'`)

	said := w.said()
	for words, want := range map[string]int{"Berlin bell": 7, "Island report": 7, "late": 0, "mail999x": 0} {
		if got := strings.Count(said, words); got != want {
			t.Errorf("%q came %d times, want %d", words, got, want)
		}
	}
	drafts := map[string]int{}
	for _, draft := range mail.Mails(mailbox, "in:drafts") {
		drafts[mailNumber.FindString(draft.Subject)]++
	}
	for n := range mails {
		if subject := fmt.Sprint("mail", n, "x"); strings.Count(said, "did "+subject) != 1 || drafts[subject] > 1 {
			t.Errorf("%s was triaged %d times, with %d drafts", subject, strings.Count(said, "did "+subject), drafts[subject])
		}
	}
	// A draft that a kill cut off is reported, never written again blindly, and the rest of its batch asks.
	if unknown, asked := strings.Count(said, "I cannot tell whether"), strings.Count(said, "Approve?"); len(drafts)+unknown+asked < mails {
		t.Errorf("%d drafts, %d reported as unknown and %d cards", len(drafts), unknown, asked)
	}
}

func TestAnIdleDayCallsNoModelAndDowntimeRunsOnceLate(t *testing.T) {
	t.Parallel()
	start := time.Date(2040, 5, 1, 10, 0, 0, 0, time.UTC)
	w := newWeek(t, start,
		map[string]any{"name": "bell", "cron": "0 9 * * *", "remind": "Morning bell"},
		map[string]any{"name": "triage", "mail": "in:inbox", "task": "Triage."},
		map[string]any{"name": "Prep", "before_meeting": 10, "task": "Prepare."})
	gmail.New(w.google)
	calendars := calendar.New(w.google)
	calendars.AddPerson(mailbox, "UTC")
	calendars.Add(mailbox, calendar.Event{Title: "Budget talk", Start: "2040-05-06T15:00:00Z", End: "2040-05-06T16:00:00Z", Guests: []string{"kim@acme.example"}})
	w.model.Respond(func(r model.Request) model.Reply {
		return model.Reply{Text: regexp.MustCompile("Budget talk").FindString(r.Last().Text)}
	})
	polled := make(chan struct{}, 1000)
	w.google.Intercept(func(method string, after bool) {
		if after && method == "gmail.users.history.list" {
			polled <- struct{}{}
		}
	})
	w.start()
	w.stored(4, `SELECT COUNT(*) + SUM(cursor <> '') FROM routines`)
	for range 24 {
		w.moveTo(w.now.Add(time.Hour))
		<-polled
	}
	w.await("Morning bell", 1)
	if calls := len(w.model.Requests()); calls != 0 {
		t.Fatalf("%d model calls in an idle day", calls)
	}

	w.kill()
	w.now = time.Date(2040, 5, 6, 14, 50, 0, 0, time.UTC)
	w.start()
	w.await("late: it was due Thu 3 May 09:00", 1)
	w.await("Budget talk", 1)
	w.moveTo(w.now.Add(5 * time.Minute))
	<-polled
	w.stored(3, `SELECT COUNT(*) FROM inbox`)
}
