package state

import (
	"path"
	"slices"
	"time"

	"planlane/catalog/config"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/wording"

	"github.com/bmatcuk/doublestar/v4"
)

// Facts is what a State is built from, beside the record.
type Facts struct {
	Pull   Pull
	Config *config.Config
	// Plans are those that the pull request adds or changes. A decision adds the one that a maintainer took from the base branch.
	Plans []*plan.Report
	// Named holds, by path, the plans that maintainers' use commands name.
	Named map[string]NamedPlan
	// ChangedSince holds, for each of CommitsOfUnlandedWork that could be read, the paths that differ on the head.
	ChangedSince map[string]map[string]bool
	// Unread has a finding for each changed file that looks like a plan and has no lanes.
	Unread []plan.Finding
	// People holds, by login, everyone whose rights bear on a
	People map[string]Person
	// DismissedReviews holds the ids of the native reviews that were dismissed.
	DismissedReviews map[string]bool
	// Unfunded says why the pull request's budget cannot cover the order that is due, or is "".
	Unfunded string
	// QuotaReset is when GitHub's hourly quota starts anew, if the order that is due waits for that.
	QuotaReset time.Time
	// Inherited is the unsettled work of other pull requests that this one holds.
	Inherited []ledger.Debt
}

// Pull is a pull request.
type Pull struct {
	Number int
	Author string
	Closed bool
	Merged bool
	Draft  bool
	Fork   bool
	// Local is set for a run on a person's own machine, which has no pull request and opens no merge gate.
	// It needs no reviewers, and its orders have no deadline, since the person may resume them at any time.
	Local bool

	Base string
	// StackBase is the branch that the pull request's stack merges into, if it is a layer of one.
	StackBase     string
	DefaultBranch string
	Branch        string
	Head          string
	// Protected is set when GitHub keeps commits from being pushed to Branch.
	Protected bool
	// SharesBranchWith is another open pull request whose head is Branch, or zero.
	SharesBranchWith int

	// Description is untrusted. DescriptionEditedAt is zero if it was never edited.
	Description         string
	DescriptionEditedAt time.Time

	// Threads and FailedChecks are what a fix command would gather. The checks have their logs only if one is to be recorded.
	Threads      []ReviewThread
	FailedChecks []ledger.FailedCheck
}

// Person is what GitHub says of someone's rights now.
type Person struct {
	Role config.Role
	// InApproverTeam is set for an active member of one of approve.teams.
	InApproverTeam bool
}

// Gated reports whether the pull request gets the commit status. GitHub holds each layer of a stack to the rules of the stack's base.
func (p Pull) Gated(cfg *config.Config) bool {
	return p.isGated(cfg, p.Base) || p.StackBase != "" && p.isGated(cfg, p.StackBase)
}

func (p Pull) isGated(cfg *config.Config, branch string) bool {
	if len(cfg.Branches) == 0 {
		return branch == p.DefaultBranch
	}
	return slices.ContainsFunc(cfg.Branches, func(glob string) bool { return doublestar.MatchUnvalidated(glob, branch) })
}

// PlanAt returns the plan at this path, or nil.
func PlanAt(plans []*plan.Report, name string) *plan.Report {
	for _, report := range plans {
		if report.Plan.Path == path.Clean(name) {
			return report
		}
	}
	return nil
}

// PlanPaths lists the pull request's plans for a message.
func (f *Facts) PlanPaths() string {
	paths := make([]string, len(f.Plans))
	for i, report := range f.Plans {
		paths[i] = report.Plan.Path
	}
	return wording.List(paths)
}

// IsMaintainer reports whether the person may give a maintainer's commands.
func (f *Facts) IsMaintainer(login string) bool { return f.People[login].Role >= f.Config.Dispatch }

// Maintainer names, for a message, who may give a maintainer's commands.
func (f *Facts) Maintainer() string {
	switch f.Config.Dispatch {
	case config.RoleAdmin:
		return "an admin"
	case config.RoleWrite:
		return "someone with write access"
	}
	return "a maintainer"
}
