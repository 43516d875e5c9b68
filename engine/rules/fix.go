package rules

import (
	"errors"
	"fmt"
	"slices"

	"planlane/catalog/config"
	"planlane/engine/dialect"
	"planlane/engine/plan"
)

// Repair is an edit of a plan that leaves no lanes colliding.
type Repair struct {
	// Files holds the new content of each file that changes.
	Files map[string][]byte
	// Steps says what changes, one lane to a line.
	Steps []string
	// Status is the plan's once it is repaired.
	Status plan.Status
}

// Fix moves colliding lanes to a later layer or wave, or drops a false [P]. It
// returns nil when the plan declares no parallelism that is false, and an
// error, with the cause and what to do, when there is no safe repair.
func Fix(tree *plan.Tree, report *plan.Report, cfg *config.Config) (*Repair, error) {
	p := report.Plan
	if !hasFalseParallelism(report) {
		return nil, nil
	}
	// A repair reads and checks the plan several times.
	if p.Large {
		return nil, errors.New("it is too large, with any plans checked beside it, so name it alone or separate the lanes by hand")
	}
	if p.NativeArtifact != "" {
		return nil, fmt.Errorf("it is derived from %s, so separate the lanes there and derive it again", p.NativeArtifact)
	}
	s := newSubject(tree, p, cfg)
	edit := s.moveToLaterWaves
	if p.Traits.ParallelMark != "" {
		edit = s.dropParallelMarks
	}
	repair, err := edit(tree)
	if err != nil {
		return nil, err
	}

	// The repair counts only if the edited text bears it out.
	after := Check(tree.With(repair.Files), p.Path, cfg)
	if hasFalseParallelism(after) {
		return nil, errors.New("lanes would still overlap after the edit, so separate them by hand")
	}
	if added := newError(report, after); added != nil {
		return nil, fmt.Errorf("the edit would cause another error (%s), so separate the lanes by hand", added.Message)
	}
	repair.Status = after.Status
	return repair, nil
}

func hasFalseParallelism(report *plan.Report) bool {
	lanes := report.Plan.LanesByID()
	return slices.ContainsFunc(report.Findings, func(f plan.Finding) bool {
		if f.Rule != "overlap" || len(f.Lanes) < 2 {
			return false
		}
		return report.Plan.Traits.ParallelMark != "" || inOneDeclaredWave(lanes[f.Lanes[0]], lanes[f.Lanes[1]])
	})
}

// newError returns an error of a rule that the plan did not break before.
func newError(before, after *plan.Report) *plan.Finding {
	broken := map[string]bool{}
	for _, f := range before.Findings {
		broken[f.Rule] = broken[f.Rule] || f.Severity == plan.Error
	}
	for i, f := range after.Findings {
		if f.Severity == plan.Error && !broken[f.Rule] {
			return &after.Findings[i]
		}
	}
	return nil
}

func (s *subject) dropParallelMarks(tree *plan.Tree) (*Repair, error) {
	repair := &Repair{}
	delayed := map[string]int{}
	for _, id := range s.IDs(s.Displaced(s.writes)) {
		delayed[id] = 0
		repair.Steps = append(repair.Steps, "drop "+s.plan.Traits.ParallelMark+" from lane "+id)
	}
	var err error
	repair.Files, err = dialect.Delay(tree, s.plan, delayed)
	return repair, err
}

func (s *subject) moveToLaterWaves(tree *plan.Tree) (*Repair, error) {
	numbers := s.declaredWaves()
	from := slices.Repeat([]int{-1}, len(s.Lanes))
	for i := range s.Lanes {
		if wave := s.Lanes[i].DeclaredWave; wave != nil {
			from[i], _ = slices.BinarySearch(numbers, *wave)
		}
	}
	to := s.Relayer(s.writes, from)
	needed := slices.Max(to) + 1
	if limit := s.cfg.MaxLayers; limit > 0 && needed > max(limit, len(numbers)) {
		return nil, fmt.Errorf("it would need %d %ss and max_layers is %d, so merge the lanes that overlap or split the plan", needed, s.waveWord(), limit)
	}
	for len(numbers) < needed {
		numbers = append(numbers, numbers[len(numbers)-1]+1)
	}

	repair := &Repair{}
	moves := map[string]int{}
	for i, lane := range s.Lanes {
		if to[i] != from[i] {
			moves[lane.ID] = numbers[to[i]]
			repair.Steps = append(repair.Steps, fmt.Sprintf("move lane %s from %s %d to %[2]s %[4]d", lane.ID, s.waveWord(), *lane.DeclaredWave, numbers[to[i]]))
		}
	}
	var err error
	repair.Files, err = dialect.Delay(tree, s.plan, moves)
	return repair, err
}
