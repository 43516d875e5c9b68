package doctor

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"planlane/action"
	"planlane/catalog"
	"planlane/internal/gh"
	"planlane/internal/gh/admin"
	"planlane/internal/release"
)

const (
	// trialName starts the names of a trial's branch and plan.
	trialName    = "planlane-doctor"
	pollInterval = time.Second
	// writeTimeout bounds the writes that Ctrl-C does not stop.
	writeTimeout = time.Minute

	reportIt = "GitHub does not behave as Planlane expects; paste this report into a bug report"
)

// LiveOptions say how a trial waits.
type LiveOptions struct {
	// Patience is how long Planlane may take over each answer.
	Patience time.Duration
	Sleep    gh.Sleeper
	// Progress hears of each step as it starts.
	Progress func(step string) (done func())
}

// trial is a throwaway pull request, taken through the installed workflows or App with a person's token.
// It is a draft, and its plan has an error. Either is enough to keep Planlane from paying a model.
type trial struct {
	*Repository
	LiveOptions
	branch string
	number int
	// pull is as it was last read, and head is the commit that was last pushed.
	pull *gh.Pull
	head string
}

// stop is a step's failure, with what to do about it.
type stop struct{ message, next string }

func (s *stop) Error() string { return s.message }

// Live tries what Planlane assumes of GitHub on a pull request of its own, up to the first
// failure. It then closes that and deletes its branch, even once ctx has ended.
func (r *Repository) Live(ctx context.Context, options LiveOptions) []Finding {
	all := &report{check: "live"}
	if r.pushed[action.WorkWorkflowPath] == nil || r.badConfig {
		all.add(Fail, "not tried: "+r.admin.DefaultBranch+" lacks the workflows, or a config that loads", "fix the failures above, and push")
		return all.findings
	}
	all.add(OK, fmt.Sprintf("planlane %s on %s/%s tries %s, which is %s", release.Version(), runtime.GOOS, runtime.GOARCH, r.admin.URL, r.admin.Visibility), "")
	t := &trial{Repository: r, LiveOptions: options, branch: trialName + "-" + strings.ToLower(rand.Text()[:10])}
	t.takeSteps(ctx, all)
	all.check = "live clean-up"
	t.cleanUp(ctx, all)
	return all.findings
}

func (t *trial) takeSteps(ctx context.Context, all *report) {
	var untried []string
	stopped := false
	for _, step := range t.steps() {
		if stopped || ctx.Err() != nil {
			untried = append(untried, step.name)
			continue
		}
		one := &report{check: "live " + step.name}
		done := t.Progress(step.name)
		err := step.run(ctx, one)
		done()
		failure, explained := errors.AsType[*stop](err)
		switch {
		case err == nil:
		case ctx.Err() != nil:
			untried = append(untried, step.name)
		case explained:
			one.add(Fail, catalog.Redact(failure.message), failure.next)
		default:
			one.add(Fail, catalog.Redact(admin.Reason(err)), "run this again, with a token that may write Contents, Pull requests and Actions; if it recurs, paste this report into a bug report")
		}
		stopped = err != nil
		all.findings = append(all.findings, one.findings...)
	}
	if len(untried) > 0 {
		all.add(Unknown, "not tried: "+strings.Join(untried, ", "), "run this again, once any failure above is fixed")
	}
}

func (t *trial) cleanUp(ctx context.Context, report *report) {
	defer t.Progress("clean-up")()
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	if err := t.admin.Discard(ctx, t.branch); err != nil {
		report.add(Fail, catalog.Redact(admin.Reason(err)), "close the pull request from "+t.branch+", and delete that branch")
		return
	}
	report.add(OK, "the branch "+t.branch+" is gone, and no pull request from it is open", "")
}

func uninterrupted(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
}

// await asks until the answer is yes. lack says what is wrong if it never is.
func (t *trial) await(ctx context.Context, lack string, arrived func() (bool, error)) error {
	for waited := time.Duration(0); ; waited += pollInterval {
		if done, err := arrived(); done || err != nil {
			return err
		}
		if waited >= t.Patience {
			return &stop{fmt.Sprintf("%s after %s", lack, t.Patience), t.whereToLook(ctx)}
		}
		if err := t.Sleep(ctx, min(pollInterval, t.Patience-waited)); err != nil {
			return err
		}
	}
}

// awaitPull waits for something to be true of the pull request at the commit that was last pushed.
func (t *trial) awaitPull(ctx context.Context, lack string, holds func(*gh.Pull) bool) error {
	return t.await(ctx, lack, func() (bool, error) {
		pull, err := t.ledger.Pull(ctx, t.number, gh.Expect{})
		if _, unseen := gh.Refusal(err); unseen && t.pull == nil {
			// A new pull request can take a moment to show.
			return false, nil
		}
		if err != nil || t.head != "" && pull.Head != t.head {
			return false, err
		}
		t.pull = pull
		switch {
		case pull.Repository.Ledger.Damage != "":
			return false, &stop{pull.Repository.Ledger.Damage, "fix any failure of `ledger` above; otherwise " + reportIt}
		case pull.Status.State == "error":
			return false, &stop{"the status is an error: " + pull.Status.Description, t.whereToLook(ctx)}
		}
		return holds(pull), nil
	})
}

func (t *trial) whereToLook(ctx context.Context) string {
	if t.settings.App != "" {
		return "see that the server is up and the App is installed here; read the server's log, and Advanced in the App's settings"
	}
	switch run, err := t.admin.LatestRun(ctx, gh.LoopWorkflow); {
	case err != nil || run.URL == "":
		return "look for a run of " + gh.LoopWorkflow + " at " + t.admin.URL + "/actions; with none, see that Actions are allowed"
	case run.Conclusion == "":
		return "the latest run is still " + run.Status + ", at " + run.URL + "; if it waits for a runner or builds Planlane, give a longer --wait"
	default:
		return "the latest run ended in " + run.Conclusion + "; read its log at " + run.URL
	}
}
