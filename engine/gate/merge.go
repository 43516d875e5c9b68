package gate

import (
	"planlane/catalog/config"
	"planlane/engine/command"
	"planlane/engine/ledger"
)

// Merge is the verdict behind the commit status.
func Merge(f *Facts) Verdict {
	if c := Dismissal(f); c != nil {
		return verdict(Passed, "Dismissed by %s: %s", c.Actor, c.Reason)
	}
	gates := []func(*Facts) Verdict{PlanCheck}
	if Reviewing(f) {
		gates = append(gates, Review)
	}
	switch {
	case owed(f) != owedNothing:
		gates = append(gates, chosen, lanes)
	case f.Config.Merge != config.MergeChecked:
		gates = append(gates, chosen, planApproval)
	}
	return first(f, gates...)
}

// Next is the one next step: toward the merge and, once that is open, toward running the lanes.
func Next(f *Facts) Verdict {
	merge := Merge(f)
	if !merge.OK() || Dismissal(f) != nil || !Runnable(f).OK() || f.Plan() == nil || len(f.Plan().Waves) == 0 {
		return merge
	}
	return Dispatch(f)
}

// Dismissal returns the dismiss command that opens the gate, or nil. It lasts
// for its revision or, once the plan is removed, until a plan comes back.
func Dismissal(f *Facts) *ledger.Command {
	c := f.Record.Last(command.Dismiss, command.Wave, command.Run)
	if c == nil || c.Verb != command.Dismiss {
		return nil
	}
	since := f.Record.Revisions[c.Revision-1:]
	for _, rev := range since {
		if rev.Digest != "" && len(since) > 1 {
			return nil
		}
	}
	return c
}
