// Package agent is a tiny coding agent for the command harness. It has one
// tool, a shell, and does whatever the model behind the gateway tells it.
package agent

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"

	"github.com/tidwall/gjson"
)

// Main reads a prompt, prints the model's final text, and returns the exit code.
func Main() int {
	text, err := run()
	if err != nil {
		fmt.Fprintln(os.Stderr, "scripted agent:", err)
		return 1
	}
	fmt.Println(text)
	return 0
}

type object map[string]any

// dialect is how one API words a conversation. The strings after path are gjson paths into a reply.
type dialect struct {
	path, text, callID, command string
	tool                        object
	// answer returns the messages that carry a tool's output back.
	answer func(reply gjson.Result, callID, output string) []any
}

var dialects = map[string]dialect{
	"messages": {
		path: "/v1/messages", text: "content.0.text", callID: "content.0.id", command: "content.0.input.command",
		tool: object{"name": "bash"},
		answer: func(reply gjson.Result, callID, output string) []any {
			return []any{
				object{"role": "assistant", "content": reply.Get("content").Value()},
				object{"role": "user", "content": []object{{"type": "tool_result", "tool_use_id": callID, "content": output}}},
			}
		},
	},
	"chat": {
		path: "/chat/completions", text: "choices.0.message.content", callID: "choices.0.message.tool_calls.0.id",
		command: "choices.0.message.tool_calls.0.function.arguments|@fromstr|command",
		tool:    object{"type": "function", "function": object{"name": "bash"}},
		answer: func(reply gjson.Result, callID, output string) []any {
			return []any{reply.Get("choices.0.message").Value(), object{"role": "tool", "tool_call_id": callID, "content": output}}
		},
	},
}

func run() (string, error) {
	api, ok := dialects[os.Getenv("PLANLANE_API")]
	if !ok {
		return "", fmt.Errorf("PLANLANE_API is %q; only messages and chat are spoken here", os.Getenv("PLANLANE_API"))
	}
	prompt, err := io.ReadAll(os.Stdin)
	if err != nil {
		return "", err
	}
	messages := []any{object{"role": "user", "content": string(prompt)}}
	for {
		reply, err := post(api.path, object{"model": os.Getenv("PLANLANE_MODEL"), "max_tokens": 4096, "messages": messages, "tools": []object{api.tool}})
		if err != nil {
			return "", err
		}
		callID := reply.Get(api.callID).Str
		if callID == "" {
			return reply.Get(api.text).Str, nil
		}
		output, err := exec.Command("sh", "-c", reply.Get(api.command).Str).CombinedOutput()
		if err != nil {
			output = fmt.Appendf(output, "\n%v", err)
		}
		messages = append(messages, api.answer(reply, callID, string(output))...)
	}
}

func post(path string, body object) (gjson.Result, error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return gjson.Result{}, err
	}
	request, err := http.NewRequest(http.MethodPost, os.Getenv("PLANLANE_GATEWAY_URL")+path, bytes.NewReader(encoded))
	if err != nil {
		return gjson.Result{}, err
	}
	request.Header.Set("Authorization", "Bearer "+os.Getenv("PLANLANE_GATEWAY_TOKEN"))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return gjson.Result{}, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", response.Status, reply)
	}
	return gjson.ParseBytes(reply), err
}
