package summary

import (
	"maps"
	"slices"
	"time"

	"planlane/engine/ledger"
	"planlane/engine/state"
)

// Spend is what all of the pull request's orders used, whether their work landed or not.
type Spend struct {
	// Models holds each model's total, in the order of their keys.
	Models []ledger.Usage
	Total  ledger.Usage
	// Unpriced are the models of whose tokens some or all had no price.
	Unpriced []string
	// Unaccounted counts the model runs that left no account, and so are in no total.
	Unaccounted int
	// Estimate is what those are charged.
	Estimate ledger.Usage
}

func spend(all state.Spend) Spend {
	s := Spend{Unaccounted: all.Lost, Estimate: all.Estimate}
	totals := map[string]ledger.Usage{}
	unpriced := map[string]bool{}
	for _, usage := range all.Metered {
		if usage.Tokens() == 0 && usage.USD == 0 {
			continue
		}
		total := totals[usage.Model]
		total.Model = usage.Model
		total.Add(usage)
		totals[usage.Model] = total
		s.Total.Add(usage)
		if usage.USD == 0 {
			unpriced[usage.Model] = true
		}
	}
	for _, model := range slices.Sorted(maps.Keys(totals)) {
		s.Models = append(s.Models, totals[model])
	}
	s.Unpriced = slices.Sorted(maps.Keys(unpriced))
	return s
}

// timeline leaves out the summary's own landing, so that it reads the same before and after.
func timeline(s *state.State) []*ledger.Order {
	return slices.DeleteFunc(slices.Clone(s.Ended), func(o *ledger.Order) bool { return o.Is(ledger.KindSummary) })
}

// Time compares the lanes as they ran with one lane at a time. Reviews and fixes are in neither figure.
type Time struct {
	// Serial adds up the time that each try at a lane took in its job.
	Serial time.Duration
	// Elapsed is how long at least one wave was under way. Unlike Serial it
	// includes queues, set-up and verification, so Saved errs on the low side.
	Elapsed time.Duration
}

// Saved is zero if the waves took as long as the lanes' own work, or longer.
func (t Time) Saved() time.Duration { return max(t.Serial-t.Elapsed, 0) }

func laneTime(s *state.State) (t Time) {
	var countedTo time.Time
	for _, order := range s.Ended {
		if order.Kind() != ledger.KindWave {
			continue
		}
		for _, lane := range order.Lanes {
			t.Serial += time.Duration(lane.Seconds) * time.Second
		}
		if order.CreatedAt.After(countedTo) {
			countedTo = order.CreatedAt
		}
		if order.EndedAt.After(countedTo) {
			t.Elapsed += order.EndedAt.Sub(countedTo)
			countedTo = order.EndedAt
		}
	}
	return t
}
