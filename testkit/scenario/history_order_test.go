package scenario

import (
	"slices"
	"strings"

	"planlane/engine/ledger"
)

// This file plays what is special to plans that do not state their order.

const (
	lacksWork  = "it lacks earlier work"
	lanesClash = "two lanes clash"
)

// guessNeeds is one reviewer's answer. It is right, misses needs, adds some, leaves lanes out, or is not given.
func (h *history) guessNeeds() map[string][]string {
	lanes := h.oracle.lanes
	if !lanes.unordered() || h.happens(5, "a reviewer gives no needs") {
		return nil
	}
	answer := map[string][]string{}
	for i, lane := range lanes {
		if !lane.silent || h.happens(4, "a reviewer leaves a lane out") {
			continue
		}
		answer[lane.id] = []string{}
		if lane.uses != "" && !h.careless {
			answer[lane.id] = append(answer[lane.id], lane.uses)
		}
		if i > 0 && h.happens(6, "a reviewer adds a need") {
			answer[lane.id] = append(answer[lane.id], pick(h.random, lanes[:i]...).id)
		}
	}
	return answer
}

// missesWork reports whether the lane is run without the one that it uses. One that people have left out is done without.
func (h *history) missesWork(order *ledger.Order, job []string, id string) bool {
	o := h.oracle
	if id == ledger.FixLane || o.leftLanesOut() {
		return false
	}
	return slices.Contains(o.stillToLand(order, job, id), o.lanes.lane(id).uses)
}

// clashes reports whether the lane's command fails because it and its rival last wrote their files without sight of each other.
func (o *oracle) clashes(tree simTree, id string) bool {
	lane := o.lanes.lane(id)
	if lane.clashes == "" {
		return false
	}
	wroteBlind := func(writer, other simLane) bool {
		lines := slices.Collect(strings.Lines(tree[writer.file]))
		if len(lines) == 0 {
			return false
		}
		work := o.works[lines[len(lines)-1]]
		return work.lane == writer.id && !strings.Contains(work.saw, "lane "+other.id)
	}
	rival := o.lanes.lane(lane.clashes)
	return wroteBlind(lane, rival) && wroteBlind(rival, lane)
}
