package reconcile

import (
	"cmp"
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

// yieldsTo reports whether a fork's pull request asks for the very merge that another already stands for.
// Anyone can open one on any commit, so it then has no say.
func (v *view) yieldsTo(other *view) bool {
	comesFirst := !other.Pull.Fork || other.Pull.Number < v.Pull.Number
	return v.Pull.Fork && other.Pull.Base == v.Pull.Base && comesFirst
}

// viewer loads, each once, the pull requests whose verdicts bear on a status.
type viewer func(pull int) (*view, error)

func (r *Reconciler) viewerFrom(ctx context.Context, v *view) viewer {
	views := map[int]*view{v.Pull.Number: v}
	return func(pull int) (_ *view, err error) {
		if views[pull] == nil {
			views[pull], err = r.view(ctx, Trigger{Pull: pull, statusOnly: true, unstored: v.Record})
		}
		return views[pull], err
	}
}

// gating returns those of the pull requests that have a say in their head's status.
func (load viewer) gating(pulls []int) (views []*view, _ error) {
	for _, pull := range distinctNumbers(pulls) {
		v, err := load(pull)
		if err != nil {
			return nil, err
		}
		if v.gatesHead() {
			views = append(views, v)
		}
	}
	return views, nil
}

func distinctNumbers(numbers []int) []int {
	return slices.Compact(slices.Sorted(slices.Values(numbers)))
}

// commitStatus returns the status that v's head should have, or none, and notes in v what others have to do with it. A status
// belongs to a commit, so it is the worst of the pull requests that share it, and of the layers below them in a stack.
func (load viewer) commitStatus(v *view) (status checks.Status, link string, err error) {
	sharers, err := load.gating(append(slices.Clone(v.pull.Sharers), v.Pull.Number))
	if err != nil {
		return status, "", err
	}
	sharers = slices.DeleteFunc(sharers, func(other *view) bool { return other.Pull.Head != v.Pull.Head })
	var deciding []int
	for _, sharer := range sharers {
		if i := slices.IndexFunc(sharers, sharer.yieldsTo); i < 0 {
			deciding = slices.Concat(deciding, sharer.pull.Below, []int{sharer.Pull.Number})
		} else if sharer == v {
			v.commit.DecidedBy = sharers[i].Pull.Number
		}
	}
	views, err := load.gating(deciding)
	var all []judged
	for _, other := range views {
		all = append(all, other.judged())
		if other != v && !other.Status.OK() {
			v.commit.BlockedBy = other.Pull.Number
		}
	}
	status, link = worst(all, len(all) > 1)
	return status, link, err
}

// statusWrites returns the write of the head's status, if it needs one.
func (r *Reconciler) statusWrites(load viewer, v *view) ([]write, error) {
	status, link, err := load.commitStatus(v)
	if err != nil || status.State == "" || status == v.pull.Status {
		return nil, err
	}
	return []write{func(ctx context.Context) error { return r.GitHub.PostStatus(ctx, v.pull.Head, status, link) }}, nil
}

// dependentStatuses returns the writes for other commits that hold the pull request: those of
// its merge queue, and the layers above it in a stack. There may be some even with an error.
func (r *Reconciler) dependentStatuses(ctx context.Context, v *view) (writes []write, err error) {
	if v.pull.Queued {
		writes, err = r.queueDifference(ctx, cmp.Or(v.Pull.StackBase, v.Pull.Base), v.isEntry)
	}
	load := r.viewerFrom(ctx, v)
	above, unread := load.gating(v.pull.Above)
	for _, layer := range above {
		more, failed := r.statusWrites(load, layer)
		if failed != nil {
			return writes, failed
		}
		writes = append(writes, more...)
	}
	return writes, cmp.Or(err, unread)
}
