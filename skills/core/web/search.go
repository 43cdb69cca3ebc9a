package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"errand/internal/httpx"
	"errand/internal/text"
	"errand/skills"
)

const (
	maxHits    = 5
	maxTitle   = 200
	maxSnippet = 600
	maxAnswer  = 5 << 20
	searchTime = 20 * time.Second
	// These are Brave's limits, kept for all so that a query works wherever it goes.
	maxQueryRunes = 400
	maxQueryWords = 50
)

type searchArgs struct {
	Query string `json:"query"`
}

type hit struct {
	Title   string `json:"title"`
	URL     string `json:"url"`
	Snippet string `json:"content"`
}

// A searcher asks one search service.
type searcher struct {
	name    string
	root    string
	key     string
	setting string // the variable to correct
	request func(s *searcher, ctx context.Context, query string) (*http.Request, error)
	hits    func(answer []byte) ([]hit, error)
	// explain returns what this service means by a status, or nil for the usual meaning.
	explain func(status int, answer []byte) *skills.Problem
	keyless bool
}

func (s *searcher) tool() skills.Tool {
	return skills.NewTool(skills.Def[searchArgs]{
		Name: "web_search", Description: "Search the web.", Effect: skills.Read, Always: true,
		Run: func(ctx context.Context, _ *skills.Call, in searchArgs) (skills.Result, error) {
			hits, err := s.search(ctx, in.Query)
			if err != nil {
				return skills.Result{}, err
			}
			return skills.Result{Text: list(hits)}, nil
		},
	})
}

// list does not repeat the query, or a URL that the model put there would pass for one that was found.
func list(hits []hit) string {
	var entries []string
	for _, h := range hits {
		if h.URL != "" && len(entries) < maxHits {
			entries = append(entries, strings.TrimSpace(fmt.Sprintf("%d. %s\n%s\n%s", len(entries)+1,
				text.Clip(text.Line(h.Title), maxTitle), text.Line(h.URL), text.Clip(text.Line(h.Snippet), maxSnippet))))
		}
	}
	if len(entries) == 0 {
		return "Nothing was found."
	}
	return strings.Join(entries, "\n\n")
}

func (s *searcher) check(ctx context.Context) []skills.Finding {
	if s.keyless {
		return []skills.Finding{{Level: skills.Warning, What: "Web search uses Tavily's keyless mode, which is capped.", Fix: setAProvider}}
	}
	if _, err := s.search(ctx, "weather"); err != nil {
		return []skills.Finding{skills.Failed(err)}
	}
	return []skills.Finding{{Level: skills.Fine, What: "Web search works through " + s.name + "."}}
}

func (s *searcher) search(ctx context.Context, query string) ([]hit, error) {
	query = text.Line(query)
	if query == "" || utf8.RuneCountInString(query) > maxQueryRunes || len(strings.Fields(query)) > maxQueryWords {
		return nil, &skills.Problem{What: "The query is empty or too long.", Fix: "Give up to 50 words and 400 characters."}
	}
	ctx, cancel := context.WithTimeout(ctx, searchTime)
	defer cancel()
	hits, problem := s.ask(ctx, query)
	if problem == nil {
		return hits, nil
	}
	if s.keyless {
		problem.What, problem.Fix = "Web search has no key, and Tavily's keyless mode failed. "+problem.What, setAProvider
	}
	return nil, problem
}

func (s *searcher) ask(ctx context.Context, query string) ([]hit, *skills.Problem) {
	response, answer, err := s.send(ctx, query)
	if err == nil && isPassing(response) {
		select {
		case <-time.After(time.Second):
			response, answer, err = s.send(ctx, query)
		case <-ctx.Done():
		}
	}
	if err != nil {
		if withURL, ok := errors.AsType[*url.Error](err); ok {
			err = withURL.Err // the URL holds the query, which stays out of the log
		}
		return nil, &skills.Problem{What: s.name + " could not be reached.", Fix: "Try later. If it lasts, check the network and the config's `search` block.", Cause: err}
	}
	if response.StatusCode != http.StatusOK {
		return nil, s.refusal(response.StatusCode, answer)
	}
	hits, err := s.hits(answer)
	if problem, ok := errors.AsType[*skills.Problem](err); ok {
		return nil, problem
	}
	if err != nil {
		return nil, &skills.Problem{What: s.name + "'s answer is not a list of results.", Fix: checkAddress, Cause: err}
	}
	return hits, nil
}

// isPassing reports a failure that a second may cure, such as a limit of one search a second.
func isPassing(response *http.Response) bool {
	wait := response.Header.Get("Retry-After")
	return (response.StatusCode == http.StatusTooManyRequests || response.StatusCode >= 500) && (wait == "" || wait == "0" || wait == "1")
}

func (s *searcher) send(ctx context.Context, query string) (*http.Response, []byte, error) {
	request, err := s.request(s, ctx, query)
	if err != nil {
		return nil, nil, err
	}
	request.Header.Set("Accept", "application/json")
	// A redirect would carry the key and the query to a server that nobody named.
	client := http.Client{Transport: httpx.Transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	return response, answer, err
}

func (s *searcher) refusal(status int, answer []byte) *skills.Problem {
	if problem := s.explain(status, answer); problem != nil {
		return problem
	}
	problem := &skills.Problem{What: fmt.Sprintf("%s answered HTTP %d.", s.name, status), Fix: checkAddress}
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		problem.What, problem.Fix = s.name+" refused access.", "Check "+s.setting+"."
	case status == http.StatusTooManyRequests:
		problem.What, problem.Fix = s.name+" has had too many searches.", "Try later."
	case status >= 500:
		problem.Fix = "Try later."
	case status == http.StatusBadRequest, status == http.StatusUnprocessableEntity:
		problem.Fix = "Word the query differently."
	}
	return problem
}

// resultsOf reads the shape that Tavily and SearXNG share.
func resultsOf(answer []byte) ([]hit, error) {
	var body struct {
		Results []hit             `json:"results"`
		Failed  []json.RawMessage `json:"unresponsive_engines"`
	}
	switch err := json.Unmarshal(answer, &body); {
	case err != nil:
		return nil, err
	case body.Results == nil:
		return nil, errors.New("no results field")
	case len(body.Results) == 0 && len(body.Failed) > 0:
		return nil, &skills.Problem{What: "SearXNG's search engines did not answer.", Fix: "Try later. Its /stats page shows why."}
	}
	return body.Results, nil
}
