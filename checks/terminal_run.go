package checks

import (
	"iter"

	"planlane/engine/plan"
	"planlane/engine/run"
	"planlane/engine/state"
)

// A run on a terminal names its stages and describes its lanes as the comment does.

// Stages yields the lanes at work and those to come, in groups, each with its title.
func Stages(s *state.State) iter.Seq2[string, plan.Wave] {
	return func(yield func(string, plan.Wave) bool) {
		for _, stage := range (Pull{State: s}).stages(run.Expect(s)) {
			if !yield(stage.title, stage.Wave) {
				return
			}
		}
	}
}

// LaneWords says where a lane stands in plain words, which may hold users' and models' text. It is "" for one that has yet to start.
func LaneWords(s *state.State, lane *state.Lane) string {
	_, words := Pull{State: s}.describe(lane)
	return words
}
