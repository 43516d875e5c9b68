package job

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/run"
	"planlane/internal/job/workspace"
)

// Remote is what a job reads from GitHub, with its own token and before any untrusted code runs.
type Remote struct {
	Origin workspace.Origin
	// DefaultHead is the commit at the tip of DefaultBranch.
	DefaultBranch, DefaultHead string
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

// deepen fetches history for commands that ask git. Most ask nothing, and one that does will fail without it, so the job goes on.
func (j *job) deepen(ctx context.Context) {
	if j.Remote.DefaultBranch == "" {
		return
	}
	if err := j.workspace.Deepen(ctx, j.Remote.Origin, j.Remote.DefaultBranch, j.Remote.DefaultHead); err != nil {
		j.log.printf("Commands will see no tags and no origin/%s: %v", j.Remote.DefaultBranch, err)
	}
}

// maxInstructionBytes is as much of a repository's instructions, or of a skill, as goes into a prompt.
const maxInstructionBytes = 32 << 10

// repoInstructions is what the default branch has to tell a model. The checkout's copy is the pull request's to write.
type repoInstructions struct {
	text string
	// skills holds the text of each that was found, by name.
	skills map[string]string
}

var skillName = regexp.MustCompile(`^\w[\w.-]*$`)

func (j *job) readInstructions(ctx context.Context, skills ...string) (found repoInstructions, err error) {
	history, err := j.history(ctx, j.Remote.DefaultHead)
	if err != nil {
		return found, fmt.Errorf("the default branch cannot be read for its AGENTS.md: %w", err)
	}
	defer history.Close()
	first := func(names ...string) (string, error) {
		for _, name := range names {
			text, err := history.File(ctx, j.Remote.DefaultHead, name)
			if len(text) > maxInstructionBytes {
				j.log.printf("Models get only the first %d KiB of %s.", maxInstructionBytes>>10, name)
			}
			text = strings.TrimSpace(text)
			if text != "" || err != nil {
				return abridge(text, maxInstructionBytes), err
			}
		}
		return "", nil
	}

	found.skills = map[string]string{}
	for _, name := range plan.Distinct(skills) {
		if skillName.MatchString(name) {
			if found.skills[name], err = first(".agents/skills/"+name+"/SKILL.md", ".claude/skills/"+name+"/SKILL.md"); err != nil {
				return found, err
			}
		}
	}
	found.text, err = first("AGENTS.md", "CLAUDE.md")
	return found, err
}

// reusedResult is the files that an earlier order's job left, or why they are lost.
type reusedResult struct {
	ledger.Reused
	// files holds only the changes, their steps and any draft.
	files ledger.Result
	lost  error
}

// fetchReused asks once for each run. Its error is GitHub's.
func (j *job) fetchReused(ctx context.Context, wanted []ledger.Reused) ([]reusedResult, error) {
	names := map[int64][]string{}
	for _, reused := range wanted {
		names[reused.RunID] = append(names[reused.RunID], ledger.LaneArtifact(reused.Index))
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

	results := make([]reusedResult, len(wanted))
	for i, reused := range wanted {
		results[i].Reused = reused
		result := runs[reused.RunID][ledger.LaneArtifact(reused.Index)]
		if result.Order == reused.Order && result.Problem == "" {
			results[i].files = ledger.Result{Changes: reused.Changes(result), Steps: result.Steps[:min(len(result.Steps), reused.Lanes)], Draft: result.Draft}
			continue
		}
		results[i].lost = fmt.Errorf("the kept result of lane %s has expired or is of no use (%s), so the lane must run again",
			j.Order.Jobs()[reused.Job][0], cmp.Or(result.Problem, fmt.Sprintf("run %d no longer has it", reused.RunID)))
	}
	return results, nil
}
