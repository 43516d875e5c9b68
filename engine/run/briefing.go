package run

import (
	"slices"

	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/plan/scope"
	"planlane/engine/state"
)

// This file works out what an order tells its jobs, beyond which lanes to run.

func (s *scheduler) briefWave(jobs [][]string) ledger.Wave {
	ids := slices.Concat(jobs...)
	wave := ledger.Wave{Number: s.nextWave, Jobs: jobs, Allowed: s.allowed(ids), Guidance: map[string]string{}, Advice: map[string][]ledger.ReviewFinding{}}
	wave.TaskDigests = map[string]string{}
	for _, id := range ids {
		lane := s.Lane(id)
		wave.TaskDigests[id] = s.Plan.Plan.TaskDigest(lane.Lane)
		if guidance := guidanceOf(lane.Retry); guidance != "" {
			wave.Guidance[id] = guidance
		}
		for _, finding := range lane.Advice {
			wave.Advice[id] = append(wave.Advice[id], finding.Reported())
		}
	}

	wave.Early = map[string][]string{}
	corrections := slices.Clone(s.Landed.Corrections)
	for index, job := range jobs {
		for i, id := range job {
			if overtaken := s.overtaken(id, job[:i]); len(overtaken) > 0 {
				wave.Early[id] = overtaken
			}
		}
		reused := s.Reusable(job)
		if reused.Lanes == 0 {
			continue
		}
		reused.Job = index
		wave.Reused = append(wave.Reused, reused)
		for _, id := range job[:reused.Lanes] {
			if record := s.ReusedRecord(&reused, id); record != nil {
				corrections = append(corrections, record.Corrections...)
			}
		}
	}
	wave.Corrections = state.Applicable(s.Plan, corrections)

	isLast := !slices.ContainsFunc(s.Lanes, func(l *state.Lane) bool { return l.ToDo() && l.Owed && !slices.Contains(ids, l.ID) })
	// Under eager, many other lanes are sooner proved by a verification, beside the final review.
	provesAll := isLast && (!isEager(s.State) || len(s.Written()) <= len(ids))
	wave.Verify = s.provedBy(ids, s.outOfOrderWith(ids, wave.Reused), provesAll)
	wave.CheckFirst = len(s.Plan.ProjectCheck) > 0 && !s.Run.PastFirstCheck && CheckPutOff(s.Plan, nil) == ""
	if !isLast {
		wave.CheckPutOff = CheckPutOff(s.Plan, ids)
	}
	return wave
}

func (s *scheduler) briefFix(fix ledger.Fix) ledger.Fix {
	fix.Allowed = s.allowed(fix.Lanes)
	// A fix may have to take back the unlisted files that were added.
	for _, name := range s.FilesAddedFor(fix.Lanes) {
		// Allowed paths are read as globs, and one must not come to mean more than itself.
		if pattern, err := scope.Parse(name); err == nil && pattern.IsLiteral() {
			fix.Allowed[fix.Lanes[0]] = append(fix.Allowed[fix.Lanes[0]], name)
		}
	}
	fix.Verify = s.provedBy(fix.Lanes, s.outOfOrderWith(fix.Lanes, nil), s.Finished())
	fix.Corrections = s.Landed.Corrections
	if !s.Finished() {
		fix.CheckPutOff = CheckPutOff(s.Plan, nil)
	}
	return fix
}

func (s *scheduler) allowed(ids []string) map[string][]string {
	paths := map[string][]string{}
	for _, id := range ids {
		if allowed := s.Lane(id).Allowed; len(allowed) > 0 {
			paths[id] = slices.Clone(allowed)
		}
	}
	return paths
}

func guidanceOf(retry *ledger.Command) string {
	if retry == nil {
		return ""
	}
	return retry.Reason
}

// provedBy lists the lanes whose commands should pass once these are written, with those of again that have landed.
// The last order proves all the lanes, so that the merge needs no further run.
func (s *scheduler) provedBy(written, again []string, all bool) []string {
	writing := map[string]bool{}
	for _, id := range written {
		writing[id] = true
	}
	done := func(id string) bool { return writing[id] || s.Lane(id).Done }
	return s.IDs(func(lane *state.Lane) bool {
		after := s.Plan.Proofs[lane.ID].After
		canPass := len(lane.Commands) > 0 && done(lane.ID) && done(after)
		isNew := writing[lane.ID] || writing[after]
		// A lane that runs again is verified again, whatever was waived.
		waived := lane.Waiver != nil && lane.Done
		due := isNew || all && lane.Owed || slices.Contains(again, lane.ID)
		return canPass && due && !waived
	})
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
