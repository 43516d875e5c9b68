package reconcile

import (
	"context"
	"fmt"
	"slices"

	"planlane/checks"
	"planlane/engine/gate"
)

// judged is one pull request's verdict on a commit that may hold others too.
type judged struct {
	pull    int
	verdict gate.Verdict
	link    string
}

func (v *view) judged() judged {
	return judged{v.Pull.Number, v.Status, fmt.Sprintf("%s/pull/%d", v.pull.Repository.URL, v.Pull.Number)}
}

// worst returns the status of the worst verdict, and the first such. With named, the description names its pull request.
func worst(all []judged, named bool) (status checks.Status, link string) {
	if len(all) == 0 {
		return status, ""
	}
	j := slices.MaxFunc(all, func(a, b judged) int { return int(a.verdict.Outcome - b.verdict.Outcome) })
	if !named {
		j.pull = 0
	}
	return checks.StatusOf(j.verdict, j.pull), j.link
}

// gatesHead reports whether the pull request has a say in the status of its head. With a
// broken config nobody knows which branches are gated, so any status that is there is kept up to date.
func (v *view) gatesHead() bool {
	mayBeGated := v.snapshot.ConfigError != nil && v.pull.Status.State != ""
	return !v.Pull.Closed && (v.Pull.Gated(v.Config) || mayBeGated)
}

// commitStatus returns the status that the head should have, or none. A status
// belongs to a commit, so it is the worst of the pull requests that share it.
func (r *Reconciler) commitStatus(ctx context.Context, v *view) (status checks.Status, link string, err error) {
	var all []judged
	for _, number := range slices.Compact(slices.Sorted(slices.Values(append(v.pull.Sharers, v.Pull.Number)))) {
		other := v
		if number != v.Pull.Number {
			if other, err = r.view(ctx, Trigger{Pull: number, statusOnly: true, unstored: v.Record}); err != nil {
				return status, "", err
			}
		}
		if other.gatesHead() && other.Pull.Head == v.Pull.Head {
			all = append(all, other.judged())
		}
	}
	status, link = worst(all, len(all) > 1)
	return status, link, nil
}
