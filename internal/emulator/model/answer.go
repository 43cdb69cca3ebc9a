package model

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
)

// answer checks what both APIs have in common, completes the request, and runs the script.
func (s *Server) answer(x *exchange, req *Request, tools []function) (Reply, *refusal) {
	if no := cmp.Or(checkTools(tools), checkHistory(req.Messages)); no != nil {
		return Reply{}, no
	}
	size := len(req.System)
	for _, tool := range tools {
		req.Tools = append(req.Tools, tool.Name)
		size += len(tool.Name) + len(tool.Description) + len(tool.Parameters)
	}
	for _, m := range req.Messages {
		size += m.size()
	}
	for x.dialect == Ollama && x.contextTokens > 0 && tokensIn(size) > x.contextTokens && len(req.Messages) > 1 {
		size -= req.Messages[0].size()
		req.Messages = req.Messages[1:]
	}
	req.Context, req.Body, req.Tokens = x.r.Context(), x.body, tokensIn(size)
	s.locked(func() {
		s.requests = append(s.requests, *req)
		s.settings.loaded = true
	})
	switch {
	case x.noTools && len(tools) > 0:
		return Reply{}, x.dialect.toolsRefused(req.Model)
	case x.noImages && slices.ContainsFunc(req.Messages, func(m Message) bool { return m.Images > 0 }):
		return Reply{}, x.dialect.imagesRefused()
	case x.dialect != Ollama && x.contextTokens > 0 && req.Tokens > x.contextTokens:
		return Reply{}, x.dialect.overflow(req.API, req.Tokens, x.contextTokens)
	}

	reply := x.respond(*req)
	if reply.Status != 0 {
		x.hold(reply)
		if reply.RetryAfter > 0 {
			x.w.Header().Set("Retry-After", fmt.Sprint(math.Ceil(reply.RetryAfter.Seconds())))
			if x.dialect == OpenAI {
				x.w.Header().Set("Retry-After-Ms", fmt.Sprint(reply.RetryAfter.Milliseconds()))
			}
		}
		return Reply{}, &refusal{status: reply.Status, code: reply.Code, message: cmp.Or(reply.Error, http.StatusText(reply.Status))}
	}
	reply.Calls = slices.Clone(reply.Calls)
	for i := range reply.Calls {
		reply.Calls[i].ID = cmp.Or(reply.Calls[i].ID, x.dialect.newCallID())
	}
	return reply, nil
}

func (d Dialect) newCallID() string {
	if d == VLLM {
		return "chatcmpl-tool-" + (rand.Text() + rand.Text())[:32]
	}
	return "call_" + rand.Text()
}

func (m Message) size() int {
	size := len(m.Text)
	for _, call := range m.Calls {
		size += len(call.Name) + len(call.Arguments)
	}
	return size
}

// think makes up reasoning that only this server could have made, and ties it to the first call.
func (s *Server) think(model string, calls []Call) string {
	text := s.thoughtPrefix() + rand.Text()
	if len(calls) > 0 {
		s.locked(func() { s.thoughts[calls[0].ID] = thought{model, text} })
	}
	return text
}

func (s *Server) thoughtPrefix() string { return "thought-" + s.http.Listener.Addr().String() + "-" }

// checkThought wants a call's reasoning back unchanged, and none from elsewhere.
func (s *Server) checkThought(model string, calls []Call, replayed string) *refusal {
	if replayed != "" && !strings.HasPrefix(replayed, s.thoughtPrefix()) {
		no := invalid("The replayed reasoning could not be verified.")
		no.code = "invalid_encrypted_content"
		return no
	}
	if len(calls) == 0 {
		return nil
	}
	var issued thought
	s.locked(func() { issued = s.thoughts[calls[0].ID] })
	if issued.model == model && issued.text != replayed {
		return invalid("The call %s was provided without its required reasoning.", calls[0].ID)
	}
	return nil
}

func (x *exchange) hold(reply Reply) {
	if reply.Hold == nil {
		return
	}
	select {
	case <-reply.Hold:
	case <-x.r.Context().Done():
	}
}

// streamText sends Text, holds, and sends Rest.
func (x *exchange) streamText(reply Reply, send func(piece string)) {
	inPieces(reply.Text, send)
	x.hold(reply)
	inPieces(reply.Rest, send)
}

// inPieces cuts a short text every few characters, and a long one into a few dozen pieces.
func inPieces(text string, send func(piece string)) {
	runes := []rune(text)
	for piece := range slices.Chunk(runes, max(8, len(runes)/32)) {
		send(string(piece))
	}
}

// event sends one server-sent event. Its name may be empty.
func (x *exchange) event(name string, data any) {
	if name != "" {
		x.write("event: " + name + "\n")
	}
	encoded, _ := json.Marshal(data)
	x.write("data: " + string(encoded) + "\n\n")
}

func (x *exchange) write(text string) {
	x.w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	_, _ = x.w.Write([]byte(text))
	_ = http.NewResponseController(x.w).Flush()
}
