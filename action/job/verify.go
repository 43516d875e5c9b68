package job

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"planlane/action/job/workspace"
	"planlane/engine/ledger"
	"planlane/engine/run"
)

// verifyJob runs proofs on exactly the bytes that would land.
type verifyJob struct {
	*job
	changes  []ledger.Change
	baseline *workspace.Baseline
	// outcomes holds the error, or nil, of each command that has run.
	outcomes map[string]error
	// spoiled is set once the checkout no longer holds those bytes.
	spoiled error
}

func (j *job) verify(ctx context.Context) error {
	v := &verifyJob{job: j, outcomes: map[string]error{}}
	results, err := v.gather(ctx)
	if err != nil {
		return err
	}
	if err := j.open(ctx); err != nil {
		return err
	}
	if err := v.apply(results); err != nil {
		return err
	}
	if len(j.Order.Verify) == 0 {
		return nil
	}

	v.spoiled = j.timed(ctx, "the set-up", v.prepare)
	for _, id := range j.Order.Verify {
		record := ledger.LaneRecord{ID: id, Verified: true}
		if err := v.prove(ctx, id); err != nil {
			record.Verified = false
			explain(ctx, err).record(&record)
		}
		j.result.Lanes = append(j.result.Lanes, record)
	}
	return nil
}

// gather returns the files of each of the order's jobs.
func (v *verifyJob) gather(ctx context.Context) ([][]ledger.Change, error) {
	all := make([][]ledger.Change, len(v.Order.Jobs))
	var wholly []ledger.Kept
	for i, ids := range v.Order.Jobs {
		if len(v.Order.ToRun(i)) == 0 {
			wholly = append(wholly, *v.Order.KeptFor(i))
			continue
		}
		result, fault := v.readLaneResult(i)
		if fault != "" {
			return nil, fmt.Errorf("nothing was run, because the job of lane %s %s", ids[0], fault)
		}
		all[i] = result.Changes
	}
	results, err := v.fetchKept(ctx, wholly)
	if err != nil {
		return nil, err
	}
	for _, kept := range results {
		if kept.lost != nil {
			return nil, fmt.Errorf("nothing was run, because %w", kept.lost)
		}
		all[kept.Job] = kept.changes
	}
	return all, nil
}

func (v *verifyJob) readLaneResult(index int) (_ ledger.Result, fault string) {
	ids := v.Order.Records(index)
	result, err := readResult(filepath.Join(v.ResultsIn, ledger.LaneArtifact(index), ledger.ResultFile))
	if errors.Is(err, fs.ErrNotExist) {
		// download-artifact makes no folder when only one artifact matches.
		lone, loneErr := readResult(filepath.Join(v.ResultsIn, ledger.ResultFile))
		if loneErr == nil && slices.Equal(laneIDs(lone), ids) {
			result, err = lone, nil
		}
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		fault = "left no result"
	case err != nil:
		fault = "left a result that cannot be read (" + err.Error() + ")"
	case verdict(result) != nil:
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

func (v *verifyJob) apply(results [][]ledger.Change) error {
	wave := run.NewWave(v.report, v.workspace.Tree)
	var applied []string
	for i, changes := range results {
		if err := wave.Add(v.Order.Jobs[i], changes); err != nil {
			return fmt.Errorf("nothing was run, because the result of lane %s is refused: %w", v.Order.Jobs[i][0], err)
		}
		v.changes, applied = append(v.changes, changes...), append(applied, ledger.Fingerprint(changes))
	}
	if err := v.workspace.Apply(v.changes); err != nil {
		return err
	}
	v.result.Applied = applied
	return nil
}

// prepare comes after the lanes' files, which may ask for new dependencies.
func (v *verifyJob) prepare(ctx context.Context) (err error) {
	if err := v.setUp(ctx); err != nil {
		f := explain(ctx, err)
		if len(v.changes) == 0 {
			// No lane's file can be to blame.
			f.cause = ledger.Environment
		}
		return f
	}
	if path := v.workspace.Departs(v.changes); path != "" {
		return fmt.Errorf("`setup:` rewrote %q, so the lanes' own bytes cannot be tested; use commands that leave it alone, such as `npm ci`", path)
	}
	v.baseline, err = v.workspace.Baseline(v.discards)
	return err
}

func (v *verifyJob) prove(ctx context.Context, id string) error {
	commands := v.report.Proofs[id].Commands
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
	if v.spoiled != nil {
		return v.spoiled
	}
	failed := v.timed(ctx, "a verify command", func(ctx context.Context) error { return v.runner.shell(ctx, "verify", command) })
	if f, ok := errors.AsType[*failure](failed); ok && f.stopped {
		// Each further command could hang for as long.
		v.spoiled = &failure{problem: "its commands were not run, because " + f.problem}
		return failed
	}
	rewritten, err := v.baseline.Rewritten(v.changes)
	if v.spoiled = err; rewritten != "" {
		v.spoiled = &failure{command: command, problem: fmt.Sprintf(
			"a verify command rewrote %q, so it may not have tested what would land; make it check without writing, or move that step to `setup:`", rewritten)}
	}
	if failed != nil {
		return failed
	}
	return v.spoiled
}
