package run

import (
	"slices"
	"strings"

	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/plan"
)

// This file works out what an order tells its jobs, beyond which lanes to run.

func (s *scheduler) allowed(ids []string) (paths map[string][]string) {
	for _, id := range ids {
		if len(s.Allowed[id]) > 0 {
			if paths == nil {
				paths = map[string][]string{}
			}
			paths[id] = s.Allowed[id]
		}
	}
	return paths
}

// allowedToFix adds the unlisted files that the lanes, or their fixes, have added to the branch. A fix may have to take them back.
func (s *scheduler) allowedToFix(lanes []string) map[string][]string {
	var landed []string
	for _, order := range gate.EndedOrders(s.f) {
		for _, lane := range order.Lanes {
			if order.Outcome != ledger.Passed || len(lane.Added) == 0 {
				continue
			}
			if slices.Contains(lanes, lane.ID) || order.Kind() == ledger.KindFix && slices.Contains(lanes, order.Jobs()[0][0]) {
				landed = append(landed, lane.Added...)
			}
		}
	}
	// Allowed paths are read as globs.
	landed = slices.DeleteFunc(plan.Distinct(landed), func(name string) bool { return strings.ContainsAny(name, "*?") })
	allowed := s.allowed(lanes)
	if len(landed) == 0 {
		return allowed
	}
	if allowed == nil {
		allowed = map[string][]string{}
	}
	allowed[lanes[0]] = slices.Concat(allowed[lanes[0]], landed)
	return allowed
}

func (s *scheduler) advice(ids []string) (byLane map[string][]ledger.ReviewFinding) {
	advice := gate.Advice(s.f)
	for _, id := range ids {
		for _, finding := range advice[id] {
			if byLane == nil {
				byLane = map[string][]ledger.ReviewFinding{}
			}
			byLane[id] = append(byLane[id], finding.Reported())
		}
	}
	return byLane
}

// correctionsWithKept adds to the standing corrections those of the order's kept lanes.
func (s *scheduler) correctionsWithKept(wave ledger.Wave) []ledger.Correction {
	all := slices.Clone(s.corrections)
	for _, kept := range wave.Reused {
		for _, id := range wave.Jobs[kept.Job][:kept.Lanes] {
			if lane := s.f.Record.Order(kept.Order).Lane(id); lane != nil {
				all = append(all, lane.Corrections...)
			}
		}
	}
	return applicable(s.Report, all)
}

// needsFirstCheck is true until a model has been paid for a lane, or a person has been told that the project's check fails on this revision.
func (s *scheduler) needsFirstCheck() bool {
	if len(s.Report.ProjectCheck) == 0 || CheckPutOff(s.Report, nil) != "" {
		return false
	}
	return s.f.Record.LastOrder(func(o *ledger.Order) bool {
		if o.Kind() != ledger.KindWave {
			return false
		}
		told := o.FailedBefore() && o.Revision == s.f.Record.Current().Number
		return told || o.Outcome == ledger.Passed || slices.ContainsFunc(o.Lanes, func(lane ledger.LaneRecord) bool { return lane.Summary != "" })
	}) == nil
}

// CheckPutOff names a lane whose tests the plan says are meant to fail once these lanes are done too, or is "".
// The project's own check waits while there is one.
func CheckPutOff(report *plan.Report, lanes []string) string {
	if len(report.ProjectCheck) == 0 {
		return ""
	}
	done := map[string]bool{}
	for _, id := range lanes {
		done[id] = true
	}
	for _, lane := range report.Plan.Lanes {
		done[lane.ID] = done[lane.ID] || lane.Done
	}
	for _, lane := range report.Plan.Lanes {
		if lane.Red && done[lane.ID] && !done[report.Proofs[lane.ID].After] {
			return lane.ID
		}
	}
	return ""
}
