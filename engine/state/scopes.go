package state

import (
	"iter"

	"planlane/engine/plan/scope"
)

// Scopes says which lanes may write the same file.
type Scopes struct {
	// Of holds each lane's patterns. A lane with no scope has none: it would overlap all the others.
	Of map[string][]scope.ID
	// TooComplex is set if allowed globs made the overlaps too costly to find. Every lane must then be taken to overlap every other.
	TooComplex bool
	index      scope.Index
}

func (s *State) indexScopes() *Scopes {
	scopes := &Scopes{Of: make(map[string][]scope.ID, len(s.Lanes))}
	for _, lane := range s.Lanes {
		if lane.Unscoped() {
			continue
		}
		for _, pattern := range s.Scoped.Access.Lanes[lane.ID] {
			scopes.Of[lane.ID] = append(scopes.Of[lane.ID], scopes.index.Add(pattern))
		}
		for _, name := range lane.StrayedTo() {
			scopes.Of[lane.ID] = append(scopes.Of[lane.ID], scopes.index.Add(scope.Literal(name)))
		}
	}
	scopes.TooComplex = scopes.index.Link() != nil
	return scopes
}

// StrayedTo returns the unlisted files that the lane wrote on its last try. It is likely to write them again.
func (l *Lane) StrayedTo() []string {
	if l.LastFailure == nil || !l.ToDo() {
		return nil
	}
	return l.LastFailure.Lane(l.ID).Unlisted
}

// Len is above every id in Of.
func (s *Scopes) Len() int { return s.index.Len() }

// Overlapping yields the lane's own patterns and all that overlap them, or nothing if they are TooComplex.
func (s *Scopes) Overlapping(lane string) iter.Seq[scope.ID] {
	return func(yield func(scope.ID) bool) {
		for _, own := range s.Of[lane] {
			if s.TooComplex || !yield(own) {
				return
			}
			for _, other := range s.index.Neighbours(own) {
				if !yield(other) {
					return
				}
			}
		}
	}
}
