// Package activity tells what an agent does while it does it: its words, its
// tool calls, their output and its tokens. It reads them from the models' APIs,
// which the gateway sees whatever the harness.
package activity

import (
	"fmt"
	"strings"

	"planlane/engine/escape"
	"planlane/engine/ledger"
	"planlane/engine/wording"
)

// Kind is what happened.
type Kind string

// The kinds of event, and what each one's Text holds.
const (
	// Began is a new try at a lane or a fix. Text is its title.
	Began Kind = "began"
	// Said holds a model's words.
	Said Kind = "said"
	// Called is a tool call that is about to run. Text is its command, file or pattern.
	Called Kind = "called"
	// Returned holds a tool's output.
	Returned Kind = "returned"
	// Spent follows each of a model's replies. It has a Usage and no Text.
	Spent Kind = "spent"
	// Ran is a command that Planlane itself is about to run. Tool says what for, such as "verify".
	Ran Kind = "ran"
	// Changed ends a lane or a fix that changed files. Text is its diff.
	Changed Kind = "changed"
)

// Event is one thing that happened. Its texts are whole, never a stream's chunks, so that a secret in them can be found.
type Event struct {
	Kind Kind
	// Lane is the id of the lane at work. It is empty in a review, in a verify job and during the set-up.
	Lane string
	// Model is the catalog key of the model at work.
	Model string
	Tool  string
	Text  string
	// Details are a call's other arguments, such as the text to write.
	Details string
	// Usage is the lane's or the reviewer's total so far.
	Usage ledger.Usage
}

// Watcher is told of each event. It may be called from several goroutines, and the agent waits for it.
type Watcher func(Event)

// maxHeadline is how many characters of an event a headline shows.
const maxHeadline = 200

// Headline is the event as one line of plain text, such as "Bash: go test ./...".
func (e Event) Headline() string {
	if e.Kind == Spent {
		return describeUsage(e.Usage)
	}
	line := e.Text
	if e.Tool != "" {
		line = e.Tool + ": " + line
	}
	return strings.Join(strings.Fields(escape.Label(line, maxHeadline)), " ")
}

func describeUsage(usage ledger.Usage) string {
	text := fmt.Sprintf("%s tokens in and %s out", wording.Thousands(usage.InputTokens), wording.Thousands(usage.OutputTokens))
	if usage.USD > 0 {
		text += fmt.Sprintf(", $%.2f", usage.USD)
	}
	return text
}
