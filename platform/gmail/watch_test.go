package gmail

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/mail"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"errand/internal/emulator"
	"errand/skills"
)

// A watcher polls Ana's mailbox by a clock that the test can put forward.
type watcher struct {
	*world
	query, cursor string
	ahead         time.Duration
}

func (w *world) watch(query string) *watcher {
	v := &watcher{world: w, query: query}
	equal(w.t, v.poll(), nil)
	return v
}

func (v *watcher) poll() (ids []string) {
	v.t.Helper()
	box, err := open(v.t.Context(), v.Client, v.Call(ana))
	check(v.t, err)
	arrivals, next, err := box.poll(v.t.Context(), v.query, v.cursor, time.Now().Add(v.ahead))
	check(v.t, err)
	v.cursor = next
	for _, arrival := range arrivals {
		ids = append(ids, arrival.ID)
	}
	return ids
}

func (v *watcher) drain() (ids []string) {
	for before := ""; before != v.cursor; {
		before = v.cursor
		ids = append(ids, v.poll()...)
	}
	return ids
}

// idles expects a poll of one request that leaves the cursor alone.
func (v *watcher) idles() {
	v.t.Helper()
	requests := func() (n int) {
		for _, method := range []string{"history.list", "getProfile", "messages.list", "messages.get"} {
			n += v.Server.Calls("gmail.users." + method)
		}
		return n
	}
	cursor, before := v.cursor, requests()
	equal(v.t, v.poll(), nil)
	equal(v.t, v.cursor, cursor)
	equal(v.t, requests()-before, 1)
}

func (w *world) arrive(n int, from string) (ids []string) {
	for range n {
		ids = append(ids, w.mail.DeliverRaw(ana, "From: "+from+"\r\nSubject: News\r\n\r\nHello"))
	}
	return ids
}

func distinct(ids []string) []string { return slices.Compact(slices.Sorted(slices.Values(ids))) }

func TestNewMailSummarizesWhatCameAfterTheFirstCursor(t *testing.T) {
	w := newWorld(t)
	w.arrive(1, ben)
	arrivals, cursor, err := NewMail(t.Context(), w.Client, w.Call(ana), " ", "")
	check(t, err)
	equal(t, arrivals, nil)
	id := w.mail.Deliver(ana, seed{From: "Ben <" + ben + ">", Subject: "Invoice", Text: "Pay by\nFriday & thanks", Date: time.Date(2047, 3, 4, 9, 0, 0, 0, time.UTC)})
	long := strings.Repeat("請求書", 200)
	w.mail.Deliver(ana, seed{From: cem, Subject: long, Text: long})
	arrivals, _, err = NewMail(t.Context(), w.Client, w.Call(ana), " ", cursor)
	check(t, err)
	equal(t, arrivals[0], Arrival{ID: id, Summary: id + ` | Mon 4 Mar 2047 10:00 CET | from "Ben" <ben@client.example> | Invoice` + "\n  Pay by Friday & thanks"})
	contains(t, arrivals[1].Summary, "\n  請求書")
	equal(t, len(arrivals[1].Summary) <= 700 && utf8.ValidString(arrivals[1].Summary), true)
}

func TestOnlyReceivedMailArrives(t *testing.T) {
	for _, expired := range []bool{false, true} {
		w := newWorld(t)
		v := w.watch("")
		w.mail.SaveDraft(ana, seed{To: []string{ben}, Text: "x"})
		w.do("send", `{"to":[%q],"subject":"Note","body":"x"}`, ana)
		w.mail.Deliver(ana, seed{To: []string{ben}, Text: "x"})
		w.mail.Deliver(ana, seed{From: "Ana <ANA@team.example>", Text: "by way of a list"})
		w.mail.Deliver(ana, seed{From: ben, Text: "x", Header: mail.Header{keyHeader: {"abc"}}})
		w.mail.Deliver(ana, seed{From: eve, Text: "x", Labels: []string{"SPAM"}})
		w.do("trash", `{"ids":%s}`, quote(w.arrive(1, ben)))
		archived := w.mail.Deliver(ana, seed{From: ben, Text: "x", Labels: []string{"Receipts"}})
		if expired {
			w.mail.ExpireHistory(ana)
		}
		equal(t, v.drain(), []string{archived})
	}
}

func TestAnIdleCursorChangesOnlyToStayFresh(t *testing.T) {
	w := newWorld(t)
	v := w.watch("is:unread")
	equal(t, w.arrive(1, ben), v.poll())
	v.idles()
	w.mail.SaveDraft(ana, seed{To: []string{ben}, Text: "x"})
	v.idles()
	stale := v.cursor
	v.ahead = refreshAfter
	equal(t, v.poll(), nil)
	equal(t, v.cursor == stale, false)
	v.ahead = 48 * time.Hour
	v.idles()
}

func TestTheQueryWaitsForTheSearchIndex(t *testing.T) {
	w := newWorld(t)
	v := w.watch("from:ben OR from:cem")
	catchUp := w.mail.LagSearch(ana)
	late := w.arrive(1, ben)
	w.arrive(1, eve)
	equal(t, v.drain(), nil)
	catchUp()
	equal(t, append(late, w.arrive(1, cem)...), v.drain())
	v.ahead = indexLag
	equal(t, v.poll(), nil)
	v.idles()
	equal(t, w.Server.Calls("gmail.users.messages.get"), 2)
}

func TestAResyncWaitsForTheSearchIndex(t *testing.T) {
	w := newWorld(t)
	v := w.watch("")
	catchUp := w.mail.LagSearch(ana)
	late := w.arrive(1, ben)
	w.mail.ExpireHistory(ana)
	equal(t, v.drain(), nil)
	catchUp()
	v.ahead = indexLag
	equal(t, v.drain(), late)
	v.idles()
}

func TestAResyncLeavesOutOlderMailThatHasChanged(t *testing.T) {
	w := newWorld(t)
	old := w.mail.Deliver(ana, seed{From: ben, Text: "x", Date: time.Now().Add(-time.Second)})
	v := w.watch("")
	w.do("modify", `{"ids":[%q],"mark":"read"}`, old)
	want := w.arrive(1, ben)
	w.mail.ExpireHistory(ana)
	equal(t, v.drain(), want)
}

func TestMailThatComesDuringAResyncArrives(t *testing.T) {
	w := newWorld(t)
	v := w.watch("")
	w.mail.ExpireHistory(ana)
	arrive := sync.OnceValue(func() []string { return w.arrive(1, ben) })
	w.Server.Intercept(func(method string, after bool) {
		if method == "gmail.users.messages.list" && after {
			arrive()
		}
	})
	equal(t, v.drain(), arrive())
}

func TestABacklogComesInOrderOverAllPages(t *testing.T) {
	for _, expired := range []bool{false, true} {
		w := newWorld(t)
		v := w.watch("from:ben")
		want := w.arrive(largestPage+10, ben)
		if expired {
			w.mail.ExpireHistory(ana)
		}
		equal(t, v.poll(), want[:100])
		equal(t, v.drain(), want[100:])
	}
}

func TestHistoryMayExpireInTheMiddleOfABacklog(t *testing.T) {
	w := newWorld(t)
	v := w.watch("")
	want := w.arrive(150, ben)
	equal(t, v.poll(), want[:100])
	want = append(want, w.arrive(5, cem)...)
	w.mail.ExpireHistory(ana)
	rest := v.drain()
	equal(t, rest[:50], want[100:150])
	equal(t, distinct(append(rest, want[:100]...)), want)
}

func TestAFailedPollLosesNothing(t *testing.T) {
	for _, method := range []string{"history.list", "getProfile", "messages.list", "messages.get"} {
		t.Run(method, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			v := w.watch("from:ben")
			want := w.arrive(1, ben)
			w.mail.ExpireHistory(ana)
			w.Server.Fail("gmail.users."+method, emulator.Throttle, emulator.ServerError, emulator.ServerError, emulator.ServerError, emulator.DropResponse)
			arrivals, next, err := NewMail(t.Context(), w.Client, w.Call(ana), v.query, v.cursor)
			contains(t, fmt.Sprint(err), "Google cannot be reached")
			equal(t, arrivals, nil)
			equal(t, next, v.cursor)
			equal(t, v.poll(), want)
		})
	}
}

func TestNewMailRefusesBadInput(t *testing.T) {
	w := newWorld(t)
	for _, bad := range []struct{ query, cursor, want string }{
		{"", "12345", "cannot be read"}, {"", "{}", "cannot be read"}, {strings.Repeat("x", maxQuery+1), "", "over 2000 bytes"},
	} {
		_, _, err := NewMail(t.Context(), w.Client, w.Call(ana), bad.query, bad.cursor)
		_, explained := errors.AsType[*skills.Problem](err)
		equal(t, explained, true)
		contains(t, fmt.Sprint(err), bad.want)
	}
}

func TestEveryMailArrivesThroughRandomExpiries(t *testing.T) {
	for number, query := range []string{"", "from:ben"} {
		w, random := newWorld(t), rand.New(rand.NewPCG(5, uint64(number)))
		w.arrive(20, ben)
		v := w.watch(query)
		var want, got []string
		for range 200 {
			// Hours pass, and the mail is dated by the same clock.
			v.ahead += time.Duration(random.IntN(240)) * time.Second
			from := []string{ben, cem}[random.IntN(2)]
			if id := w.mail.Deliver(ana, seed{From: from, Text: "x", Date: time.Now().Add(v.ahead)}); query == "" || from == ben {
				want = append(want, id)
			}
			if random.IntN(10) == 0 {
				w.mail.ExpireHistory(ana)
			}
			if random.IntN(5) == 0 {
				got = append(got, v.poll()...)
			}
		}
		equal(t, distinct(append(got, v.drain()...)), want)
	}
}
