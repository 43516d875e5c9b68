package run

import (
	"slices"

	"planlane/engine/plan/scope"
	"planlane/engine/state"
)

// fileLocks knows which lanes' files are being written.
type fileLocks struct {
	state *state.State
	*state.Scopes
	// writers counts the lanes at work by pattern, atWork all of them, and alone those that must run alone.
	writers       map[scope.ID]int
	atWork, alone int
}

func newFileLocks(s *state.State, atWork []string) *fileLocks {
	locks := &fileLocks{state: s, Scopes: s.Scopes(), writers: map[scope.ID]int{}}
	locks.take(atWork)
	return locks
}

func (l *fileLocks) take(lanes []string) { l.count(lanes, 1) }

func (l *fileLocks) count(lanes []string, by int) {
	for _, id := range lanes {
		l.atWork += by
		if l.runsAlone(id) {
			l.alone += by
		}
		for _, pattern := range l.Of[id] {
			l.writers[pattern] += by
		}
	}
}

func (l *fileLocks) runsAlone(id string) bool {
	lane := l.state.Lane(id)
	return l.TooComplex || lane.Absent || lane.RunsAlone()
}

// taken reports whether the lanes must wait for one that is at work.
func (l *fileLocks) taken(lanes []string) bool {
	if l.alone > 0 || l.atWork > 0 && slices.ContainsFunc(lanes, l.runsAlone) {
		return true
	}
	return l.touches(lanes, func(pattern scope.ID) bool { return l.writers[pattern] > 0 })
}

// takenByOthers is taken for lanes that would follow these, which are at work, in one job.
func (l *fileLocks) takenByOthers(lanes, own []string) bool {
	l.count(own, -1)
	defer l.take(own)
	return l.taken(lanes)
}

// touches reports whether any pattern that overlaps the lanes' matches.
func (l *fileLocks) touches(lanes []string, match func(scope.ID) bool) bool {
	for _, id := range lanes {
		for pattern := range l.Overlapping(id) {
			if match(pattern) {
				return true
			}
		}
	}
	return false
}
