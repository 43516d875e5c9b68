package gate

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

// Turns splits waves at the lanes that need a person. Each lane is in the first turn that has all it waits for.
// There is always at least one.
func (p *Progress) Turns(waves []plan.Wave) []Turn {
	if !slices.ContainsFunc(waves, func(wave plan.Wave) bool { return p.Manual(wave.Lanes()) }) {
		return []Turn{{Waves: waves}}
	}
	order := newTurnOrder(p, waves)
	var turns []Turn
	for _, wave := range waves {
		jobs := map[int][][]string{}
		for _, job := range wave.Jobs {
			at := order.place(job)
			if at == len(turns) {
				turns = append(turns, Turn{})
			}
			if p.Manual(job) {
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

// Unhindered returns the waves of the last request, less the lanes that need a person or wait for one that does.
func (p *Progress) Unhindered() []plan.Wave { return p.Turns(p.Open())[0].Waves }

// turnOrder places jobs, in the order of their waves. Its maps hold the first turn open to what follows a lane, or shares a scope.
type turnOrder struct {
	p          *Progress
	afterLane  map[string]int
	afterScope map[scope.ID]int
	index      scope.Index
	// tangled is set if the overlaps are too costly to find. Every lane then keeps its place.
	tangled bool
	// stage is the highest so far. afterStage is the first turn open to what follows it, and afterLower the stages below it.
	stage, afterStage, afterLower int
}

func newTurnOrder(p *Progress, waves []plan.Wave) *turnOrder {
	t := &turnOrder{p: p, afterLane: map[string]int{}, afterScope: map[scope.ID]int{}}
	for _, wave := range waves {
		for _, id := range wave.Lanes() {
			t.scopesOf(id)
		}
	}
	t.tangled = t.index.Link() != nil
	return t
}

func (t *turnOrder) scopesOf(id string) (ids []scope.ID) {
	if t.p.Lanes[id].Unscoped() {
		return nil
	}
	for _, pattern := range t.p.Report.Access.Lanes[id] {
		ids = append(ids, t.index.Add(pattern))
	}
	return ids
}

// place returns the job's turn.
func (t *turnOrder) place(job []string) (turn int) {
	for _, id := range job {
		turn = max(turn, t.earliest(t.p.Lanes[id]))
	}
	next := turn
	if t.p.Manual(job) {
		next++
	}
	for _, id := range job {
		t.afterLane[id] = next
		for _, pattern := range t.scopesOf(id) {
			t.afterScope[pattern] = max(t.afterScope[pattern], next)
		}
		// A lane that only its files keep from a model is no reason for the document's next lanes to wait.
		lane := t.p.Lanes[id]
		if len(lane.ManualPaths) > 0 && lane.DeclaredWave == nil && len(job) == 1 && !t.tangled {
			t.afterStage = max(t.afterStage, turn)
		} else {
			t.afterStage = max(t.afterStage, next)
		}
	}
	return turn
}

func (t *turnOrder) earliest(lane *plan.Lane) (turn int) {
	if lane.Stage > t.stage {
		t.stage = lane.Stage
		t.afterLower = t.afterStage
	}
	// A lane that does not say what it needs keeps its place.
	if !lane.StatesNeeds || t.tangled {
		turn = t.afterLower
	}
	for _, need := range t.p.Report.Needs[lane.ID] {
		turn = max(turn, t.afterLane[need])
	}
	if t.tangled {
		return turn
	}
	for _, pattern := range t.scopesOf(lane.ID) {
		turn = max(turn, t.afterScope[pattern])
		for _, other := range t.index.Neighbours(pattern) {
			turn = max(turn, t.afterScope[other])
		}
	}
	return turn
}
