package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"planlane/catalog"
	"planlane/engine/ledger"
	"planlane/engine/state"
	"planlane/internal/agent/activity"
	"planlane/internal/agent/harness"
)

// maxRepairs is how often a model may try again after its work is refused.
const maxRepairs = 2

// attempt is one assignment being carried out: a first try, and then repairs.
type attempt struct {
	*editJob
	assignment
	record *ledger.LaneRecord

	// listed are the lanes of the scope that have a list of files.
	listed []string
	// resumed is set when the checkout holds the edits of an earlier, unfinished try.
	resumed bool
	// account is the model's latest account, and refused what was wrong with that try.
	account account
	refused *failure
	// collected are the edits of that try, or nil until they have been read.
	collected *edits
	// finished is set when the model has said that it was done, and only a failing command stood against that.
	finished bool
	// These are set once the model has been told of a missing program, or that it has the files that it asked for.
	toldOfTool, toldOfScope bool
}

// runAssignment has the model edit, and repair, until the assignment's work is accepted.
func (e *editJob) runAssignment(ctx context.Context, a assignment, record *ledger.LaneRecord) (err error) {
	t := &attempt{editJob: e, assignment: a, record: record}
	before := e.soFar()
	defer func() { t.recordDiff(ctx, before, err == nil) }()
	for _, lane := range e.lanesNamed(a.scope) {
		if !lane.Unscoped() {
			t.listed = append(t.listed, lane.ID)
		}
	}
	t.resumed = t.resume(ctx)
	// The commands have time of their own, so that they can still judge what the model left.
	modelTime, cancel := e.withTimeLimit(ctx, "the lane")
	defer cancel()

	for repairs := 0; ; repairs++ {
		if err := t.ask(modelTime, repairs); err != nil {
			return t.afterInterruption(ctx, explain(modelTime, err))
		}
		found, err := t.judge(ctx)
		if err == nil {
			return t.accept(found)
		}
		t.refused = explain(ctx, err)
		switch {
		case t.refused.stopped:
			return t.keepDraft(ctx, t.refused)
		case t.refused.repair == "" || len(e.Order.Wave().Early[record.ID]) > 0:
			// A lane that is ahead of its turn runs again in it, before any repair is paid for.
			return t.refused
		case repairs == maxRepairs && t.refused.command == "":
			return t.refused
		case repairs == maxRepairs:
			t.refused.problem += fmt.Sprintf(" after %d repairs", maxRepairs)
			return t.refused
		}
	}
}

// afterInterruption keeps what it can of a try that the model did not end itself. Commands that pass do not
// show that all of a lane is done, so its work counts only if the model had said so before this repair.
func (t *attempt) afterInterruption(ctx context.Context, f *failure) error {
	if !f.stopped {
		return f
	}
	if t.finished && ctx.Err() == nil {
		if found, err := t.judge(ctx); err == nil {
			t.note("Its last repair was cut short, and the commands pass on what it left: " + f.problem)
			return t.accept(found)
		}
	}
	return t.keepDraft(ctx, f)
}

// note puts a fact of the job's own before the model's deviations, where no limit on their number drops it.
func (t *attempt) note(text string) {
	t.record.Deviations = slices.Insert(t.record.Deviations, 0, text)
}

// interruptions are the ends of a harness that leave its edits worth keeping. After any other, who made them is in doubt.
var interruptions = []harness.Reason{
	harness.BudgetSpent, harness.DeadlineExceeded, harness.ProviderUnavailable, harness.ProcessExit, harness.MissingCompletion, harness.TerminalError,
}

// ask gives the model one try, and records its account. It fails if the model stopped short.
func (t *attempt) ask(ctx context.Context, repairs int) (err error) {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	task := t.task
	task.Model = t.model
	if repairs == maxRepairs {
		task.Model = t.strongest(ctx)
	}
	task.Effort = t.effort
	task.Spent = t.record.Usage
	task.Prompt = t.prompt()
	title := fmt.Sprintf("%s (try %d, by %s)", t.title, repairs+1, task.Model.Key)
	t.log.report(activity.Event{Kind: activity.Began, Model: task.Model.Key, Text: title})

	t.collected = nil
	var reply string
	reply, t.record.Usage, err = harness.Run(ctx, task)
	if t.record.Usage.Observed == "" && task.Spent.Model == task.Model.Key {
		// A try that got no reply does not undo what the earlier ones showed.
		t.record.Usage.Observed = task.Spent.Observed
	}
	if err == nil {
		err = t.recordAccount(readAccount(reply))
	}
	if task.Model.Key != t.model.Key {
		t.note(fmt.Sprintf("%s began this work, and %s made its last repair. The usage is that of both.", t.model.Key, task.Model.Key))
	}
	if ended, ok := errors.AsType[*harness.Error](err); ok {
		f := &failure{problem: err.Error(), stopped: slices.Contains(interruptions, ended.Reason)}
		if ended.Reason == harness.ExecutableMissing || ended.Reason == harness.ProcessError {
			f.cause = ledger.Environment
		}
		return f
	}
	return err
}

// strongest returns the strongest executor if it passes a preflight, and otherwise the assignment's own.
// Few lanes come to need it, so it is neither installed nor asked sooner.
func (t *attempt) strongest(ctx context.Context) catalog.Model {
	model := t.Config.Models.Strongest(t.Config.Classes.Executors)
	_, err := t.prepareHarnesses(ctx, []catalog.Model{model})
	if err == nil {
		err = t.probe(ctx, model, t.record)
	}
	if err != nil {
		t.log.printf("The last repair stays with %s, because %s is not ready: %v", t.model.Key, model.Key, err)
		return t.model
	}
	return model
}

// recordAccount records an account. It fails if the model stopped short.
func (t *attempt) recordAccount(account account) error {
	// A reason that was given once need not be given again in a repair.
	account.notNeeded = cmp.Or(account.notNeeded, t.account.notNeeded)
	account.rebuttal = cmp.Or(account.rebuttal, t.account.rebuttal)
	t.account = account
	t.record.Summary = account.summary
	t.record.Deviations = account.deviations
	t.record.Discoveries = account.discoveries
	if len(account.replies) > 0 {
		t.record.Replies = account.replies
	}

	stoppedShort := account.blocker != "" || account.question != ""
	switch {
	case stoppedShort && t.refused != nil && t.refused.lacksTool:
		// The model has found no other command, so the runner is what needs mending.
		return t.refused
	case account.blocker != "":
		return &failure{problem: account.blocker, cause: ledger.Blocked}
	case account.question != "":
		return &failure{problem: account.question, cause: ledger.Asked}
	}
	return nil
}

// takeCorrections adds the account's corrected commands to the record. A later one takes the place of an earlier one of the same command.
func (t *attempt) takeCorrections() error {
	for _, correction := range t.account.corrections {
		all := slices.Clone(t.record.Corrections)
		at := slices.IndexFunc(all, func(c ledger.Correction) bool { return c.Was == correction.Was || c.Now == correction.Was })
		if at >= 0 {
			correction.Was = all[at].Was
			all = slices.Delete(all, at, at+1)
		}
		if correction.Now != correction.Was {
			all = append(all, correction)
		}
		if _, err := state.Correct(t.report, all); err != nil {
			return &failure{problem: err.Error(), repair: "A correction is refused. Put it right, or make the command pass as it is."}
		}
		t.record.Corrections = all
	}
	return nil
}
