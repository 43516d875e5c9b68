package summary

import (
	"planlane/engine/ledger"
	"planlane/engine/state"
)

// Work is what people should know of the work that has landed, beyond what the plan says.
type Work struct {
	// Proofs lists the lanes by what their own commands show.
	Proofs map[ledger.Proof][]string
	// Records are those of the lanes and fixes that landed, oldest first. A fix's has no ID.
	Records []ledger.LaneRecord
	// Replaced are the commands that run in place of the plan's.
	Replaced []state.Replacement
}

// WorkOf gathers the chosen plan's landed work.
func WorkOf(s *state.State) Work {
	work := Work{Proofs: map[ledger.Proof][]string{}, Replaced: s.Replacements()}
	proofs := map[string]ledger.Proof{}
	for _, order := range s.Ended {
		if order.Outcome != ledger.Passed {
			continue
		}
		for _, lane := range order.Lanes {
			switch {
			case order.Kind() == ledger.KindFix && lane.ID == ledger.FixLane:
				lane.ID = ""
				work.Records = append(work.Records, lane)
			case order.Kind() == ledger.KindWave && order.HasLane(lane.ID):
				proofs[lane.ID] = lane.Proof
				work.Records = append(work.Records, lane)
			}
		}
	}
	for _, lane := range s.Lanes {
		if proof := proofs[lane.ID]; proof != "" {
			work.Proofs[proof] = append(work.Proofs[proof], lane.ID)
		}
	}
	return work
}
