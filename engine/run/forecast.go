package run

import (
	"slices"

	"planlane/catalog/config"
	"planlane/engine/gate"
	"planlane/engine/plan"
)

// Forecast is what a run of the lanes that have yet to start should take, if none fails.
type Forecast struct {
	// Stages are in the order of the default schedule.
	Stages []Stage
	// Jobs counts the lane jobs, and Lanes the lanes that models will do.
	Jobs, Lanes int
	// Landings counts the orders. Each is a workflow run, and the review of its diff is another.
	Landings int
}

// Stage is one order, in which a job of several lanes runs them in turn, or else lanes that wait for a person.
type Stage struct {
	plan.Wave
	Manual bool
}

// Expect packs the lanes as the scheduler will: first those that were asked for, then the rest. It leaves out blocked lanes.
func Expect(f *gate.Facts, p *gate.Progress) (forecast Forecast) {
	for _, wanted := range []bool{true, false} {
		waves := p.Left(func(id string) bool {
			return p.Wanted(id) == wanted && p.Running[id] == nil && p.Blocked[id] == "" && p.ByHand[id] == nil
		})
		for _, turn := range p.Turns(waves) {
			for left := turn.Waves; len(left) > 0; {
				jobs, used := nextWave(p, left, packing(f, p))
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
	if f.Config.Schedule == config.ScheduleEager {
		forecast.Landings = forecast.Jobs
	}
	return forecast
}

// KeptOf returns the first lanes of a job that failed to land which its next try would not run again.
func KeptOf(f *gate.Facts, p *gate.Progress, job []string) []string {
	if kept, found := (&scheduler{Progress: p, f: f}).kept(job); found {
		return job[:kept.Lanes]
	}
	return nil
}
