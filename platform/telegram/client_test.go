package telegram

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"errand/gateways"
	"errand/skills"
)

const secret = "AAH-not_a_real_secret"

func clientOf(t *testing.T, handler http.HandlerFunc) *Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return New(Config{Token: "42:" + secret, APIURL: server.URL + "/"})
}

func chain(err error) string {
	if err == nil {
		return ""
	}
	return fmt.Sprintf("%+v\n%s", err, chain(errors.Unwrap(err)))
}

func TestNoErrorHoldsTheToken(t *testing.T) {
	echo := func(status int, format string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			w.WriteHeader(status)
			fmt.Fprintf(w, format, r.URL.Path)
		}
	}
	for what, spoil := range map[string]http.HandlerFunc{
		"a cut connection":     func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"a proxy's page":       echo(http.StatusBadGateway, "<h1>%s</h1>"),
		"a refusal that names": echo(http.StatusBadRequest, `{"ok":false,"error_code":400,"description":%q}`),
		"a failure that names": echo(http.StatusInternalServerError, `{"ok":false,"error_code":500,"description":%q}`),
		"a redirect": func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/elsewhere" {
				t.Errorf("followed a redirect, with the Referer %q", r.Referer())
			}
			http.Redirect(w, r, "/elsewhere", http.StatusFound)
		},
	} {
		client := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
			if path.Base(r.URL.Path) == "getFile" {
				fmt.Fprintf(w, `{"ok":true,"result":{"file_path":%q}}`, r.FormValue("file_id"))
				return
			}
			spoil(w, r)
		})
		_, poll := client.Updates(t.Context(), 0, 0)
		_, upload := client.Send(t.Context(), gateways.Outgoing{File: &gateways.File{Size: 1, Content: strings.NewReader("x")}})
		_, download := client.Download(t.Context(), gateways.Attachment{Ref: "a.txt"})
		_, badPath := client.Download(t.Context(), gateways.Attachment{Ref: "%zz"})
		for _, err := range []error{poll, upload, download, badPath} {
			if err == nil || strings.Contains(chain(err), secret) {
				t.Errorf("%s gave %q", what, chain(err))
			}
		}
	}
}

func TestASilentServerEndsInAnUnclearTimeout(t *testing.T) {
	client := clientOf(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	err := client.request(t.Context(), 50*time.Millisecond, "getMe", nil, nil)
	if !errors.Is(err, context.DeadlineExceeded) || !errors.Is(err, skills.ErrUnclear) {
		t.Errorf("got %v", err)
	}
}

func TestARequestThatNeverLeftIsNotUnclear(t *testing.T) {
	server := httptest.NewServer(nil)
	server.Close()
	_, err := New(Config{Token: "42:" + secret, APIURL: server.URL}).Me(t.Context())
	if err == nil || errors.Is(err, skills.ErrUnclear) || strings.Contains(chain(err), secret) {
		t.Errorf("got %q", chain(err))
	}
}

func TestWhichMethodsCarryAFile(t *testing.T) {
	for _, test := range []struct {
		file   gateways.File
		status int // of the first reply
		want   []string
	}{
		{gateways.File{MIME: "image/png"}, 200, []string{"sendPhoto"}},
		{gateways.File{MIME: "image/png"}, 413, []string{"sendPhoto", "sendDocument"}},
		{gateways.File{MIME: "image/png"}, 502, []string{"sendPhoto"}}, // It may have arrived.
		{gateways.File{MIME: "image/svg+xml"}, 200, []string{"sendDocument"}},
		{gateways.File{MIME: "audio/ogg; codecs=opus", Voice: true}, 200, []string{"sendVoice"}},
		{gateways.File{MIME: "audio/wav", Voice: true}, 200, []string{"sendDocument"}},
	} {
		methods := make(chan string, 2)
		client := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			if methods <- path.Base(r.URL.Path); len(methods) == 1 && test.status != http.StatusOK {
				w.WriteHeader(test.status)
				return
			}
			fmt.Fprint(w, `{"ok":true,"result":{"message_id":1}}`)
		})
		test.file.Size, test.file.Content = 1, strings.NewReader("x")
		_, err := client.Send(t.Context(), gateways.Outgoing{File: &test.file})
		var got []string
		for len(methods) > 0 {
			got = append(got, <-methods)
		}
		if !slices.Equal(got, test.want) || (err != nil) != (test.status == http.StatusBadGateway) {
			t.Errorf("%s after %d went by %q (%v), want %q", test.file.MIME, test.status, got, err, test.want)
		}
	}
}

func TestPace(t *testing.T) {
	for _, test := range []struct {
		set, overall  float64
		direct, group time.Duration
	}{
		{0, 30, time.Second, 3500 * time.Millisecond},
		{10, 10, time.Second, 3500 * time.Millisecond},
		{3000, 3000, 10 * time.Millisecond, 35 * time.Millisecond},
	} {
		traits := New(Config{SendsPerSecond: test.set}).Traits()
		direct, _ := traits.ChatPace("42")
		group, _ := traits.ChatPace("-10042")
		if traits.SendsPerSecond != test.overall || direct != test.direct || group != test.group {
			t.Errorf("got %v a second, %v and %v; want %+v", traits.SendsPerSecond, direct, group, test)
		}
	}
}

func TestValidate(t *testing.T) {
	for _, config := range []Config{{APIURL: "api.telegram.org"}, {APIURL: "ftp://host"}, {SendsPerSecond: -1}} {
		if config.Validate() == nil {
			t.Errorf("%+v passed", config)
		}
	}
	if err := (Config{Token: "malformed", APIURL: "http://127.0.0.1:8081"}).Validate(); err != nil {
		t.Error(err)
	}
}
