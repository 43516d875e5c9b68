package job

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"planlane/catalog"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/internal/agent/harness"
	"planlane/internal/job/workspace"
)

// assignment is a lane or a fix: one model's work, under one budget.
type assignment struct {
	title  string
	model  catalog.Model
	effort string
	skill  string
	// lane is nil for a fix.
	lane *plan.Lane
	// brief writes the part of the prompt that says what to do. It takes the text on how the work is verified.
	brief func(p *promptText, verify string)
	// scope lists the lanes whose files it may write.
	scope []string
	// due lists the lanes whose commands it must make pass, and earlier those whose commands it must not break.
	due, earlier []string
	// projectCheck is the project's own check, if it must pass that too.
	projectCheck []string
}

// assigner returns a job's assignments, and the other models that its order needs.
type assigner func() (own []assignment, others []catalog.Model, err error)

// editJob has models edit one checkout, one after another. result.Changes always holds what the last one that passed left.
type editJob struct {
	*job
	assignments  []assignment
	task         harness.Task
	instructions repoInstructions

	// reused are this job's files from an earlier order, and siblings the other jobs'.
	reused, siblings []ledger.Change
	baseline         *workspace.Baseline
	// draft is what an unfinished try at one of the assignments left, and draftOf the id of that one's record.
	draft   *ledger.Draft
	draftOf string
	// passed counts the job's first records whose work is in result.Changes. assignments leaves out those of an earlier start.
	passed int
	// others are the models of the order's other jobs, and probed holds the keys of the models that were asked for a word.
	others []catalog.Model
	probed map[string]bool
}

func (j *job) runAssignments(ctx context.Context, assign assigner) error {
	ids := j.Order.Records(j.Index)
	records := make([]ledger.LaneRecord, len(ids))
	for i, id := range ids {
		records[i].ID = id
	}
	j.result.Lanes = records

	e := &editJob{job: j, probed: map[string]bool{}}
	e.restoreProgress()
	records = records[e.passed:]
	if len(records) == 0 {
		return nil
	}
	if err := j.timed(ctx, "the set-up", func(ctx context.Context) error { return e.prepare(ctx, assign) }); err != nil {
		f := explain(ctx, err)
		if f.cause != ledger.FailedBefore {
			f.cause = ledger.Environment
		}
		for i := range records {
			f.record(&records[i])
		}
		if e.passed > 0 {
			// The job as a whole has not failed, and those lanes' work stands.
			return nil
		}
		return f
	}
	for i, a := range e.assignments {
		record := &records[i]
		j.log.workOn(record.ID)
		began := time.Now()
		err := e.runAssignment(ctx, a, record)
		record.Seconds = int(math.Ceil(time.Since(began).Seconds()))
		if err != nil {
			explain(ctx, err).record(record)
			unreached := failure{problem: fmt.Sprintf("it was not run, because lane %s failed", record.ID), cause: ledger.Unreached}
			for later := i + 1; later < len(records); later++ {
				unreached.record(&records[later])
			}
			break
		}
		e.passed++
		e.saveProgress()
	}
	return nil
}

// prepare does all that can fail for free, and then makes sure that each model answers.
func (e *editJob) prepare(ctx context.Context, assign assigner) (err error) {
	if err := e.open(ctx); err != nil {
		return err
	}
	if e.assignments, e.others, err = assign(); err != nil {
		return err
	}
	e.assignments = e.assignments[e.passed:]
	models := slices.Clone(e.others)
	var skills []string
	for _, a := range e.assignments {
		models = append(models, a.model)
		skills = append(skills, a.skill)
	}
	if e.instructions, err = e.readInstructions(ctx, skills...); err != nil {
		return err
	}
	// Reused files come before the set-up, for they may ask for new dependencies.
	if err := e.applyReused(ctx); err != nil {
		return err
	}
	if err := e.correctAsPassed(); err != nil {
		return err
	}
	e.fetchDraft(ctx)
	if e.task, err = e.prepareHarnesses(ctx, models); err != nil {
		return err
	}
	if err := e.setUp(ctx); err != nil {
		return err
	}
	if e.baseline, err = e.workspace.Baseline(e.discards); err != nil {
		return err
	}
	e.baseline.FollowsIgnoreFiles = true
	if err := e.requirePrograms(ctx); err != nil {
		return err
	}
	if e.Order.Wave().CheckFirst && e.passed == 0 {
		if err := e.checkFirst(ctx); err != nil {
			return err
		}
	}
	return e.preflight(ctx)
}

// runAsLanded runs verify commands with the job's changes committed, as the verify job will.
// Afterwards they are uncommitted again, so that a model can look at them and take them back.
func (e *editJob) runAsLanded(ctx context.Context, changes []ledger.Change, commands []string) error {
	if err := e.showCommitted(ctx, e.workspace.Combine(e.siblings, changes)); err != nil {
		return err
	}
	failed := e.runner.shellEach(ctx, "verify", commands)
	return cmp.Or(failed, e.workspace.ShowUncommitted(e.runner.gitFolder))
}

// checkFirst runs the project's own check with no work done, and leaves nothing that could pass for a lane's.
func (e *editJob) checkFirst(ctx context.Context) error {
	if err := e.runAsLanded(ctx, e.result.Changes, e.report.ProjectCheck); err != nil {
		f := explain(ctx, e.runner.withMissing(err))
		if f.cause == "" {
			f.cause = ledger.FailedBefore
			f.problem = "the project's own check fails before any work is done: " + f.problem
		}
		return f
	}
	// No new file is the lane's.
	rewritten, err := e.baseline.Changes(ctx, func(string) bool { return true })
	if err != nil {
		return err
	}
	return e.workspace.Restore(ctx, e.soFar(), pathsOf(rewritten))
}

// preflight asks every model of the order for a word: a wave lands whole, so no lane is
// worth paying for while one model is down. A model's first lane pays, or else the job's first.
func (e *editJob) preflight(ctx context.Context) error {
	probe := func(model catalog.Model, record *ledger.LaneRecord) error {
		if err := e.probe(ctx, model, record); err != nil {
			return fmt.Errorf("model %s failed its preflight, so no lane was run: %w", model.Key, err)
		}
		return nil
	}
	// The job's own models come last, so that its records end up naming them.
	for _, model := range e.others {
		if !slices.ContainsFunc(e.assignments, func(a assignment) bool { return a.model.Key == model.Key }) {
			if err := probe(model, &e.result.Lanes[e.passed]); err != nil {
				return err
			}
		}
	}
	for i, a := range e.assignments {
		if err := probe(a.model, &e.result.Lanes[e.passed+i]); err != nil {
			return err
		}
	}
	return nil
}

// probe asks a model for a word, unless it has given one, and charges that to the record.
func (e *editJob) probe(ctx context.Context, model catalog.Model, record *ledger.LaneRecord) (err error) {
	if e.probed[model.Key] {
		return nil
	}
	task := e.task
	task.Model = model
	task.Spent = record.Usage
	task.Watch = nil
	record.Usage, err = harness.Probe(ctx, task)
	e.probed[model.Key] = err == nil
	return err
}
