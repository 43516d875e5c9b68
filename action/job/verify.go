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
	results, err := v.readLaneResults()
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

	v.spoiled = v.prepare(ctx)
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

func (v *verifyJob) readLaneResults() ([]ledger.Result, error) {
	results := make([]ledger.Result, len(v.Order.Jobs))
	for i, ids := range v.Order.Jobs {
		result, err := readResult(filepath.Join(v.ResultsIn, ledger.LaneArtifact(i), ledger.ResultFile))
		if errors.Is(err, fs.ErrNotExist) {
			// download-artifact makes no folder when only one artifact matches.
			lone, loneErr := readResult(filepath.Join(v.ResultsIn, ledger.ResultFile))
			if loneErr == nil && slices.Equal(laneIDs(lone), ids) {
				result, err = lone, nil
			}
		}

		var fault string
		switch {
		case errors.Is(err, fs.ErrNotExist):
			fault = "left no result"
		case err != nil:
			fault = "left a result that cannot be read (" + err.Error() + ")"
		case verdict(result) != nil:
			fault = "failed"
		case result.Order != v.Order.ID || !slices.Equal(laneIDs(result), ids):
			fault = "left the result of another job"
		default:
			results[i] = result
			continue
		}
		return nil, fmt.Errorf("nothing was run, because the job of lane %s %s", ids[0], fault)
	}
	return results, nil
}

func laneIDs(result ledger.Result) []string {
	ids := make([]string, len(result.Lanes))
	for i, lane := range result.Lanes {
		ids[i] = lane.ID
	}
	return ids
}

func (v *verifyJob) apply(results []ledger.Result) error {
	wave := run.NewWave(v.report, v.workspace.Tree)
	var applied []string
	for i, result := range results {
		if err := wave.Add(v.Order.Jobs[i], result.Changes); err != nil {
			return fmt.Errorf("nothing was run, because the result of lane %s is refused: %w", v.Order.Jobs[i][0], err)
		}
		v.changes, applied = append(v.changes, result.Changes...), append(applied, ledger.Fingerprint(result.Changes))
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
		return err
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
	failed := v.runner.shell(ctx, "verify", command)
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
