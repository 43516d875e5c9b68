package rules

import (
	"fmt"
	"slices"

	"planlane/catalog/config"
	"planlane/engine/plan"
)

// UnmatchedFrozen returns the entries of frozen_paths that cover no file of the tree.
func UnmatchedFrozen(tree *plan.Tree, cfg *config.Config) []string {
	s := scopes{layout: layoutOf(tree)}
	return s.unmatched(cfg.FrozenPaths)
}

func (s *scopes) unmatched(entries []string) []string {
	return slices.DeleteFunc(slices.Clone(entries), func(entry string) bool {
		return slices.ContainsFunc(s.region(entry), s.layout.Holds)
	})
}

// unmatchedFrozen points out entries that may be mistyped, and so protect nothing.
func (s *subject) unmatchedFrozen() {
	entries := s.unmatched(s.cfg.FrozenPaths)
	// An entry that has just stopped a lane is plainly at work.
	stopsLane := slices.ContainsFunc(s.findings, func(f plan.Finding) bool { return f.Rule == "frozen-path" })
	if len(entries) == 0 || len(s.Lanes) == 0 || stopsLane {
		return
	}
	s.add(0, note, plan.Finding{
		Rule: "config", Lanes: []string{},
		Message: fmt.Sprintf("frozen_paths has %.400s, which matches no file", brief(entries, ", ")),
		Next:    "correct it in the config if it is mistyped; as it is, it only keeps lanes from creating that path",
	})
}
