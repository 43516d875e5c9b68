package job

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/run"
)

// part is one lane's share of the order's changes, or a fix's. The later lanes
// of its job build on it, so it is tested without them.
type part struct {
	id       string
	commands []string
	// before are all the changes without this lane's. after are those with it, and with the lanes that it is verified with.
	before, after []ledger.Change
	// paths are those that it changed.
	paths []string
	// passes is set when its commands are known to pass with after, and last when after is what lands.
	passes, last bool
	// mixed is set when its work cannot be told from that of the other lanes of its job.
	mixed bool
}

// testEachLane records what each lane's commands show of its work, and whether the tests that it changed still pass.
func (v *verifyJob) testEachLane(ctx context.Context, trials *trials) error {
	for index := range v.jobs {
		for _, p := range v.partsOf(index) {
			if err := v.testLane(ctx, trials, p); err != nil {
				return err
			}
		}
	}
	if isCancelled(ctx) {
		return ctx.Err()
	}
	if trials.checkouts == 0 {
		return nil
	}
	v.log.printf("Proof and changed tests added %s to this job. Extra checkouts: %d.", trials.took.Round(time.Millisecond), trials.checkouts)
	if v.Local {
		// No later step of a workflow needs the checkout.
		return nil
	}
	return trials.clean.Reset(context.WithoutCancel(ctx), v.changes)
}

func (v *verifyJob) testLane(ctx context.Context, trials *trials, p part) error {
	at := slices.IndexFunc(v.result.Lanes, func(lane ledger.LaneRecord) bool { return lane.ID == p.id })
	if at < 0 {
		at = len(v.result.Lanes)
		v.result.Lanes = append(v.result.Lanes, ledger.LaneRecord{ID: p.id})
	}
	record := &v.result.Lanes[at]
	tests, err := v.findTests(context.WithoutCancel(ctx), p)
	if err != nil {
		return err
	}
	if v.Order.Kind() == ledger.KindWave {
		record.Proof = v.proofOf(ctx, trials, p, tests)
		v.log.printf("Lane %s: %s.", p.id, record.Proof)
	}
	record.ChangedTests = v.changedTests(ctx, trials, p, tests)
	return nil
}

// partsOf splits one job's changes by lane.
func (v *verifyJob) partsOf(index int) []part {
	var others []ledger.Change
	for i, result := range v.jobs {
		if i != index {
			others = append(others, result.Changes...)
		}
	}
	whole := part{
		before: v.workspace.Combine(others, nil), after: v.workspace.Combine(v.changes, nil),
		paths: pathsOf(v.jobs[index].Changes), last: true,
	}
	if v.Order.Kind() == ledger.KindFix {
		whole.id = ledger.FixLane
		whole.commands = v.commandsOf(v.Order.Checks().Verify)
		whole.passes = true
		return []part{whole}
	}

	ids := v.Order.Jobs()[index]
	stages := v.stagesOf(index, whole)
	parts := make([]part, len(ids))
	for i, id := range ids {
		p := whole
		p.id = id
		p.commands = v.report.Proofs[id].Commands
		p.mixed = stages == nil
		if !p.mixed {
			end := max(i, slices.Index(ids, v.report.Proofs[id].After))
			p.before = stages[i]
			p.after = stages[end+1]
			p.paths = differences(stages[i], stages[i+1])
			p.last = end == len(ids)-1
		}
		// The lane's own job saw them pass, unless a later lane has corrected one.
		p.passes = slices.Contains(v.Order.Checks().Verify, id) && (p.last || len(v.Order.Corrections())+len(v.result.Corrections) == 0)
		parts[i] = p
	}
	return parts
}

// stagesOf returns the changes as they were before each lane of a job, and after the last. It is nil if the job's result does not say.
func (v *verifyJob) stagesOf(index int, whole part) [][]ledger.Change {
	ids := v.Order.Jobs()[index]
	steps := v.jobs[index].Steps
	stages := make([][]ledger.Change, len(ids)+1)
	stages[0] = whole.before
	stages[len(ids)] = whole.after
	for i := len(ids) - 1; i > 0; i-- {
		if len(steps) != len(ids) {
			return nil
		}
		if _, err := run.Unlisted(v.report, ids, steps[i].Earlier); err != nil {
			return nil
		}
		stages[i] = v.takeBack(stages[i+1], steps[i].Paths, steps[i].Earlier)
	}
	return stages
}

// takeBack returns the changes with these paths as the earlier changes had them, or else as the commit does.
func (v *verifyJob) takeBack(changes []ledger.Change, paths []string, earlier []ledger.Change) []ledger.Change {
	paths = slices.Sorted(slices.Values(paths))
	isTaken := func(change ledger.Change) bool {
		_, found := slices.BinarySearch(paths, change.Path)
		return found
	}
	stay := slices.DeleteFunc(slices.Clone(changes), isTaken)
	back := slices.DeleteFunc(slices.Clone(earlier), func(change ledger.Change) bool { return !isTaken(change) })
	return v.workspace.Combine(stay, back)
}

func (j *job) commandsOf(ids []string) []string {
	var commands []string
	for _, id := range ids {
		commands = append(commands, j.report.Proofs[id].Commands...)
	}
	return plan.Distinct(commands)
}

// proofOf runs the lane's commands with its tests, and without the rest of its work.
func (v *verifyJob) proofOf(ctx context.Context, trials *trials, p part, tests *testFinder) ledger.Proof {
	if !v.report.Proofs[p.id].Own {
		return ledger.NoOwnCheck
	}
	if p.mixed || !slices.Contains(v.Order.Checks().Verify, p.id) {
		return ledger.NotShown
	}
	isTest := tests.of(p.commands).includes
	work := slices.DeleteFunc(slices.Clone(p.paths), isTest)
	if len(work) == 0 && len(p.paths) > 0 {
		// A lane that only writes a failing test is proven by the work that makes it pass.
		work = slices.DeleteFunc(differences(p.before, p.after), isTest)
	}
	if len(work) == 0 {
		return ledger.Passes
	}

	without := [][]ledger.Change{v.takeBack(p.after, work, p.before)}
	if paths := tests.withChangedSections(work); len(paths) > 0 {
		// Its change to those sections may be all that makes the commands pass.
		without = append(without, v.workspace.Combine(without[0], swapSections(paths, tests.before, tests.after)))
	}
	for _, changes := range without {
		v.log.printf("Lane %s, without its work:", p.id)
		failed, err := trials.run(ctx, changes, p.commands)
		if err != nil {
			v.log.printf("That shows nothing: %v", err)
			return ledger.NotShown
		} else if failed == nil {
			return ledger.Passes
		}
	}
	if !p.passes && !v.passWith(ctx, trials, p, p.commands) {
		return ledger.NotShown
	}
	return ledger.Proven
}

// passWith reports whether the commands pass on the lane's work as it is. If not, their failure on anything else shows nothing.
func (v *verifyJob) passWith(ctx context.Context, trials *trials, p part, commands []string) bool {
	v.log.printf("For comparison, with all the work of lane %s:", p.id)
	failed, err := trials.run(ctx, p.after, commands)
	return failed == nil && err == nil
}

// changedTests puts back the tests that the lane changed or deleted, and returns them if they then fail.
func (v *verifyJob) changedTests(ctx context.Context, trials *trials, p part, tests *testFinder) *ledger.ChangedTests {
	done := v.lanesBefore(p.id)
	isTest := tests.of(slices.Concat(p.commands, v.report.ProjectCheck, v.commandsOf(done))).includes
	existing := slices.DeleteFunc(slices.Clone(p.paths), func(path string) bool { return tests.before[path].Deleted })
	testFiles := slices.DeleteFunc(slices.Clone(existing), func(path string) bool { return !isTest(path) })
	withSections := tests.withChangedSections(slices.DeleteFunc(existing, isTest))
	paths := slices.Concat(testFiles, withSections)
	if len(paths) == 0 {
		return nil
	}

	// Each suite is one lane's commands, or the project's own check.
	suites := [][]string{p.commands, v.projectCheck()}
	for _, id := range done {
		commands := v.report.Proofs[id].Commands
		if len(v.projectCheck()) == 0 || slices.ContainsFunc(paths, tests.of(commands).names) {
			suites = append(suites, commands)
		}
	}
	// A test that is only in the new version cannot be run by name in the earlier one.
	byNewName := func(command string) bool { return tests.selectsNew(command, paths) }
	if slices.ContainsFunc(slices.Concat(suites...), func(command string) bool { return !byNewName(command) }) {
		for i := range suites {
			suites[i] = slices.DeleteFunc(slices.Clone(suites[i]), byNewName)
		}
	}

	v.log.printf("Lane %s, with the earlier version of %s:", p.id, listPaths(paths))
	earlier := v.workspace.Combine(v.takeBack(p.after, testFiles, p.before), swapSections(withSections, tests.after, tests.before))
	tried := map[string]bool{}
	for i, commands := range suites {
		key := fmt.Sprintf("%q", commands)
		if len(commands) == 0 || tried[key] {
			continue
		}
		tried[key] = true
		failed, err := trials.run(ctx, earlier, commands)
		if err != nil {
			// Nothing shows that they still pass, so reviewers must look.
			failed = explain(ctx, err)
			failed.output += "\n" + failed.problem
			return &ledger.ChangedTests{Paths: paths, Command: failed.command, Output: strings.TrimSpace(failed.output)}
		}
		ownPassed := i == 0 && p.passes
		known := ownPassed || p.last && v.havePassed(commands)
		if failed != nil && (known || v.passWith(ctx, trials, p, commands)) {
			return &ledger.ChangedTests{Paths: paths, Command: failed.command, Output: failed.output}
		}
	}
	return nil
}

// havePassed reports whether all the commands were run on what lands. Each that was has passed.
func (v *verifyJob) havePassed(commands []string) bool {
	return !slices.ContainsFunc(commands, func(command string) bool {
		_, ran := v.outcomes[command]
		return !ran
	})
}

// lanesBefore returns the lanes that were done when this one began.
func (v *verifyJob) lanesBefore(id string) (ids []string) {
	for _, lane := range v.report.Plan.Lanes {
		if lane.Done {
			ids = append(ids, lane.ID)
		}
	}
	for _, job := range v.Order.Jobs() {
		ids = append(ids, job[:max(0, slices.Index(job, id))]...)
	}
	return ids
}
