package run

import (
	"slices"

	"planlane/catalog/config"
	"planlane/engine/gate"
	"planlane/engine/plan"
)

// Forecast is what a run of the lanes that are left should take.
type Forecast struct {
	// Waves are the orders under the default schedule. A job of several lanes runs them in order.
	Waves []plan.Wave
	// Jobs counts the lane jobs, and Lanes the lanes that models will do.
	Jobs, Lanes int
	// Reviews counts the reviews of diffs, if no fix is needed.
	Reviews int
}

// Expect forecasts the rest of the plan, with the lanes that are at work now.
func Expect(f *gate.Facts) Forecast {
	p := gate.NewProgress(f)
	var forecast Forecast
	for waves := p.Left(gate.Any); len(waves) > 0; {
		jobs, used := nextWave(p, waves, packing(f))
		wave := waves[0]
		if used > 1 {
			wave = plan.Wave{Jobs: jobs}
		}
		forecast.Waves, waves = append(forecast.Waves, wave), waves[used:]
		forecast.Jobs, forecast.Lanes = forecast.Jobs+len(jobs), forecast.Lanes+len(slices.Concat(jobs...))
		if f.Config.Schedule == config.ScheduleEager {
			forecast.Reviews += len(jobs)
		} else {
			forecast.Reviews += min(len(jobs), 1)
		}
	}
	return forecast
}
