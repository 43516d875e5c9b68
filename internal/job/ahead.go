package job

import (
	"context"
	"errors"
	"path/filepath"

	"planlane/engine"
	"planlane/engine/ledger"
	"planlane/engine/run"
	"planlane/engine/state"
	"planlane/internal/job/workspace"
)

// reviewAhead does the review that will follow the landing, if the order and the workflow both allow it.
// Whatever goes wrong here leaves the verdict on the lanes as it is, and the review to a job of its own.
func (v *verifyJob) reviewAhead(ctx context.Context, clean *workspace.Snapshot) {
	if !v.MayReview || len(v.Order.Ahead.Reviewers) == 0 {
		return
	}
	// Nothing of the pull request's may still run, or lie in the checkout, when the reviewers start.
	v.runner.close()
	v.runner = nil
	err := errors.Join(clean.Reset(ctx, nil), v.workspace.ShowUncommitted(v.ownGitFolder()))
	if err == nil {
		err = v.reviewLanding(ctx)
	}
	if err != nil {
		v.log.printf("The review is left to a job of its own: %v", err)
	}
}

func (v *verifyJob) reviewLanding(ctx context.Context) (err error) {
	foresight := engine.Foresight{Record: v.Record, Config: v.Config, Order: v.Order}
	foresight.Land = func(landing *run.Landing) (engine.Checkout, error) { return v.land(ctx, landing) }
	if foresight.Before, err = v.readCheckout(ctx); err != nil {
		return err
	}
	if foresight.Results, err = v.finished(ctx); err != nil {
		return err
	}
	order, record, err := foresight.NextReview()
	if order == nil {
		return err
	}

	v.log.printf("The commands have passed. Now comes %s.", state.ReviewName(order.WaveNumber(), *order.Round()))
	review := &job{Spec: v.Spec, secrets: v.secrets, log: v.log}
	review.Kind = Review
	review.Order = order
	review.Record = record
	if err := review.work(ctx); err != nil {
		return err
	}
	v.result.Answers = review.result.Answers
	v.result.Reviewed = order.Work.(ledger.DiffReview).Fingerprint()
	return nil
}

// finished returns the results of the run as the loop will read them.
func (v *verifyJob) finished(ctx context.Context) (*run.Finished, error) {
	v.makeResultPublic()
	own := run.Results{ledger.VerifyArtifact: v.result}
	for _, index := range v.Order.Matrix() {
		own[ledger.LaneArtifact(index)] = v.jobs[index]
	}
	const thisRun = 0
	reader := run.Reader{
		Results: func(runID int64, names []string) (run.Results, error) {
			if runID == thisRun {
				return own, nil
			}
			return v.Remote.Results(ctx, runID, names)
		},
		// Work is only reused on files that have not moved.
		Moved: func(_, _ string) (map[string]bool, error) { return nil, nil },
	}
	return reader.Finished(v.Order, thisRun, state.Pull{Head: v.Order.Commit})
}

// land commits the landing in the job's own checkout.
func (v *verifyJob) land(ctx context.Context, landing *run.Landing) (engine.Checkout, error) {
	// Only the plan's own files come with no mode, and reviewers get no diff of those.
	changes := landing.WithModes(func(string) string { return "" })
	if _, err := v.workspace.CheckOut(ctx, changes); err != nil {
		return engine.Checkout{}, err
	}
	if err := v.workspace.ShowCommitted(ctx, v.ownGitFolder(), changes); err != nil {
		return engine.Checkout{}, err
	}
	return v.readCheckout(ctx)
}

// ownGitFolder is the checkout's real one, which the jail has kept from untrusted code.
func (v *verifyJob) ownGitFolder() string { return filepath.Join(v.workspace.Dir, ".git") }

// readCheckout reads the commit that the checkout is now at.
func (v *verifyJob) readCheckout(ctx context.Context) (engine.Checkout, error) {
	opened, err := workspace.Open(ctx, v.Dir)
	if err != nil {
		return engine.Checkout{}, err
	}
	report, err := v.checkPlan(ctx, opened)
	return engine.Checkout{Commit: opened.Commit, Tree: opened.Tree, Plan: report}, err
}
