package model

import (
	"cmp"
	"net/http"
	"time"
)

// A chatStream writes one Chat Completions answer in the server's dialect.
type chatStream struct {
	*exchange
	id, model, thought string
}

func (c chatStream) run(reply Reply, input int, withUsage bool) {
	c.open()
	c.streamText(reply, func(piece string) { c.delta(object{"content": piece}) })
	if reply.Error != "" {
		c.event("", object{"error": object{"code": http.StatusBadGateway, "message": reply.Error}})
		return
	}
	finish := "stop"
	for i, call := range reply.Calls {
		c.call(i, call)
		if c.dialect != Gemini {
			finish = "tool_calls"
		}
	}
	if reply.Break {
		return
	}
	if c.dialect == Azure {
		c.chunk(object{"index": 0, "finish_reason": nil, "content_filter_results": object{}})
	}
	c.chunk(object{"index": 0, "delta": object{}, "finish_reason": cmp.Or(reply.Finish, finish)})
	if withUsage {
		c.event("", object{"id": c.id, "object": "chat.completion.chunk", "choices": []object{}, "usage": object{
			"prompt_tokens": input, "completion_tokens": reply.tokens(), "total_tokens": input + reply.tokens(),
			"prompt_tokens_details": object{"cached_tokens": reply.Cached},
		}})
	}
	c.write("data: [DONE]\n\n")
}

// open sends what comes before the text.
func (c chatStream) open() {
	switch c.dialect {
	case Azure:
		c.event("", object{"id": "", "choices": []object{}, "prompt_filter_results": []object{{"prompt_index": 0}}})
	case OpenRouter:
		c.write(": OPENROUTER PROCESSING\n\n")
	}
	c.delta(object{"role": "assistant", "content": ""})
	inPieces(c.thought, func(piece string) {
		switch c.dialect {
		case Ollama:
			c.delta(object{"content": "", "reasoning": piece})
		case LlamaCpp, DeepSeek:
			c.delta(object{"content": nil, "reasoning_content": piece})
		case OpenRouter:
			c.delta(object{"reasoning": piece, "reasoning_details": []object{{"type": "reasoning.text", "index": 0, "text": piece}}})
		}
	})
	if c.dialect == OpenRouter {
		c.delta(object{"reasoning_details": []object{{"type": "reasoning.text", "index": 0, "signature": signature(c.thought)}}})
	}
}

func (c chatStream) call(index int, call Call) {
	send := func(fields object) { c.delta(object{"tool_calls": []object{fields}}) }
	whole := object{"name": call.Name, "arguments": call.Arguments}
	switch c.dialect {
	case Gemini:
		send(object{"id": call.ID, "type": "function", "function": whole})
		if index == 0 {
			send(object{"extra_content": object{"google": object{"thought_signature": c.thought}}})
		}
	case Ollama:
		send(object{"index": index, "id": call.ID, "type": "function", "function": whole})
	default:
		send(object{"index": index, "id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": ""}})
		inPieces(call.Arguments, func(piece string) { send(object{"index": index, "function": object{"arguments": piece}}) })
	}
}

func (c chatStream) delta(fields object) {
	c.chunk(object{"index": 0, "delta": fields, "finish_reason": nil})
}

func (c chatStream) chunk(choice object) {
	c.event("", object{"id": c.id, "object": "chat.completion.chunk", "created": time.Now().Unix(), "model": c.model, "choices": []object{choice}, "usage": nil})
}
