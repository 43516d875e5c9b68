package fakemodel

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

func writeMessages(w http.ResponseWriter, r Request, reply Reply) {
	stop := "end_turn"
	block, opened := object{"type": "text", "text": reply.Text}, object{"type": "text", "text": ""}
	delta := object{"type": "text_delta", "text": reply.Text}
	if id := fmt.Sprint("toolu_", r.Turn); reply.Tool != "" {
		stop = "tool_use"
		block = object{"type": stop, "id": id, "name": reply.Tool, "input": json.RawMessage(reply.Input)}
		opened = object{"type": stop, "id": id, "name": reply.Tool, "input": object{}}
		delta = object{"type": "input_json_delta", "partial_json": reply.Input}
	}
	if r.API == "invoke" {
		// Bedrock's replies name the model without its region and vendor.
		reply.Model = strings.TrimPrefix(reply.Model, "us.anthropic.")
	}
	message := func(content []object, stop any, output int) object {
		return object{"id": fmt.Sprint("msg_", r.Turn), "type": "message", "role": "assistant", "content": content, "stop_reason": stop,
			"usage": object{"input_tokens": reply.InputTokens, "output_tokens": output}}.named("model", reply.Model)
	}
	events := []object{
		{"type": "message_start", "message": message([]object{}, nil, 1)},
		{"type": "content_block_start", "index": 0, "content_block": opened},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": object{"output_tokens": OutputTokens}},
		{"type": "message_stop"},
	}
	switch {
	case !r.Stream:
		writeJSON(w, http.StatusOK, message([]object{block}, stop, OutputTokens))
	case r.API == "invoke":
		for _, event := range events {
			writeFrame(w, "chunk", object{"bytes": []byte(encode(event))})
		}
	default:
		writeEvents(w, events...)
	}
}

func writeResponses(w http.ResponseWriter, r Request, reply Reply) {
	id := fmt.Sprint("item_", r.Turn)
	item := object{"type": "message", "id": id, "role": "assistant", "status": "completed", "content": []object{{"type": "output_text", "text": reply.Text, "annotations": []object{}}}}
	opened := object{"type": "message", "id": id, "role": "assistant", "status": "in_progress", "content": []object{}}
	delta := object{"type": "response.output_text.delta", "item_id": id, "output_index": 0, "content_index": 0, "delta": reply.Text}
	if call := fmt.Sprint("call_", r.Turn); reply.Tool == codeTool {
		item = object{"type": "custom_tool_call", "id": id, "call_id": call, "name": reply.Tool, "input": reply.Input, "status": "completed"}
		opened = object{"type": "custom_tool_call", "id": id, "call_id": call, "name": reply.Tool, "input": "", "status": "in_progress"}
		delta = object{"type": "response.custom_tool_call_input.delta", "item_id": id, "output_index": 0, "delta": reply.Input}
	} else if reply.Tool != "" {
		item = object{"type": "function_call", "id": id, "call_id": call, "name": reply.Tool, "arguments": reply.Input, "status": "completed"}
		opened = object{"type": "function_call", "id": id, "call_id": call, "name": reply.Tool, "arguments": "", "status": "in_progress"}
		delta = object{"type": "response.function_call_arguments.delta", "item_id": id, "output_index": 0, "delta": reply.Input}
	}
	response := func(status string, output []object, usage any) object {
		return object{"id": fmt.Sprint("resp_", r.Turn), "object": "response", "created_at": 1, "status": status, "output": output, "usage": usage}.named("model", reply.Model)
	}
	completed := response("completed", []object{item}, object{"input_tokens": reply.InputTokens, "output_tokens": OutputTokens, "total_tokens": reply.InputTokens + OutputTokens})
	if !r.Stream {
		writeJSON(w, http.StatusOK, completed)
		return
	}
	writeEvents(w,
		object{"type": "response.created", "response": response("in_progress", []object{}, nil)},
		object{"type": "response.output_item.added", "output_index": 0, "item": opened},
		delta,
		object{"type": "response.output_item.done", "output_index": 0, "item": item},
		object{"type": "response.completed", "response": completed},
	)
}

func writeChat(w http.ResponseWriter, r Request, reply Reply) {
	message, stop := object{"role": "assistant", "content": reply.Text}, "stop"
	if reply.Tool != "" {
		stop = "tool_calls"
		message[stop] = []object{{"index": 0, "id": fmt.Sprint("call_", r.Turn), "type": "function", "function": object{"name": reply.Tool, "arguments": reply.Input}}}
	}
	completion := func(kind string, usage any, choices ...object) object {
		return object{"id": fmt.Sprint("chatcmpl_", r.Turn), "object": kind, "created": 1, "choices": append([]object{}, choices...), "usage": usage}.named("model", reply.Model)
	}
	usage := object{"prompt_tokens": reply.InputTokens, "completion_tokens": OutputTokens, "total_tokens": reply.InputTokens + OutputTokens}
	if !r.Stream {
		writeJSON(w, http.StatusOK, completion("chat.completion", usage, object{"index": 0, "message": message, "finish_reason": stop}))
		return
	}
	const chunk = "chat.completion.chunk"
	writeEvents(w, completion(chunk, nil, object{"index": 0, "delta": message}), completion(chunk, nil, object{"index": 0, "delta": object{}, "finish_reason": stop}))
	if gjson.Get(r.Body, "stream_options.include_usage").Bool() {
		writeEvents(w, completion(chunk, usage))
	}
	fmt.Fprint(w, "data: [DONE]\n\n")
}

func writeGemini(w http.ResponseWriter, r Request, reply Reply) {
	part := object{"text": reply.Text}
	if reply.Tool != "" {
		part = object{"functionCall": object{"name": reply.Tool, "args": json.RawMessage(reply.Input)}}
	}
	response := object{
		"candidates":    []object{{"index": 0, "content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}},
		"usageMetadata": object{"promptTokenCount": reply.InputTokens, "candidatesTokenCount": OutputTokens, "totalTokenCount": reply.InputTokens + OutputTokens},
	}.named("modelVersion", reply.Model)
	if r.Stream {
		writeEvents(w, response)
	} else {
		writeJSON(w, http.StatusOK, response)
	}
}

// writeConverse names no model, as Bedrock's Converse does not.
func writeConverse(w http.ResponseWriter, r Request, reply Reply) {
	stop, block, delta := "end_turn", object{"text": reply.Text}, object{"text": reply.Text}
	id := fmt.Sprint("tooluse_", r.Turn)
	if reply.Tool != "" {
		stop = "tool_use"
		block = object{"toolUse": object{"toolUseId": id, "name": reply.Tool, "input": json.RawMessage(reply.Input)}}
		delta = object{"toolUse": object{"input": reply.Input}}
	}
	usage := object{"inputTokens": reply.InputTokens, "outputTokens": OutputTokens, "totalTokens": reply.InputTokens + OutputTokens}
	if !r.Stream {
		writeJSON(w, http.StatusOK, object{"output": object{"message": object{"role": "assistant", "content": []object{block}}}, "stopReason": stop, "usage": usage})
		return
	}
	writeFrame(w, "messageStart", object{"role": "assistant"})
	if reply.Tool != "" {
		writeFrame(w, "contentBlockStart", object{"contentBlockIndex": 0, "start": object{"toolUse": object{"toolUseId": id, "name": reply.Tool}}})
	}
	writeFrame(w, "contentBlockDelta", object{"contentBlockIndex": 0, "delta": delta})
	writeFrame(w, "contentBlockStop", object{"contentBlockIndex": 0})
	writeFrame(w, "messageStop", object{"stopReason": stop})
	writeFrame(w, "metadata", object{"usage": usage, "metrics": object{"latencyMs": 1}})
}
