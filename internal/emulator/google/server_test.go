package google_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"golang.org/x/oauth2"
	"google.golang.org/api/drive/v3"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"

	"errand/internal/emulator"
	"errand/internal/emulator/google"
)

const ana = "ana@example.com"

func start(t *testing.T) (*google.Server, *oauth2.Config) {
	s := google.Start()
	t.Cleanup(s.Close)
	keys := s.Settings()
	return s, &oauth2.Config{
		ClientID: keys["client_id"], ClientSecret: keys["client_secret"], RedirectURL: "http://127.0.0.1:9/",
		Endpoint: oauth2.Endpoint{AuthURL: keys["auth_url"], TokenURL: keys["token_url"], AuthStyle: oauth2.AuthStyleInParams},
		Scopes:   []string{drive.DriveScope, "openid"},
	}
}

func signedIn(t *testing.T, scopes ...string) (*google.Server, *http.Client, *drive.Service) {
	s, config := start(t)
	client := config.Client(context.Background(), &oauth2.Token{RefreshToken: s.RefreshToken(ana, scopes...)})
	service, err := drive.NewService(t.Context(), option.WithHTTPClient(client), option.WithEndpoint(s.URL+"/drive/v3/"))
	if err != nil {
		t.Fatal(err)
	}
	return s, client, service
}

func send(t *testing.T, client *http.Client, verb, address, contentType, body string) (int, string) {
	t.Helper()
	request, _ := http.NewRequest(verb, address, strings.NewReader(body))
	request.Header.Set("Content-Type", contentType)
	response, err := client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func status(err error) int {
	if refusal, ok := errors.AsType[*googleapi.Error](err); ok {
		return refusal.Code
	}
	return 0
}

func TestRequestsAreCheckedAgainstDiscovery(t *testing.T) {
	s, client, _ := signedIn(t)
	const events, times = "/calendar/v3/calendars/primary/events", `"start":{"date":"2030-01-01"},"end":{"date":"2030-01-02"}`
	for i, c := range []struct{ verb, path, body, want string }{
		{"GET", "/drive/v3/nothing", "", "no method has the path"},
		{"GET", "/drive/v3/files?size=1", "", `unknown parameter "size"`},
		{"GET", "/drive/v3/files?pageSize=1001", "", "outside [1, 1000]"},
		{"GET", "/drive/v3/files?pageSize=x", "", "invalid syntax"},
		{"GET", "/drive/v3/files?q=a&q=b", "", "q is repeated"},
		{"GET", "/drive/v3/files?supportsAllDrives=1", "", "not a boolean"},
		{"GET", "/drive/v3/files?fields=files(title)", "", `selection "title"`},
		{"GET", "/drive/v3/files?fields=files(id", "", "not closed"},
		{"GET", "/drive/v3/files/x/export", "", "mimeType is missing"},
		{"GET", events + "?timeMin=2030-01-01T00:00:00", "", "timeMin"},
		{"POST", events + "?sendUpdates=some", "{" + times + "}", `"some" is none of`},
		{"POST", events, `{"start":{"date":"2030-01-01"}}`, "body.end is missing"},
		{"POST", events, `{"title":"x",` + times + "}", `unknown field "title"`},
		{"POST", events, `{"attendees":[{"email":1}],` + times + "}", "body.attendees[0].email must be of type string"},
		{"POST", "/gmail/v1/users/me/messages/send", `{"raw":"not base64!"}`, "body.raw"},
		{"POST", "/gmail/v1/users/me/messages/x/trash", `{"a":1}`, "takes no body"},
		{"POST", "/upload/gmail/v1/users/me/drafts?uploadType=media", "x", "is none of [message/*]"},
		{"POST", events, "{" + times + "}", "calendar.events.insert is not emulated"},
	} {
		code, _ := send(t, client, c.verb, s.URL+c.path, "application/json", c.body)
		if all := s.Violations(); code/100 != 4 || len(all) != i+1 || !strings.Contains(all[i], c.want) {
			t.Fatalf("%s %s: status %d, violations %q, want the last with %q", c.verb, c.path, code, all, c.want)
		}
	}
}

func TestRoutingAndMasks(t *testing.T) {
	s, _, service := signedIn(t)
	s.Serve("drive.files.generateIds", func(*google.Request) (any, error) { return &drive.GeneratedIds{Ids: []string{"new"}}, nil })
	s.Serve("drive.files.get", func(r *google.Request) (any, error) {
		return &drive.File{Id: r.Path["fileId"], Name: "n", Size: 1 << 60, Owners: []*drive.User{{EmailAddress: r.User, DisplayName: "Ana"}}}, nil
	})
	if ids, err := service.Files.GenerateIds().Do(); err != nil || ids.Ids[0] != "new" {
		t.Fatalf("got %+v, %v", ids, err)
	}
	for _, fields := range []googleapi.Field{"id,size,owners(emailAddress)", "owners/emailAddress, id, size"} {
		file, err := service.Files.Get("a/b c").Fields(fields).Do()
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := file.MarshalJSON(); string(got) != `{"id":"a/b c","owners":[{"emailAddress":"ana@example.com"}],"size":"1152921504606846976"}` {
			t.Errorf("%s gave %s", fields, got)
		}
	}
}

func TestScopesAndRevocation(t *testing.T) {
	s, _, service := signedIn(t, "https://www.googleapis.com/auth/calendar")
	if _, err := service.Files.List().Do(); status(err) != http.StatusForbidden {
		t.Errorf("without the scope: %v", err)
	}
	s.Revoke(ana)
	if _, err := service.Files.List().Do(); status(err) != http.StatusUnauthorized {
		t.Errorf("revoked: %v", err)
	}
}

func TestUploads(t *testing.T) {
	s, _, service := signedIn(t)
	content := bytes.Repeat([]byte("0123456789"), 60_000)
	var stored int
	s.Serve("drive.files.create", func(r *google.Request) (any, error) {
		var file drive.File
		err := r.Decode(&file)
		stored++
		return &drive.File{Name: file.Name, MimeType: r.MediaType, Trashed: !bytes.Equal(r.Media, content)}, err
	})
	for _, chunk := range []int{0, googleapi.MinUploadChunkSize} {
		file, err := service.Files.Create(&drive.File{Name: "n"}).Media(bytes.NewReader(content), googleapi.ChunkSize(chunk), googleapi.ContentType("text/csv")).Do()
		if err != nil || file.Name != "n" || file.MimeType != "text/csv" || file.Trashed {
			t.Fatalf("chunks of %d: %+v, %v", chunk, file, err)
		}
		s.Fail("drive.files.create", emulator.ServerError) // the library sends the last chunk again
	}
	if stored != 2 || s.Calls("drive.files.create") != 3 || len(s.Violations()) > 0 {
		t.Errorf("stored %d in %d calls, violations %q", stored, s.Calls("drive.files.create"), s.Violations())
	}
}

func TestFaultsAndIntercept(t *testing.T) {
	s, _, service := signedIn(t)
	var steps []string
	s.Serve("drive.files.delete", func(*google.Request) (any, error) { steps = append(steps, "run"); return nil, nil })
	s.Intercept(func(id string, after bool) {
		s.Locked(func() { steps = append(steps, fmt.Sprint(id, " ", after)) })
	})
	s.Fail("drive.files.delete", emulator.Throttle, emulator.ServerError, emulator.DropRequest, emulator.DropResponse)
	for _, want := range []int{429, 502, 0, 0} {
		if err := service.Files.Delete("x").Do(); err == nil || status(err) != want {
			t.Errorf("got %v, want status %d", err, want)
		}
	}
	s.Locked(func() {
		if want := []string{"oauth2.token false", "oauth2.token true", "drive.files.delete false", "run", "drive.files.delete true"}; !slices.Equal(steps, want) {
			t.Errorf("got %q", steps)
		}
	})
}

func TestBatch(t *testing.T) {
	s, client, _ := signedIn(t)
	s.Serve("drive.files.get", func(r *google.Request) (any, error) {
		if r.Path["fileId"] == "gone" {
			return nil, &google.Error{Status: http.StatusNotFound, Reason: "notFound", Message: "No file."}
		}
		return &drive.File{Name: r.User}, nil
	})
	part := func(id string) string {
		return "--b\r\nContent-Type: application/http\r\nContent-ID: <" + id + ">\r\n\r\nGET /drive/v3/files/" + id + "\r\n"
	}
	_, body := send(t, client, "POST", s.URL+"/batch/drive/v3", "multipart/mixed; boundary=b", part("here")+part("gone")+"--b--")
	for _, want := range []string{"<response-here>", `{"name":"ana@example.com"}`, "<response-gone>", "HTTP/1.1 404"} {
		if !strings.Contains(body, want) {
			t.Errorf("no %q in %s", want, body)
		}
	}
	if code, _ := send(t, client, "POST", s.URL+"/batch/drive/v3", "multipart/mixed; boundary=b", strings.Repeat(part("x"), 101)+"--b--"); code != http.StatusBadRequest {
		t.Errorf("101 parts gave %d", code)
	}
}

func TestCodesNeedTheirVerifierAndWorkOnce(t *testing.T) {
	s, config := start(t)
	verifier := oauth2.GenerateVerifier()
	link := config.AuthCodeURL("s", oauth2.AccessTypeOffline, oauth2.S256ChallengeOption(verifier))
	code := func() string {
		back, _ := url.Parse(s.Consent(link, ana, "drive"))
		return back.Query().Get("code")
	}
	if _, err := config.Exchange(t.Context(), code(), oauth2.VerifierOption("another")); err == nil {
		t.Error("a wrong verifier passed")
	}
	once := code()
	token, err := config.Exchange(t.Context(), once, oauth2.VerifierOption(verifier))
	if err != nil || token.RefreshToken == "" || token.Extra("scope") != "openid" {
		t.Fatalf("got %+v, %v", token, err)
	}
	if _, err := config.Exchange(t.Context(), once, oauth2.VerifierOption(verifier)); err == nil {
		t.Error("a code worked twice")
	}
	config.RedirectURL = "https://bot.example.com/back"
	if s.Consent(config.AuthCodeURL("s"), ana) != "" || len(s.Violations()) != 1 {
		t.Errorf("an unregistered redirect passed: %q", s.Violations())
	}
}

func TestConsentPageSendsABrowserBack(t *testing.T) {
	_, config := start(t)
	browser := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	if code, page := send(t, browser, "GET", config.AuthCodeURL("s"), "", ""); code != http.StatusOK || !strings.Contains(page, "<form") {
		t.Fatalf("got %d %s", code, page)
	}
	response, err := browser.PostForm(config.AuthCodeURL("s"), url.Values{"refuse": {"yes"}})
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if got := response.Header.Get("Location"); got != "http://127.0.0.1:9/?error=access_denied&state=s" {
		t.Errorf("sent to %s", got)
	}
}
