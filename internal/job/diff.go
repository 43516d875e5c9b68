package job

import (
	"context"
	"slices"

	"planlane/engine/ledger"
	"planlane/internal/agent/activity"
)

// passingPatchBytes is shared among a plan's lanes, so that the ledger stays small. A passing lane's commit has the rest.
const passingPatchBytes = 96 << 10

// recordDiff shows people what the assignment changed, given the files as it found them and whether its work passed.
func (t *attempt) recordDiff(ctx context.Context, before []ledger.Change, passed bool) {
	if isCancelled(ctx) {
		return
	}
	ctx = context.WithoutCancel(ctx)
	if t.collected == nil {
		// Edits that are refused are worth seeing too. Those that hold a secret are never collected.
		_, _ = t.collect(ctx, nil)
	}
	// A maintainer may have to allow the unlisted files, so they come first.
	unlisted := t.collected.unlisted
	listed := slices.DeleteFunc(slices.Clone(t.collected.own), func(c ledger.Change) bool { return changeTo(unlisted, c.Path) != nil })
	var diff ledger.Diff
	for _, changes := range [][]ledger.Change{unlisted, listed} {
		part, err := t.workspace.Diff(ctx, before, changes)
		if err != nil {
			t.log.printf("The diff cannot be shown: %v", err)
			return
		}
		diff.Files = append(diff.Files, part.Files...)
		diff.Patch += part.Patch
	}
	if len(diff.Files) == 0 {
		return
	}

	// Masking comes before any cut that could split a secret. What is past twice the limit is never shown.
	diff.Patch = t.secrets.clean(diff.Patch[:min(len(diff.Patch), 2*activity.MaxDiffBytes)])
	t.log.report(activity.Event{Kind: activity.Changed, Text: diff.Patch})
	switch {
	case t.lane == nil:
	case passed:
		t.record.Diff = diff.Abridged(min(ledger.MaxPatchBytes, passingPatchBytes/len(t.report.Plan.Lanes)))
	default:
		t.record.Diff = diff.Abridged(ledger.MaxPatchBytes)
	}
}
