package summary

import (
	"fmt"
	"slices"
	"time"

	"planlane/engine/escape"
	"planlane/engine/ledger"
	"planlane/engine/state"
	"planlane/engine/wording"
)

// RoundName tells the reviews of one diff apart.
func RoundName(wave int, round ledger.Round) string {
	if round.Number == 0 {
		return state.ReviewName(wave, round)
	}
	return fmt.Sprintf("%s, after fix %d", state.ReviewName(wave, round), round.Number)
}

// timelineLines gives the date only where it changes.
func timelineLines(orders []*ledger.Order) []string {
	day := ""
	return wording.Each(orders, func(order *ledger.Order) string {
		at := order.CreatedAt.UTC()
		when := at.Format("15:04")
		if at.Format(time.DateOnly) != day {
			day = at.Format(time.DateOnly)
			when = at.Format("2006-01-02 15:04 MST")
		}
		took := " after " + wording.Span(max(order.EndedAt.Sub(order.CreatedAt), 0))
		if order.IsReview() && len(order.Dispatches) == 0 && order.RunID != 0 {
			// It was done ahead, and its time is part of the order's before it.
			took = ""
		}
		return fmt.Sprintf("- %s — %s: %s%s", when, OrderName(order), OrderOutcome(order), took)
	})
}

// OrderName says what an order was for.
func OrderName(order *ledger.Order) string {
	switch order.Kind() {
	case ledger.KindPlanning:
		return "planning"
	case ledger.KindPlanReview:
		return "the review of the plan"
	case ledger.KindDiffReview:
		return RoundName(order.WaveNumber(), *order.Round())
	case ledger.KindWave:
		return fmt.Sprintf("wave %d (%s)", order.WaveNumber(), escape.Phrase(wording.List(order.LaneIDs())))
	case ledger.KindVerification:
		return "verification"
	case ledger.KindSummary:
		return "the summary"
	case ledger.KindMarkDone:
		return "ticks for work done by hand (" + escape.Phrase(wording.List(order.MarksDone())) + ")"
	}
	if order.Fix().Requested {
		return "a fix that a maintainer asked for"
	}
	if order.Round() == nil {
		return "a fix for verification"
	}
	return fmt.Sprintf("fix %d for %s", order.Round().Number, state.ReviewName(order.WaveNumber(), *order.Round()))
}

// OrderOutcome says what came of an order that has ended.
func OrderOutcome(order *ledger.Order) string {
	switch {
	case order.HasCause(ledger.Collided):
		return "met other work in a file"
	case order.HasCause(ledger.TooEarly):
		return "started too early"
	case order.GoesOn():
		return "kept, to be verified again"
	case order.Outcome != ledger.Passed:
		return string(order.Outcome)
	case order.Landing != "":
		return "landed as " + wording.Short(order.Landing)
	case len(order.Answers) > 0:
		findings := state.MergeFindings(order.Answers)
		all := len(findings)
		if all == 0 {
			return "no findings"
		}
		if serious := len(slices.DeleteFunc(findings, func(x state.Finding) bool { return !x.Serious() })); serious > 0 {
			return fmt.Sprintf("%s (%d serious)", wording.Count(all, "finding"), serious)
		}
		return wording.Count(all, "minor finding")
	}
	return "passed"
}
