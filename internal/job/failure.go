package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"planlane/engine/escape"
	"planlane/engine/ledger"
)

// failure is a problem that a command's output, or a model's last words, may explain.
type failure struct {
	problem, command, output string
	cause                    ledger.Cause
	wants                    []string
	// repair tells the model what to do about it. It is empty if another try could not help.
	repair string
	// lacksTool is set when a command names a program that is not there.
	lacksTool bool
	// stopped is set when time, the budget, a dying harness or a person ended the work.
	stopped bool
}

func (f *failure) Error() string { return f.problem }

// explain turns any error into a failure. Once the job has been stopped, that
// is the cause of whatever else went wrong.
func explain(ctx context.Context, err error) *failure {
	f := &failure{problem: err.Error()}
	if known, ok := errors.AsType[*failure](err); ok {
		*f = *known
	}
	switch cause := context.Cause(ctx); {
	case isCancelled(ctx):
		f.problem, f.stopped = "the job was cancelled", true
	case cause != nil:
		f.problem, f.stopped = cause.Error(), true
	}
	return f
}

// isCancelled reports whether the run was cancelled, which leaves a job only seconds to write its result.
func isCancelled(ctx context.Context) bool { return errors.Is(ctx.Err(), context.Canceled) }

func (f *failure) record(lane *ledger.LaneRecord) {
	lane.Problem, lane.Command, lane.Output = f.problem, f.command, f.output
	lane.Cause, lane.Wants = f.cause, f.wants
}

// verdict says why a result is a failure, if it is one.
func verdict(result ledger.Result) error {
	problem := result.Problem
	for _, lane := range result.Lanes {
		if lane.Problem != "" {
			problem = cmp.Or(problem, fmt.Sprintf("lane %s: %s", escape.LogLine(lane.ID), lane.Problem))
		}
	}
	if check := result.ProjectCheck; check != nil && check.Problem != "" {
		problem = cmp.Or(problem, "the project's own check: "+check.Problem)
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
