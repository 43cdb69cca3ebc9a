package library

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"errand/skills"
	"errand/skills/manifest"
)

const (
	defaultRef  = "HEAD"
	maxRefParts = 4
	setToken    = "Set GITHUB_TOKEN or skills.github_token"
)

var (
	errNotFound    = errors.New("not found")
	repositoryName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9][\w-]*/[\w.-]*\w[\w.-]*$`) })
)

// A repository is a folder or file in one on GitHub.
type repository struct {
	name string // owner/name
	ref  string
	path string
}

// parseRepository reads owner/name[/path][@ref], with or without "github:", and GitHub's own URLs.
func parseRepository(source string) (r repository, ok bool) {
	if strings.HasPrefix(source, "github.com/") {
		source = "https://" + source
	}
	address, err := url.Parse(source)
	isURL := err == nil && (address.Scheme == "https" || address.Scheme == "http") && strings.TrimPrefix(strings.ToLower(address.Host), "www.") == "github.com"
	if isURL {
		source = strings.TrimPrefix(address.Path, "/")
	} else {
		source, r.ref, _ = strings.Cut(strings.TrimPrefix(source, "github:"), "@")
	}
	parts := strings.Split(strings.TrimRight(source, "/"), "/")
	if len(parts) < 2 {
		return r, false
	}
	r.name, parts = parts[0]+"/"+strings.TrimSuffix(parts[1], ".git"), parts[2:]
	switch {
	case !isURL || len(parts) == 0:
		r.path = path.Join(parts...)
	case len(parts) > 1 && (parts[0] == "tree" || parts[0] == "blob"):
		r.ref, r.path = parts[1], path.Join(parts[2:]...)
	case len(parts) > 1 && parts[0] == "archive":
		r.ref = strings.TrimSuffix(strings.TrimSuffix(strings.Join(parts[1:], "/"), ".zip"), ".tar.gz")
		r.ref = strings.TrimPrefix(strings.TrimPrefix(r.ref, "refs/heads/"), "refs/tags/")
	default:
		return r, false // a release's file, say, which is a plain download
	}
	r.ref = cmp.Or(r.ref, defaultRef)
	return r, repositoryName().MatchString(r.name) && !slices.Contains(strings.Split(r.ref+"/"+r.path, "/"), "..")
}

func (r repository) String() string {
	address := url.URL{Scheme: "https", Host: "github.com", Path: r.name}
	if r.ref != defaultRef || r.path != "" {
		address.Path = path.Join(r.name, "tree", r.ref, r.path)
	}
	return address.String()
}

// readRepository downloads a repository in one request, and settles where r's ref ends and its path begins.
func (l *Library) readRepository(ctx context.Context, r *repository) (*tree, error) {
	asked := *r
	data, err := l.zipball(ctx, *r)
	// A URL does not show whether a slash is part of the branch's name.
	for errors.Is(err, errNotFound) && r.ref != defaultRef && r.path != "" && depth(r.ref)+1 < maxRefParts {
		next, rest, _ := strings.Cut(r.path, "/")
		r.ref, r.path = r.ref+"/"+next, rest
		data, err = l.zipball(ctx, *r)
	}
	if errors.Is(err, errNotFound) {
		return nil, problem("Check the spelling; start a local path with ./. "+setToken+" if the repository is private.", "GitHub has no repository or branch at %s.", asked)
	}
	if err != nil {
		return nil, err
	}
	t, err := readZip(path.Base(r.name), data)
	if err != nil || len(t.files) == 0 {
		return t, err
	}
	if manifest.IsManifest(path.Base(r.path)) {
		r.path = strings.TrimSuffix(r.path[:len(r.path)-len(manifest.FileName)], "/")
	}
	place := path.Join(rootOf(t.files[0].path), r.path)
	if f, isFile := t.find(place); isFile {
		if data, err = t.read(f); err != nil {
			return nil, err
		}
		return readFile(r.path, data)
	}
	if len(t.at(place)) == 0 {
		return nil, problem("Check the spelling.", "The repository %s has no folder %q.", r.name, r.path)
	}
	return t.subtree(place, path.Base(path.Join(r.name, r.path))), nil
}

func (l *Library) zipball(ctx context.Context, r repository) ([]byte, error) {
	if l.host.Offline && l.config.APIURL == "" {
		return nil, errOffline
	}
	ctx, cancel := context.WithTimeout(ctx, downloadTime)
	defer cancel()
	endpoint := url.URL{Path: "/repos/" + r.name + "/zipball"}
	if r.ref != defaultRef {
		endpoint.Path += "/" + r.ref
	}
	header := http.Header{"Accept": {"application/vnd.github+json"}, "X-Github-Api-Version": {"2022-11-28"}}
	if l.config.GitHubToken != "" {
		header.Set("Authorization", "Bearer "+l.config.GitHubToken)
	}
	response, err := get(ctx, strings.TrimRight(cmp.Or(l.config.APIURL, "https://api.github.com"), "/")+endpoint.String(), header)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, l.refusal(response)
	}
	return readAtMost(response.Body)
}

func (l *Library) refusal(response *http.Response) error {
	switch status := response.StatusCode; {
	case status == http.StatusNotFound:
		return errNotFound
	case status == http.StatusUnauthorized:
		return problem(setToken+" to a valid token, or to nothing for public repositories.", "GitHub rejected the token.")
	case status == http.StatusTooManyRequests, response.Header.Get("Retry-After") != "", response.Header.Get("X-Ratelimit-Remaining") == "0":
		limit := &skills.Problem{What: "GitHub's rate limit is used up.", Fix: "Try again in a few minutes."}
		if reset, err := strconv.ParseInt(response.Header.Get("X-Ratelimit-Reset"), 10, 64); err == nil {
			limit.Fix = "Try again after " + time.Unix(reset, 0).UTC().Format("15:04 UTC") + "."
		}
		if l.config.GitHubToken == "" {
			limit.Fix += " " + setToken + " for a higher limit."
		}
		return limit
	case status == http.StatusForbidden:
		return problem(setToken+" to a token that may read its contents.", "GitHub refused access to the repository.")
	default:
		return problem("Try again later.", "GitHub answered %d %s.", status, http.StatusText(status))
	}
}
