package discord

import (
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strconv"
	"strings"

	"errand/internal/emulator"
)

const (
	apiRoot    = "/api/v9"
	maxRequest = 25 << 20
)

// A request is a REST call with its body read.
type request struct {
	*http.Request
	payload []byte // the JSON body, or payload_json
	uploads map[string]emulator.File
}

func (r *request) id(name string) snowflake { return parseID(r.PathValue(name)) }

// A refusal is an error response.
type refusal struct {
	Code    int    `json:"code"`
	Message string `json:"message"`

	status    int
	violation bool // no correct client earns it
}

func refuse(status, code int, message string) *refusal {
	return &refusal{status: status, Code: code, Message: message}
}

func violation(code int, format string, args ...any) *refusal {
	return &refusal{status: http.StatusBadRequest, Code: code, Message: fmt.Sprintf(format, args...), violation: true}
}

func invalid(format string, args ...any) *refusal {
	return violation(50035, "Invalid Form Body: "+format, args...)
}

func forbidden() *refusal { return refuse(http.StatusForbidden, 50013, "Missing Permissions") }

// An endpoint runs under the server's lock. It returns a *refusal, an emulator.Fault, nil for 204, or a value for 200.
type endpoint func(*request) any

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	for route, serve := range map[string]endpoint{
		"GET /gateway":                                                     s.getGateway,
		"GET /applications/@me":                                            s.getApplication,
		"GET /users/@me":                                                   func(*request) any { return s.bot },
		"GET /users/@me/guilds":                                            func(*request) any { return s.listGuilds() },
		"POST /users/@me/channels":                                         s.openDirect,
		"GET /users/{user_id}":                                             s.getUser,
		"GET /guilds/{guild_id}":                                           s.inGuild(func(_ *request, g *guild) any { return g }),
		"GET /guilds/{guild_id}/channels":                                  s.inGuild(s.listChannels),
		"GET /guilds/{guild_id}/threads/active":                            s.inGuild(s.listThreads),
		"GET /guilds/{guild_id}/members/search":                            s.inGuild(searchMembers),
		"GET /guilds/{guild_id}/members/{user_id}":                         s.inGuild(getMember),
		"GET /channels/{channel_id}":                                       s.inChannel(func(_ *request, c *channel) any { return c }),
		"GET /channels/{channel_id}/thread-members/{user_id}":              s.inChannel(getThreadMember),
		"POST /channels/{channel_id}/typing":                               s.inChannel(s.showTyping),
		"GET /channels/{channel_id}/messages":                              s.inChannel(s.listMessages),
		"POST /channels/{channel_id}/messages":                             s.inChannel(s.createMessage),
		"GET /channels/{channel_id}/messages/{message_id}":                 s.onMessage(s.getMessage),
		"PATCH /channels/{channel_id}/messages/{message_id}":               s.onMessage(s.editMessage),
		"DELETE /channels/{channel_id}/messages/{message_id}":              s.onMessage(s.deleteMessage),
		"POST /interactions/{interaction_id}/{interaction_token}/callback": s.answerClick,
	} {
		method, path, _ := strings.Cut(route, " ")
		mux.HandleFunc(method+" "+apiRoot+path, func(w http.ResponseWriter, r *http.Request) { s.serve(w, r, path, serve) })
	}
	mux.HandleFunc("GET /socket/", s.serveSocket)
	mux.HandleFunc("GET /attachments/{channel}/{file}/{name}", s.serveFile)
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		s.board.Violate("unknown route %s %s", r.Method, r.URL.Path)
		respond(w, http.StatusNotFound, encode(refusal{Message: "404: Not Found"}))
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		intercept := s.options.Intercept
		w.Header().Set("Date", s.now().Format(http.TimeFormat))
		s.mu.Unlock()
		if intercept == nil || !intercept(w, r) {
			mux.ServeHTTP(w, r)
		}
	})
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request, path string, serve endpoint) {
	raw, err := io.ReadAll(io.LimitReader(r.Body, maxRequest+1))
	if err != nil {
		return // The client died in mid-request.
	}
	call := &request{Request: r}
	refused := call.parse(raw)
	if refused == nil {
		refused = checkSpec(call, path)
	}
	s.mu.Lock()
	var result any
	switch needsToken := path != "/gateway" && !strings.HasPrefix(path, "/interactions/"); {
	case needsToken && (r.Header.Get("Authorization") != "Bot "+s.token || s.options.TokenReset):
		result = refuse(http.StatusUnauthorized, 0, "401: Unauthorized")
	case refused != nil:
		result = refused
	default:
		result = serve(call)
	}
	encoded := encode(result)
	s.mu.Unlock()

	switch result := result.(type) {
	case nil:
		w.WriteHeader(http.StatusNoContent)
	case emulator.Fault:
		actOut(w, result)
	case *refusal:
		if result.violation {
			s.board.Violate("%s %s: %s", r.Method, path, result.Message)
		}
		respond(w, result.status, encoded)
	default:
		respond(w, http.StatusOK, encoded)
	}
}

func respond(w http.ResponseWriter, status int, data json.RawMessage) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(data)
}

func actOut(w http.ResponseWriter, fault emulator.Fault) {
	switch fault {
	case emulator.Throttle:
		w.Header().Set("Retry-After", "1")
		w.Header().Set("X-RateLimit-Remaining", "0")
		w.Header().Set("X-RateLimit-Reset-After", "1.000")
		respond(w, http.StatusTooManyRequests, []byte(`{"message":"You are being rate limited.","retry_after":1.0,"global":false}`))
	case emulator.ServerError:
		http.Error(w, "upstream connect error", http.StatusBadGateway)
	case emulator.RefuseMarkup: // Discord parses no markup, so this is its nearest error.
		respond(w, http.StatusBadRequest, encode(refusal{Code: 50035, Message: "Invalid Form Body"}))
	default:
		panic(http.ErrAbortHandler)
	}
}

func (r *request) parse(raw []byte) *refusal {
	kind, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	switch {
	case !strings.HasPrefix(r.UserAgent(), "DiscordBot ("):
		return violation(40333, "the User-Agent is not that of a bot")
	case len(raw) > maxRequest:
		return tooLarge()
	case kind == "multipart/form-data":
		return r.parseForm(raw, params["boundary"])
	case kind == "" && len(raw) == 0:
		return nil
	case kind != "application/json" || !json.Valid(raw):
		return violation(50109, "The request body contains invalid JSON.")
	}
	r.payload = raw
	return nil
}

// limit reads the query's page size.
func (r *request) limit(fallback, most int) (int, *refusal) {
	if !r.URL.Query().Has("limit") {
		return fallback, nil
	}
	limit, err := strconv.Atoi(r.URL.Query().Get("limit"))
	if err != nil || limit < 1 || limit > most {
		return 0, invalid("limit must be between 1 and %d", most)
	}
	return limit, nil
}

func (s *Server) inGuild(serve func(*request, *guild) any) endpoint {
	return func(r *request) any {
		for _, g := range s.botGuilds() {
			if g.ID == r.id("guild_id") {
				return serve(r, g)
			}
		}
		return refuse(http.StatusNotFound, 10004, "Unknown Guild")
	}
}

func (s *Server) inChannel(serve func(*request, *channel) any) endpoint {
	return func(r *request) any {
		c := s.channels[r.id("channel_id")]
		switch {
		case c == nil:
			return refuse(http.StatusNotFound, 10003, "Unknown Channel")
		case !s.botMay(c, View):
			return refuse(http.StatusForbidden, 50001, "Missing Access")
		}
		return serve(r, c)
	}
}

func (s *Server) onMessage(serve func(*request, *channel, *message) any) endpoint {
	return s.inChannel(func(r *request, c *channel) any {
		m := c.message(r.id("message_id"))
		if m == nil {
			return refuse(http.StatusNotFound, 10008, "Unknown Message")
		}
		return serve(r, c, m)
	})
}
