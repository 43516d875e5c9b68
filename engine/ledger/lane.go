package ledger

import (
	"slices"
)

// LaneRecord is what is kept of one lane's part in an order.
type LaneRecord struct {
	ID string `json:"id"`
	// Verified is set when the lane's proof passed in the verify job.
	Verified bool `json:"verified,omitempty"`
	// Problem says why the lane failed. Command and Output show it, where a command did.
	Problem string `json:"problem,omitempty"`
	Command string `json:"command,omitempty"`
	Output  string `json:"output,omitempty"`
	Cause   Cause  `json:"cause,omitempty"`
	// Wants are the paths outside its scope that the lane wrote or asked for, if a maintainer could allow them all.
	Wants []string `json:"wants,omitempty"`

	// Unlisted are the files that the lane wrote and does not list.
	Unlisted []string `json:"unlisted,omitempty"`
	// Added are those of them that were new to the branch.
	Added []string `json:"added,omitempty"`
	// Unchanged is set when the lane changed no file, and Missing lists the files that it was to create and did not.
	// Either needs an Excuse, which is the model's reason.
	Unchanged bool     `json:"unchanged,omitempty"`
	Missing   []string `json:"missing,omitempty"`
	Excuse    string   `json:"excuse,omitempty"`
	// Corrections are the verify commands that the model put right.
	Corrections []Correction `json:"corrections,omitempty"`
	// Rebuttal is why a fix holds one of its findings to be false.
	Rebuttal string `json:"rebuttal,omitempty"`
	// Replies holds what a fix says to each review thread that it was given, by the thread's number from 1.
	Replies map[int]string `json:"replies,omitempty"`

	// Proof and ChangedTests come from the verify job, for a lane that the order ran.
	Proof        Proof         `json:"proof,omitempty"`
	ChangedTests *ChangedTests `json:"changed_tests,omitempty"`

	// Diff is nil if the lane changed nothing.
	Diff *Diff `json:"diff,omitempty"`

	// Summary, Deviations and Discoveries are the model's account of its work.
	Summary     string   `json:"summary,omitempty"`
	Deviations  []string `json:"deviations,omitempty"`
	Discoveries []string `json:"discoveries,omitempty"`
	Usage       Usage    `json:"usage,omitzero"`
	// Seconds is how long the lane took, with its repairs.
	Seconds int `json:"seconds,omitempty"`
}

// Cause sorts a lane's problem by what a person should do about it. A plain failure has none.
type Cause string

// The causes.
const (
	// Asked and Blocked lanes stopped with a question or a blocker, which is their Problem.
	Asked   Cause = "question"
	Blocked Cause = "blocker"
	// NeedsScope lanes asked for more files, and Held lanes wrote them.
	NeedsScope Cause = "scope"
	Held       Cause = "held"
	// Environment lanes lacked a tool, a key, the jail or their set-up.
	Environment Cause = "environment"
	// Unfinished lanes ran out of budget or time, or lost their harness. Their job left a Draft.
	Unfinished Cause = "unfinished"
	// FailedBefore lanes were not run, because the project's own check fails with no work done.
	FailedBefore Cause = "failed before"
	// Collided lanes wrote a file that another wrote first. They run again on top of it, by themselves.
	Collided Cause = "collided"
	// TooEarly lanes failed where the reviewers' order had put them. They run again, by themselves, in their written place.
	TooEarly Cause = "too early"
	// Outdated lanes passed, but not with work that has landed since. FailedTogether ones passed in their own jobs, and their wave did not.
	// Both are verified again, with no model.
	Outdated       Cause = "outdated"
	FailedTogether Cause = "failed together"
	// Unreached lanes were not run, because one before them in the job failed.
	Unreached Cause = "unreached"
	// Rejected lanes passed in their job, but their files did not pass Planlane's own checks or the verify job.
	Rejected Cause = "rejected"
	// Untested lanes passed in their job, and the verify job lacked what it takes to test them.
	Untested Cause = "untested"
)

// GoesOn reports whether the lane is tried again with no command.
func (c Cause) GoesOn() bool {
	return slices.Contains([]Cause{Collided, TooEarly, Outdated, FailedTogether}, c)
}

// KeepsWork reports whether the lane passed in its job, and its files need only be verified.
func (c Cause) KeepsWork() bool { return c == Untested || c == Outdated || c == FailedTogether }

// FollowsAnother reports whether the problem only follows from what another lane did.
func (c Cause) FollowsAnother() bool { return c == Unreached || c.GoesOn() }

// Correction replaces one of the plan's verify commands, wherever the plan uses it.
type Correction struct {
	Was string `json:"was"`
	Now string `json:"now"`
	Why string `json:"why"`
}

// Proof is what a lane's own commands show of its work.
type Proof string

// Proven commands failed without the lane's work, and Passes ones passed without it too.
const (
	Proven     Proof = "proven"
	Passes     Proof = "passes"
	NoOwnCheck Proof = "no check of its own"
	// NotShown commands could not be run without the lane's work.
	NotShown Proof = "not shown"
)

// ChangedTests are tests, or what runs them, that a lane changed or deleted, and whose earlier version fails on its code.
type ChangedTests struct {
	Paths []string `json:"paths"`
	// Command failed with the earlier version in place, and Output is the end of what it printed.
	Command string `json:"command"`
	Output  string `json:"output,omitempty"`
}
