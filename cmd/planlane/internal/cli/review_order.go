package cli

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"

	"planlane/catalog/config"
	"planlane/checks"
	"planlane/engine/dialect"
	"planlane/engine/plan"
	"planlane/engine/planning"
	"planlane/engine/rules"
	"planlane/engine/state"
	"planlane/internal/agent/review"
	"planlane/internal/worktree"
)

// reviewersOrder returns the plan in its reviewers' order, or nil if they gave none for the work that is left.
func reviewersOrder(verdict state.ReviewVerdict, report *plan.Report, cfg *config.Config) *plan.Report {
	needs := verdict.AgreedNeeds(report, cfg)
	if len(needs) == 0 {
		return nil
	}
	reordered := rules.Reorder(report, cfg, needs)
	if reordered.Reordering == nil || len(reordered.Waves) == 0 {
		return nil
	}
	return reordered
}

// writeOrder puts the reviewers' order into the plan, and returns what to tell the user.
func writeOrder(repository *worktree.Worktree, cfg *config.Config, subject review.Subject, verdict state.ReviewVerdict, reordered *plan.Report) (string, error) {
	const nothing = "nothing to write: "
	switch {
	case cfg.Order == config.OrderWritten:
		return nothing + "the config says `order: written`", nil
	case len(subject.Report.Waves) == 0:
		return nothing + "every lane is done", nil
	case len(rules.Unordered(subject.Report, cfg)) == 0:
		return fmt.Sprintf("%sthe plan states its own order, or has over %d lanes", nothing, rules.MaxReordered), nil
	case !verdict.Complete:
		return nothing + "the review is not complete", nil
	case reordered == nil:
		return nothing + "no lane was placed by every reviewer", nil
	}
	if err := checkWritable(repository, cfg, subject); err != nil {
		return "", err
	}
	files, err := dialect.WriteOrder(repository.Tree(), reordered)
	if err != nil {
		return "", fmt.Errorf("%w\n  state the waits by hand, as printed", err)
	}
	if len(files) == 0 {
		return nothing + "the plan already says as much of this order as its format can", nil
	}
	written := rules.Check(repository.Tree().With(files), subject.PlanPath, cfg)
	if written.Status == plan.Invalid {
		return "", errors.New("the plan would then have errors\n  state the waits by hand, as printed")
	}
	if err := repository.Write(files); err != nil {
		return "", err
	}
	outcome := "wrote the order, " + checks.OrderSize(written)
	if !slices.EqualFunc(written.Waves, reordered.Waves, sameLanes) {
		outcome += "; some lanes start later than printed, since the plan cannot say all of it, as where a lane lists no files and so runs alone"
	}
	return outcome, nil
}

func sameLanes(a, b plan.Wave) bool {
	return slices.Equal(slices.Sorted(slices.Values(a.Lanes())), slices.Sorted(slices.Values(b.Lanes())))
}

// checkWritable fails if the plan is a native planner's, is no longer what was reviewed, or has another plan bound to it.
func checkWritable(repository *worktree.Worktree, cfg *config.Config, subject review.Subject) error {
	if owner := planning.Owner(subject.PlanPath); owner != "" {
		return fmt.Errorf("the file belongs to the planner of %s\n  have that planner state the waits", owner)
	}
	if err := repository.Load(subject.Report.Plan.Sources); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(subject.Files)) {
		if !bytes.Equal(subject.Files[name], repository.Tree().Content[name]) {
			return fmt.Errorf("%s changed while the reviewers were at work\n  run the command again", name)
		}
	}
	others, err := repository.CheckPlans(cfg, nil)
	for _, other := range others {
		if other.Plan.NativeArtifact == subject.PlanPath || slices.Contains(other.Plan.Inputs, subject.PlanPath) {
			return fmt.Errorf("%s was made from it, and would be stale\n  review that plan instead", other.Plan.Path)
		}
	}
	return err
}
