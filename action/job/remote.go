package job

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"planlane/action/job/workspace"
	"planlane/engine/ledger"
	"planlane/engine/run"
)

// Remote is what a job reads from GitHub, with its own token and before any untrusted code runs.
type Remote struct {
	Origin workspace.Origin
	// DefaultHead is the commit at the tip of the default branch.
	DefaultHead string
	// Results downloads the named artifacts of a run.
	Results func(ctx context.Context, runID int64, names []string) (run.Results, error)
	// Retry repeats a read for as long as that is worth it.
	Retry func(ctx context.Context, try func() error) error
}

func (j *job) history(ctx context.Context, commits ...string) (history *workspace.History, err error) {
	err = j.Remote.Retry(ctx, func() (err error) {
		history, err = j.workspace.History(ctx, j.Remote.Origin, commits...)
		return err
	})
	return history, err
}

// maxInstructionBytes is as much of a repository's instructions as goes into a prompt.
const maxInstructionBytes = 32 << 10

// instructions returns the default branch's AGENTS.md, or else its CLAUDE.md. The checkout's are the pull request's to write.
func (j *job) instructions(ctx context.Context) (string, error) {
	history, err := j.history(ctx, j.Remote.DefaultHead)
	if err != nil {
		return "", fmt.Errorf("the default branch cannot be read for its AGENTS.md: %w", err)
	}
	defer history.Close()
	for _, name := range []string{"AGENTS.md", "CLAUDE.md"} {
		text, err := history.File(ctx, j.Remote.DefaultHead, name)
		if err != nil {
			return "", err
		}
		if len(text) > maxInstructionBytes {
			j.log.printf("Models get only the first %d KiB of %s.", maxInstructionBytes>>10, name)
		}
		if text = strings.TrimSpace(text); text != "" {
			return abridge(text, maxInstructionBytes), nil
		}
	}
	return "", nil
}

// keptResult is the files that an earlier order's job left, or why they are lost.
type keptResult struct {
	ledger.Kept
	changes []ledger.Change
	lost    error
}

// fetchKept asks once for each run. Its error is GitHub's.
func (j *job) fetchKept(ctx context.Context, wanted []ledger.Kept) ([]keptResult, error) {
	names := map[int64][]string{}
	for _, kept := range wanted {
		names[kept.RunID] = append(names[kept.RunID], ledger.LaneArtifact(kept.Index))
	}
	runs := map[int64]run.Results{}
	for id, artifacts := range names {
		err := j.Remote.Retry(ctx, func() (err error) {
			runs[id], err = j.Remote.Results(ctx, id, artifacts)
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("the results of run %d cannot be fetched: %w", id, err)
		}
	}

	results := make([]keptResult, len(wanted))
	for i, kept := range wanted {
		results[i].Kept = kept
		result := runs[kept.RunID][ledger.LaneArtifact(kept.Index)]
		if result.Order == kept.Order && result.Problem == "" {
			results[i].changes = kept.Changes(result)
			continue
		}
		results[i].lost = fmt.Errorf("the kept result of lane %s has expired or is of no use (%s), so the lane must run again",
			j.Order.Jobs[kept.Job][0], cmp.Or(result.Problem, fmt.Sprintf("run %d no longer has it", kept.RunID)))
	}
	return results, nil
}
