package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"planlane/engine/plan"
	"planlane/engine/plan/schedule"
	"planlane/engine/plan/scope"
)

// maxCollisions bounds those that are explained. The schedule keeps the lanes of the others apart too.
const maxCollisions = 1000

func (s *subject) overlap() {
	// Many lanes can meet the same lane over the same scope.
	type meeting struct {
		earlier int
		scope   scope.ID
	}
	met := map[meeting]claim{}
	collisions := s.Collisions(s.writes)
	for _, collision := range collisions[:min(len(collisions), maxCollisions)] {
		key := meeting{collision.Earlier, collision.Scope}
		if _, known := met[key]; !known {
			met[key] = s.claimOver(collision.Earlier, collision.Scope)
		}
		s.reportCollision(collision, met[key])
	}
}

// claimOver returns the lane's claim to a scope, or else its first that overlaps it.
func (s *subject) claimOver(lane int, id scope.ID) claim {
	claims := s.claims[lane]
	at := slices.IndexFunc(claims, func(c claim) bool { return c.id == id })
	if at < 0 {
		overlaps := make([]bool, s.index.Len())
		for _, other := range s.index.Neighbours(id) {
			overlaps[other] = true
		}
		at = slices.IndexFunc(claims, func(c claim) bool { return overlaps[c.id] })
	}
	return claims[at]
}

func (s *subject) reportCollision(collision schedule.Collision, theirs claim) {
	lane, earlier := &s.Lanes[collision.Lane], &s.Lanes[collision.Earlier]
	ours := s.claimOver(collision.Lane, collision.Scope)
	first, second := s.describe(earlier, theirs), s.describe(lane, ours)
	cause := "both write " + first
	if first != second {
		cause = fmt.Sprintf("can write the same path: %s and %s", first, second)
	}

	w, finding := warning, plan.Finding{
		Rule: "overlap", Lanes: []string{earlier.ID, lane.ID}, Line: fileLine(lane, int(ours.file)),
		Message: fmt.Sprintf("lanes %s and %s have no order between them and %s", earlier.ID, lane.ID, cause),
		Next:    fmt.Sprintf("they run one after the other; to choose the order, make lane %s depend on lane %s", lane.ID, earlier.ID),
	}
	switch {
	case ours.via == viaNumber && theirs.via == viaNumber:
		w = s.inStrict(warning)
		finding.Message = fmt.Sprintf("lanes %s and %s take the same number: %s and %s", earlier.ID, lane.ID, first, second)
		finding.Next = fmt.Sprintf("give the file of lane %s the next free number", lane.ID)
		// No repair of the order mends this.
		finding.Lanes = []string{lane.ID}
	case inOneDeclaredWave(lane, earlier):
		finding.Message = fmt.Sprintf("lanes %s and %s are both in %s %d and %s", earlier.ID, lane.ID, s.waveWord(), *lane.DeclaredWave, cause)
		finding.Next = fmt.Sprintf("move lane %s to a later %s, or run `planlane fix`", lane.ID, s.waveWord())
		if s.plan.NativeArtifact != "" {
			finding.Next = fmt.Sprintf("separate them in %.200s, then derive this plan again", s.plan.NativeArtifact)
		}
		if s.isPromised(lane, ours) && s.isPromised(earlier, theirs) {
			w = fault
		} else {
			finding.Next = "they run one after the other; to choose the order, " + finding.Next
		}
	case s.plan.Traits.ParallelMark != "":
		finding.Message = fmt.Sprintf("lanes %s and %s are both marked %s and %s", earlier.ID, lane.ID, s.plan.Traits.ParallelMark, cause)
		finding.Next = fmt.Sprintf("they run one after the other; drop %s from lane %s, or run `planlane fix`", s.plan.Traits.ParallelMark, lane.ID)
	}
	s.add(collision.Lane, w, finding)
}

func inOneDeclaredWave(a, b *plan.Lane) bool {
	return a.DeclaredWave != nil && b.DeclaredWave != nil && a.Stage == b.Stage
}

// isPromised reports whether the plan itself says that the lane writes this, in a wave that it calls
// safe. Under an open scope, a guess and an implied lock file are not its words.
func (s *subject) isPromised(lane *plan.Lane, c claim) bool {
	isStated := isCertain(lane, int(c.file)) && c.via != viaManifest
	return !s.isOpen() || isStated && !s.plan.Traits.DerivedWaves
}

// numberedName matches 0042_refunds.sql, 7_refunds.sql, V7__refunds.sql and 0042_refunds/up.sql, but not a date.
var numberedName = regexp.MustCompile(`^(.*/|)(?:v(\d[\d._]*)__|(m?\d{3,})[_.-]|(\d+)_)\d*\pL[^./]*([./][^/]+)$`)

// numberOf returns a name that all files of one number, type and folder share, or "" for a file with no number.
func numberOf(p scope.Pattern) scope.Pattern {
	if !strings.ContainsAny(string(p), "0123456789") || !p.IsLiteral() {
		return ""
	}
	match := numberedName.FindStringSubmatch(string(p))
	if match == nil {
		return ""
	}
	number := strings.TrimLeft(match[2]+match[3]+match[4], "0")
	// No file's name holds a NUL.
	return scope.Pattern(match[1] + number + "\x00" + match[5])
}

func (s *subject) tooComplex() {
	if s.refusal != nil && len(s.Lanes) > 0 {
		s.add(0, fault, plan.Finding{
			Rule: "overlap", Lanes: []string{},
			Message: "overlap cannot be decided: " + s.refusal.Error(),
			Next:    "name files or directories, or start each glob with the directory that it is meant for",
		})
	}
}
