package rules

import (
	"fmt"
	"slices"

	"planlane/engine/dialect"
	"planlane/engine/plan"
	"planlane/engine/plan/schedule"
	"planlane/engine/plan/scope"
)

func (s *subject) overlap() {
	// Many lanes can meet the same lane over the same scope.
	type meeting struct {
		earlier int
		scope   scope.ID
	}
	met := map[meeting]claim{}
	for _, collision := range s.Collisions(s.writes) {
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
		at = slices.IndexFunc(claims, func(c claim) bool { return s.index.Pattern(c.id).Overlaps(s.index.Pattern(id)) })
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
	case lane.DeclaredWave != nil && earlier.DeclaredWave != nil && *lane.DeclaredWave == *earlier.DeclaredWave:
		w = fault
		finding.Message = fmt.Sprintf("lanes %s and %s are both in %s %d and %s", earlier.ID, lane.ID, s.waveWord(), *lane.DeclaredWave, cause)
		finding.Next = fmt.Sprintf("move lane %s to a later %s, or run `planlane fix`", lane.ID, s.waveWord())
		if s.plan.NativeArtifact != "" {
			finding.Next = fmt.Sprintf("separate them in %.200s, then derive this plan again", s.plan.NativeArtifact)
		}
	case s.plan.Dialect == dialect.Speckit:
		finding.Message = fmt.Sprintf("lanes %s and %s are both marked [P] and %s", earlier.ID, lane.ID, cause)
		finding.Next = fmt.Sprintf("they run one after the other; drop [P] from lane %s, or run `planlane fix`", lane.ID)
	}
	s.add(collision.Lane, w, finding)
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
