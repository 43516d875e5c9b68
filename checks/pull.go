// Package checks shows decisions and plan reports to people and tools: as check
// runs, the comment, the status, Mermaid, SARIF, JSON and terminal text.
package checks

import (
	"planlane/engine/escape"
	"planlane/engine/gate"
	"planlane/engine/plan"
	"planlane/engine/state"
)

// Pull is where a pull request stands, with what it takes to show it.
type Pull struct {
	*state.State
	// Status is the verdict behind the commit status, and Sequence counts the writes of the record.
	Status   gate.Verdict
	Sequence int
	// Tree is the head's, for the plan check's repair.
	Tree *plan.Tree
	// Elsewhere holds the paths that other open pull requests' plans write.
	Elsewhere map[int][]string
	// Posted holds the names of the checks that the head already has for this pull request.
	Posted map[string]bool
	Links  Links
	// ActionOnly is set where checks are posted with GITHUB_TOKEN, and so can have no buttons.
	ActionOnly bool
	// LandingsStartNoCI is set where the branch is moved with that token too.
	LandingsStartNoCI bool
	// MissesEvents is set while a conflict keeps GitHub from starting the workflow.
	MissesEvents bool
	Shared       SharedCommit
}

// SharedCommit says what other pull requests have to do with the head's status.
type SharedCommit struct {
	// DecidedBy is the one whose verdict counts in place of this one's, and BlockedBy one that holds the status back. Either may be zero.
	DecidedBy, BlockedBy int
}

// Checks returns the check runs that the head should have.
func (p Pull) Checks() []*Check {
	all := []*Check{p.withUnread(p.planCheck())}
	if p.Reviewing() && len(p.Plans) > 0 {
		all = append(all, p.reviewCheck())
	}
	if p.hasLanes() {
		if diffs := p.diffCheck(); diffs != nil {
			all = append(all, diffs)
		}
		all = append(all, p.laneChecks()...)
	}
	for _, check := range all {
		check.Revision = p.Key
		check.Title = escape.Label(check.Title, maxTitle)
		if p.ActionOnly {
			check.Buttons = nil
		}
	}
	return all
}

// hasLanes reports whether a valid plan is chosen.
func (p Pull) hasLanes() bool { return p.Plan != nil && p.Plan.Status != plan.Invalid }
