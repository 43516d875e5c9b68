package rules

import (
	"fmt"
	"slices"

	"planlane/engine/plan"
	"planlane/engine/plan/schedule"
)

func (s *subject) frozenPath() {
	reached := s.reaching(s.frozen)
	s.eachFile(func(i int, lane *plan.Lane, c claim) bool {
		entry, frozen := reached[c.id]
		// Most edits of a manifest leave its lock file alone.
		if !frozen || c.via == viaManifest || c.via == viaNumber {
			return false
		}
		s.add(i, fault, plan.Finding{
			Rule: "frozen-path", Line: fileLine(lane, int(c.file)),
			Message: fmt.Sprintf("lane %s writes %s, which reaches the frozen path %s", lane.ID, s.describe(lane, c), entry),
			Next:    "narrow the lane's files, or change frozen_paths in the config on the default branch",
		})
		return true
	})
}

// eachFile shows report the claims of the lanes still to do, until it has
// reported one for each entry of their Files.
func (s *subject) eachFile(report func(i int, lane *plan.Lane, c claim) bool) {
	for i, lane := range s.toDo() {
		reported := int32(-1)
		for _, c := range s.claims[i] {
			if c.file != reported && report(i, lane, c) {
				reported = c.file
			}
		}
	}
}

func (s *subject) unscoped() {
	var lanes []int
	for i, lane := range s.toDo() {
		if lane.Unscoped() && !lane.Manual {
			lanes = append(lanes, i)
		}
	}
	if s.plan.Traits.Strict {
		for _, i := range lanes {
			s.add(i, fault, plan.Finding{Rule: "unscoped", Message: fmt.Sprintf("lane %s names no files", s.Lanes[i].ID), Next: "list the files that it writes"})
		}
		return
	}
	if len(lanes) == 0 {
		return
	}
	ids := s.IDs(lanes)
	finding := plan.Finding{
		Rule: "unscoped", Lanes: ids,
		Message: fmt.Sprintf("lane %s names no files, so it runs alone and may write anything not frozen or protected", ids[0]),
		Next:    "list the files that it writes",
	}
	if len(ids) > 1 {
		finding.Message = fmt.Sprintf("lanes %s name no files, so each runs alone and may write anything not frozen or protected", brief(ids, ", "))
		finding.Next = "list the files that each writes"
	}
	s.add(lanes[0], note, finding)
}

func (s *subject) missingFile() {
	// A scope is made once an earlier lane writes it, or something that overlaps it.
	written, made := make([]bool, s.index.Len()), make([]bool, s.index.Len())
	write := func(lane int) {
		for _, c := range s.claims[lane] {
			if !written[c.id] {
				written[c.id], made[c.id] = true, true
				for _, other := range s.index.Neighbours(c.id) {
					made[other] = true
				}
			}
		}
	}
	// Lanes that write one path run in the plan's order, even within a level.
	for _, level := range s.Levels(schedule.All) {
		for _, lane := range slices.Concat(level...) {
			if !s.Lanes[lane].Done {
				s.reportMissing(lane, made)
			}
			write(lane)
		}
	}
}

func (s *subject) reportMissing(i int, made []bool) {
	lane := &s.Lanes[i]
	if len(lane.Existing) == 0 {
		return
	}
	absent := make([]bool, len(lane.Files))
	for _, c := range s.claims[i] {
		pattern := s.index.Pattern(c.id)
		missing := pattern.IsLiteral() && !made[c.id] && !s.layout.Exists(pattern)
		if c.via == asWritten || c.via == viaSymlink {
			absent[c.file] = missing && (c.via == asWritten || absent[c.file])
		}
	}
	w := warning
	if lane.Guessed {
		w = note
	}
	existing := slices.Sorted(slices.Values(lane.Existing))
	for file, name := range lane.Files {
		if _, modified := slices.BinarySearch(existing, name); modified && absent[file] {
			s.add(i, w, plan.Finding{
				Rule: "missing-file", Line: fileLine(lane, file),
				Message: fmt.Sprintf("lane %s modifies %s, which is not in the repository and which no earlier lane makes", lane.ID, name),
				Next:    "correct the path, or say that the lane creates it",
			})
		}
	}
}
