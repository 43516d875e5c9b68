// Package checks shows decisions and plan reports to people and tools: as check
// runs, the comment, the status, Mermaid, SARIF, JSON and terminal text.
package checks

import (
	"planlane/engine"
	"planlane/engine/escape"
	"planlane/engine/gate"
	"planlane/engine/plan"
)

// Pull is a decision about a pull request, with what it takes to show it.
type Pull struct {
	*engine.Decision
	// Tree is the head's, for the plan check's repair.
	Tree *plan.Tree
	// Elsewhere holds the paths that other open pull requests' plans write.
	Elsewhere map[int][]string
	// Posted holds the names of the checks that the head already has for this pull request.
	Posted map[string]bool
	// ActionOnly is set where checks are posted with GITHUB_TOKEN, and so can have no buttons.
	ActionOnly bool
	// LandingsStartNoCI is set where the branch is moved with that token too.
	LandingsStartNoCI bool
}

// Checks returns the check runs that the head should have. The decision must have a record.
func (p Pull) Checks() []*Check {
	all := []*Check{p.withUnread(p.planCheck())}
	if gate.Reviewing(&p.Facts) && len(p.Plans) > 0 {
		all = append(all, p.reviewCheck())
	}
	if s := p.scene(); s != nil {
		if diffs := s.diffCheck(); diffs != nil {
			all = append(all, diffs)
		}
		all = append(all, s.laneChecks()...)
	}
	for _, check := range all {
		check.Revision, check.Title = p.Record.Key(), escape.Label(check.Title, maxTitle)
		if p.ActionOnly {
			check.Buttons = nil
		}
	}
	return all
}
