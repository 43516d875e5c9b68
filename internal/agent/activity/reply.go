package activity

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"planlane/catalog"
)

// Reply puts a model's reply together from the pieces in which it streams.
type Reply struct {
	API catalog.API

	text  strings.Builder
	calls []*call
	// byIndex finds the call that a piece of arguments belongs to.
	byIndex map[int64]*call
}

type call struct {
	tool      string
	arguments strings.Builder
}

// Add takes in one event of a stream, or a whole reply.
func (r *Reply) Add(payload []byte) {
	// Gemini streams a JSON array unless it is asked for events.
	for _, event := range gjson.ParseBytes(payload).Array() {
		switch r.API {
		case catalog.Responses:
			r.addResponses(event)
		case catalog.Chat:
			r.addChat(event)
		case catalog.GenerateContent:
			r.addGemini(event)
		default:
			r.addMessages(event)
		}
	}
}

// addMessages also reads Bedrock's InvokeModel, which wraps the same events.
func (r *Reply) addMessages(event gjson.Result) {
	index := event.Get("index").Int()
	for _, block := range event.Get("content").Array() {
		r.text.WriteString(block.Get("text").Str)
		r.addCall(index, block.Get("name").Str, block.Get("input").Raw)
	}
	r.text.WriteString(event.Get("delta.text").Str)
	r.addCall(index, event.Get("content_block.name").Str, event.Get("delta.partial_json").Str)
}

// addResponses reads each item once it is done, and so needs none of the deltas.
func (r *Reply) addResponses(event gjson.Result) {
	items := event.Get("output").Array()
	if event.Get("type").Str == "response.output_item.done" {
		items = append(items, event.Get("item"))
	}
	for _, item := range items {
		if item.Get("type").Str == "message" {
			r.text.WriteString(textOf(item.Get("content")))
		}
		r.addCall(0, item.Get("name").Str, cmp.Or(item.Get("arguments").Str, item.Get("input").Str))
	}
}

func (r *Reply) addChat(event gjson.Result) {
	for _, message := range event.Get("choices.0.[delta,message]").Array() {
		r.text.WriteString(textOf(message.Get("content")))
		for _, piece := range message.Get("tool_calls").Array() {
			r.addCall(piece.Get("index").Int(), piece.Get("function.name").Str, piece.Get("function.arguments").Str)
		}
	}
}

func (r *Reply) addGemini(event gjson.Result) {
	for _, part := range event.Get("candidates.0.content.parts").Array() {
		if !part.Get("thought").Bool() {
			r.text.WriteString(part.Get("text").Str)
		}
		r.addCall(0, part.Get("functionCall.name").Str, part.Get("functionCall.args").Raw)
	}
}

// addCall starts a call if the piece names a tool, and otherwise goes on with the call at that index.
func (r *Reply) addCall(index int64, tool, arguments string) {
	if tool != "" {
		if r.byIndex == nil {
			r.byIndex = map[int64]*call{}
		}
		r.byIndex[index] = &call{tool: tool}
		r.calls = append(r.calls, r.byIndex[index])
	}
	if current := r.byIndex[index]; current != nil {
		current.arguments.WriteString(arguments)
	}
}

// Events returns what the reply says, and then the tools that it calls. Ask only once the reply is whole.
func (r *Reply) Events() (events []Event) {
	if text := strings.TrimSpace(r.text.String()); text != "" {
		events = append(events, Event{Kind: Said, Text: text})
	}
	for _, c := range r.calls {
		events = append(events, describeCall(c.tool, c.arguments.String()))
	}
	return events
}

// subjects are the arguments that say what a tool acts on, the most telling first.
var subjects = []string{"command", "cmd", "pattern", "file_path", "filePath", "path"}

// describeCall decodes the arguments, because JSON's escapes could hide a secret from redaction.
func describeCall(tool, arguments string) Event {
	event := Event{Kind: Called, Tool: tool}
	object := gjson.Parse(arguments)
	if !gjson.Valid(arguments) || !object.IsObject() {
		return describeScript(tool, arguments)
	}
	subject := slices.IndexFunc(subjects, func(name string) bool { return object.Get(name).Exists() })
	var details strings.Builder
	for name, value := range object.ForEach {
		if subject >= 0 && name.Str == subjects[subject] {
			event.Text = decoded(value)
		} else {
			fmt.Fprintf(&details, "%s: %s\n", name.Str, decoded(value))
		}
	}
	event.Details = details.String()
	if event.Text == "" {
		event.Text = event.Details
		event.Details = ""
	}
	return event
}

// The script that Codex writes gives a command as the string after cmd, and names each file in a patch.
var (
	scriptCommand = regexp.MustCompile(`\bcmd"?\s*:\s*(` + jsonString.String() + `)`)
	patchedFile   = regexp.MustCompile(`(?m)^\*\*\* ((?:Add|Update|Delete) File: .*)`)
)

// describeScript shows what a script runs or patches, and keeps all of it as the details.
func describeScript(tool, script string) Event {
	whole := unescaped(script)
	var actions []string
	for _, match := range scriptCommand.FindAllStringSubmatch(script, -1) {
		if gjson.Valid(match[1]) {
			actions = append(actions, gjson.Parse(match[1]).Str)
		}
	}
	for _, match := range patchedFile.FindAllStringSubmatch(whole, -1) {
		actions = append(actions, match[1])
	}
	if len(actions) == 0 {
		return Event{Kind: Called, Tool: tool, Text: whole}
	}
	return Event{Kind: Called, Tool: tool, Text: strings.Join(actions, "\n"), Details: whole}
}

// decoded spells a JSON value with none of JSON's escapes. It reads the value once, however deeply it nests.
func decoded(value gjson.Result) string {
	if value.Type != gjson.JSON {
		return value.String()
	}
	return unescaped(value.Raw)
}

// unescaped undoes the escapes in each of a text's JSON strings.
func unescaped(text string) string {
	return jsonString.ReplaceAllStringFunc(text, func(quoted string) string {
		if !gjson.Valid(quoted) {
			return quoted
		}
		return `"` + gjson.Parse(quoted).Str + `"`
	})
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// textOf reads content that is either a string or a list of text blocks.
func textOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.Str
	}
	var text strings.Builder
	for _, block := range content.Array() {
		text.WriteString(block.Get("text").Str)
	}
	return text.String()
}
