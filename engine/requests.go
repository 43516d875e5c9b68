package engine

import (
	"slices"
	"strings"

	"planlane/engine/command"
	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/run"
	"planlane/engine/wording"
)

// request takes a wave, run or verify command.
func (p *pass) request(entry *ledger.Command, event command.Event) {
	check := gate.Runnable
	if entry.Verb == command.Verify {
		check = gate.Landable
	}
	switch v, order := check(p.facts), p.waveAtWork(event); {
	case !v.OK():
		refuse(entry, "%s %s", v.Reason, v.Next)
	case order != nil && entry.Verb != command.Run:
		// A second press must not be taken for a wish to run the wave after.
		refuse(entry, "Wave %d is already running. Ask again once it has ended.", order.WaveNumber())
	case len(entry.Names) > 0:
		p.runNamed(entry)
	}
}

// waveAtWork returns a lanes order that was running when the event came, or nil.
func (p *pass) waveAtWork(event command.Event) *ledger.Order {
	return p.Record.LastOrder(func(order *ledger.Order) bool {
		owner := p.snapshot.Runs[order.ID]
		return order.Open() && order.Kind() == ledger.KindWave && run.Overtaken(p.facts, order) == "" &&
			(!owner.ended() || event.At.Before(owner.EndedAt))
	})
}

// runNamed accepts lanes only with all that they cannot land without.
func (p *pass) runNamed(entry *ledger.Command) {
	progress := p.progress(entry)
	for i := 0; i < len(entry.Names) && entry.Effect == ledger.Accepted; i++ {
		entry.Names[i] = findLane(entry, progress, entry.Names[i])
	}
	if entry.Effect != ledger.Accepted {
		return
	}
	needed := map[string]bool{}
	for _, id := range entry.Names {
		needed[id] = true
	}
	var missing []string
	for grew := true; grew; {
		before := len(missing)
		for _, wave := range slices.Backward(progress.Report.Waves) {
			for _, job := range wave.Jobs {
				if !slices.ContainsFunc(job, func(id string) bool { return needed[id] }) {
					continue
				}
				for _, id := range progress.Companions(job) {
					if progress.ToDo(id) && !needed[id] {
						needed[id], missing = true, append(missing, id)
					}
				}
			}
		}
		grew = len(missing) > before
	}
	if len(missing) > 0 {
		slices.Reverse(missing)
		refuse(entry, "Those cannot land and be verified without lane %s. Name it too, or skip it.", wording.List(missing))
		entry.Retry = command.Run.With(command.Quote(slices.Concat(missing, entry.Names)...))
	}
}

// progress refuses the command, and returns nil, unless there is a plan that it can speak of.
func (p *pass) progress(entry *ledger.Command) *gate.Progress {
	if v := gate.Chosen(p.facts); !v.OK() {
		refuse(entry, "%s %s", v.Reason, v.Next)
		entry.Retry = v.Command
		return nil
	}
	return gate.NewProgress(p.facts)
}

// findLane returns the lane's id as the plan spells it, or refuses the command.
func findLane(entry *ledger.Command, progress *gate.Progress, name string) string {
	if progress.Lanes[name] != nil {
		return name
	}
	var ids []string
	for _, lane := range progress.Report.Plan.Lanes {
		if ids = append(ids, lane.ID); strings.EqualFold(lane.ID, name) {
			return lane.ID
		}
	}
	refuse(entry, "%s is not one of the plan's lanes: %s.", name, wording.List(ids))
	return name
}
