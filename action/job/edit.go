package job

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"planlane/action/job/workspace"
	"planlane/catalog"
	"planlane/catalog/harness"
	"planlane/engine/ledger"
)

// maxRepairs is how often a model may try again after its proof fails.
const maxRepairs = 2

// assignment is a lane or a fix: one model's work, under one budget.
type assignment struct {
	title  string
	model  catalog.Model
	effort string
	skill  string
	// brief writes the part of the prompt that says what to do.
	brief func(*page)
	// scope lists the lanes whose files it may write.
	scope    []string
	commands []string
	// idle is the problem if the model changes nothing. It is empty if that is no fault.
	idle string
}

// assigner returns a job's assignments, and the other models that its order needs.
type assigner func() (own []assignment, others []catalog.Model, err error)

// editJob has models edit one checkout, one after another. result.Changes always holds what the last one that passed left.
type editJob struct {
	*job
	assignments []assignment
	task        harness.Task
	lore        lore

	// kept are this job's files from an earlier order, and siblings the other jobs'.
	kept     []ledger.Change
	siblings []keptResult
	baseline *workspace.Baseline
}

func (j *job) carryOut(ctx context.Context, assign assigner) error {
	ids := j.Order.Records(j.Index)
	records := make([]ledger.LaneRecord, len(ids))
	for i, id := range ids {
		records[i].ID = id
	}
	j.result.Lanes = records

	e := &editJob{job: j}
	if err := j.timed(ctx, "the set-up", func(ctx context.Context) error { return e.prepare(ctx, assign) }); err != nil {
		f := explain(ctx, err)
		f.cause = ledger.Environment
		for i := range records {
			f.record(&records[i])
		}
		return f
	}
	for i, a := range e.assignments {
		record, began := &records[i], time.Now()
		err := j.timed(ctx, "the lane", func(ctx context.Context) error { return e.do(ctx, a, record) })
		record.Seconds = int(math.Ceil(time.Since(began).Seconds()))
		if err != nil {
			explain(ctx, err).record(record)
			unreached := failure{problem: fmt.Sprintf("it was not run, because lane %s failed", record.ID), cause: ledger.Unreached}
			for later := i + 1; later < len(records); later++ {
				unreached.record(&records[later])
			}
			break
		}
	}
	return nil
}

// prepare does all that can fail for free, and then makes sure that each model answers.
func (e *editJob) prepare(ctx context.Context, assign assigner) (err error) {
	if err := e.open(ctx); err != nil {
		return err
	}
	var others []catalog.Model
	if e.assignments, others, err = assign(); err != nil {
		return err
	}
	models := slices.Clone(others)
	var skills []string
	for _, a := range e.assignments {
		models, skills = append(models, a.model), append(skills, a.skill)
	}
	if e.lore, err = e.readLore(ctx, skills...); err != nil {
		return err
	}
	// Kept files come before the set-up, for they may ask for new dependencies.
	if err := e.applyKept(ctx); err != nil {
		return err
	}
	if e.task, err = e.prepareHarnesses(ctx, models); err != nil {
		return err
	}
	if err := e.setUp(ctx); err != nil {
		return err
	}
	if e.baseline, err = e.workspace.Baseline(e.discards); err != nil {
		return err
	}
	return e.preflight(ctx, others)
}

// preflight asks every model of the order for a word: a wave lands whole, so no lane is
// worth paying for while one model is down. A model's first lane pays, or else the job's first.
func (e *editJob) preflight(ctx context.Context, others []catalog.Model) error {
	probed := map[string]bool{}
	probe := func(model catalog.Model, record *ledger.LaneRecord) (err error) {
		if probed[model.Key] {
			return nil
		}
		probed[model.Key] = true
		task := e.task
		task.Model, task.Spent = model, record.Usage
		if record.Usage, err = harness.Probe(ctx, task); err != nil {
			return fmt.Errorf("model %s failed its preflight, so no lane was run: %w", model.Key, err)
		}
		return nil
	}
	// The job's own models come last, so that its records end up naming them.
	for _, model := range others {
		if !slices.ContainsFunc(e.assignments, func(a assignment) bool { return a.model.Key == model.Key }) {
			if err := probe(model, &e.result.Lanes[0]); err != nil {
				return err
			}
		}
	}
	for i, a := range e.assignments {
		if err := probe(a.model, &e.result.Lanes[i]); err != nil {
			return err
		}
	}
	return nil
}

// do has the model edit, and repair, until the assignment's commands pass.
func (e *editJob) do(ctx context.Context, a assignment, record *ledger.LaneRecord) error {
	var failed *failure
	for repairs := 0; ; repairs++ {
		e.log.printf("%s (try %d, by %s)", a.title, repairs+1, a.model.Key)
		lastWords, err := e.ask(ctx, a, record, failed)
		if err != nil {
			return err
		}
		edits, err := e.collect(ctx, a.scope, nil)
		if err != nil {
			return &failure{problem: err.Error(), output: lastWords}
		}
		if len(edits.own) == 0 && a.idle != "" {
			// This catches a model that gave up or was denied its tools, which a proof that passed before it began would not.
			return &failure{problem: a.idle, output: lastWords}
		}

		edits, err = e.prove(ctx, a, edits)
		switch {
		case err == nil && len(edits.outside) > 0:
			return e.hold(edits, a.scope, lastWords)
		case err == nil:
			e.result.Changes = edits.all
			return nil
		case !errors.As(err, &failed) || !failed.repairable:
			return err
		case repairs == maxRepairs:
			failed.problem += fmt.Sprintf(" after %d repairs", maxRepairs)
			return failed
		}
	}
}

// ask gives the model one try, and records its account. It fails if the model stopped short.
func (e *editJob) ask(ctx context.Context, a assignment, record *ledger.LaneRecord, failed *failure) (lastWords string, err error) {
	task := e.task
	task.Model, task.Effort, task.Spent, task.Prompt = a.model, a.effort, record.Usage, a.prompt(e.lore, failed)
	var reply string
	if reply, record.Usage, err = harness.Run(ctx, task); err != nil {
		f := &failure{problem: err.Error()}
		if run, ok := errors.AsType[*harness.Error](err); ok && (run.Reason == harness.ExecutableMissing || run.Reason == harness.ProcessError) {
			f.cause = ledger.Environment
		}
		return "", f
	}
	e.log.printf("%s", tail(e.secrets.clean(reply), keptBytes))

	said := readAccount(reply)
	record.Summary, record.Deviations, record.Discoveries = said.summary, said.deviations, said.discoveries
	switch {
	case said.blocker != "":
		return "", &failure{problem: said.blocker, cause: ledger.Blocked}
	case said.question != "":
		return "", &failure{problem: said.question, cause: ledger.Asked}
	}
	return said.summary, e.judgeRequest(said, a.scope)
}

// prove runs the commands, and takes in what they wrote. A new file is theirs
// and not the model's, unless a lane names it.
func (e *editJob) prove(ctx context.Context, a assignment, before edits) (after edits, err error) {
	if len(a.commands) == 0 {
		return before, nil
	}
	for _, command := range a.commands {
		if err = e.runner.shell(ctx, "verify", command); err != nil {
			break
		}
	}
	if ctx.Err() != nil {
		return before, err
	}
	after, refusal := e.collect(ctx, a.scope, e.litter(a.scope, before))
	if refusal == nil {
		refusal = e.refuseNew(a.scope, before, after)
	}
	if refusal != nil {
		return after, fmt.Errorf("after the verify commands ran, %w", refusal)
	}
	return after, err
}
