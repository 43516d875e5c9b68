package activity

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Results returns the tools' output that a request brings the model: all that follows the model's last turn.
func Results(request []byte) []Event {
	var turns []gjson.Result
	for name, value := range gjson.ParseBytes(request).ForEach {
		if name.Str == "messages" || name.Str == "input" || name.Str == "contents" {
			turns = value.Array()
		}
	}
	first := len(turns)
	for first > 0 && !isModels(turns[first-1]) {
		first--
	}
	var events []Event
	for _, turn := range turns[first:] {
		events = append(events, ResultsOf(turn)...)
	}
	return events
}

func isModels(turn gjson.Result) bool {
	role := turn.Get("role").Str
	// The Responses API gives a tool call no role.
	return role == "assistant" || role == "model" || role == "" && turn.Get("name").Exists() && !turn.Get("output").Exists()
}

// ResultsOf returns the tools' output in one turn of a conversation, in any API's form.
func ResultsOf(turn gjson.Result) (events []Event) {
	add := func(output string) { events = append(events, Event{Kind: Returned, Text: withoutJSONEscapes(output)}) }
	if turn.Get("role").Str == "tool" {
		add(textOf(turn.Get("content")))
	}
	if output := turn.Get("output"); output.Exists() {
		add(textOf(output))
	}
	for _, block := range slices.Concat(turn.Get("content").Array(), turn.Get("parts").Array()) {
		if block.Get("type").Str == "tool_result" {
			add(textOf(block.Get("content")))
		}
		if response := block.Get("functionResponse.response"); response.Exists() {
			add(cmp.Or(response.Get("output").Str, decoded(response)))
		}
	}
	return events
}

// withoutJSONEscapes decodes each line that is a JSON object, as Codex wraps a command's output in one.
func withoutJSONEscapes(output string) string {
	var text strings.Builder
	for line := range strings.Lines(output) {
		if strings.HasPrefix(line, "{") && gjson.Valid(line) {
			line = unescaped(line)
		}
		text.WriteString(line)
	}
	return text.String()
}
