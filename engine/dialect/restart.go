package dialect

import (
	"slices"
	"strconv"

	"planlane/engine/dialect/internal/prose"
)

// numbering follows the ids of a plan that may count from the start again in each phase.
type numbering struct {
	// restarts counts how often it has done so.
	restarts int
	// seen holds the ids since the last restart, and first the first of them.
	seen  map[string]bool
	first string
	// end is the index of the block after the last lane.
	end int
}

// next returns the id of a lane: its own, or 2/1 for task 1 of the second count.
// Any other repeat is a mistake, and is left for the duplicate-id rule.
func (n *numbering) next(c candidate) string {
	isFirst := c.id == n.first || looseID(c.id) == "1"
	if n.seen[c.id] && c.start > n.end && isFirst {
		n.restarts++
		n.seen = nil
	}
	if n.seen == nil {
		n.seen = map[string]bool{}
		n.first = c.id
	}
	n.seen[c.id] = true
	n.end = c.end
	return qualify(n.restarts, c.id)
}

func qualify(restarts int, id string) string {
	if restarts == 0 || id == "" {
		return id
	}
	return strconv.Itoa(restarts+1) + "/" + id
}

// localize points a lane's references at the lanes of its own count. One that
// names none of those is about an earlier phase.
func (r *reading) localize(lane *draft) {
	for _, references := range [][]prose.Reference{lane.needs, lane.blocks, lane.together, lane.greenAfter, lane.mentioned, lane.hinted, lane.parallelWith} {
		for i := range references {
			reference := &references[i]
			reference.First = qualify(lane.restarts, reference.First)
			reference.Last = qualify(lane.restarts, reference.Last)
			lanes, unknown := r.resolve(*reference)
			reference.Foreign = len(unknown) > 0 || slices.Equal(lanes, []*draft{lane})
		}
	}
}
