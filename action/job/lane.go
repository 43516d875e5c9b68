package job

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"planlane/action/job/workspace"
	"planlane/catalog"
	"planlane/catalog/harness"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/rules"
	"planlane/engine/run"
)

// maxRepairs is how often a model may try again after its proof fails.
const maxRepairs = 2

// assignment is one lane of a job, with the model that does it.
type assignment struct {
	lane   *plan.Lane
	model  catalog.Model
	record *ledger.LaneRecord
}

// laneJob runs the lanes of one matrix job, one after another, under one budget.
type laneJob struct {
	*job
	ids         []string
	assignments []assignment
	task        harness.Task
	baseline    *workspace.Baseline
	changes     []ledger.Change
}

func (j *job) runLanes(ctx context.Context) error {
	l := &laneJob{job: j, ids: j.Order.Jobs[j.Index]}
	records := make([]ledger.LaneRecord, len(l.ids))
	for i, id := range l.ids {
		records[i].ID = id
	}
	j.result.Lanes = records

	if err := l.prepare(ctx); err != nil {
		for i := range records {
			explain(ctx, err).record(&records[i])
		}
		return err
	}
	for i, a := range l.assignments {
		if err := l.runLane(ctx, a, l.ids[:i+1]); err != nil {
			explain(ctx, err).record(a.record)
			for _, later := range l.assignments[i+1:] {
				later.record.Problem = fmt.Sprintf("it was not run, because lane %s failed", a.lane.ID)
			}
			return nil
		}
	}
	j.result.Changes = l.changes
	return nil
}

// prepare does all that can fail for free, and then makes sure that each model answers.
func (l *laneJob) prepare(ctx context.Context) (err error) {
	if err := l.open(ctx); err != nil {
		return err
	}
	if l.report.Status != plan.Ready {
		return fmt.Errorf("%s is %s in the checkout; run `planlane check` on it", l.Order.Plan, l.report.Status)
	}
	probes, err := l.assign()
	if err != nil {
		return err
	}
	models := make([]catalog.Model, len(probes))
	for i, probe := range probes {
		models[i] = probe.model
	}
	if l.task, err = l.prepareHarnesses(ctx, models); err != nil {
		return err
	}
	if err := l.setUp(ctx); err != nil {
		return err
	}
	if l.baseline, err = l.workspace.Baseline(l.discards); err != nil {
		return err
	}

	// The job's own models come last, so that its lanes' records end up naming them.
	for _, a := range slices.Backward(probes) {
		usage, err := harness.Probe(ctx, l.taskFor(a))
		if l.charge(a, usage); err != nil {
			return fmt.Errorf("model %s failed its preflight, so no lane was run: %w", a.model.Key, err)
		}
	}
	return nil
}

// assign gives each of the job's lanes its model. It returns one assignment for every
// model of the whole order, the job's own first: a wave lands whole, so no lane is worth paying for while one model is down.
func (l *laneJob) assign() (probes []assignment, err error) {
	for offset := range l.Order.Jobs {
		index := (l.Index + offset) % len(l.Order.Jobs)
		for i, id := range l.Order.Jobs[index] {
			a := assignment{record: &l.result.Lanes[0]}
			if a.lane, err = l.findLane(id); err != nil {
				return nil, err
			}
			if a.model, err = l.executor(a.lane, index); err != nil {
				return nil, err
			}
			if index == l.Index {
				a.record = &l.result.Lanes[i]
				l.assignments = append(l.assignments, a)
			}
			if !slices.ContainsFunc(probes, func(p assignment) bool { return p.model.Key == a.model.Key }) {
				probes = append(probes, a)
			}
		}
	}
	return probes, nil
}

func (j *job) findLane(id string) (*plan.Lane, error) {
	lanes := j.report.Plan.Lanes
	at := slices.IndexFunc(lanes, func(lane plan.Lane) bool { return lane.ID == id })
	if at < 0 {
		return nil, fmt.Errorf("the order names lane %q, which %s does not have", id, j.Order.Plan)
	}
	return &lanes[at], nil
}

// executor follows a lane's tag, or else its hint. Without either, the first
// executor takes the critical path and the others share the remaining jobs.
func (l *laneJob) executor(lane *plan.Lane, job int) (catalog.Model, error) {
	keys := l.Config.Classes.Executors
	if len(keys) == 0 {
		return catalog.Model{}, errors.New("no model may run lanes; list some under `classes.executors` in .github/planlane.yml")
	}
	if lane.Model != "" {
		model, ok := l.Config.Executor(lane.Model)
		if !ok {
			return model, fmt.Errorf("lane %s asks for the model %q; use one of the executors: %s", lane.ID, lane.Model, strings.Join(keys, ", "))
		}
		return model, nil
	}
	if model, ok := l.Config.Executor(lane.ModelHint); ok && lane.ModelHint != "" {
		return model, nil
	}
	if others := keys[1:]; len(others) > 0 && !slices.Contains(l.report.CriticalPath, lane.ID) {
		return l.Config.Models[others[job%len(others)]], nil
	}
	return l.Config.Models[keys[0]], nil
}

func (l *laneJob) taskFor(a assignment) harness.Task {
	task := l.task
	task.Model, task.Effort = a.model, a.lane.Effort
	return task
}

// charge takes the job's new total, and books what was added to one lane.
func (l *laneJob) charge(a assignment, total ledger.Usage) {
	before, usage := l.task.Spent, &a.record.Usage
	usage.Model, usage.Requested, usage.Observed = total.Model, total.Requested, total.Observed
	usage.Requests += total.Requests - before.Requests
	usage.InputTokens += total.InputTokens - before.InputTokens
	usage.OutputTokens += total.OutputTokens - before.OutputTokens
	usage.USD += total.USD - before.USD
	l.task.Spent = ledger.Usage{Requests: total.Requests, InputTokens: total.InputTokens, OutputTokens: total.OutputTokens, USD: total.USD}
}

// runLane has the model edit, and repair, until the proofs that are due pass.
// begun lists this lane and those of the job before it.
func (l *laneJob) runLane(ctx context.Context, a assignment, begun []string) error {
	commands := l.dueCommands(begun)
	task := l.taskFor(a)
	var failed *failure
	for repairs := 0; ; repairs++ {
		l.log.printf("Lane %s, try %d, by %s: %s", a.lane.ID, repairs+1, a.model.Key, a.lane.Title)
		task.Prompt, task.Spent = lanePrompt(l.report, a.lane, commands, failed), l.task.Spent
		reply, usage, err := harness.Run(ctx, task)
		if l.charge(a, usage); err != nil {
			return err
		}
		reply = tail(l.secrets.clean(reply), keptBytes)
		l.log.printf("%s", reply)
		if err := l.collect(ctx, begun, nil); err != nil {
			return &failure{problem: err.Error(), output: reply}
		}

		err = l.prove(ctx, begun, commands)
		if err == nil {
			return l.checkNotIdle(a.lane, reply)
		}
		if !errors.As(err, &failed) || !failed.repairable {
			return err
		}
		if repairs == maxRepairs {
			failed.problem += fmt.Sprintf(" after %d repairs", maxRepairs)
			return failed
		}
	}
}

// dueCommands returns the proofs that can pass once the last of begun is done, and could not before.
func (l *laneJob) dueCommands(begun []string) []string {
	current := begun[len(begun)-1]
	var commands []string
	for _, id := range begun {
		proof := l.report.Proofs[id]
		if proof.After == current || id == current && slices.Contains(begun, proof.After) {
			for _, command := range proof.Commands {
				if !slices.Contains(commands, command) {
					commands = append(commands, command)
				}
			}
		}
	}
	return commands
}

// prove runs the commands, and takes in what they wrote. A new file is theirs
// and not the lane's, unless a lane names it.
func (l *laneJob) prove(ctx context.Context, begun, commands []string) (err error) {
	if len(commands) == 0 {
		return nil
	}
	for _, command := range commands {
		if err = l.runner.shell(ctx, "verify", command); err != nil {
			break
		}
	}
	if ctx.Err() != nil {
		return err
	}

	var scoped []string
	for _, a := range l.assignments[:len(begun)] {
		if len(a.lane.Files) > 0 {
			scoped = append(scoped, a.lane.ID)
		}
	}
	edits := l.changes
	litter := func(path string) bool {
		_, edited := slices.BinarySearchFunc(edits, path, func(c ledger.Change, path string) int { return strings.Compare(c.Path, path) })
		return !edited && rules.MayWrite(l.report, scoped, path) != nil
	}
	if refusal := l.collect(ctx, begun, litter); refusal != nil {
		return fmt.Errorf("after the verify commands ran, %w", refusal)
	}
	return err
}

// collect reads the job's changes so far, and refuses any that could not land.
func (l *laneJob) collect(ctx context.Context, begun []string, litter func(string) bool) (err error) {
	if l.changes, err = l.baseline.Changes(ctx, litter); err != nil {
		return err
	}
	for _, change := range l.changes {
		if name := l.secrets.heldBy(slices.Concat([]byte(change.Path), change.Content)); name != "" {
			return fmt.Errorf("%q holds the value of %s, so the lane's files were dropped; revoke that key", change.Path, name)
		}
	}
	return run.NewWave(l.report, l.workspace.Tree).Add(begun, l.changes)
}

// checkNotIdle catches a model that gave up or was denied its tools, which a
// proof that passed before the lane began would not.
func (l *laneJob) checkNotIdle(lane *plan.Lane, reply string) error {
	wrote := slices.ContainsFunc(l.changes, func(c ledger.Change) bool { return rules.MayWrite(l.report, []string{lane.ID}, c.Path) == nil })
	if wrote || len(lane.Files) == 0 {
		return nil
	}
	return &failure{problem: "the model changed none of the lane's files; if the work is already there, tick the lane in the plan", output: reply}
}

// discards reports whether a glob under `discard:` matches the path or a folder
// above it. The files that record a lane as done go too: some plans ask the
// model for one, but only Planlane may write it.
func (j *job) discards(path string) bool {
	return slices.Contains(j.report.Plan.Records, path) || slices.ContainsFunc(j.Config.Discard, func(glob string) bool {
		glob = strings.TrimSuffix(strings.TrimPrefix(glob, "./"), "/")
		return doublestar.MatchUnvalidated(glob, path) || doublestar.MatchUnvalidated(glob+"/**", path)
	})
}
