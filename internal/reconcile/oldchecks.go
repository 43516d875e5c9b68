package reconcile

import (
	"context"
	"slices"

	"planlane/checks"
	"planlane/internal/gh"
)

func (v *view) owns(run gh.CheckRun) bool { return checks.PullOf(run.ExternalID) == v.Pull.Number }

// endOldChecks completes the checks that were in progress when the branch moved, as no later pass looks at that commit.
func (r *Reconciler) endOldChecks(ctx context.Context, v *view) ([]gh.Update, error) {
	for _, commit := range v.leftHeads() {
		runs, err := r.GitHub.ChecksOn(ctx, commit)
		if _, gone := gh.Refusal(err); err != nil && !gone {
			return nil, err
		}
		// Whichever pass wrote these also ended the checks before them.
		if slices.ContainsFunc(runs, v.owns) {
			updates := v.endings(commit, runs, checks.Superseded(v.Pull.Head))
			for i := range updates {
				updates[i].Optional = true
			}
			return updates, nil
		}
	}
	return nil, nil
}

// leftHeads returns the earlier heads that may still have checks in progress, the latest first. As a rule there are none.
func (v *view) leftHeads() (commits []string) {
	stored := v.snapshot.Record
	if stored == nil || v.Record == nil {
		return nil
	}
	// The comment is written with the checks or after them, so it tells how many of the record's writes were never shown.
	unshown := max(stored.Sequence-v.postedSequence(), 0)
	movedAtWork := v.Changed && len(stored.OpenOrders()) > 0 && stored.Current().Tip().Commit != v.Pull.Head
	movedUnseen := unshown > 0 && !slices.ContainsFunc(v.pull.Checks, v.owns)
	if !movedAtWork && !movedUnseen {
		return nil
	}
	for _, revision := range slices.Backward(stored.Revisions) {
		for _, head := range slices.Backward(revision.Heads) {
			// Each write adds one head at most.
			if head.Commit != v.Pull.Head && len(commits) <= unshown && !slices.Contains(commits, head.Commit) {
				commits = append(commits, head.Commit)
			}
		}
	}
	return commits
}

// endings completes those of the runs that are this pull request's and in progress.
func (v *view) endings(commit string, runs []gh.CheckRun, ending checks.Check) (updates []gh.Update) {
	for _, run := range runs {
		if !run.Completed && v.owns(run) {
			check := ending
			check.Name = run.Name
			check.Revision = checks.RevisionOf(run.ExternalID)
			updates = append(updates, v.pull.Repository.PutCheck(commit, run.NodeID, &check))
		}
	}
	return updates
}

// endUnwanted completes the head's checks in progress that the decision no longer has.
func (v *view) endUnwanted(wanted []*checks.Check) []gh.Update {
	names := map[string]bool{}
	for _, check := range wanted {
		names[check.Name] = true
	}
	unwanted := slices.DeleteFunc(slices.Clone(v.pull.Checks), func(run gh.CheckRun) bool { return names[run.Name] })
	return v.endings(v.pull.Head, unwanted, checks.Abandoned(v.Pull.Closed))
}
