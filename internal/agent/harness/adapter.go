package harness

import (
	"bytes"
	"encoding/json"
	"regexp"
	"unicode/utf8"

	"planlane/catalog"
)

// adapter is all that is particular to one harness.
type adapter struct {
	// pin is the release that jobs install and that the tests run.
	pin string
	// bin is a glob, within the install, of the folder that holds the program.
	bin    string
	invoke func(*session) (invocation, error)
	read   func(stdout []byte) (transcript, *Error)
	// startsOutside is set when no flag keeps the CLI from loading what lies in its working directory.
	startsOutside bool
	// effort is used when neither the task nor the model sets one.
	effort string
	// obeys names the files that an executor takes instructions from, wherever in the checkout they lie, whatever its flags.
	obeys string
	// namesModel is set when the output names the model that served, and never merely the one asked for.
	namesModel bool

	sessionID *regexp.Regexp
	resume    func(id string) []string
}

var adapters = map[catalog.Harness]adapter{
	catalog.Claude:   claude,
	catalog.Codex:    codex,
	catalog.OpenCode: openCode,
	catalog.Gemini:   gemini,
	catalog.Hermes:   hermes,
	catalog.Command:  command,
}

// invocation is how to start a harness. The prompt always goes to its standard input.
type invocation struct {
	args []string
	env  []string
	// files holds settings by their paths in the home.
	files map[string]string
	// inCheckout overrides startsOutside, where the settings keep out all that the CLI would load.
	inCheckout bool
}

// transcript is what a harness's output says about its run.
type transcript struct {
	text    string
	session string
	// complete is set by the record that ends a turn, never by text or an exit code alone.
	complete bool
	failure  string
	// recovered is set when the harness finished after an error that still spoils its exit code.
	recovered bool
	// tools counts the calls tried, and denied those that were not let through.
	tools, denied int

	// These matter only without the gateway.
	served                    []string
	inputTokens, outputTokens int64
}

var uuid = regexp.MustCompile(`^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$`)

// readEvents folds JSON Lines into a transcript. Any line that is not an event spoils it.
func readEvents[Event any](stdout []byte, fold func(*transcript, Event)) (transcript, *Error) {
	var record transcript
	if !utf8.Valid(stdout) {
		return record, notUTF8()
	}
	number := 0
	for line := range bytes.Lines(stdout) {
		number++
		if line = bytes.TrimSpace(line); len(line) == 0 {
			continue
		}
		var event Event
		if line[0] != '{' || json.Unmarshal(line, &event) != nil {
			return record, failure(Malformed, "wrote something other than a JSON event on line %d of its output", number)
		}
		fold(&record, event)
	}
	return record, nil
}

func notUTF8() *Error { return failure(InvalidEncoding, "wrote output that is not UTF-8") }

// object is a harness's settings, whose keys are that CLI's own.
type object map[string]any

func (o object) String() string {
	encoded, _ := json.Marshal(o)
	return string(encoded)
}

// flag is a flag with its value, or nothing when the value is empty.
func flag(name, value string) []string {
	if value == "" {
		return nil
	}
	return []string{name, value}
}
