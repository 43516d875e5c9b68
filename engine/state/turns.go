package state

import (
	"slices"

	"planlane/engine/plan"
	"planlane/engine/plan/scope"
)

// Turn is the lanes that models can run without a person, and then those that wait for one.
type Turn struct {
	Waves  []plan.Wave
	Manual [][]string
}

// NeedsPerson reports whether one of the lanes is for a person to do.
func (s *State) NeedsPerson(lanes []string) bool {
	return s.AnyLane(lanes, func(l *Lane) bool { return l.Manual })
}

// NextTurn returns the first turn of the requested lanes.
func (s *State) NextTurn() Turn { return s.Turns(s.Requested)[0] }

// Turns splits waves at the lanes that need a person. Each lane is in the first turn that has all it waits for.
// There is always at least one.
func (s *State) Turns(waves []plan.Wave) []Turn {
	if !slices.ContainsFunc(waves, func(wave plan.Wave) bool { return s.NeedsPerson(wave.Lanes()) }) {
		return []Turn{{Waves: waves}}
	}
	placer := &turnPlacer{s: s, scopes: s.Scopes(), afterLane: map[string]int{}, afterScope: map[scope.ID]int{}}
	var turns []Turn
	for _, wave := range waves {
		jobs := map[int][][]string{}
		for _, job := range wave.Jobs {
			at := placer.place(job)
			if at == len(turns) {
				turns = append(turns, Turn{})
			}
			if s.NeedsPerson(job) {
				turns[at].Manual = append(turns[at].Manual, job)
			} else {
				jobs[at] = append(jobs[at], job)
			}
		}
		for at := range jobs {
			turns[at].Waves = append(turns[at].Waves, plan.Wave{Jobs: jobs[at]})
		}
	}
	return turns
}

// turnPlacer gives jobs their turns, in the order of their waves.
type turnPlacer struct {
	s      *State
	scopes *Scopes
	// afterLane and afterScope hold the first turn that is open to what follows a lane, or shares a pattern.
	afterLane  map[string]int
	afterScope map[scope.ID]int
	// stage is the highest so far. afterStage is the first turn open to what follows it, and afterLower the stages below it.
	stage, afterStage, afterLower int
}

// place returns the job's turn.
func (t *turnPlacer) place(job []string) (turn int) {
	for _, id := range job {
		turn = max(turn, t.earliest(t.s.Lane(id)))
	}
	next := turn
	if t.s.NeedsPerson(job) {
		next++
	}
	for _, id := range job {
		t.afterLane[id] = next
		for _, pattern := range t.scopes.Of[id] {
			t.afterScope[pattern] = max(t.afterScope[pattern], next)
		}
		// A lane that only its files keep from a model is no reason for the document's next lanes to wait.
		lane := t.s.Lane(id)
		onlyItsFiles := len(lane.ManualPaths) > 0 && lane.DeclaredWave == nil
		if onlyItsFiles && len(job) == 1 && !t.scopes.TooComplex {
			t.afterStage = max(t.afterStage, turn)
		} else {
			t.afterStage = max(t.afterStage, next)
		}
	}
	return turn
}

func (t *turnPlacer) earliest(lane *Lane) (turn int) {
	if lane.Stage > t.stage {
		t.stage = lane.Stage
		t.afterLower = t.afterStage
	}
	// A lane that does not say what it needs keeps its place.
	if !lane.StatesNeeds || t.scopes.TooComplex {
		turn = t.afterLower
	}
	for _, need := range t.s.Plan.WaitsFor(lane.ID) {
		turn = max(turn, t.afterLane[need])
	}
	for pattern := range t.scopes.Overlapping(lane.ID) {
		turn = max(turn, t.afterScope[pattern])
	}
	return turn
}
