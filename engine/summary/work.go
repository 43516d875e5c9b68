package summary

import (
	"slices"

	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/run"
)

// Work is what people should know of the work that has landed, beyond what the plan says.
type Work struct {
	// Proofs lists the lanes by what their own commands show.
	Proofs map[ledger.Proof][]string
	// Records are those of the lanes and fixes that landed, oldest first. A fix's has no ID.
	Records []ledger.LaneRecord
	// Replaced are the commands that run in place of the plan's.
	Replaced []run.Replaced
}

// WorkOf gathers the chosen plan's landed work.
func WorkOf(f *gate.Facts) Work {
	work := Work{Proofs: map[ledger.Proof][]string{}, Replaced: run.Replacements(f)}
	proofs := map[string]ledger.Proof{}
	for _, order := range gate.EndedOrders(f) {
		if order.Outcome != ledger.Passed {
			continue
		}
		for _, lane := range order.Lanes {
			switch {
			case order.Kind() == ledger.KindFix && lane.ID == ledger.FixLane:
				lane.ID = ""
				work.Records = append(work.Records, lane)
			case order.Kind() == ledger.KindWave && slices.ContainsFunc(order.Jobs(), func(job []string) bool { return slices.Contains(job, lane.ID) }):
				proofs[lane.ID] = lane.Proof
				work.Records = append(work.Records, lane)
			}
		}
	}
	for _, lane := range f.Plan().Plan.Lanes {
		if proof := proofs[lane.ID]; proof != "" {
			work.Proofs[proof] = append(work.Proofs[proof], lane.ID)
		}
	}
	return work
}
