package slack

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"errand/internal/emulator"
)

// An object is JSON on its way out.
type object map[string]any

func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// A failure is Slack's `ok: false`.
type failure struct {
	code      string
	needed    string // the missing scope
	violation string // why no correct client sends this
}

func (f *failure) Error() string { return f.code }

func fail(code string) error { return &failure{code: code} }

func violation(code, format string, args ...any) error {
	return &failure{code: code, violation: fmt.Sprintf(format, args...)}
}

type request struct {
	url.Values
	token *token
}

func (r *request) flag(name string) bool { return r.Get(name) == "1" || r.Get(name) == "true" }

func (r *request) need(scope string) error {
	if scope != "" && !slices.Contains(r.token.scopes, scope) {
		return &failure{code: "missing_scope", needed: scope}
	}
	return nil
}

type method struct {
	serve    func(*Server, *request) (object, error)
	token    tokenKind
	scope    string // empty where it depends on the kind of conversation
	required string
}

var methods = sync.OnceValue(func() map[string]method {
	return map[string]method{
		"apps.connections.open":        {(*Server).openConnection, appKind, "connections:write", ""},
		"auth.test":                    {(*Server).authTest, botKind, "", ""},
		"chat.delete":                  {(*Server).deleteMessage, botKind, "chat:write", "channel ts"},
		"chat.postMessage":             {(*Server).postMessage, botKind, "chat:write", "channel"},
		"chat.update":                  {(*Server).updateMessage, botKind, "chat:write", "channel ts"},
		"conversations.history":        {(*Server).history, botKind, "", "channel"},
		"conversations.info":           {(*Server).conversationInfo, botKind, "", "channel"},
		"conversations.members":        {(*Server).conversationMembers, botKind, "", "channel"},
		"conversations.open":           {(*Server).openConversation, botKind, "im:write", "users"},
		"conversations.replies":        {(*Server).replies, botKind, "", "channel ts"},
		"files.completeUploadExternal": {(*Server).completeUpload, botKind, "files:write", "files"},
		"files.getUploadURLExternal":   {(*Server).uploadURL, botKind, "files:write", "filename length"},
		"files.info":                   {(*Server).fileInfo, botKind, "files:read", "file"},
		"reactions.add":                {(*Server).addReaction, botKind, "reactions:write", "channel timestamp name"},
		"reactions.remove":             {(*Server).removeReaction, botKind, "reactions:write", "channel timestamp name"},
		"search.messages":              {(*Server).search, userKind, "search:read", "query"},
		"users.conversations":          {(*Server).userConversations, botKind, "", ""},
		"users.info":                   {(*Server).userInfo, botKind, "users:read", "user"},
		"users.list":                   {(*Server).userList, botKind, "users:read", ""},
	}
})

func (s *Server) serveAPI(w http.ResponseWriter, r *http.Request) {
	if r.ParseForm() != nil {
		panic(http.ErrAbortHandler) // the client died mid-request
	}
	name := r.PathValue("method")
	spoiled, hold := s.arrive(name)
	if hold != nil {
		select {
		case <-hold:
		case <-s.closed:
		case <-r.Context().Done():
			return
		}
	}
	switch spoiled.fault {
	case emulator.Throttle:
		w.Header().Set("Retry-After", "1")
		http.Error(w, `{"ok":false,"error":"ratelimited"}`, http.StatusTooManyRequests)
		return
	case emulator.ServerError:
		http.Error(w, "<html>Bad Gateway</html>", http.StatusBadGateway)
		return
	case emulator.DropRequest:
		panic(http.ErrAbortHandler)
	case emulator.RefuseMarkup:
		spoiled.code = "invalid_blocks"
	}
	body := encode(object{"ok": false, "error": spoiled.code})
	if spoiled.code == "" {
		body = s.answer(name, r, w.Header())
	}
	if spoiled.fault == emulator.DropResponse {
		panic(http.ErrAbortHandler)
	}
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	_, _ = w.Write(body)
}

// arrive counts a call and says what is to go wrong with it.
func (s *Server) arrive(name string) (spoiled refusal, hold chan struct{}) {
	defer s.wake()
	defer s.lock()()
	s.calls[name]++
	if queue := s.refusals[name]; len(queue) > 0 {
		spoiled, s.refusals[name] = queue[0], queue[1:]
	} else if name == "chat.postMessage" {
		spoiled.fault = s.board.NextFault()
	}
	return spoiled, s.holds[name]
}

func (s *Server) answer(name string, r *http.Request, header http.Header) []byte {
	defer s.lock()()
	result, err := s.call(name, r, header)
	if f, failed := errors.AsType[*failure](err); failed {
		if f.violation != "" {
			s.board.Violate("%s: %s", name, f.violation)
		}
		return encode(object{"ok": false, "error": f.code, "needed": f.needed})
	}
	result["ok"] = true
	return encode(result)
}

func bearer(r *http.Request) string {
	return strings.TrimSpace(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer"))
}

func (s *Server) call(name string, r *http.Request, header http.Header) (object, error) {
	m, known := methods()[name]
	secret := cmp.Or(bearer(r), r.PostForm.Get("token"))
	req := &request{Values: r.Form, token: s.tokens[secret]}
	switch {
	case !known:
		return nil, violation("unknown_method", "no such method here")
	case r.URL.Query().Has("token"):
		return nil, violation("invalid_auth", "the token is in the URL")
	case secret == "":
		return nil, fail("not_authed")
	case req.token == nil:
		return nil, fail("invalid_auth")
	case req.token.revoked:
		return nil, fail("token_revoked")
	case req.token.kind != m.token && name != "auth.test":
		return nil, fail("not_allowed_token_type")
	}
	header.Set("X-OAuth-Scopes", strings.Join(req.token.scopes, ","))
	if err := cmp.Or(req.need(m.scope), checkArguments(name, m, req)); err != nil {
		return nil, err
	}
	return m.serve(s, req)
}

type specMethod struct {
	Args struct {
		Properties map[string]struct{}
	}
}

// spec is empty where Slack's method reference is not at hand. It does not hold users.list.
var spec = sync.OnceValue(func() (all map[string]specMethod) {
	if data, err := emulator.Spec("slack-methods.json"); err == nil {
		if err := json.Unmarshal(data, &all); err != nil {
			panic(err)
		}
	}
	return all
})

func checkArguments(name string, m method, r *request) error {
	for required := range strings.FieldsSeq(m.required) {
		if r.Get(required) == "" {
			return violation("invalid_arguments", "%s is missing", required)
		}
	}
	if documented, ok := spec()[name]; ok {
		for argument := range r.Values {
			if _, ok := documented.Args.Properties[argument]; !ok {
				return violation("invalid_arguments", "%s is not one of its arguments", argument)
			}
		}
	}
	return nil
}
