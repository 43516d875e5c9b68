package planning

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"planlane/catalog/config"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/rules"
	"planlane/engine/run"
)

// OwnFiles are those that Planlane writes for the assignment, whoever plans.
func (a Assignment) OwnFiles() []string {
	if a.InPlace() {
		return slices.DeleteFunc(slices.Clone(a.Previous.Plan.Sources), func(name string) bool {
			return slices.Contains(a.Previous.Plan.Inputs, name) || name == a.Previous.Plan.NativeArtifact
		})
	}
	files := []string{a.Path, a.Beside(SummaryFile)}
	if a.Brief != "" {
		files = append(files, a.Beside(BriefFile))
	}
	return files
}

// checkWritable finds out, before a model is paid, whether the plan could land.
func (a Assignment) checkWritable(tree *plan.Tree, cfg *config.Config) error {
	var changes []ledger.Change
	for _, name := range a.OwnFiles() {
		if name == a.Document {
			return fmt.Errorf("the plan would be written over %s; move that file", name)
		}
		changes = append(changes, ledger.Change{Path: name, Mode: ledger.ModeFile})
	}
	if err := fits(tree, cfg, changes); err != nil {
		return fmt.Errorf("the plan cannot be written: %w", err)
	}
	return nil
}

// fits applies the rules of every lane's result, such as frozen and protected paths.
func fits(tree *plan.Tree, cfg *config.Config, changes []ledger.Change) error {
	lane := rules.OneLane(tree, cfg, ledger.PlanLane, []string{"**"})
	return run.NewChangeSet(lane, tree).Add([]string{ledger.PlanLane}, changes)
}

// Check returns the plan that these changes make, or says why they may not
// land. A plan with errors may: the plan check then shows them.
func (a Assignment) Check(tree *plan.Tree, cfg *config.Config, changes []ledger.Change) (*plan.Report, error) {
	written := map[string][]byte{}
	for _, change := range changes {
		if change.Deleted || change.Mode != ledger.ModeFile {
			return nil, fmt.Errorf("%.200q is not written as a plain file", change.Path)
		}
		written[change.Path] = change.Content
	}
	if err := fits(tree, cfg, changes); err != nil {
		return nil, err
	}
	after := tree.With(written)
	report := rules.Check(after, a.Path, cfg)
	allowed := a.OwnFiles()
	artifact := report.Plan.NativeArtifact
	owner := Owner(artifact)
	isNativePlan := artifact == Plans(owner)+path.Base(artifact) && path.Ext(artifact) == ".md"
	if isNativePlan && slices.Contains(cfg.Delegation.Enabled(), owner) {
		allowed = append(allowed, artifact)
		if owner == config.OMO {
			allowed = append(allowed, Drafts+path.Base(artifact))
		}
	}
	for _, change := range changes {
		if !slices.Contains(allowed, change.Path) {
			return nil, fmt.Errorf("%.200q is not one of the plan's files", change.Path)
		}
	}
	switch _, hasPlan := written[a.Path]; {
	case len(changes) == 0 || a.Revises == a.Path && report.Plan.Digest == a.Previous.Plan.Digest:
		return nil, errors.New("nothing in the plan changed")
	case !a.InPlace() && !hasPlan:
		return nil, fmt.Errorf("%s was not written", a.Path)
	case a.Brief != "" && string(after.Content[a.Beside(BriefFile)]) != a.Brief:
		return nil, fmt.Errorf("%s is not the brief that was given", a.Beside(BriefFile))
	case len(report.Plan.Lanes) == 0 && len(report.Findings) > 0:
		return nil, errors.New("no lane can be read: " + report.Findings[0].Message)
	case len(report.Plan.Lanes) == 0:
		return nil, errors.New("it holds no lanes")
	case a.Document != "" && !slices.Contains(report.Plan.Inputs, a.Document):
		return nil, fmt.Errorf("the plan does not record %.200q as an input", a.Document)
	}
	return report, a.checkProgress(report.Plan)
}

// checkProgress keeps a planner from calling work done, which would excuse it
// from being run, and from losing work that is, which would be run again or go unverified.
func (a Assignment) checkProgress(revised *plan.Plan) error {
	const next = "keep a done lane's mark, id, files and verify commands, and put new work in new lanes"
	landed := map[string]plan.Lane{}
	if a.Previous != nil {
		for _, lane := range a.Previous.Plan.Lanes {
			if lane.Done {
				landed[lane.ID] = lane
			}
		}
	}
	for _, lane := range revised.Lanes {
		if !lane.Done {
			continue
		}
		if was := landed[lane.ID]; !was.Done || !slices.Equal(lane.Files, was.Files) || !slices.Equal(lane.Verify, was.Verify) {
			return fmt.Errorf("lane %.80s is marked as done, but no such lane had landed; %s", lane.ID, next)
		}
		delete(landed, lane.ID)
	}
	// Lanes that are derived from a native plan for the first time need not be its tasks.
	if len(landed) > 0 && a.Revises == a.Path {
		return fmt.Errorf("lane %.80s has landed, but is gone or no longer marked as done; %s", slices.Min(slices.Collect(maps.Keys(landed))), next)
	}
	return nil
}
