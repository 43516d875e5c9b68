package job

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/plan/scope"
	"planlane/engine/run"
	"planlane/engine/state"
)

// judge returns the edits of the model's latest try, or says what is wrong with it.
func (t *attempt) judge(ctx context.Context) (found edits, err error) {
	t.finished = false
	if found, err = t.collect(ctx, nil); err != nil {
		return found, err
	}
	if err := t.judgeRequest(found); err != nil {
		return found, err
	}
	if err := t.takeCorrections(); err != nil {
		return found, err
	}
	t.finished = len(found.own) > 0 && len(t.missing(found)) == 0
	err = t.timed(ctx, "verifying the work", func(ctx context.Context) (err error) {
		found, err = t.runVerify(ctx, found)
		return err
	})
	if err != nil {
		return found, t.explainCommand(explain(ctx, err))
	}
	return found, t.judgeOmissions(found)
}

// corrected returns the lanes' commands, with the corrections that the model has made so far.
func (t *attempt) corrected(ids []string) []string {
	commands := t.commandsOf(ids)
	for _, correction := range t.record.Corrections {
		if at := slices.Index(commands, correction.Was); at >= 0 {
			commands[at] = correction.Now
		}
	}
	return commands
}

// ownCommands are those that the prompt shows, with the project's check last.
func (t *attempt) ownCommands() []string {
	lanes := slices.DeleteFunc(t.corrected(t.due), func(command string) bool { return slices.Contains(t.projectCheck, command) })
	return plan.Distinct(slices.Concat(lanes, t.projectCheck))
}

// runVerify runs the commands, and takes in what they wrote.
func (t *attempt) runVerify(ctx context.Context, written edits) (edits, error) {
	// The earlier lanes' come last, so that they are seldom run more than once.
	commands := plan.Distinct(slices.Concat(t.ownCommands(), t.corrected(t.earlier)))
	if len(commands) == 0 {
		return written, nil
	}
	once, err := t.runCommands(ctx, commands, written, written)
	if err != nil || len(differences(written.all, once.all)) == 0 {
		return once, err
	}

	// The verify job will run them on what they wrote, and must find it unchanged.
	twice, err := t.runCommands(ctx, commands, written, once)
	unsteady := differences(once.all, twice.all)
	if err != nil || len(unsteady) == 0 {
		return twice, err
	}
	for _, path := range unsteady {
		if t.listsPath(path) || changeTo(t.result.Changes, path) != nil {
			return twice, &failure{
				problem: fmt.Sprintf("the verify commands write other bytes to %.200q on every run; make them steady, or list the file under `discard:`", path),
				repair:  "What lands must be what was tested, so the commands must leave your files as they are on a second run.",
			}
		}
	}
	t.log.printf("Left out, because the commands rewrite it on every run: %s", listPaths(unsteady))
	if err := t.workspace.Restore(ctx, t.soFar(), unsteady); err != nil {
		return twice, err
	}
	return t.collect(ctx, nil)
}

// runCommands takes the edits as the model wrote them and as they now are, and returns them after the commands.
// A new file is theirs and not the model's, unless a lane names it.
func (t *attempt) runCommands(ctx context.Context, commands []string, written, current edits) (edits, error) {
	failed := t.runAsLanded(ctx, current.all, commands)
	if isCancelled(ctx) {
		return written, ctx.Err()
	}
	// This is done even when the time is up, so that a draft holds no by-products.
	isByproduct := func(path string) bool { return changeTo(written.all, path) == nil && !t.listsPath(path) }
	found, err := t.collect(context.WithoutCancel(ctx), isByproduct)
	if refusal, ok := errors.AsType[*failure](err); ok {
		refusal.problem = "after the verify commands ran, " + refusal.problem
	}
	if err != nil {
		return found, err
	}
	return found, failed
}

// explainCommand tells the model what it cannot see from a failed command's output.
func (t *attempt) explainCommand(f *failure) *failure {
	correctable := state.MayCorrect(t.report.Plan) && !slices.Contains(t.report.ProjectCheck, f.command)
	switch {
	case f.lacksTool && correctable && !t.toldOfTool:
		t.toldOfTool = true
		f.repair = "A command names a program that is not here. If the command is what is wrong, correct it. " +
			"If the work needs that very program, stop with a blocker."
	case f.repair != "" && f.command != "" && !slices.Contains(t.ownCommands(), f.command):
		f.repair = "A command of an earlier lane failed. If your work broke it, fix that."
		if correctable {
			f.repair += " If the plan has since made the command out of date, correct it."
		}
	}
	return f
}

// judgeOmissions refuses work that is missing with no reason given, which commands that passed before it began would not.
func (t *attempt) judgeOmissions(found edits) error {
	unchanged := len(found.own) == 0
	if t.lane == nil {
		t.record.Rebuttal = t.account.rebuttal
		if unchanged && t.account.rebuttal == "" && len(t.record.Corrections) == 0 {
			return &failure{
				problem: "the model changed no file and rebutted no finding, so nothing is fixed", output: t.account.summary,
				repair: `Mend the faults, or say under "rebuttal" why they are not real.`,
			}
		}
		return nil
	}

	unchanged = unchanged && !t.lane.ReadOnly
	missing := t.missing(found)
	f := &failure{output: t.account.summary, repair: `Do the work, or say under "not_needed" why the lane is complete without it.`}
	switch {
	case !unchanged && len(missing) == 0:
		return nil
	case t.account.notNeeded != "":
		t.record.Unchanged = unchanged
		t.record.Missing = missing
		t.record.Excuse = t.account.notNeeded
		return nil
	case unchanged:
		f.problem = "the model changed no file, and gave no reason; if the work is already there, tick the lane in the plan"
	default:
		f.problem = "the model did not create " + listPaths(missing) + ", and gave no reason"
		f.repair += " A file that .gitignore covers does not count as created."
	}
	return f
}

// missing lists the files that the lane was to create, and that would not land. One that git ignores would not.
func (t *attempt) missing(found edits) (paths []string) {
	if t.lane == nil || t.lane.Guessed {
		return nil
	}
	for _, written := range t.lane.Files {
		pattern, err := scope.Parse(written)
		if err != nil || !pattern.IsLiteral() || slices.Contains(t.lane.Existing, written) {
			continue
		}
		name := path.Clean(written)
		isAt := func(change ledger.Change) bool { return strings.HasPrefix(change.Path+"/", name+"/") }
		// A file that was there may be listed for the lane to delete.
		existed := t.workspace.Tree.Kinds[name] != 0 || t.workspace.Tree.HasFolder(name)
		changed := slices.ContainsFunc(slices.Concat(t.siblings, t.result.Changes, found.own), isAt)
		if !existed && !changed && !t.discards(name) {
			paths = append(paths, name)
		}
	}
	return paths
}

// accept makes the edits the job's, or holds them if they need a maintainer's permission.
func (t *attempt) accept(found edits) error {
	t.record.Unlisted = pathsOf(found.unlisted)
	t.addStep(found)
	if wants := run.NeedAllowing(t.report, t.scope, t.withoutScaffolding(found.unlisted), ledger.MaxUnlisted); len(wants) > 0 {
		return t.hold(found, wants)
	}
	t.result.Changes = found.all
	t.workspace.Track(found.all)
	return t.correct(t.record.Corrections)
}

// withoutScaffolding leaves out, under an open scope, the deletion of what an earlier lane of this job made. The branch loses no file by it.
func (t *attempt) withoutScaffolding(unlisted []ledger.Change) []ledger.Change {
	if !run.MayStray(t.report, t.scope) {
		return unlisted
	}
	return slices.DeleteFunc(slices.Clone(unlisted), func(change ledger.Change) bool {
		madeHere := t.workspace.Tree.Kinds[change.Path] == 0 && changeTo(t.result.Changes, change.Path) != nil
		return change.Deleted && madeHere
	})
}

// addStep lets the verify job take one lane's work out of a job of several.
func (t *attempt) addStep(found edits) {
	lanes := t.Order.Jobs()[t.Index]
	// After a lane that has no step, one could be taken for that lane's.
	if len(lanes) == 1 || slices.Index(lanes, t.record.ID) != len(t.result.Steps) {
		return
	}
	step := ledger.Step{Paths: pathsOf(found.own)}
	for _, path := range step.Paths {
		if earlier := changeTo(t.result.Changes, path); earlier != nil {
			step.Earlier = append(step.Earlier, *earlier)
		}
	}
	if t.hasRoom(found.all, step.Earlier) {
		t.result.Steps = append(t.result.Steps, step)
	}
}
