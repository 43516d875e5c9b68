package rules

import (
	"fmt"
	"slices"
	"strings"

	"planlane/catalog/config"
	"planlane/engine/plan"
	"planlane/engine/plan/scope"
)

// closedFile is an entry of a lane's Files that no model may write.
type closedFile struct {
	file int
	rule string
	// cause completes "lane 2 writes", and remedy says how a model could do the lane.
	cause, remedy string
}

// closedPaths leaves to a person each lane that names a path which no model may write.
func (s *subject) closedPaths() {
	protected := s.reaching(s.protected)
	for i := range s.Lanes {
		lane := &s.Lanes[i]
		asksForPerson := lane.Manual && len(lane.ManualPaths) == 0
		closed := s.closedFiles(i, protected)
		if len(closed) == 0 || asksForPerson && !s.plan.Traits.Strict {
			continue
		}
		// A sentence may only mention a path. A title that names nothing else means it.
		listsOne := slices.ContainsFunc(closed, func(c closedFile) bool { return isListed(lane, c.file) })
		needsPerson := listsOne || len(closed) == len(lane.Files) && isCertain(lane, closed[0].file)
		if needsPerson {
			lane.Manual = true
			lane.ManualPaths = nil
			for _, c := range closed {
				lane.ManualPaths = append(lane.ManualPaths, lane.Files[c.file])
			}
		}
		if !lane.Done {
			s.reportClosed(i, closed)
		}
	}
}

// isCertain reports whether a lane lists this one of its Files, or names it on its first line.
func isCertain(lane *plan.Lane, file int) bool {
	return isListed(lane, file) || fileLine(lane, file) == lane.Line
}

func isListed(lane *plan.Lane, file int) bool {
	return !lane.Guessed || slices.Contains(lane.Listed, lane.Files[file])
}

// reportClosed gives a lane one finding for each rule.
func (s *subject) reportClosed(i int, closed []closedFile) {
	lane := &s.Lanes[i]
	reported := map[string]bool{}
	for _, c := range closed {
		if reported[c.rule] {
			continue
		}
		reported[c.rule] = true
		finding := plan.Finding{Rule: c.rule, Line: fileLine(lane, c.file), Message: fmt.Sprintf("lane %s writes %s", lane.ID, c.cause)}
		switch {
		case s.plan.Traits.Strict && c.rule != "protected-path":
			finding.Next = c.remedy
			s.add(i, fault, finding)
		case lane.Manual:
			finding.Message += ", so the lane waits for a person"
			finding.Next = "do the lane by hand, or " + c.remedy
			s.add(i, warning, finding)
		default:
			finding.Message = fmt.Sprintf("lane %s mentions %s, so its agent cannot write that", lane.ID, c.cause)
			finding.Next = "if the lane must change it, list it under Files, and the lane will wait for a person"
			s.add(i, note, finding)
		}
	}
}

func (s *subject) closedFiles(i int, protected map[scope.ID]string) []closedFile {
	lane := &s.Lanes[i]
	var closed []closedFile
	for _, bad := range s.unusable[i] {
		cause := fmt.Sprintf("%.200s, which %v", lane.Files[bad.file], bad.cause)
		closed = append(closed, closedFile{bad.file, "path-escape", cause, "name a path inside the repository, relative to its root"})
	}
	last := int32(-1)
	for _, c := range s.claims[i] {
		if c.file == last || c.via == viaNumber {
			continue
		}
		if found, isClosed := s.closedClaim(i, c, protected); isClosed {
			closed = append(closed, found)
			last = c.file
		}
	}
	return closed
}

func (s *subject) closedClaim(i int, c claim, protected map[scope.ID]string) (closedFile, bool) {
	lane := &s.Lanes[i]
	pattern := s.index.Pattern(c.id)
	closed := closedFile{file: int(c.file), rule: "protected-path", remedy: "take the path out of the lane"}
	entry, isProtected := protected[c.id]
	// A glob such as **/*.md does not name a protected path. It just cannot write there.
	top, _, _ := strings.Cut(string(pattern), "/")
	isProtected = isProtected && scope.Pattern(top).IsLiteral()
	submodule := s.submoduleOf(pattern)
	switch {
	case inGitDirectory(string(pattern)):
		closed.cause = s.describe(lane, c) + ", and .git is protected"
	case submodule != "":
		closed.rule = "path-escape"
		closed.cause = fmt.Sprintf("%s, and the submodule %s is another repository", s.describe(lane, c), submodule)
	case c.via == asWritten && s.lfs.holds(lane.Files[c.file]):
		closed.rule = "lfs-path"
		closed.cause = s.describe(lane, c) + ", which Git LFS stores"
	case !isProtected:
		return closed, false
	case slices.ContainsFunc(s.allowed, func(allowed scope.Pattern) bool { return allowed.Matches(string(pattern)) }):
		s.reportAllowed(i, c, entry)
		return closed, false
	default:
		closed.cause = s.describeProtected(lane, c, entry)
		closed.remedy = "list the path under allow_protected in " + config.Path
	}
	return closed, true
}

func (s *subject) describeProtected(lane *plan.Lane, c claim, entry string) string {
	cause := fmt.Sprintf("%s, and %s is protected", s.describe(lane, c), entry)
	if !scope.Literal(entry).Overlaps(s.index.Pattern(c.id)) {
		cause += " and leads there through a symlink"
	}
	return cause
}

func (s *subject) reportAllowed(i int, c claim, entry string) {
	lane := &s.Lanes[i]
	if lane.Done || lane.Manual || c.via == viaManifest {
		return
	}
	s.add(i, warning, plan.Finding{
		Rule: "protected-path", Line: fileLine(lane, int(c.file)),
		Message: fmt.Sprintf("lane %s writes %s", lane.ID, s.describeProtected(lane, c, entry)),
		Next:    "allow_protected lets it; read the change closely before you merge",
	})
}

// submoduleOf returns the submodule that a pattern is or lies in, or "".
func (s *subject) submoduleOf(pattern scope.Pattern) string {
	if len(s.submodules) == 0 {
		return ""
	}
	end := 0
	for segment := range strings.SplitSeq(string(pattern), "/") {
		end += len(segment)
		if name := s.submodules[pattern[:end]]; name != "" {
			return name
		}
		end++
	}
	return ""
}

func submodulesOf(tree *plan.Tree) map[scope.Pattern]string {
	submodules := map[scope.Pattern]string{}
	for name, kind := range tree.Kinds {
		if kind == plan.Submodule {
			submodules[scope.Literal(name)] = name
		}
	}
	return submodules
}
