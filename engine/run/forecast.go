package run

import (
	"slices"

	"planlane/engine/plan"
	"planlane/engine/state"
)

// Forecast is what a run of the lanes that have yet to start should take, if none fails.
type Forecast struct {
	// Stages are in the order of the default schedule.
	Stages []Stage
	// Jobs counts the lane jobs, and Lanes the lanes that models will do.
	Jobs, Lanes int
	// Landings counts the orders. The diff of each is reviewed.
	Landings int
}

// Stage is one order, in which a job of several lanes runs them in turn, or else lanes that wait for a person.
type Stage struct {
	plan.Wave
	Manual bool
}

// Expect packs the lanes as the scheduler will: first those that were asked for, then the rest. It leaves out blocked lanes.
func Expect(s *state.State) (forecast Forecast) {
	for _, wanted := range []bool{true, false} {
		waves := s.Waves(func(lane *state.Lane) bool {
			return lane.Wanted == wanted && !slices.Contains([]state.Phase{state.Running, state.Marking, state.Blocked}, lane.Phase)
		})
		for _, turn := range s.Turns(waves) {
			for left := turn.Waves; len(left) > 0; {
				jobs, used := firstWave(s, left)
				forecast.Stages = append(forecast.Stages, Stage{Wave: plan.Wave{Jobs: jobs}})
				forecast.Jobs += len(jobs)
				forecast.Lanes += len(slices.Concat(jobs...))
				forecast.Landings++
				left = left[used:]
			}
			if len(turn.Manual) > 0 {
				forecast.Stages = append(forecast.Stages, Stage{plan.Wave{Jobs: turn.Manual}, true})
			}
		}
	}
	if s.Eager() {
		forecast.Landings = forecast.Jobs
	}
	return forecast
}
