package summary

import (
	"maps"
	"slices"
	"time"

	"planlane/engine/gate"
	"planlane/engine/ledger"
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

func spend(record *ledger.Record) (s Spend) {
	totals, unpriced := map[string]ledger.Usage{}, map[string]bool{}
	add := func(usage ledger.Usage) {
		if usage.Tokens() == 0 && usage.USD == 0 {
			return
		}
		total := totals[usage.Model]
		total.Model = usage.Model
		total.Add(usage)
		s.Total.Add(usage)
		if totals[usage.Model] = total; usage.USD == 0 {
			unpriced[usage.Model] = true
		}
	}
	for _, order := range record.Orders {
		bill := record.BillOf(&order)
		s.Unaccounted += bill.Lost
		s.Estimate.Add(bill.Estimate)
		for _, usage := range bill.Metered {
			add(usage)
		}
		for _, lane := range order.Lanes {
			add(lane.Usage)
		}
		for _, answer := range order.Answers {
			add(answer.Usage)
		}
	}
	for _, model := range slices.Sorted(maps.Keys(totals)) {
		s.Models = append(s.Models, totals[model])
	}
	s.Unpriced = slices.Sorted(maps.Keys(unpriced))
	return s
}

// Event is an order on the timeline.
type Event struct {
	*ledger.Order
	Took time.Duration
}

func timeline(f *gate.Facts) (events []Event) {
	for _, order := range gate.EndedOrders(f) {
		// The summary reads the same before and after its own landing.
		if !order.Is(ledger.KindSummary) {
			events = append(events, Event{order, max(order.EndedAt.Sub(order.CreatedAt), 0)})
		}
	}
	return events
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

func laneTime(f *gate.Facts) (t Time) {
	var countedTo time.Time
	for _, order := range gate.EndedOrders(f) {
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
			t.Elapsed, countedTo = t.Elapsed+order.EndedAt.Sub(countedTo), order.EndedAt
		}
	}
	return t
}
