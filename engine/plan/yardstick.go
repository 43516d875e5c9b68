package plan

import (
	"cmp"
	"slices"
	"strings"
)

// Yardsticks returns what the final review grades: the plan's criteria or,
// where it states none, the acceptance or else the title of each of these lanes.
func (p *Plan) Yardsticks(lanes []string) []string {
	if len(p.Criteria) > 0 {
		return p.Criteria
	}
	lanes = slices.Sorted(slices.Values(lanes))
	var criteria []string
	for _, lane := range p.Lanes {
		if _, found := slices.BinarySearch(lanes, lane.ID); found {
			criteria = append(criteria, "Lane "+lane.ID+": "+cmp.Or(strings.TrimSpace(lane.Acceptance), lane.Title))
		}
	}
	return criteria
}
