package google

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
)

// A Request is a call that has passed the checks of its discovery document.
type Request struct {
	User      string            // whose token it carries
	Path      map[string]string // path parameters, unescaped
	Query     url.Values
	Header    http.Header
	Body      []byte // JSON: the body, or an upload's metadata
	Media     []byte
	MediaType string // empty unless it is an upload
}

// Decode reads the JSON body. Without one it leaves into as it is.
func (r *Request) Decode(into any) error {
	if len(r.Body) == 0 {
		return nil
	}
	if err := json.Unmarshal(r.Body, into); err != nil {
		return &Error{http.StatusBadRequest, "parseError", err.Error()}
	}
	return nil
}

// Media is a response that is not JSON.
type Media struct {
	Type string
	Data []byte
}

// An Error is a refusal in Google's form.
type Error struct {
	Status  int
	Reason  string
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("%d %s: %s", e.Status, e.Reason, e.Message) }

func (e *Error) reply() reply {
	type item struct {
		Domain  string `json:"domain"`
		Reason  string `json:"reason"`
		Message string `json:"message"`
	}
	type body struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
		Errors  []item `json:"errors"`
	}
	return jsonReply(e.Status, map[string]body{"error": {e.Status, e.Message, []item{{"global", e.Reason, e.Message}}}})
}

// A reply is a whole response.
type reply struct {
	status  int
	header  http.Header
	body    []byte
	dropped bool // the connection closes instead
}

func typedReply(status int, contentType string, body []byte) reply {
	return reply{status: status, header: http.Header{"Content-Type": {contentType}}, body: body}
}

func jsonReply(status int, value any) reply {
	return typedReply(status, "application/json; charset=UTF-8", must(json.Marshal(value)))
}

func (r reply) write(w http.ResponseWriter) {
	if r.dropped {
		panic(http.ErrAbortHandler)
	}
	for name, values := range r.header {
		w.Header()[name] = values
	}
	w.Header().Set("Content-Length", strconv.Itoa(len(r.body)))
	w.WriteHeader(r.status)
	_, _ = w.Write(r.body)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
