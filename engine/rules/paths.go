package rules

import (
	"fmt"
	"slices"
	"strings"

	"planlane/catalog/config"
	"planlane/engine/plan"
	"planlane/engine/plan/schedule"
	"planlane/engine/plan/scope"
)

func (s *subject) pathEscape() {
	for i, lane := range s.toDo() {
		for _, bad := range s.unusable[i] {
			s.add(i, s.inStrict(blocking), plan.Finding{
				Rule: "path-escape", Line: fileLine(lane, bad.file),
				Message: fmt.Sprintf("lane %s writes %.200s, which %v", lane.ID, lane.Files[bad.file], bad.cause),
				Next:    "name a path inside the repository, relative to its root",
			})
		}
	}
}

func (s *subject) frozenPath() {
	reached := s.reaching(s.frozen)
	s.eachFile(func(i int, lane *plan.Lane, c claim) bool {
		entry, frozen := reached[c.id]
		// Most edits of a manifest leave its lock file alone.
		if !frozen || c.via == viaManifest {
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

func (s *subject) protectedPath() {
	reached := s.reaching(s.protected)
	s.eachFile(func(i int, lane *plan.Lane, c claim) bool {
		pattern := s.index.Pattern(c.id)
		top, _, _ := strings.Cut(string(pattern), "/")
		entry, protected := reached[c.id]
		finding := plan.Finding{Rule: "protected-path", Line: fileLine(lane, int(c.file))}
		w := blocking
		switch {
		case inGitDirectory(string(pattern)):
			entry, finding.Next = ".git", "take the path out of the lane; no lane may write git's own files"
		// A glob such as **/*.md does not name a protected path. It just cannot write there.
		case !protected || !scope.Pattern(top).IsLiteral():
			return false
		case lane.Manual:
			return false
		case slices.ContainsFunc(s.allowed, func(allowed scope.Pattern) bool { return allowed.Matches(string(pattern)) }):
			w, finding.Next = warning, "allow_protected lets it; read the change closely before you merge"
		default:
			finding.Next = "make the change by hand, or list the path under allow_protected in " + config.Path
		}
		finding.Message = fmt.Sprintf("lane %s writes %s, and %s is protected", lane.ID, s.describe(lane, c), entry)
		if entry != ".git" && !scope.Literal(entry).Overlaps(pattern) {
			finding.Message += " and leads there through a symlink"
		}
		s.add(i, w, finding)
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
	for i, lane := range s.toDo() {
		if !lane.Unscoped() || lane.Manual {
			continue
		}
		finding := plan.Finding{
			Rule:    "unscoped",
			Message: fmt.Sprintf("lane %s names no files, so it runs alone and may write anything not frozen or protected", lane.ID),
			Next:    "list the files that it writes",
		}
		if s.strict {
			finding.Message = fmt.Sprintf("lane %s names no files", lane.ID)
		}
		s.add(i, s.inStrict(note), finding)
	}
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
		if c.via != viaManifest {
			absent[c.file] = missing && (c.via == asWritten || absent[c.file])
		}
	}
	existing := slices.Sorted(slices.Values(lane.Existing))
	for file, name := range lane.Files {
		if _, modified := slices.BinarySearch(existing, name); modified && absent[file] {
			s.add(i, warning, plan.Finding{
				Rule: "missing-file", Line: fileLine(lane, file),
				Message: fmt.Sprintf("lane %s modifies %s, which is not in the repository and which no earlier lane makes", lane.ID, name),
				Next:    "correct the path, or say that the lane creates it",
			})
		}
	}
}
