// Package job does the work of the lane, verify and review jobs. Its caller has
// already checked that the run owns the order.
package job

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"planlane/catalog/config"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/rules"
	"planlane/engine/state"
	"planlane/internal/agent/activity"
	"planlane/internal/job/workspace"
)

// Kind is a job of the work workflow.
type Kind string

// The jobs that leave a result.
const (
	Lane   Kind = "lane"
	Verify Kind = "verify"
	Review Kind = "review"
)

// Spec is one job's instructions.
type Spec struct {
	Kind  Kind
	Order *ledger.Order
	// Record is the pull request's history, which holds the order.
	Record *ledger.Record
	// Index is a lane job's place in Order.Jobs.
	Index int
	// MayReview is set for a verify job that has the reviewers' keys.
	MayReview bool
	// Config is the default branch's, never the checkout's.
	Config *config.Config
	Remote Remote

	// Dir is a checkout of the order's commit.
	Dir string
	// ResultsIn is the folder that the verify job finds the lanes' artifacts in.
	ResultsIn string
	// ResultOut is the file to write the result to.
	ResultOut string

	// Local is set on a person's machine. The job then runs that person's own CLIs, on their
	// logins where a model has no key, and it goes on from the lanes that passed in ResultOut.
	Local bool
	// WorkTree is that person's own, whose uncommitted and ignored files the jail must not show.
	WorkTree string

	Getenv func(string) string
	Log    io.Writer
	// Watch, if set, is told what the agents do as they do it, with secrets masked. Log gets the same as text.
	Watch activity.Watcher
}

// job is a Spec being carried out.
type job struct {
	Spec
	secrets secrets
	log     *logger
	result  ledger.Result

	workspace *workspace.Workspace
	// report has the scopes that maintainers widened, and the commands that models corrected.
	report *plan.Report
	runner *runner
}

// maxJobTime leaves time to hand the result back before GitHub ends the job, at 360 minutes.
const maxJobTime = 350 * time.Minute

// Run does the job and writes its result, whether or not the work passed. It
// returns an error, safe to print, if it did not.
func Run(ctx context.Context, spec Spec) error {
	j := &job{Spec: spec, secrets: findSecrets(spec.Config, spec.Getenv), result: ledger.Result{Order: spec.Order.ID}}
	j.log = &logger{out: spec.Log, secrets: j.secrets, watch: spec.Watch}
	ctx, cancel := context.WithTimeoutCause(ctx, maxJobTime, fmt.Errorf(
		"the job reached the %.0f minutes that one may take; retry what is left, or lower `pack` in %s", maxJobTime.Minutes(), config.Path))
	defer cancel()

	if err := j.work(ctx); err != nil {
		j.result.Problem = explain(ctx, err).problem
	}
	if err := j.writeResult(); err != nil {
		return err
	}
	return resultError(j.result)
}

func (j *job) work(ctx context.Context) error {
	defer func() { j.runner.close() }()
	order := j.Order
	inMatrix := j.Kind == Lane && slices.Contains(order.Matrix(), j.Index)
	switch {
	case inMatrix && order.Is(ledger.KindWave):
		return j.runAssignments(ctx, j.assignLanes)
	case inMatrix && order.Is(ledger.KindFix):
		return j.runAssignments(ctx, j.assignFix)
	case inMatrix && order.Is(ledger.KindPlanning):
		return j.writePlan(ctx)
	case j.Kind == Verify && order.Is(ledger.KindPlanning):
		j.log.printf("A plan has no commands to run. Planlane checks it before it lands.")
		return nil
	case j.Kind == Verify && order.Is(ledger.KindWave, ledger.KindFix, ledger.KindVerification):
		return j.verify(ctx)
	case j.Kind == Review && order.Is(ledger.KindPlanReview):
		return j.reviewPlan(ctx)
	case j.Kind == Review && order.Is(ledger.KindDiffReview):
		return j.reviewDiff(ctx)
	}
	return fmt.Errorf("order %s, of kind %s, has no %s job %d; only Planlane should dispatch this workflow", order.ID, order.Kind(), j.Kind, j.Index)
}

// withTimeLimit returns a context that ends when one part of the job, such as a lane, has had the budget's time.
func (j *job) withTimeLimit(ctx context.Context, part string) (context.Context, context.CancelFunc) {
	if j.Order.Budget.Seconds <= 0 {
		return context.WithCancel(ctx)
	}
	limit := time.Duration(j.Order.Budget.Seconds) * time.Second
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf(
		"%s reached its time limit of %s; split the work, or raise `budget.timeout` in %s", part, limit, config.Path))
}

// timed runs one part of the job within the budget's time. Its error is a *failure.
func (j *job) timed(ctx context.Context, part string, do func(context.Context) error) error {
	ctx, cancel := j.withTimeLimit(ctx, part)
	defer cancel()
	if err := do(ctx); err != nil {
		return explain(ctx, err)
	}
	return nil
}

// open makes sure that the checkout, the plan and the config are those that
// the order was given for, and then starts the jail.
func (j *job) open(ctx context.Context) (err error) {
	samePolicy := j.Order.Policy == j.Config.Policy()
	if j.Kind == Review {
		samePolicy = j.Order.Panel().ReviewPolicy == j.Config.ReviewPolicy()
	}
	if !samePolicy {
		return errors.New("the config on the default branch changed after this order was given; Planlane's comment has the next step")
	}

	if err := j.checkCredentials(); err != nil {
		return err
	}
	if j.workspace, err = j.Remote.Origin.Open(ctx, j.Dir); err != nil {
		return err
	}
	if j.workspace.Commit != j.Order.Commit {
		return fmt.Errorf("the checkout is at %s, but the order is for %s; the workflow must check out inputs.commit", j.workspace.Commit, j.Order.Commit)
	}
	if j.Local {
		if err := j.workspace.AssumeUntouched(ctx); err != nil {
			return err
		}
	}
	if err := j.readPlan(ctx); err != nil {
		return err
	}
	if j.Kind != Review && !j.Order.Is(ledger.KindPlanning) {
		j.deepen(ctx)
	}
	j.runner, err = newRunner(ctx, j)
	return err
}

func (j *job) readPlan(ctx context.Context) error {
	path := j.Order.Plan
	if path == "" && j.Order.Kind() == ledger.KindPlanning {
		return nil
	}
	report, err := j.checkPlan(ctx, j.workspace)
	if err != nil {
		return err
	}
	j.report = rules.Widen(report, j.Order.Allowed())
	if digest := j.report.Plan.Digest; digest != j.Order.Digest {
		return fmt.Errorf("%s has the digest %q, but the order is for %s; run the same version of Planlane in the loop and in planlane-work.yml",
			path, digest, j.Order.Digest)
	}
	return j.correct(j.Order.Corrections())
}

func (j *job) checkPlan(ctx context.Context, w *workspace.Workspace) (*plan.Report, error) {
	reports, err := rules.CheckAll(w.Tree, []string{j.Order.Plan}, j.Config, func(paths []string) error { return w.Fetch(ctx, paths) })
	if err != nil {
		return nil, err
	}
	return reports[0], nil
}

// correct puts corrected commands in place of the plan's, for the rest of the job.
func (j *job) correct(corrections []ledger.Correction) error {
	corrected, err := state.Correct(j.report, corrections)
	if err != nil {
		return err
	}
	j.report = corrected
	return nil
}

func (j *job) findLane(id string) (*plan.Lane, error) {
	lanes := j.report.Plan.Lanes
	at := slices.IndexFunc(lanes, func(lane plan.Lane) bool { return lane.ID == id })
	if at < 0 {
		return nil, fmt.Errorf("the order names lane %q, which %s does not have", id, j.Order.Plan)
	}
	return &lanes[at], nil
}

// lanesNamed returns these lanes, in the plan's order.
func (j *job) lanesNamed(ids []string) []*plan.Lane {
	var lanes []*plan.Lane
	for i, lane := range j.report.Plan.Lanes {
		if slices.Contains(ids, lane.ID) {
			lanes = append(lanes, &j.report.Plan.Lanes[i])
		}
	}
	return lanes
}
