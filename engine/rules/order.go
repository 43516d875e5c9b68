package rules

import (
	"fmt"
	"slices"

	"planlane/engine/plan"
	"planlane/engine/plan/schedule"
)

// maxIDBytes keeps findings, which can each repeat one id, in proportion to the plan.
const maxIDBytes = 200

func longID(p *plan.Plan) (plan.Finding, bool) {
	for _, lane := range p.Lanes {
		if len(lane.ID) > maxIDBytes {
			return plan.Finding{
				Rule: "syntax", Severity: plan.Error, Path: lane.Source, Line: lane.Line,
				Message: fmt.Sprintf("the id that starts %.40q is longer than %d bytes", lane.ID, maxIDBytes),
				Next:    "shorten it",
			}, true
		}
	}
	return plan.Finding{}, false
}

func (s *subject) duplicateID() {
	for i, lane := range s.Lanes {
		if first := s.ByID[lane.ID]; first != i {
			s.add(i, fault, plan.Finding{
				Rule:    "duplicate-id",
				Message: fmt.Sprintf("the id %s is already used at %s:%d", lane.ID, s.Lanes[first].Source, s.Lanes[first].Line),
				Next:    "give each lane an id of its own",
			})
		}
	}
}

func (s *subject) unknownDependency() {
	known := make([]string, len(s.Lanes))
	for i := range s.Lanes {
		known[i] = s.Lanes[i].ID
	}
	for i, lane := range s.Lanes {
		unknown := slices.DeleteFunc(slices.Clone(schedule.Internal(&lane)), func(id string) bool {
			_, found := s.ByID[id]
			return found
		})
		if len(unknown) > 0 {
			s.add(i, fault, plan.Finding{
				Rule: "unknown-dependency", Line: lane.DependsLine,
				Message: fmt.Sprintf("lane %s depends on %s, which this plan does not have", lane.ID, brief(unknown, ", ")),
				Next:    "remove the dependency, or name one of " + brief(known, ", "),
			})
		}
	}
}

func (s *subject) cycle() {
	for _, cycle := range s.Cycles() {
		ids := s.IDs(cycle)
		finding := plan.Finding{
			Rule: "cycle", Lanes: ids, Line: s.Lanes[cycle[0]].DependsLine,
			Message: fmt.Sprintf("lane %s depends on itself", ids[0]),
			Next:    "remove the dependency",
		}
		if len(ids) > 1 {
			finding.Message = fmt.Sprintf("lanes wait for each other in a cycle: %s → %s", brief(ids, " → "), ids[0])
			finding.Next = "remove one of these dependencies, or merge the lanes"
		}
		s.add(cycle[0], fault, finding)
	}
}

func (s *subject) dependsOnLaterWave() {
	s.layerOrder(fault, func(lane, need *plan.Lane) bool { return need.Stage > lane.Stage })
}

func (s *subject) dependsOnSameWave() {
	s.layerOrder(s.inStrict(warning), func(lane, need *plan.Lane) bool { return need.Stage == lane.Stage })
}

// layerOrder reports each lane's first stated dependency that is misplaced.
func (s *subject) layerOrder(w weight, misplaced func(lane, need *plan.Lane) bool) {
	for i := range s.Lanes {
		lane := &s.Lanes[i]
		if lane.DeclaredWave == nil {
			continue
		}
		at := slices.IndexFunc(s.Needs[i], func(j int) bool {
			need := &s.Lanes[j]
			asked := len(lane.Together)+len(need.Together) > 0 && s.SameJob(i, j)
			return j != i && need.DeclaredWave != nil && misplaced(lane, need) && !asked
		})
		if at < 0 {
			continue
		}
		need := &s.Lanes[s.Needs[i][at]]
		finding := plan.Finding{
			Rule: "layer-order", Lanes: []string{lane.ID, need.ID}, Line: lane.DependsLine,
			Message: fmt.Sprintf("lane %s in %s %d depends on lane %s in %[2]s %[5]d", lane.ID, s.waveWord(), *lane.DeclaredWave, need.ID, *need.DeclaredWave),
			Next:    fmt.Sprintf("move lane %s to a %s after %d, or remove the dependency", lane.ID, s.waveWord(), *need.DeclaredWave),
		}
		if w == warning {
			finding.Message += ", so they run one after the other"
		}
		s.add(i, w, finding)
	}
}

func (s *subject) maxLayers() {
	limit := s.cfg.MaxLayers
	declared := s.declaredWaves()
	if limit == 0 || len(declared) <= limit {
		return
	}
	first := slices.IndexFunc(s.Lanes, func(lane plan.Lane) bool {
		return lane.DeclaredWave != nil && *lane.DeclaredWave == declared[limit]
	})
	s.add(first, fault, plan.Finding{
		Rule:    "max-layers",
		Message: fmt.Sprintf("the plan has %d %ss, and max_layers is %d", len(declared), s.waveWord(), limit),
		Next:    fmt.Sprintf("merge %ss, split the plan in two, or raise max_layers in the config", s.waveWord()),
	})
}

// declaredWaves returns the wave numbers that have lanes, in order.
func (s *subject) declaredWaves() []int {
	var numbers []int
	for i := range s.Lanes {
		if wave := s.Lanes[i].DeclaredWave; wave != nil {
			numbers = append(numbers, *wave)
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}
