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

// environmentFailure is one that no model could mend.
func environmentFailure(format string, args ...any) *failure {
	return &failure{cause: ledger.Environment, problem: fmt.Sprintf(format, args...)}
}

// explain turns any error into a failure. Once the job has been stopped, that
// is the cause of whatever else went wrong.
func explain(ctx context.Context, err error) *failure {
	f := &failure{problem: err.Error()}
	if known, ok := errors.AsType[*failure](err); ok {
		*f = *known
	}
	if cause := context.Cause(ctx); cause != nil {
		f.problem = cause.Error()
		f.stopped = true
	}
	if isCancelled(ctx) {
		f.problem = "the job was cancelled"
	}
	return f
}

// isCancelled reports whether the run was cancelled, which leaves a job only seconds to write its result.
func isCancelled(ctx context.Context) bool { return errors.Is(ctx.Err(), context.Canceled) }

func (f *failure) record(lane *ledger.LaneRecord) {
	lane.Problem = f.problem
	lane.Command = f.command
	lane.Output = f.output
	lane.Cause = f.cause
	lane.Wants = f.wants
}

// resultError says why a result is a failure, if it is one.
func resultError(result ledger.Result) error {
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
