// Package command is the only parser of what people tell Planlane: comments,
// labels and the buttons on its checks.
package command

import (
	"slices"
	"strings"
	"time"
)

// Prefix starts every command in a comment.
const Prefix = "/planlane"

// Verb is what a command asks for.
type Verb string

// The verbs. Specs describes each.
const (
	Approve Verb = "approve"
	Revoke  Verb = "revoke"
	Review  Verb = "review"
	Stop    Verb = "stop"
	Help    Verb = "help"
	Wave    Verb = "wave"
	Run     Verb = "run"
	Verify  Verb = "verify"
	Retry   Verb = "retry"
	Skip    Verb = "skip"
	Done    Verb = "done"
	Allow   Verb = "allow"
	Waive   Verb = "waive"
	Use     Verb = "use"
	Dismiss Verb = "dismiss"
	Plan    Verb = "plan"
	Fix     Verb = "fix"
)

// Effect is what a verb does to the run of a plan's lanes, if anything.
type Effect int

// The effects.
const (
	// Starts verbs make a request, and Resumes verbs renew one that has failed or lapsed.
	Starts Effect = iota + 1
	Resumes
	// Brakes only hold work back, so they count whenever they were given.
	Brakes
)

// Spec describes a verb.
type Spec struct {
	Verb      Verb
	Arguments Arguments
	Summary   string
	// Maintainer is set for a verb that needs the config's dispatch role, not just write access.
	Maintainer bool
	Effect     Effect
	// Labelled is set for a verb that has a label.
	Labelled bool
}

// Specs lists every verb, in the order that help shows them. A new verb takes a row here, and a handler in the engine.
var Specs = []Spec{
	{Verb: Approve, Arguments: optionalSHA, Summary: "Approve this revision.", Labelled: true},
	{Verb: Revoke, Arguments: anyWords, Summary: "Withdraw your approval or, if you gave none, everyone's.", Effect: Brakes},
	{Verb: Review, Arguments: none, Summary: "Ask the models that have not yet reviewed this plan, or what landed."},
	{Verb: Stop, Arguments: anyWords, Summary: "Cancel what is running and start nothing more.", Effect: Brakes},
	{Verb: Help, Arguments: anyWords, Summary: "List the commands."},
	{Verb: Wave, Arguments: none, Summary: "Run the next wave.", Maintainer: true, Effect: Starts, Labelled: true},
	{Verb: Run, Arguments: optionalLanes, Summary: "Run every lane that remains, or those named.", Maintainer: true, Effect: Starts, Labelled: true},
	{Verb: Verify, Arguments: none, Summary: "Verify work that people wrote, and tick its lanes.", Maintainer: true, Effect: Starts},
	{Verb: Fix, Arguments: optionalGuidance, Summary: "Have a model deal with review threads, failing checks and your guidance.", Maintainer: true, Labelled: true},
	{Verb: Retry, Arguments: laneAndGuidance, Summary: "Run a lane again, or try once more to fix a finding.", Maintainer: true, Effect: Resumes},
	{Verb: Skip, Arguments: withReason("LANE"), Summary: "Leave a lane out, and block those that depend on it.", Maintainer: true, Effect: Resumes},
	{Verb: Done, Arguments: withReason("LANE"), Summary: "Tick a lane that a person did.", Maintainer: true, Effect: Resumes},
	{Verb: Allow, Arguments: laneAndPaths, Summary: "Let a lane write more paths.", Maintainer: true, Effect: Resumes},
	{Verb: Waive, Arguments: withReason("FINDING"), Summary: "Accept a review finding.", Maintainer: true},
	{Verb: Use, Arguments: onePath, Summary: "Run a plan from the base branch, or choose one of several.", Maintainer: true},
	{Verb: Dismiss, Arguments: reason, Summary: "Open the merge gate without the plan.", Maintainer: true},
	{Verb: Plan, Arguments: optionalGoal, Summary: "Have the planner write a plan, or revise this one.", Maintainer: true},
}

// Usage spells the verb with the form of its arguments.
func (s Spec) Usage() string { return s.Verb.With(s.Arguments.Usage) }

// Effect is the Effect of the verb's Spec.
func (v Verb) Effect() Effect {
	spec, _ := v.Spec()
	return spec.Effect
}

// Spec returns the verb's description, or false for an unknown verb.
func (v Verb) Spec() (Spec, bool) {
	i := slices.IndexFunc(Specs, func(s Spec) bool { return s.Verb == v })
	if i < 0 {
		return Spec{}, false
	}
	return Specs[i], true
}

// With spells the command as a person would type it.
func (v Verb) With(arguments ...string) string {
	return strings.TrimSpace(strings.Join(append([]string{Prefix, string(v)}, arguments...), " "))
}

// Label is the name of the verb's label.
func (v Verb) Label() string { return "planlane:" + string(v) }

// Command is one thing asked.
type Command struct {
	Verb Verb
	// Target is the SHA, lane, finding or path that the verb names.
	Target string
	// Names are the lanes to run, or the paths to allow.
	Names  []string
	Reason string
	// Problem is set, with a hint, when the line could not be understood.
	Problem string
}

// Via is the way a command was given.
type Via string

// A button is one of a check run's actions, or its Re-run link.
const (
	ViaComment Via = "comment"
	ViaLabel   Via = "label"
	ViaReview  Via = "review"
	ViaButton  Via = "button"
	// ViaIssue is a comment on the issue that the pull request was opened for.
	ViaIssue Via = "issue"
)

// Event is one comment, label, review or click, with the commands it carries.
type Event struct {
	ID       string
	Via      Via
	Actor    string
	At       time.Time
	Commands []Command
	// Commit is the commit that a review or a clicked check is on.
	Commit string
	// OnEarlierBase is set when the base branch was changed afterwards.
	OnEarlierBase bool `json:"-"`
	// Revision is the key of the revision that a clicked check showed.
	Revision string
}

// ParseEdited returns the commands that count in a comment that was edited: those that only hold work back.
func ParseEdited(body string) []Command {
	return slices.DeleteFunc(ParseComment(body), func(given Command) bool { return given.Verb.Effect() != Brakes })
}

// ParseLabel returns the command that a label stands for.
func ParseLabel(name string) (Command, bool) {
	for _, spec := range Specs {
		if spec.Labelled && strings.EqualFold(strings.TrimSpace(name), spec.Verb.Label()) {
			return Command{Verb: spec.Verb}, true
		}
	}
	return Command{}, false
}

// ParseButton returns the command behind a button's identifier.
func ParseButton(identifier string) (Command, bool) {
	spec, known := Verb(identifier).Spec()
	return Command{Verb: spec.Verb}, known && (spec.Arguments.Usage == "" || spec.Labelled)
}
