package model

import "net/http"

// routeListings serves the list of models, and each dialect's way to tell its context size.
func (s *Server) routeListings(mux *http.ServeMux) {
	mux.Handle("GET /v1/models", s.handle(listModels))
	only := func(d Dialect, pattern string, answer func(*exchange) object) {
		mux.Handle(pattern, s.handle(func(x *exchange) *refusal {
			if x.dialect != d {
				return &refusal{status: http.StatusNotFound, message: "Invalid URL (" + pattern + ")"}
			}
			x.send(http.StatusOK, answer(x))
			return nil
		}))
	}
	only(Ollama, "GET /api/ps", func(x *exchange) object {
		models := []object{}
		if x.loaded {
			models = append(models, object{"name": Name + ":latest", "model": Name + ":latest", "context_length": x.contextTokens})
		}
		return object{"models": models}
	})
	only(Ollama, "POST /api/generate", func(*exchange) object {
		s.locked(func() { s.settings.loaded = true })
		return object{"model": Name, "response": "", "done": true, "done_reason": "load"}
	})
	only(LlamaCpp, "GET /props", func(x *exchange) object {
		return object{"default_generation_settings": object{"n_ctx": x.contextTokens}}
	})
	only(LMStudio, "GET /api/v0/models", func(x *exchange) object {
		return object{"data": []object{{"id": Name, "state": "loaded", "max_context_length": 1 << 18, "loaded_context_length": x.contextTokens}}}
	})
}

func listModels(x *exchange) *refusal {
	entry := object{"id": Name, "object": "model", "owned_by": "emulator"}
	switch x.dialect {
	case VLLM:
		entry["max_model_len"] = x.contextTokens
	case OpenRouter:
		entry["context_length"] = x.contextTokens
	}
	x.send(http.StatusOK, object{"object": "list", "data": []object{entry}})
	return nil
}
