package engine

import (
	"crypto/sha256"
	"fmt"

	"planlane/engine/ledger"
	"planlane/engine/state"
)

// observe makes the head the tip of the current revision, by carrying that
// revision forward or by starting a new one.
func (p *pass) observe() {
	// A landing counts once it is on the branch, even if a push or the closing came before Planlane saw it there.
	order := p.Record.LastOrder(func(o *ledger.Order) bool {
		arrived := o.Landing == p.Pull.Head || p.snapshot.Buried
		return o.Open() && o.Landing != "" && arrived
	})
	if order != nil {
		order.Wrote = nil
		p.end(order, ledger.Passed, "")
	}
	p.Plans = state.PlansWithUsed(p.Record, p.snapshot.Facts)
	p.Record.Closed = p.Pull.Closed
	if p.Pull.Closed {
		return
	}
	head := p.snapshot.Head
	seen := ledger.Revision{Number: len(p.Record.Revisions) + 1, Base: p.Pull.Base, Policy: p.Config.Policy(), Heads: []ledger.Head{head}}
	seen.Plan, seen.Digest = p.identifyPlan()
	if len(p.Record.Revisions) == 0 {
		p.Record.Revisions = append(p.Record.Revisions, seen)
		return
	}

	current := p.Record.Current()
	tip := current.Tip()
	landed := order != nil && order.Landing == head.Commit && order.Parent() == tip.Commit
	baseUpdate := head.MergeBase != tip.MergeBase && head.Diff == tip.Diff
	switch {
	case !current.SamePlan(&seen) || current.Plan != seen.Plan:
		p.Record.Revisions = append(p.Record.Revisions, seen)
	case head.Commit == tip.Commit:
	case landed || baseUpdate:
		current.Heads = append(current.Heads, head)
	default:
		p.Record.Revisions = append(p.Record.Revisions, seen)
	}
}

// identifyPlan returns the chosen plan's path and digest. Several plans with none chosen have one digest together.
func (p *pass) identifyPlan() (path, digest string) {
	if report := state.ChosenPlan(p.Record, p.Plans); report != nil {
		return report.Plan.Path, report.Plan.Digest
	}
	if len(p.Plans) == 0 {
		return "", ""
	}
	hash := sha256.New()
	for _, report := range p.Plans {
		_, _ = fmt.Fprintln(hash, report.Plan.Digest)
	}
	return "", fmt.Sprintf("sha256:%x", hash.Sum(nil))
}
