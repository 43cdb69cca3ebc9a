package google_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"google.golang.org/api/drive/v3"
	"google.golang.org/api/googleapi"

	"errand/internal/emulator"
	emulated "errand/internal/emulator/google"
	"errand/platform/google"
	"errand/skills"
)

const (
	createFile = "drive.files.create"
	listFiles  = "drive.files.list"
)

func (w *world) drive(call *skills.Call) *drive.Service {
	service, err := drive.NewService(w.Context(), w.Client.Options(call, "drive/v3/")...)
	w.must(err)
	return service
}

// files serves creating and listing, and counts the files that arrived whole.
func (w *world) files() (*drive.FilesService, *atomic.Int32) {
	var created atomic.Int32
	w.Server.Serve(listFiles, func(*emulated.Request) (any, error) { return &drive.FileList{}, nil })
	w.Server.Serve(createFile, func(r *emulated.Request) (any, error) {
		var file drive.File
		err := r.Decode(&file)
		if file.Name == fmt.Sprint(len(r.Media)) {
			created.Add(1)
		}
		return &file, err
	})
	return w.drive(w.Call(anaMail)).Files, &created
}

func create(files *drive.FilesService, size int, options ...googleapi.MediaOption) error {
	request := files.Create(&drive.File{Name: fmt.Sprint(size)})
	if size > 0 {
		request.Media(bytes.NewReader(make([]byte, size)), options...)
	}
	_, err := request.Do()
	return google.Explain(err)
}

func (w *world) outcome(err error, wantUnclear bool, wantStatus int) {
	w.Helper()
	w.problem(err)
	if errors.Is(err, skills.ErrUnclear) != wantUnclear || google.Status(err) != wantStatus || google.Explain(err).Error() != err.Error() {
		w.Errorf("got %v (status %d), want unclear=%v and status %d", err, google.Status(err), wantUnclear, wantStatus)
	}
}

func TestAChangeIsNotRepeatedAfterAnUnclearAnswer(t *testing.T) {
	w := newWorld(t)
	files, created := w.files()
	w.Server.Fail(createFile, emulator.ServerError, emulator.DropRequest, emulator.DropResponse)
	for _, status := range []int{http.StatusBadGateway, 0, 0} {
		w.outcome(create(files, 0), true, status)
	}
	if w.Server.Calls(createFile) != 3 || created.Load() != 1 {
		t.Errorf("%d requests made %d files", w.Server.Calls(createFile), created.Load())
	}
}

func TestAChangeIsRepeatedWholeAfterThrottlingOrAnExpiredToken(t *testing.T) {
	w := newWorld(t)
	files, created := w.files()
	for _, size := range []int{0, 1000, 600_000} { // plain, multipart and resumable
		w.Server.ExpireAccessTokens()
		w.Server.Fail(createFile, emulator.Throttle)
		w.must(create(files, size, googleapi.ChunkSize(googleapi.MinUploadChunkSize)))
	}
	if created.Load() != 3 {
		t.Errorf("made %d files", created.Load())
	}
}

func TestAStreamThatCannotBeRepeatedFailsPlainly(t *testing.T) {
	w := newWorld(t)
	files, created := w.files()
	stream := func() error { return create(files, 1000, googleapi.ChunkSize(0)) }
	w.Server.Fail(createFile, emulator.Throttle)
	w.outcome(stream(), false, http.StatusTooManyRequests)
	w.Server.ExpireAccessTokens()
	w.outcome(stream(), false, http.StatusUnauthorized)
	w.must(stream())
	w.Server.Revoke(anaMail)
	w.told(stream())
	if created.Load() != 1 {
		t.Errorf("made %d files", created.Load())
	}
}

func TestAReadIsRepeatedAndNeverUnclear(t *testing.T) {
	w := newWorld(t)
	files, _ := w.files()
	w.Server.Fail(listFiles, emulator.DropResponse, emulator.ServerError)
	_, err := files.List().Do()
	w.must(err)
	w.Server.Fail(listFiles, emulator.ServerError, emulator.ServerError, emulator.ServerError, emulator.ServerError)
	_, err = files.List().Do()
	w.outcome(google.Explain(err), false, http.StatusBadGateway)
}

func TestARequestThatNeverLeftIsNotUnclear(t *testing.T) {
	w := newWorld(t)
	files, _ := w.files()
	w.Server.Close()
	_, err := files.List().Q("my search").Do() // also drains the idle connections
	if problem, _ := errors.AsType[*skills.Problem](google.Explain(err)); strings.Contains(fmt.Sprint(problem, problem.Cause), "search") {
		t.Errorf("the query shows in %v", problem.Cause)
	}
	w.outcome(create(files, 0), false, 0)
}

func TestRefusalsSayWhatToDo(t *testing.T) {
	w := newWorld(t)
	files, _ := w.files()
	for want, refusal := range map[string]emulated.Error{
		"Correct the arguments": {Status: 400, Reason: "invalid", Message: "Bad\nvalue."},
		"may not do that":       {Status: 403, Reason: "forbidden"},
		"quota is used up":      {Status: 403, Reason: "storageQuotaExceeded"},
		"allow everything":      {Status: 403, Reason: "insufficientPermissions", Message: "Request had insufficient authentication scopes."},
		"list again":            {Status: 404, Reason: "notFound"},
		"changed meanwhile":     {Status: 412, Reason: "conditionNotMet"},
	} {
		w.Server.Serve(createFile, func(*emulated.Request) (any, error) { return nil, &refusal })
		err := create(files, 0)
		w.outcome(err, false, refusal.Status)
		w.has(err.Error(), want, strings.Join(strings.Fields(strings.TrimSuffix(refusal.Message, ".")), " "))
	}
	if w.Server.Calls(createFile) != 6 {
		t.Errorf("%d requests", w.Server.Calls(createFile))
	}
	if google.Explain(nil) != nil {
		t.Error("nil was explained")
	}
}

func TestThrottlingAsA403IsRepeated(t *testing.T) {
	w := newWorld(t)
	files, _ := w.files()
	w.Server.Serve(createFile, func(*emulated.Request) (any, error) {
		if w.Server.Calls(createFile) == 1 {
			return nil, &emulated.Error{Status: http.StatusForbidden, Reason: "userRateLimitExceeded"}
		}
		return &drive.File{}, nil
	})
	w.must(create(files, 0))
}

func TestAnIDCannotBendThePath(t *testing.T) {
	w := newWorld(t)
	permissions := w.drive(w.Call(anaMail)).Permissions
	for _, id := range []string{"", ".", ".."} {
		w.problem(google.Explain(permissions.Delete("file", id).Do()), "empty or only dots")
	}
}

// at points the client's API at a handler.
func (w *world) at(handler http.HandlerFunc) *drive.FilesService {
	call, server := w.Call(anaMail), httptest.NewServer(handler)
	w.Cleanup(server.Close)
	w.Config.APIURL = server.URL
	w.restart()
	return w.drive(call).Files
}

func TestALongRetryAfterFailsAtOnce(t *testing.T) {
	w := newWorld(t)
	var requests atomic.Int32
	_, err := w.at(func(response http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		response.Header().Set("Retry-After", "3600")
		response.WriteHeader(http.StatusTooManyRequests)
	}).List().Do()
	w.problem(google.Explain(err), "Too many requests")
	if requests.Load() != 1 {
		t.Errorf("%d requests", requests.Load())
	}
}

func TestTheTokenFollowsNoRedirectToAnotherHost(t *testing.T) {
	w := newWorld(t)
	elsewhere := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(response, `{"name":"token: %s"}`, r.Header.Get("Authorization"))
	}))
	defer elsewhere.Close()
	file, err := w.at(func(response http.ResponseWriter, r *http.Request) {
		http.Redirect(response, r, elsewhere.URL+"/file", http.StatusFound)
	}).Get("x").Do()
	if err != nil || file.Name != "token: " {
		t.Errorf("got %+v, %v", file, err)
	}
}

func TestATokenEndpointThatEchoesLeaksNothing(t *testing.T) {
	w := newWorld(t)
	echo := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, r *http.Request) {
		http.Error(response, "bad request: "+r.FormValue("refresh_token")+r.FormValue("client_secret"), http.StatusBadRequest)
	}))
	defer echo.Close()
	w.Config.RefreshToken, w.Config.TokenURL = "hunter2", echo.URL
	w.restart()
	err := w.fails(w.ana, "")
	w.problem(err, "status 400")
	for ; err != nil; err = errors.Unwrap(err) {
		if strings.Contains(err.Error(), "hunter2") || strings.Contains(err.Error(), w.Config.ClientSecret) {
			t.Errorf("a secret shows in %v", err)
		}
	}
}
