package rules

import (
	"slices"

	"planlane/catalog/config"
	"planlane/engine/plan"
	"planlane/engine/plan/schedule"
	"planlane/engine/plan/scope"
)

// MaxReordered is the most lanes that a plan may have for its reviewers to order it. Each answer, and the work here, grows with its square.
const MaxReordered = 200

// Unordered returns the lanes whose order the plan leaves open, and that its reviewers may therefore order. Ticks change nothing.
func Unordered(report *plan.Report, cfg *config.Config) (lanes []plan.Lane) {
	all := report.Plan.Lanes
	if cfg.Order == config.OrderWritten || len(all) > MaxReordered || report.Status == plan.Invalid {
		return nil
	}
	for _, lane := range all {
		if lane.Silent {
			lanes = append(lanes, lane)
		}
	}
	return lanes
}

// Reorder schedules the plan by what its reviewers say that each Unordered lane needs. A lane that they leave out keeps its place.
// It returns the report as it is if the lanes' files are too costly to compare.
func Reorder(report *plan.Report, cfg *config.Config, needs map[string][]string) *plan.Report {
	r := newReordering(report)
	if r.index.Link() != nil {
		return report
	}
	order := &plan.Reordering{WaitsFor: map[string][]string{}, Stated: map[string][]string{}, Overtakes: map[string][]string{}}
	reordered := *report
	reordered.Reordering = order
	reordered.Needs = map[string][]string{}
	lanes := slices.Clone(r.Lanes)
	for i := range lanes {
		lanes[i].Reordered = r.moves(i, needs)
	}
	// From here on, a lane that lists no files and has been placed by its reviewers no longer runs alone.
	r.Lanes = slices.Clone(lanes)
	for i := range lanes {
		lane := &lanes[i]
		order.Stated[lane.ID] = r.stated(lane)
		reordered.Needs[lane.ID] = report.Needs[lane.ID]
		if lane.Reordered {
			reordered.Needs[lane.ID] = plan.Distinct(slices.Concat(order.Stated[lane.ID], needs[lane.ID]))
		}
		keepsPlace := !lane.Reordered && !lane.StatesNeeds
		order.WaitsFor[lane.ID] = plan.Distinct(slices.Concat(reordered.Needs[lane.ID], r.mustFollow(i, keepsPlace)))
		if lane.Done {
			// It has landed, with or without those before it, so nothing follows them through it.
			order.WaitsFor[lane.ID] = nil
			lane.DependsOn = nil
		}
		// The order is now all in edges.
		lane.After = order.WaitsFor[lane.ID]
		lane.Stage = 0
		lane.StatesNeeds = true
	}
	reordered.Plan = new(*report.Plan)
	reordered.Plan.Lanes = lanes

	graph := schedule.NewGraph(lanes)
	reordered.Waves, reordered.CriticalPath = scheduleOf(graph, schedule.NewWrites(&r.index, r.scopes), cfg)
	for i, stillFollows := range graph.Follows() {
		for other, followed := range r.follows[i] {
			if followed && !stillFollows[other] && r.Lanes[i].Silent {
				order.Overtakes[lanes[i].ID] = append(order.Overtakes[lanes[i].ID], lanes[other].ID)
			}
		}
	}
	return &reordered
}

// reordering is the plan as it is written. Lanes are named by their position in it.
type reordering struct {
	*schedule.Graph
	report *plan.Report
	// follows says which lanes each one comes after, and turn when it would start.
	follows [][]bool
	turn    []int
	index   scope.Index
	scopes  [][]scope.ID
}

func newReordering(report *plan.Report) *reordering {
	lanes := report.Plan.Lanes
	r := &reordering{Graph: schedule.NewGraph(lanes), report: report, turn: make([]int, len(lanes)), scopes: make([][]scope.ID, len(lanes))}
	r.follows = r.Follows()
	for turn, i := range slices.Concat(slices.Concat(r.Levels(schedule.All)...)...) {
		r.turn[i] = turn
		if lanes[i].Unscoped() {
			continue
		}
		for _, pattern := range report.Access.Lanes[lanes[i].ID] {
			r.scopes[i] = append(r.scopes[i], r.index.Add(pattern))
		}
	}
	return r
}

// stated returns the lanes that the plan's own words put before this one.
func (r *reordering) stated(lane *plan.Lane) []string {
	if lane.StatesNeeds {
		return r.report.Needs[lane.ID]
	}
	return plan.Distinct(slices.Concat(schedule.Internal(lane), lane.StatedAfter))
}

// moves reports whether a lane may leave its place.
func (r *reordering) moves(i int, needs map[string][]string) bool {
	lane := &r.Lanes[i]
	named, answered := needs[lane.ID]
	// An answer that names a later lane, or one that is not there, is not understood.
	unclear := slices.ContainsFunc(named, func(id string) bool {
		other, known := r.ByID[id]
		return !known || r.turn[other] >= r.turn[i]
	})
	// Tests that are meant to fail must not land under the work of earlier lanes.
	tied := lane.Red || lane.Alone || asksForPerson(lane) || len(lane.Together) > 0
	// Under an open scope every list of files is a forecast, and the reviewers' answer stands in for one that is missing.
	mayShareAll := lane.Unscoped() && !r.report.Access.Open
	understood := lane.Silent && answered && !unclear
	return understood && !tied && !mayShareAll
}

func asksForPerson(lane *plan.Lane) bool { return lane.Manual && len(lane.ManualPaths) == 0 }

// mustFollow returns the earlier lanes that a lane waits for whatever it needs.
func (r *reordering) mustFollow(i int, keepsPlace bool) (ids []string) {
	touched := map[scope.ID]bool{}
	for _, own := range r.scopes[i] {
		touched[own] = true
		for _, other := range r.index.Neighbours(own) {
			touched[other] = true
		}
	}
	for other := range r.Lanes {
		earlier := &r.Lanes[other]
		sharesFile := slices.ContainsFunc(r.scopes[other], func(id scope.ID) bool { return touched[id] })
		mendsIt := earlier.Red && r.report.Proofs[earlier.ID].After == r.Lanes[i].ID
		// A lane that only its files keep from a model is no reason for the next lanes to wait.
		byPlace := earlier.RunsAlone() || asksForPerson(earlier) || keepsPlace && len(earlier.ManualPaths) == 0
		bound := sharesFile || mendsIt || byPlace && r.follows[i][other]
		if bound && r.turn[other] < r.turn[i] {
			ids = append(ids, earlier.ID)
		}
	}
	return ids
}
