package model

import (
	"cmp"
	"crypto/rand"
	"maps"
)

// A responseStream writes one Responses answer.
type responseStream struct {
	*exchange
	id       string
	sequence int
	output   []object
}

func (r *responseStream) run(reply Reply, thought string, input int) {
	r.state("created", object{"status": "in_progress"})
	// Only the finished item has all of its encrypted content.
	r.item(object{"type": "reasoning", "id": "rs_" + rand.Text(), "summary": []object{}, "encrypted_content": thought[:4]},
		func(string) object { return object{"encrypted_content": thought} })
	if text := reply.Text + reply.Rest; text == "" {
		r.hold(reply)
	} else {
		r.message(reply, text)
	}
	if reply.Error != "" {
		r.fail(cmp.Or(reply.Code, "server_error"), reply.Error)
		return
	}
	for _, call := range reply.Calls {
		r.call(call)
	}
	if reply.Break {
		return
	}
	status, end := "completed", object{"usage": object{
		"input_tokens": input, "output_tokens": reply.tokens(), "total_tokens": input + reply.tokens(),
		"input_tokens_details": object{"cached_tokens": reply.Cached},
	}}
	if reply.Finish != "" {
		reason := reply.Finish
		if reason == "length" {
			reason = "max_output_tokens"
		}
		status, end["incomplete_details"] = "incomplete", object{"reason": reason}
	}
	end["status"] = status
	r.state(status, end)
}

func (r *responseStream) message(reply Reply, text string) {
	phase := "final_answer"
	if len(reply.Calls) > 0 {
		phase = "commentary"
	}
	r.item(object{"type": "message", "id": "msg_" + rand.Text(), "role": "assistant", "phase": phase, "content": []object{}}, func(id string) object {
		r.streamText(reply, func(piece string) {
			r.emit("response.output_text.delta", object{"item_id": id, "output_index": len(r.output), "content_index": 0, "delta": piece})
		})
		r.emit("response.output_text.done", object{"item_id": id, "output_index": len(r.output), "content_index": 0, "text": text})
		return object{"status": "completed", "content": []object{{"type": "output_text", "text": text, "annotations": []object{}}}}
	})
}

func (r *responseStream) call(call Call) {
	r.item(object{"type": "function_call", "id": "fc_" + rand.Text(), "call_id": call.ID, "name": call.Name, "arguments": ""}, func(id string) object {
		inPieces(call.Arguments, func(piece string) {
			r.emit("response.function_call_arguments.delta", object{"item_id": id, "output_index": len(r.output), "delta": piece})
		})
		return object{"status": "completed", "arguments": call.Arguments}
	})
}

// item announces an item, lets fill stream it, and sends it again with the fields that fill returns.
func (r *responseStream) item(item object, fill func(id string) object) {
	r.emit("response.output_item.added", object{"output_index": len(r.output), "item": item})
	id, _ := item["id"].(string)
	maps.Copy(item, fill(id))
	r.emit("response.output_item.done", object{"output_index": len(r.output), "item": item})
	r.output = append(r.output, item)
}

func (r *responseStream) fail(code, message string) {
	r.state("failed", object{"status": "failed", "error": object{"code": code, "message": message}})
}

func (r *responseStream) state(name string, fields object) {
	response := object{"id": r.id, "object": "response", "output": r.output, "error": nil, "usage": nil}
	maps.Copy(response, fields)
	r.emit("response."+name, object{"response": response})
}

func (r *responseStream) emit(name string, fields object) {
	fields["type"], fields["sequence_number"] = name, r.sequence
	r.sequence++
	r.event(name, fields)
}
