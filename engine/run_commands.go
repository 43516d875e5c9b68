package engine

import (
	"slices"

	"planlane/engine/command"
	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/run"
	"planlane/engine/state"
	"planlane/engine/wording"
)

// request takes a wave, run or verify command.
func (p *pass) request(entry *ledger.Command, event command.Event) {
	needs := gate.Runnable
	if entry.Verb == command.Verify {
		needs = gate.Landable
	}
	if !passes(entry, needs(p.state())) {
		return
	}
	if wave := p.waveAtWork(event); wave != nil && entry.Verb != command.Run {
		// A second press must not be taken for a wish to run the wave after.
		refuse(entry, "Wave %d is already running. Ask again once it has ended.", wave.WaveNumber())
	} else if len(entry.Names) > 0 {
		runNamed(p.state(), entry)
	}
}

// waveAtWork returns the last wave that was running when the event came, or nil.
func (p *pass) waveAtWork(event command.Event) *ledger.Order {
	for _, order := range slices.Backward(p.state().Open) {
		owner := p.snapshot.Runs[order.ID]
		wasRunning := !owner.ended() || event.At.Before(owner.EndedAt)
		if order.Is(ledger.KindWave) && wasRunning && run.CancelReason(p.state(), order) == "" {
			return order
		}
	}
	return nil
}

// runNamed accepts lanes only with all that they cannot land without.
func runNamed(s *state.State, entry *ledger.Command) {
	if !passes(entry, gate.Chosen(s)) {
		return
	}
	for i, name := range entry.Names {
		lane := findLane(s, entry, name)
		if lane == nil {
			return
		}
		entry.Names[i] = lane.ID
	}
	if missing := missingCompanions(s, entry.Names); len(missing) > 0 {
		refuse(entry, "Those cannot land and be verified without %s. Name or skip what is missing.", wording.Lanes(missing))
		entry.Retry = command.Run.With(command.Quote(slices.Concat(missing, entry.Names)...))
	}
}

// missingCompanions returns the lanes to do that the named ones need, however far removed, and that are not named.
func missingCompanions(s *state.State, named []string) (missing []string) {
	needed := map[string]bool{}
	for _, id := range named {
		needed[id] = true
	}
	for grew := true; grew; {
		before := len(missing)
		for _, wave := range slices.Backward(s.Plan.Waves) {
			for _, job := range wave.Jobs {
				if !slices.ContainsFunc(job, func(id string) bool { return needed[id] }) {
					continue
				}
				for _, id := range s.Companions(job) {
					if s.Lane(id).ToDo() && !needed[id] {
						needed[id] = true
						missing = append(missing, id)
					}
				}
			}
		}
		grew = len(missing) > before
	}
	slices.Reverse(missing)
	return missing
}
