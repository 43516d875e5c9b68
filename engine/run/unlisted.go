package run

import (
	"errors"
	"slices"

	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/rules"
)

// Unlisted returns the changes that lie outside the lanes' files. It fails for a path that no lane may write.
func Unlisted(report *plan.Report, lanes []string, changes []ledger.Change) ([]ledger.Change, error) {
	var unlisted []ledger.Change
	for _, change := range changes {
		err := rules.MayWrite(report, lanes, change.Path)
		refusal, refused := errors.AsType[*rules.Refusal](err)
		switch {
		case refused && refusal.OutOfScope:
			unlisted = append(unlisted, change)
		case err != nil:
			return nil, err
		}
	}
	return unlisted, nil
}

// NeedAllowing returns the paths of those unlisted changes that land only if a maintainer allows them.
// Under an open scope these are the deletions, or all of them if there are more than limit.
func NeedAllowing(report *plan.Report, lanes []string, unlisted []ledger.Change, limit int) []string {
	if len(unlisted) == 0 {
		return nil
	}
	all := len(unlisted) > limit || !MayStray(report, lanes)
	var paths []string
	for _, change := range unlisted {
		if all || change.Deleted {
			paths = append(paths, change.Path)
		}
	}
	return paths
}

// MayStray reports whether work for these lanes may write files that they do not list. Read-only lanes never may.
func MayStray(report *plan.Report, lanes []string) bool {
	return report.Access.Open && slices.ContainsFunc(report.Plan.Lanes, func(lane plan.Lane) bool {
		return !lane.ReadOnly && slices.Contains(lanes, lane.ID)
	})
}
