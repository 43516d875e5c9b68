package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"planlane/engine/ledger"
	"planlane/engine/run"
	"planlane/internal/job/workspace"
)

// verifyJob runs commands on exactly the bytes that would land.
type verifyJob struct {
	*job
	// jobs holds the result of each of the order's jobs, and changes all their files.
	jobs    []ledger.Result
	changes []ledger.Change

	baseline *workspace.Baseline
	// outcomes holds the error, or nil, of each command that has run.
	outcomes map[string]error
	// halted is why no further command is run.
	halted error
	// rewritten are the repository's files that now have other bytes, and writers the commands that wrote them.
	rewritten []ledger.Change
	writers   []string
}

func (j *job) verify(ctx context.Context) error {
	v := &verifyJob{job: j, outcomes: map[string]error{}}
	if err := v.readResults(ctx); err != nil {
		return err
	}
	if err := j.open(ctx); err != nil {
		return err
	}
	if err := v.checkResults(); err != nil {
		return err
	}
	clean, err := v.workspace.Snapshot()
	if err != nil {
		return err
	}
	written, err := v.workspace.CheckOut(ctx, v.changes)
	if err != nil {
		return err
	}
	began := time.Now()
	v.runCommands(ctx, written)
	if passed := resultError(v.result) == nil; !passed {
		return nil
	}
	// The verdict is in, so nothing that is run from here on can spoil it.
	if err := v.testEachLane(ctx, newTrials(v.job, clean, time.Since(began))); err != nil {
		return err
	}
	v.reviewAhead(ctx, clean)
	return nil
}

// runCommands runs the lanes' commands and the project's own check, each once, and records how they fared.
func (v *verifyJob) runCommands(ctx context.Context, written []ledger.Change) {
	if len(v.Order.Checks().Verify)+len(v.projectCheck()) == 0 {
		return
	}
	v.halted = v.timed(ctx, "the set-up", func(ctx context.Context) error { return v.prepare(ctx, written) })
	failures := make([]error, len(v.Order.Checks().Verify))
	for i, id := range v.Order.Checks().Verify {
		failures[i] = v.runVerify(ctx, v.report.Proofs[id].Commands)
	}
	var checkFailure error
	if len(v.projectCheck()) > 0 {
		checkFailure = v.runVerify(ctx, v.projectCheck())
	}

	rewriteFailure := v.judgeRewrites(ctx)
	record := func(id string, failed error) ledger.LaneRecord {
		lane := ledger.LaneRecord{ID: id, Verified: failed == nil && rewriteFailure == nil}
		if !lane.Verified {
			explain(ctx, cmp.Or(failed, rewriteFailure)).record(&lane)
		}
		return lane
	}
	for i, id := range v.Order.Checks().Verify {
		v.result.Lanes = append(v.result.Lanes, record(id, failures[i]))
	}
	if len(v.projectCheck()) > 0 {
		v.result.ProjectCheck = new(record("", checkFailure))
	}
}

func (v *verifyJob) projectCheck() []string {
	if v.Order.Checks().CheckPutOff != "" {
		return nil
	}
	return v.report.ProjectCheck
}

// readResults reads the result of each of the order's jobs.
func (v *verifyJob) readResults(ctx context.Context) error {
	v.jobs = make([]ledger.Result, len(v.Order.Jobs()))
	var wanted []ledger.Reused
	for i, ids := range v.Order.Jobs() {
		if len(v.Order.ToRun(i)) == 0 {
			wanted = append(wanted, *v.Order.ReusedFor(i))
			continue
		}
		result, fault := v.readLaneResult(i)
		if fault != "" {
			return fmt.Errorf("nothing was run, because the job of lane %s %s", ids[0], fault)
		}
		v.jobs[i] = result
		v.result.Enclose(ledger.LaneArtifact(i), result)
	}
	results, err := v.fetchReused(ctx, wanted)
	if err != nil {
		return err
	}
	for _, reused := range results {
		if reused.lost != nil {
			return fmt.Errorf("nothing was run, because %w", reused.lost)
		}
		v.jobs[reused.Job] = reused.files
	}
	return nil
}

func (v *verifyJob) readLaneResult(index int) (_ ledger.Result, fault string) {
	ids := v.Order.Records(index)
	result, err := ReadResult(filepath.Join(v.ResultsIn, ledger.LaneArtifact(index), ledger.ResultFile))
	if errors.Is(err, fs.ErrNotExist) {
		// download-artifact makes no folder when only one artifact matches.
		lone, loneErr := ReadResult(filepath.Join(v.ResultsIn, ledger.ResultFile))
		if loneErr == nil && slices.Equal(laneIDs(lone), ids) {
			result = lone
			err = nil
		}
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		fault = "left no result"
	case err != nil:
		fault = "left a result that cannot be read (" + err.Error() + ")"
	case resultError(result) != nil:
		fault = "failed"
	case result.Order != v.Order.ID || !slices.Equal(laneIDs(result), ids):
		fault = "left the result of another job"
	}
	return result, fault
}

func laneIDs(result ledger.Result) []string {
	ids := make([]string, len(result.Lanes))
	for i, lane := range result.Lanes {
		ids[i] = lane.ID
	}
	return ids
}

// checkResults checks the jobs' files as the loop will, and takes in their corrected commands.
func (v *verifyJob) checkResults() error {
	wave := run.NewChangeSet(v.report, v.workspace.Tree)
	var applied []string
	var records []ledger.LaneRecord
	for i, result := range v.jobs {
		if err := wave.Add(v.Order.Jobs()[i], result.Changes); err != nil {
			return fmt.Errorf("nothing was run, because the result of lane %s is refused: %w", v.Order.Jobs()[i][0], err)
		}
		v.changes = append(v.changes, result.Changes...)
		applied = append(applied, ledger.Fingerprint(result.Changes))
		records = append(records, result.Lanes...)
	}
	v.result.Applied = applied
	v.result.Corrections = run.NewCorrections(v.report, records)
	return v.correct(v.result.Corrections)
}

// prepare comes after the lanes' files, which may ask for new dependencies.
func (v *verifyJob) prepare(ctx context.Context, written []ledger.Change) (err error) {
	if err := v.showCommitted(ctx, v.changes); err != nil {
		return err
	}
	if err := v.setUp(ctx); err != nil {
		f := explain(ctx, err)
		if len(v.changes) == 0 {
			// No lane's file can be to blame.
			f.cause = ledger.Environment
		}
		return f
	}
	if v.baseline, err = v.workspace.Baseline(v.discards); err != nil {
		return err
	}
	if path := v.baseline.FirstMissing(written); path != "" {
		return fmt.Errorf("`setup:` rewrote %q, so the lanes' own bytes cannot be tested; use commands that leave it alone, such as `npm ci`", path)
	}
	return nil
}

// runVerify returns the first failure of these commands.
func (v *verifyJob) runVerify(ctx context.Context, commands []string) error {
	if len(commands) == 0 {
		return errors.New("no verify command covers the lane; give it one, or set `verify:` in .github/planlane.yml")
	}
	for _, command := range commands {
		err, ran := v.outcomes[command]
		if !ran {
			err = v.runCommand(ctx, command)
			v.outcomes[command] = err
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (v *verifyJob) runCommand(ctx context.Context, command string) error {
	if v.halted != nil {
		return v.halted
	}
	failed := v.timed(ctx, "a verify command", func(ctx context.Context) error { return v.runner.shell(ctx, "verify", command) })
	if f, ok := errors.AsType[*failure](failed); ok && f.stopped {
		// Each further command could hang for as long.
		v.halted = &failure{problem: "its commands were not run, because " + f.problem}
		return failed
	}
	rewritten, err := v.baseline.Rewritten()
	if len(differences(v.rewritten, rewritten)) > 0 {
		v.writers = append(v.writers, command)
	}
	v.rewritten = rewritten
	v.halted = err
	return cmp.Or(failed, err)
}

// judgeRewrites fails if the commands passed on other bytes than would land. It lets them have
// a file of the commit that they rewrite differently on every run: that is their output, and no version of it could last.
func (v *verifyJob) judgeRewrites(ctx context.Context) error {
	once := v.rewritten
	if len(once) == 0 {
		return nil
	}
	writers := slices.Clone(v.writers)
	for _, command := range writers {
		// Only what it writes matters this time.
		_ = v.runCommand(ctx, command)
	}
	unsteady := differences(once, v.rewritten)
	for _, path := range pathsOf(once) {
		lands := slices.ContainsFunc(v.changes, func(change ledger.Change) bool { return change.Path == path })
		if lands || v.halted != nil || !slices.Contains(unsteady, path) {
			return &failure{command: writers[0], problem: fmt.Sprintf(
				"a verify command rewrote %q, so it may not have tested what would land; commit what it writes, or make it check without writing", path)}
		}
	}
	return nil
}
