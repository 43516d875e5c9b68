// Package job does the work of the lane, verify and review jobs. It talks to
// no GitHub API: its caller has already checked that the run owns the order.
package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"planlane/action/job/workspace"
	"planlane/catalog/config"
	"planlane/checks"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/rules"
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
	// Index is a lane job's place in Order.Jobs.
	Index int
	// Config is the default branch's, never the checkout's.
	Config *config.Config

	// Dir is a checkout of the order's commit.
	Dir string
	// ResultsIn is the folder that the verify job finds the lanes' artifacts in.
	ResultsIn string
	// ResultOut is the file to write the result to.
	ResultOut string

	Getenv func(string) string
	Log    io.Writer
}

// job is a Spec being carried out.
type job struct {
	Spec
	secrets secrets
	log     *logger
	result  ledger.Result

	workspace *workspace.Workspace
	report    *plan.Report
	runner    *runner
}

// Run does the job and writes its result, whether or not the work passed. It
// returns an error, safe to print, if it did not.
func Run(ctx context.Context, spec Spec) error {
	j := &job{Spec: spec, secrets: findSecrets(spec.Config, spec.Getenv), result: ledger.Result{Order: spec.Order.ID}}
	j.log = &logger{out: spec.Log, secrets: j.secrets}
	if seconds := spec.Order.Budget.Seconds; seconds > 0 {
		limit := time.Duration(seconds) * time.Second
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, fmt.Errorf(
			"the job reached its time limit of %s; split the work, or raise `budget.timeout` in %s", limit, config.Path))
		defer cancel()
	}

	if err := j.work(ctx); err != nil {
		j.result.Problem = explain(ctx, err).problem
	}
	if err := j.writeResult(); err != nil {
		return err
	}
	return verdict(j.result)
}

func (j *job) work(ctx context.Context) error {
	do := map[Kind]func(context.Context) error{Lane: j.runLanes, Verify: j.verify, Review: j.review}[j.Kind]
	if do == nil || !j.ordered() {
		return fmt.Errorf("order %s, of kind %s, has no %s job %d; only Planlane should dispatch this workflow", j.Order.ID, j.Order.Kind, j.Kind, j.Index)
	}
	defer func() { j.runner.close() }()
	return do(ctx)
}

func (j *job) ordered() bool {
	switch j.Order.Kind {
	case ledger.KindLanes:
		return j.Kind == Verify || j.Kind == Lane && j.Index >= 0 && j.Index < len(j.Order.Jobs) && len(j.Order.Jobs[j.Index]) > 0
	case ledger.KindVerify:
		return j.Kind == Verify
	default:
		return j.Kind == Review
	}
}

// open makes sure that the checkout, the plan and the config are those that
// the order was given for, and then starts the jail.
func (j *job) open(ctx context.Context) (err error) {
	ordered, current := j.Order.Policy, j.Config.Policy()
	if j.Kind == Review {
		ordered, current = j.Order.ReviewPolicy, j.Config.ReviewPolicy()
	}
	if ordered != current {
		return errors.New("the config on the default branch changed after this order was given; Planlane's comment has the next step")
	}

	if j.workspace, err = workspace.Open(ctx, j.Dir); err != nil {
		return err
	}
	if j.workspace.Commit != j.Order.Commit {
		return fmt.Errorf("the checkout is at %s, but the order is for %s; the workflow must check out inputs.commit", j.workspace.Commit, j.Order.Commit)
	}
	if err := j.readPlan(ctx); err != nil {
		return err
	}
	j.runner, err = newRunner(ctx, j)
	return err
}

func (j *job) readPlan(ctx context.Context) error {
	tree, path := j.workspace.Tree, j.Order.Plan
	wants := func() []string { return rules.Wants(tree, path, j.Config) }
	if err := plan.Load(tree, wants, func(paths []string) error { return j.workspace.Fetch(ctx, paths) }); err != nil {
		return err
	}
	j.report = rules.Check(tree, path, j.Config)
	if digest := j.report.Plan.Digest; digest != j.Order.Digest {
		return fmt.Errorf("%s has the digest %q, but the order is for %s; run the same version of Planlane in the loop and in planlane-work.yml",
			path, digest, j.Order.Digest)
	}
	return nil
}

// failure is a problem that a command's output, or a model's last words, may explain.
type failure struct {
	problem, command, output string
	// repairable is set when another try by the model could help.
	repairable bool
}

func (f *failure) Error() string { return f.problem }

// explain turns any error into a failure. Once the job has been stopped, that
// is the cause of whatever else went wrong.
func explain(ctx context.Context, err error) failure {
	f := failure{problem: err.Error()}
	if known, ok := errors.AsType[*failure](err); ok {
		f = *known
	}
	switch cause := context.Cause(ctx); {
	case errors.Is(ctx.Err(), context.Canceled):
		f.problem = "the job was cancelled"
	case cause != nil:
		f.problem = cause.Error()
	}
	return f
}

func (f failure) record(lane *ledger.LaneRecord) {
	lane.Problem, lane.Command, lane.Output = f.problem, f.command, f.output
}

// verdict says why a result is a failure, if it is one.
func verdict(result ledger.Result) error {
	problem := result.Problem
	for _, lane := range result.Lanes {
		if lane.Problem != "" {
			problem = cmp.Or(problem, fmt.Sprintf("lane %s: %s", checks.LogLine(lane.ID), lane.Problem))
		}
	}
	for _, answer := range result.Answers {
		if answer.Problem != "" {
			problem = cmp.Or(problem, fmt.Sprintf("reviewer %s: %s", answer.Usage.Model, answer.Problem))
		}
	}
	if problem == "" {
		return nil
	}
	return errors.New(problem)
}
