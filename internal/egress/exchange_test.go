package egress

import (
	"compress/gzip"
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	"errand/skills"
)

func TestAChangeIsRedirectedOnlyWithinItsHost(t *testing.T) {
	for _, method := range []string{"GET", "POST", "DELETE"} {
		w := newWorld(t, Config{}, redirecting)
		var lines []string
		for _, status := range []int{301, 302, 303, 307, 308} {
			for _, to := range []string{"http://b.test/", "http://a.test:81/", "/next"} {
				path := fmt.Sprintf("a.test/?status=%d&to=%s", status, to)
				lines = append(lines, method+" "+path+" data")
				wantStatus := status
				if status >= 307 && to == "/next" {
					lines, wantStatus = append(lines, method+" a.test/next data"), 200
				}
				if got := w.must(owner, Request{Method: method, URL: "http://" + path, Body: []byte("data")}).Status; got != wantStatus {
					t.Errorf("%s %s: status %d", method, path, got)
				}
			}
		}
		want(t, w.lines(), lines...)
	}
}

func TestAReadFollowsRedirects(t *testing.T) {
	w := newWorld(t, Config{}, redirecting)
	want(t, []string{w.must(owner, Request{URL: "http://a.test/?to=https://b.test/end"}).URL}, "https://b.test/end")

	w = newWorld(t, Config{}, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/", http.StatusFound) })
	_, err := w.get(owner, "http://a.test/")
	wantProblem(t, err, "more than 10 times")
	if len(w.lines()) != 11 {
		t.Errorf("%d requests", len(w.lines()))
	}
}

func TestSizeCountsAfterDecompression(t *testing.T) {
	w := newWorld(t, Config{}, func(w http.ResponseWriter, r *http.Request) {
		size := map[string]int{"/fits": maxResponse, "/over": maxResponse + 1}[r.URL.Path]
		w.Header().Set("Content-Encoding", r.URL.RawQuery)
		packed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
		_, _ = packed.Write(make([]byte, size))
		_ = packed.Close()
	})
	if got := len(w.must(owner, Request{URL: "http://a.test/fits?gzip"}).Body); got != maxResponse {
		t.Errorf("got %d bytes", got)
	}
	_, err := w.get(owner, "http://a.test/over?gzip")
	wantProblem(t, err, "over the limit of 20 MB")
	_, err = w.get(owner, "http://a.test/?br")
	wantProblem(t, err, "packed as br")
}

func TestACutRequestIsUnclearAndNotRepeated(t *testing.T) {
	for _, method := range []string{"GET", "POST", "PUT", "DELETE"} {
		for _, path := range []string{"/before", "/within"} {
			w := newWorld(t, Config{}, func(w http.ResponseWriter, r *http.Request) {
				switch r.URL.Path {
				case "/warm":
					return
				case "/within":
					_ = http.NewResponseController(w).Flush()
				}
				panic(http.ErrAbortHandler)
			})
			// net/http would repeat a request with this header on a connection that it had used before.
			w.must(owner, Request{URL: "http://a.test/warm"})
			_, err := w.Do(t.Context(), owner, Request{Method: method, URL: "http://a.test" + path, Header: http.Header{"Idempotency-Key": {"k"}}})
			if err == nil || errors.Is(err, skills.ErrUnclear) != (method != "GET") {
				t.Errorf("%s %s: %v", method, path, err)
			}
			want(t, w.lines(), "GET a.test/warm", method+" a.test"+path)
		}
	}
}

func TestATimeoutIsUnclear(t *testing.T) {
	w := newWorld(t, Config{}, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	w.timeLimit = 500 * time.Millisecond
	_, err := w.Do(t.Context(), owner, Request{Method: "POST", URL: "http://a.test/"})
	wantProblem(t, err, "did not answer in time")
	if !errors.Is(err, skills.ErrUnclear) {
		t.Error("it is not unclear")
	}
}

func TestARequestThatNeverLeftPlainlyFailed(t *testing.T) {
	w := newWorld(t, Config{}, redirecting)
	w.transport.TLSClientConfig.ServerName = ""
	for url, words := range map[string]string{"http://a.test:1/": "connection refused", "https://a.test/": "certificate"} {
		_, err := w.Do(t.Context(), owner, Request{Method: "POST", URL: url})
		wantProblem(t, err, words)
		if errors.Is(err, skills.ErrUnclear) {
			t.Errorf("%s is unclear", url)
		}
	}
}
