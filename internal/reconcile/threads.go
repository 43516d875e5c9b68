package reconcile

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"planlane/checks"
	"planlane/engine"
	"planlane/engine/ledger"
	"planlane/engine/state"
	"planlane/internal/gh"
)

// threadAuthors lists those who wrote in the review threads, once a fix could take them.
func threadAuthors(s *engine.Snapshot) []string {
	if s.Record == nil || s.Pull.Closed || state.LastRequest(s.Record) == nil && len(engine.FixAskers(s)) == 0 {
		return nil
	}
	return s.Pull.ThreadAuthors()
}

// loadLogs reads the logs of the failing checks, but only for a maintainer's new fix command.
func (v *view) loadLogs() error {
	s := v.snapshot
	if !slices.ContainsFunc(engine.FixAskers(s), s.IsMaintainer) {
		return nil
	}
	var group errgroup.Group
	for i, check := range v.pull.Failed[:min(len(v.pull.Failed), ledger.MaxFixChecks)] {
		group.Go(func() (err error) {
			s.Pull.FailedChecks[i].Log, err = v.loader.github.CheckLog(v.loader.ctx, check)
			return err
		})
	}
	return group.Wait()
}

// threadWrites posts new findings on their lines, and answers the threads that a fix took.
// They go one after another: each makes a review, and GitHub lets an account write one review at a time.
func (r *Reconciler) threadWrites(v *view) []write {
	if v.Record == nil || v.Pull.Closed {
		return nil
	}
	var steps []write
	shown := r.shown(v)
	for _, answer := range shown.ThreadAnswers() {
		steps = append(steps, func(ctx context.Context) error { return r.GitHub.AnswerThread(ctx, v.Pull.Number, answer) })
	}
	for _, findings := range shown.NewFindings(v.pull.PostedFindings) {
		steps = append(steps, func(ctx context.Context) error { return r.postFindings(ctx, v, findings) })
	}
	if len(steps) == 0 {
		return nil
	}
	return []write{func(ctx context.Context) error {
		for _, step := range steps {
			err := step(ctx)
			if _, final := gh.Refusal(err); final {
				// As when the conversation is locked. The comment and the checks say the same.
				r.Log.WarnContext(ctx, "GitHub refused a review comment", "pull", v.Pull.Number, "error", err)
			} else if err != nil {
				return err
			}
		}
		return nil
	}}
}

func (r *Reconciler) postFindings(ctx context.Context, v *view, findings checks.NewFindings) error {
	lines, err := r.GitHub.DiffLines(ctx, v.pull.BaseHead, findings.Commit)
	if err != nil {
		return err
	}
	review := findings.Review(lines.Has)
	err = r.GitHub.PostReview(ctx, v.Pull.Number, review)
	if _, refused := gh.Refusal(err); refused && len(review.Comments) > 0 {
		// GitHub does not say which line it cannot place, so all go in the review's body.
		return r.GitHub.PostReview(ctx, v.Pull.Number, findings.Review(gh.DiffLines(nil).Has))
	}
	return err
}
