package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/plan"
)

// laneState is a lane's part in the latest order that concerns the head.
type laneState struct {
	order *ledger.Order
	ledger.LaneRecord
}

// laneStates covers the lanes that ran or were verified on the head, or landed as it. Lanes that
// landed earlier keep their checks on their own commits until the last wave verifies them again.
func (p Pull) laneStates() map[string]laneState {
	states := map[string]laneState{}
	for i := range p.Record.Orders {
		order := &p.Record.Orders[i]
		if order.Head() != p.Pull.Head || order.Digest != p.Record.Current().Digest {
			continue
		}
		ids := slices.Concat(order.Jobs...)
		if order.Kind == ledger.KindVerify {
			ids = order.Verify
		}
		for _, id := range ids {
			states[id] = laneState{order: order}
		}
		for _, lane := range order.Lanes {
			if states[lane.ID].order == order || lane.Problem != "" || order.Outcome == ledger.Passed {
				states[lane.ID] = laneState{order, lane}
			}
		}
	}
	return states
}

// outcome gives a check's conclusion, which is empty while the lane runs, and says it in words.
func (s laneState) outcome(proof plan.Proof) (conclusion, words string) {
	switch order := s.order; {
	case s.Problem != "":
		return "failure", "Failed: " + s.Problem
	case order.Outcome == ledger.Cancelled:
		return "cancelled", "Cancelled. " + order.Reason
	case order.Outcome == ledger.Failed && s.ID == "":
		return "failure", order.Reason
	case order.Outcome == ledger.Failed && order.Kind == ledger.KindLanes:
		return "neutral", fmt.Sprintf("Its own work passed, but wave %d did not land", order.Wave)
	case s.Verified:
		return "success", "Done and verified"
	case s.ID != "":
		return "neutral", "Done, and verified once lane " + proof.After + " is"
	case order.Kind == ledger.KindVerify:
		return "", "Being verified"
	}
	return "", fmt.Sprintf("Running in wave %d", s.order.Wave)
}

func (p Pull) laneChecks() []*Check {
	report := p.Plan()
	if report == nil {
		return nil
	}
	var all []*Check
	states := p.laneStates()
	for _, lane := range report.Plan.Lanes {
		if state, shown := states[lane.ID]; shown {
			all = append(all, p.laneCheck(lane, report.Proofs[lane.ID], state))
			delete(states, lane.ID)
		}
	}
	return all
}

func (p Pull) laneCheck(lane plan.Lane, proof plan.Proof, state laneState) *Check {
	check := &Check{Name: label(lanePrefix+lane.ID, maxTitle)}
	check.Conclusion, check.Title = state.outcome(proof)
	var summary page
	step := gate.Verdict{Reason: strings.TrimSuffix(check.Title, ".") + "."}
	if check.Conclusion == "failure" {
		step = gate.NewProgress(&p.Facts).Recovery(state.order, state.order.Lane(lane.ID), step.Reason)
		check.Buttons = []Button{runAll}
	}
	summary.block(nextStep(step))
	summary.block(phrase(cmp.Or(lane.Title, lane.Acceptance)))
	commands := proof.Commands
	if state.Command != "" {
		commands = []string{state.Command}
	}
	for _, script := range commands {
		summary.block(Fence(script, "sh"))
	}
	if state.Output != "" {
		summary.block(Fence(state.Output, "text"))
	}
	if u := state.Usage; u.Observed != "" {
		summary.block(fmt.Sprintf("Written by %s, in %s with %d tokens in and %d out.", Code(u.Observed), gate.Count(u.Requests, "request"), u.InputTokens, u.OutputTokens))
	}
	check.Summary = summary.String()
	return check
}
