package action

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"planlane/checks"
	"planlane/engine/ledger"
	"planlane/internal/gh"
	"planlane/internal/reconcile"
)

const (
	maxTries = 6
	// longestAlarm is within any job's timeout. A longer wait is handed on to another run.
	longestAlarm = 15 * time.Minute
)

// retry calls try until it succeeds, or until GitHub has failed for longer than a job should wait.
func (s *step) retry(ctx context.Context, try func() error) error {
	var waited time.Duration
	patience := maxWait
	for failures := 1; ; failures++ {
		err := try()
		if err == nil {
			return nil
		}
		wait := reconcile.Backoff(err, failures)
		waited += wait
		if _, limited := errors.AsType[*gh.LimitError](err); limited {
			patience = maxQuotaWait
		}
		if failures == maxTries || waited > patience {
			return err
		}
		s.loop.Log.WarnContext(ctx, "trying again", "in", wait, "error", err)
		if err := s.Sleep(ctx, wait); err != nil {
			return err
		}
	}
}

func (s *step) reconcile(ctx context.Context) error {
	event, err := s.event()
	if err != nil {
		return err
	}
	// The workflow's condition has filtered the events. Without `queue: max`, a run that got here may have
	// displaced one that waited in the concurrency group, so it reconciles whatever its own event was.
	pull := event.PullRequest.Number
	switch {
	case s.context.EventName == "merge_group":
		target, _ := event.Target(s.context.EventName, gh.ActionsApp)
		return s.retry(ctx, func() error { return s.loop.MergeQueue(ctx, target.Queue, target.Commit) })
	case s.context.EventName == "workflow_dispatch":
		input := strings.TrimPrefix(strings.TrimSpace(fmt.Sprint(event.Inputs.PR)), "#")
		if at, isAlarm := reconcile.AlarmIn(input); isAlarm {
			return s.retry(ctx, func() error { return s.sweepAt(ctx, at) })
		}
		if pull, err = strconv.Atoi(input); err != nil {
			return fmt.Errorf("the input pr is %q; give a pull request's number", input)
		}
		if fmt.Sprint(event.Inputs.Issue) == "true" {
			return s.answerIssue(ctx, pull)
		}
	case event.Issue.PullRequest != nil:
		pull = event.Issue.Number
	case event.Issue.Number != 0:
		return s.answerIssue(ctx, event.Issue.Number)
	}
	if pull == 0 {
		s.loop.Log.InfoContext(ctx, "the event names no pull request", "event", s.context.EventName)
		return nil
	}
	return s.reconcilePull(ctx, reconcile.Trigger{Pull: pull, Hint: event.Hint()})
}

// answerIssue leaves the pull request that it opens to a run in that one's own concurrency group.
func (s *step) answerIssue(ctx context.Context, number int) error {
	return s.retry(ctx, func() error {
		return s.loop.Issue(ctx, number, func(pull int) error { return s.wake(ctx, pull) })
	})
}

func (s *step) settle(ctx context.Context) error {
	pull, err := s.orderedPull()
	if err != nil {
		return err
	}
	return s.reconcilePull(ctx, reconcile.Trigger{Pull: pull, Settling: s.context.RunID})
}

func (s *step) orderedPull() (int, error) {
	pull, ok := ledger.PullRequestOf(s.runner.GetInput("order"))
	if !ok {
		return 0, fmt.Errorf("the input order is %q, which is no order's id; only Planlane should dispatch this workflow", s.runner.GetInput("order"))
	}
	return pull, nil
}

func (s *step) reconcilePull(ctx context.Context, trigger reconcile.Trigger) error {
	failed := false
	return s.retry(ctx, func() error {
		outcome, err := s.loop.Pull(ctx, trigger)
		// The earlier failure may have been a dispatch. No event says that a run never started, so this job waits to look again.
		if err == nil && failed && outcome.AwaitsRun {
			if err = s.Sleep(ctx, outcome.Wait); err == nil {
				outcome, err = s.loop.Pull(ctx, trigger)
			}
		}
		failed = err != nil
		if !failed {
			s.loop.Log.InfoContext(ctx, outcome.Status.Reason, "pull", trigger.Pull)
			s.summary = checks.PullSummary(outcome.Status, trigger.Pull, s.pullURL(trigger.Pull))
			s.output("state", checks.StatusOf(outcome.Status, 0).State)
			s.output("reason", outcome.Status.Reason)
		}
		return err
	})
}

// sweep and relay only dispatch the loop, so that each pull request is reconciled in its own concurrency group.
func (s *step) sweep(ctx context.Context) error {
	event, err := s.event()
	if err == nil {
		err = s.loop.AwaitPush(ctx, event.Hint())
	}
	if err != nil {
		return err
	}
	return s.loop.Sweep(ctx, reconcile.SweepBudget, s.context.EventName == "push", func(pull int) error { return s.wake(ctx, pull) })
}

// sweepAt waits for the quota's next hour, by GitHub's clock, and wakes the pull requests that wait for it.
func (s *step) sweepAt(ctx context.Context, at time.Time) error {
	repo, err := s.github.Repository(ctx, 0)
	if err != nil {
		return err
	}
	wait := at.Sub(repo.Now) + time.Second
	if wait > 0 {
		s.loop.Log.InfoContext(ctx, "waiting for GitHub's hourly quota", "for", wait)
		if err := s.Sleep(ctx, min(wait, longestAlarm)); err != nil {
			return err
		}
	}
	if wait > longestAlarm && wait <= maxQuotaWait {
		return s.loop.StartAlarm(ctx, repo.DefaultBranch, at)
	}
	return s.sweep(ctx)
}

func (s *step) relay(ctx context.Context) error {
	event, err := s.event()
	if err != nil {
		return err
	}
	if s.context.EventName == "issue_comment" {
		target, ours := event.Target(s.context.EventName, gh.ActionsApp)
		switch {
		case !ours:
			return nil
		case target.Issue != 0:
			return s.retry(ctx, func() error { return s.github.DispatchIssue(ctx, s.branch(), target.Issue) })
		}
		return s.retry(ctx, func() error { return s.wake(ctx, target.Pull) })
	}
	run := event.WorkflowRun
	return s.retry(ctx, func() error {
		pulls, err := s.github.PullsAt(ctx, run.HeadRepository.Owner.Login+":"+run.HeadBranch, run.HeadSHA)
		for _, pull := range pulls {
			if err := s.wake(ctx, pull); err != nil {
				return err
			}
		}
		return err
	})
}

// wake starts the loop's workflow. The events that lead here all run on the default branch.
func (s *step) wake(ctx context.Context, pull int) error {
	s.loop.Log.InfoContext(ctx, "dispatching the loop", "pull", pull)
	return s.github.DispatchLoop(ctx, s.branch(), pull)
}

func (s *step) branch() string { return strings.TrimPrefix(s.context.Ref, "refs/heads/") }
