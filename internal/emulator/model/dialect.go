package model

import (
	"fmt"
	"maps"
	"net/http"
)

// A Dialect is a server's own way with OpenAI's protocol.
type Dialect int

// Each dialect also words its errors as that server does.
const (
	OpenAI     Dialect = iota
	Ollama             // drops old messages silently, thinks in reasoning, sends whole calls
	LlamaCpp           // thinks in reasoning_content
	VLLM               // makes call ids that are too long for OpenAI
	LMStudio           // errors are plain strings
	OpenRouter         // sends keep-alive comments, and wants reasoning_details back
	Gemini             // gives calls no index, finishes with stop, and wants extra_content back
	DeepSeek           // wants reasoning_content back
	Anthropic
	Azure // sends content filter chunks
	XAI
	Groq
)

func (d Dialect) keyless() bool { return d == Ollama || d == LlamaCpp || d == LMStudio }

// wantsThoughts says whether Chat Completions must replay a call's reasoning.
func (d Dialect) wantsThoughts() bool { return d == OpenRouter || d == Gemini || d == DeepSeek }

func (d Dialect) errorBody(no *refusal) any {
	fields := object{"message": no.message, "type": "invalid_request_error", "param": nil, "code": nil}
	switch {
	case d == LlamaCpp || d == VLLM || d == OpenRouter || d == Gemini:
		fields["code"] = no.status
	case no.code != "":
		fields["code"] = no.code
	}
	maps.Copy(fields, no.extra)
	switch d {
	case Gemini:
		return []object{{"error": fields}}
	case LMStudio, XAI:
		return object{"error": no.message}
	case VLLM:
		return fields
	}
	return object{"error": fields}
}

func (d Dialect) overflow(api string, size, limit int) *refusal {
	no := &refusal{status: http.StatusBadRequest}
	switch {
	case d == LlamaCpp:
		no.message = "the request exceeds the available context size, try increasing it"
		no.extra = object{"type": "exceed_context_size_error", "n_prompt_tokens": size, "n_ctx": limit}
	case d == Anthropic:
		no.message = fmt.Sprintf("prompt is too long: %d tokens > %d maximum", size, limit)
	case d == Gemini:
		no.message = fmt.Sprintf("The input token count (%d) exceeds the maximum number of tokens allowed (%d).", size, limit)
	case d == XAI:
		no.message = fmt.Sprintf("This model's maximum prompt length is %d but the request contains %d tokens.", limit, size)
	case d == Groq:
		no.message = "Please reduce the length of the messages or completion."
	case d == LMStudio:
		no.message = fmt.Sprintf("The model is loaded with context length of only %d tokens, which is not enough.", limit)
	case api == "responses":
		no.code = "context_length_exceeded"
		no.message = "Your input exceeds the context window of this model. Please adjust your input and try again."
	default:
		no.code = "context_length_exceeded"
		no.message = fmt.Sprintf("This model's maximum context length is %d tokens. However, your messages resulted in %d tokens.", limit, size)
	}
	return no
}

func (d Dialect) toolsRefused(model string) *refusal {
	switch d {
	case LlamaCpp:
		return &refusal{status: http.StatusInternalServerError, message: "tools param requires --jinja flag"}
	case VLLM:
		return &refusal{status: http.StatusBadRequest, message: `"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set`}
	case OpenRouter:
		return &refusal{status: http.StatusNotFound, message: "No endpoints found that support tool use."}
	}
	return &refusal{status: http.StatusBadRequest, message: model + " does not support tools"}
}

func (d Dialect) imagesRefused() *refusal {
	switch d {
	case LlamaCpp:
		return &refusal{status: http.StatusInternalServerError, message: "image input is not supported - hint: if this is unexpected, you may need to provide the mmproj"}
	case OpenRouter:
		return &refusal{status: http.StatusNotFound, message: "No endpoints found that support image input"}
	case DeepSeek:
		return &refusal{status: http.StatusBadRequest, message: "unknown variant `image_url`, expected `text`"}
	}
	return &refusal{status: http.StatusBadRequest, message: "Invalid content type. image_url is only supported by certain models."}
}
