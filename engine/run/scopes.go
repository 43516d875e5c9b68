package run

import (
	"slices"

	"planlane/engine/gate"
	"planlane/engine/plan/scope"
)

// scopes knows which lanes' files are being written.
type scopes struct {
	p     *gate.Progress
	index scope.Index
	of    map[string][]scope.ID
	// busy counts the lanes at work by scope, atWork all of them, and alone those that must run alone.
	busy          map[scope.ID]int
	atWork, alone int
	// tangled is set if allowed globs made the overlaps too costly to find. Lanes then run one at a time.
	tangled bool
}

func (s *scheduler) newScopes(writers []string) *scopes {
	p := s.Progress
	all := &scopes{p: p, of: make(map[string][]scope.ID, len(p.Lanes)), busy: map[scope.ID]int{}}
	for _, lane := range p.Report.Plan.Lanes {
		// A lane with no scope would overlap all the others, and runs alone anyway.
		if !lane.Unscoped() {
			for _, pattern := range p.Report.Access.Lanes[lane.ID] {
				all.of[lane.ID] = append(all.of[lane.ID], all.index.Add(pattern))
			}
			for _, name := range s.strayedTo(lane.ID) {
				all.of[lane.ID] = append(all.of[lane.ID], all.index.Add(scope.Literal(name)))
			}
		}
	}
	all.tangled = all.index.Link() != nil
	all.take(writers)
	return all
}

func (s *scopes) take(lanes []string) { s.count(lanes, 1) }

func (s *scopes) count(lanes []string, by int) {
	for _, id := range lanes {
		if s.atWork += by; s.runsAlone(id) {
			s.alone += by
		}
		for _, pattern := range s.of[id] {
			s.busy[pattern] += by
		}
	}
}

func (s *scopes) runsAlone(id string) bool {
	lane := s.p.Lanes[id]
	return s.tangled || lane == nil || lane.Alone || lane.Unscoped()
}

// taken reports whether the lanes must wait for one that is at work.
func (s *scopes) taken(lanes []string) bool {
	return s.alone > 0 || slices.ContainsFunc(lanes, func(id string) bool {
		return s.atWork > 0 && s.runsAlone(id) || s.touches(id, func(pattern scope.ID) bool { return s.busy[pattern] > 0 })
	})
}

// takenByOthers is taken for lanes that would follow these, which are at work, in one job.
func (s *scopes) takenByOthers(lanes, own []string) bool {
	s.count(own, -1)
	defer s.take(own)
	return s.taken(lanes)
}

// touches reports whether any scope that overlaps the lane's matches.
func (s *scopes) touches(id string, match func(scope.ID) bool) bool {
	return !s.tangled && slices.ContainsFunc(s.of[id], func(pattern scope.ID) bool {
		return match(pattern) || slices.ContainsFunc(s.index.Neighbours(pattern), match)
	})
}
