package harness

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"unicode/utf8"

	"planlane/catalog"
)

// adapter is how one harness is driven. Its release, APIs and settings paths are a row in catalog/harness.go.
type adapter struct {
	// install returns the commands that put a release in a folder, and bin is a glob of the program's folder within that.
	install func(folder, release string) [][]string
	bin     string

	invoke func(*session) (invocation, error)
	read   func(stdout []byte) (transcript, *Error)
	// follow returns what tells the task's watcher of each line of output. It serves only on a login, with no gateway to do that.
	follow func(*Task) func(line []byte)
	// loadSkill adds the session's skill to the invocation. It is nil if the harness hosts no native planner.
	loadSkill func(*session, *invocation)

	// startsOutside is set when no flag keeps the CLI from loading what lies in its working directory.
	startsOutside bool
	// instructionFile names the files that an executor obeys, wherever in the checkout they lie, whatever its flags.
	instructionFile string
	// effort is used when neither the task nor the model sets one.
	effort string
	// namesModel is set when the output names the model that served, and never merely the one asked for.
	namesModel bool
	// hasSandbox is set when the CLI's own sandbox can confine an executor's commands.
	hasSandbox bool
	// stateVariables each move a folder of its settings or code out of HOME. It needs them if its shell reads no BASH_ENV.
	stateVariables []string
	// loginVariables lead the CLI to its own login.
	loginVariables []string
	// providerNames holds its own name for each provider that it calls otherwise than the catalog does.
	providerNames map[string]string

	sessionID *regexp.Regexp
	resume    func(id string) []string
}

// adapters is filled by each harness's own file.
var adapters = map[catalog.Harness]adapter{}

// providerName is what a harness calls the model's provider.
func providerName(m catalog.Model, harness catalog.Harness) string {
	return cmp.Or(adapters[harness].providerNames[m.Provider], m.Provider)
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
		line = bytes.TrimSpace(line)
		if len(line) == 0 {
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
