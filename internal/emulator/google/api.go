package google

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
)

// A call is a Request on its way to a handler.
type call struct {
	*Request
	method *method
	fields mask
}

func (s *Server) api(r *http.Request) reply {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return reply{dropped: true}
	}
	path, isUpload := strings.CutPrefix(r.URL.EscapedPath(), "/upload")
	m, parameters := findMethod(r.Method, path)
	if m == nil || isUpload && m.MediaUpload == nil {
		s.Violate("no method has the path %s %s", r.Method, r.URL.EscapedPath())
		return (&Error{http.StatusNotFound, "notFound", "Not Found"}).reply()
	}
	user, refusal := s.authorize(m, r.Header)
	if refusal != nil {
		return refusal.reply()
	}
	c := call{method: m, Request: &Request{User: user, Path: parameters, Query: r.URL.Query(), Header: r.Header, Body: body}}
	c.fields, err = m.parseMask(c.Query.Get("fields"))
	if err = errors.Join(err, m.checkParameters(c.Request)); err != nil {
		return s.invalid("%s: %v", m.ID, err)
	}
	if isUpload {
		return s.upload(c, r.URL.EscapedPath())
	}
	if len(body) > 0 && !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		return s.invalid("%s: the body is not declared as application/json", m.ID)
	}
	return s.dispatch(c, func(reply) {})
}

func (s *Server) authorize(m *method, header http.Header) (user string, refusal *Error) {
	token, ok := strings.CutPrefix(header.Get("Authorization"), "Bearer ")
	if !ok {
		s.Violate("%s: no bearer token", m.ID)
	}
	var granted grant
	s.change(func() { granted, ok = s.accessTokens[token] })
	if !ok {
		return "", &Error{http.StatusUnauthorized, "authError", "Invalid Credentials"}
	}
	if !slices.ContainsFunc(m.Scopes, func(scope string) bool { return slices.Contains(granted.scopes, scope) }) {
		return "", &Error{http.StatusForbidden, "insufficientPermissions", "Request had insufficient authentication scopes."}
	}
	return granted.user, nil
}

// dispatch checks the content and runs the handler. It shows keep the handler's reply, even one that is then lost.
func (s *Server) dispatch(c call, keep func(reply)) reply {
	m := c.method
	if err := m.checkBody(c.Request); err != nil {
		return s.invalid("%s: %v", m.ID, err)
	}
	if c.MediaType != "" && !m.accepts(c.MediaType) {
		return s.invalid("%s: the media type %q is none of %v", m.ID, c.MediaType, m.MediaUpload.Accept)
	}
	if c.MediaType != "" && len(c.Media) > m.MediaUpload.MaxSize {
		return (&Error{http.StatusRequestEntityTooLarge, "uploadTooLarge", "Media is too large."}).reply()
	}
	var handler func(*Request) (any, error)
	s.change(func() { handler = s.handlers[m.ID] })
	if handler == nil {
		return s.invalid("%s is not emulated", m.ID)
	}
	return s.perform(m.ID, func() reply {
		answer := c.encode(handler(c.Request))
		keep(answer)
		return answer
	})
}

func (c call) encode(value any, err error) reply {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.reply()
	}
	switch value := must(value, err).(type) {
	case nil:
		return reply{status: http.StatusNoContent}
	case Media:
		return typedReply(http.StatusOK, value.Type, slices.Clone(value.Data))
	}
	parsed := must(parseJSON(must(json.Marshal(value))))
	c.fields.apply(parsed)
	return jsonReply(http.StatusOK, parsed)
}
