package rules

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"planlane/engine/plan"
)

// staleContract reports the settings that have changed since plan.json recorded them.
func (s *subject) staleContract() {
	contract := s.plan.Contract
	first := slices.IndexFunc(s.Lanes, func(lane plan.Lane) bool { return !lane.Done })
	if contract == nil || first < 0 {
		return
	}
	current := s.contractSettings()
	var changed []string
	for _, key := range slices.Sorted(maps.Keys(contract.Settings)) {
		if !slices.Equal(contract.Settings[key], current[key]) {
			changed = append(changed, key)
		}
	}
	if len(changed) > 0 {
		s.add(first, warning, plan.Finding{
			Rule: "stale-input", Lanes: []string{}, Line: contract.Line,
			Message: fmt.Sprintf(`the config differs from the plan's "model_contract" in %s`, strings.Join(changed, ", ")),
			Next:    "the config is what holds; see that the plan still fits it, or plan again",
		})
	}
}

// contractSettings spells the config as a contract records it.
func (s *subject) contractSettings() map[string][]string {
	classes := s.cfg.Classes
	settings := map[string][]string{
		"review_families_min": {strconv.Itoa(s.cfg.ReviewFamiliesMin)},
		"frozen_paths":        s.cfg.FrozenPaths,
		"classes.executors":   classes.Executors,
		"classes.reviewers":   classes.Reviewers,
	}
	if s.cfg.MaxLayers > 0 {
		settings["max_layers"] = []string{strconv.Itoa(s.cfg.MaxLayers)}
	}
	if classes.Planner != "" {
		settings["classes.planner"] = []string{classes.Planner}
	}
	if classes.AllReviewers {
		settings["classes.reviewers"] = []string{"all"}
	}
	return settings
}
