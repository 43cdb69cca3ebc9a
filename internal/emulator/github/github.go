// Package github is a strict stand-in for the part of GitHub that serves repositories' archives:
// the REST API, and the separate host to which it redirects.
package github

import (
	"archive/zip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	// Token is the one token that the server accepts.
	Token = "ghp_emulated"
	// DownloadToken is in the link to a private repository's archive.
	DownloadToken = "temporary-download-token"
	// AnonymousLimit is how many requests are served without a token.
	AnonymousLimit = 60

	tokenLimit    = 5000
	defaultBranch = "main"
)

// A Server listens on loopback until it is closed.
type Server struct {
	URL string // the API's root

	api, archives *httptest.Server

	mu           sync.Mutex
	repositories map[string]*repository // by lower-case name
	used         map[bool]int           // by whether there was a token
	faults       []int
	violations   []string
}

type repository struct {
	name     string
	private  bool
	branches map[string]map[string]string
}

// Start returns a running server.
func Start() *Server {
	s := &Server{repositories: map[string]*repository{}, used: map[bool]int{}}
	api, archives := http.NewServeMux(), http.NewServeMux()
	api.HandleFunc("GET /repos/{owner}/{repo}/zipball", s.redirect)
	api.HandleFunc("GET /repos/{owner}/{repo}/zipball/{ref...}", s.redirect)
	archives.HandleFunc("GET /{owner}/{repo}/legacy.zip/{ref...}", s.archive)
	s.api, s.archives = httptest.NewServer(api), httptest.NewServer(archives)
	s.URL = s.api.URL
	return s
}

// Close stops the server.
func (s *Server) Close() {
	s.api.Close()
	s.archives.Close()
}

// Push makes files, given as contents by path, the whole of a branch of owner/name. The default branch is main.
func (s *Server) Push(name, branch string, files map[string]string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.repository(name).branches[branch] = maps.Clone(files)
}

// MakePrivate hides a repository from requests without the token.
func (s *Server) MakePrivate(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.repository(name).private = true
}

func (s *Server) repository(name string) *repository {
	key := strings.ToLower(name)
	if s.repositories[key] == nil {
		s.repositories[key] = &repository{name: name, branches: map[string]map[string]string{}}
	}
	return s.repositories[key]
}

// FailDownloads queues statuses for the next downloads, one each. 0 closes the connection.
func (s *Server) FailDownloads(statuses ...int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, statuses...)
}

// Requests counts the API requests that were charged to a rate limit.
func (s *Server) Requests() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.used[false] + s.used[true]
}

// Violations lists the requests that no correct client would make.
func (s *Server) Violations() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.violations)
}

func (s *Server) named(r *http.Request) *repository {
	return s.repositories[strings.ToLower(r.PathValue("owner")+"/"+r.PathValue("repo"))]
}

func (s *Server) redirect(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	signedIn, admitted := s.admit(w, r)
	if !admitted {
		return
	}
	repo, ref := s.named(r), r.PathValue("ref")
	if repo == nil || repo.private && !signedIn {
		fail(w, http.StatusNotFound, "Not Found")
		return
	}
	if ref == "" {
		ref = defaultBranch
	}
	link := url.URL{Path: "/" + repo.name + "/legacy.zip/" + ref}
	if repo.private {
		link.RawQuery = "token=" + DownloadToken
	}
	http.Redirect(w, r, s.archives.URL+link.String(), http.StatusFound)
}

func (s *Server) admit(w http.ResponseWriter, r *http.Request) (signedIn, admitted bool) {
	credential, version := r.Header.Get("Authorization"), r.Header.Get("X-GitHub-Api-Version")
	signedIn = credential == "Bearer "+Token || credential == "token "+Token
	limit := AnonymousLimit
	if signedIn {
		limit = tokenLimit
	}
	switch {
	case r.UserAgent() == "":
		s.violations = append(s.violations, "a request has no User-Agent")
		fail(w, http.StatusForbidden, "Request forbidden by administrative rules.")
	case version != "" && version != "2022-11-28":
		s.violations = append(s.violations, "unknown API version "+version)
		fail(w, http.StatusBadRequest, "Bad Request")
	case credential != "" && !signedIn:
		fail(w, http.StatusUnauthorized, "Bad credentials")
	default:
		if admitted = s.used[signedIn] < limit; admitted {
			s.used[signedIn]++
		}
		w.Header().Set("X-RateLimit-Limit", strconv.Itoa(limit))
		w.Header().Set("X-RateLimit-Remaining", strconv.Itoa(limit-s.used[signedIn]))
		w.Header().Set("X-RateLimit-Reset", strconv.FormatInt(time.Now().Add(time.Hour).Unix(), 10))
		if !admitted {
			fail(w, http.StatusForbidden, "API rate limit exceeded")
		}
	}
	return signedIn, admitted
}

func fail(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]string{"message": message, "status": strconv.Itoa(status)})
}

func (s *Server) archive(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.Header.Get("Authorization") != "" {
		s.violations = append(s.violations, "the token was sent to the archive host")
	}
	if len(s.faults) > 0 {
		status := s.faults[0]
		if s.faults = s.faults[1:]; status == 0 {
			panic(http.ErrAbortHandler)
		}
		w.WriteHeader(status)
		return
	}
	repo, ref := s.named(r), r.PathValue("ref")
	if repo == nil || repo.branches[ref] == nil || repo.private && r.FormValue("token") != DownloadToken {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/zip")
	writeZip(w, repo.name, repo.branches[ref])
}

// writeZip puts everything under owner-name-commit/, with an entry for each folder.
func writeZip(w io.Writer, name string, files map[string]string) {
	commit := fmt.Sprintf("%.20x", sha256.Sum256(fmt.Append(nil, files)))
	top := strings.ReplaceAll(name, "/", "-") + "-" + commit[:7] + "/"
	entries := map[string]string{top: ""}
	for file, content := range files {
		entries[top+file] = content
		for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
			entries[top+dir+"/"] = ""
		}
	}
	archive := zip.NewWriter(w)
	defer archive.Close()
	_ = archive.SetComment(commit)
	for _, entry := range slices.Sorted(maps.Keys(entries)) {
		if out, err := archive.Create(entry); err == nil {
			_, _ = io.WriteString(out, entries[entry])
		}
	}
}
