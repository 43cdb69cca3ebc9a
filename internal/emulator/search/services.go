package search

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

type tavilyRequest struct {
	Query      string `json:"query"`
	MaxResults int    `json:"max_results"`
	Depth      string `json:"search_depth"`
	Topic      string `json:"topic"`
}

// readTavily knows only the fields that the emulator acts on or checks, and refuses the rest.
func readTavily(r *http.Request) (tavilyRequest, error) {
	in := tavilyRequest{MaxResults: 10, Depth: "basic", Topic: "general"}
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	switch err := decoder.Decode(&in); {
	case err != nil:
		return in, err
	case !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json"):
		return in, errors.New("the body is not declared as JSON")
	case strings.TrimSpace(in.Query) == "":
		return in, errors.New("query is required")
	case in.MaxResults < 0 || in.MaxResults > 20:
		return in, errors.New("max_results must be 0 to 20")
	case !slices.Contains([]string{"basic", "fast", "ultra-fast", "advanced"}, in.Depth),
		!slices.Contains([]string{"general", "news", "finance"}, in.Topic):
		return in, errors.New("unknown search_depth or topic")
	}
	return in, nil
}

func (s *Server) tavily(w http.ResponseWriter, r *http.Request) {
	service, authorization := "tavily", r.Header.Get("Authorization")
	if authorization == "" && r.Header.Get("X-Tavily-Access-Mode") == "keyless" {
		service = "keyless"
	} else if authorization != "Bearer "+TavilyKey {
		reply(w, http.StatusUnauthorized, object{"detail": object{"error": "Unauthorized: missing or invalid API key."}})
		return
	}
	in, err := readTavily(r)
	if err != nil {
		s.Violate("tavily: " + err.Error())
		reply(w, http.StatusUnprocessableEntity, object{"detail": []object{{"loc": []string{"body"}, "msg": err.Error(), "type": "value_error"}}})
		return
	}
	pages, fault := s.search(Request{service, in.Query}, in.MaxResults)
	if fault != 0 {
		if fault == http.StatusTooManyRequests {
			w.Header().Set("Retry-After", "60")
		}
		reply(w, fault, object{"detail": object{"error": fmt.Sprintf("Emulated failure %d.", fault)}})
		return
	}
	reply(w, http.StatusOK, object{"query": in.Query, "results": results(pages, "content"), "response_time": "0.42", "request_id": "1"})
}

func (s *Server) brave(w http.ResponseWriter, r *http.Request) {
	refuse := func(status int, code string) {
		reply(w, status, object{"type": "ErrorResponse", "error": object{"code": code, "detail": "The request was refused."}})
	}
	if r.Header.Get("X-Subscription-Token") != BraveKey {
		refuse(http.StatusUnprocessableEntity, "SUBSCRIPTION_TOKEN_INVALID")
		return
	}
	query := r.FormValue("q")
	words := len(strings.Fields(query))
	count, _ := strconv.Atoi(cmp.Or(r.FormValue("count"), "20"))
	if words == 0 || words > 50 || utf8.RuneCountInString(query) > 400 || count < 1 || count > 20 || r.Header.Get("Accept") != "application/json" {
		s.Violate("brave: q, count or Accept is out of range")
		refuse(http.StatusUnprocessableEntity, "VALIDATION")
		return
	}
	pages, fault := s.search(Request{"brave", query}, count)
	if fault != 0 {
		w.Header().Set("X-RateLimit-Reset", "1, 86400")
		refuse(fault, "EMULATED")
		return
	}
	for i := range pages {
		pages[i].Text = html.EscapeString(pages[i].Text)
		if r.FormValue("text_decorations") != "false" {
			pages[i].Text = "<strong>" + pages[i].Text + "</strong>"
		}
	}
	body := object{"type": "search"}
	if len(pages) > 0 {
		body["web"] = object{"results": results(pages, "description")}
	}
	reply(w, http.StatusOK, body)
}

func (s *Server) searxng(w http.ResponseWriter, r *http.Request) {
	if r.FormValue("format") != "json" || r.FormValue("q") == "" {
		s.Violate("searxng: q and format=json are required")
		reply(w, http.StatusBadRequest, object{"error": "No query"})
		return
	}
	pages, fault := s.search(Request{"searxng", r.FormValue("q")}, len(s.pages))
	failed := [][]string{}
	if fault == http.StatusOK {
		failed = append(failed, []string{"duckduckgo", "CAPTCHA"})
	} else if fault != 0 {
		http.Error(w, "<h1>"+http.StatusText(fault)+"</h1>", fault)
		return
	}
	reply(w, http.StatusOK, object{"results": results(pages, "content"), "answers": []string{}, "suggestions": []string{}, "unresponsive_engines": failed})
}

func results(pages []Page, textKey string) []object {
	list := []object{}
	for _, page := range pages {
		list = append(list, object{"title": page.Title, "url": page.URL, textKey: page.Text})
	}
	return list
}
