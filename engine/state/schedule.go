package state

import (
	"slices"
	"time"

	"planlane/catalog/config"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/rules"
)

// Schedule is the order that the plan's reviewers found. It is zero if they found none.
type Schedule struct {
	// ID is that of the review's last order. An approval names it if it was given with the schedule in sight.
	ID string
	// Unapproved is the plan in that order, if it was approved before the order was shown and so runs as written.
	Unapproved *plan.Report
}

// AgreedNeeds returns, for each lane that every reviewer answered for, all that any of them names. It is empty until the review is complete.
func (v ReviewVerdict) AgreedNeeds(report *plan.Report, cfg *config.Config) map[string][]string {
	agreed := map[string][]string{}
	if !v.Complete {
		return agreed
	}
	for _, lane := range rules.Unordered(report, cfg) {
		var named []string
		leftOut := false
		for _, answer := range v.Answers {
			needs, answered := answer.Needs[lane.ID]
			if answer.Problem == "" {
				named = append(named, needs...)
				leftOut = leftOut || !answered
			}
		}
		if !leftOut {
			agreed[lane.ID] = plan.Distinct(named)
		}
	}
	return agreed
}

// readSchedule puts the plan in its reviewers' order, unless an approval stands that was given for the written one.
func (s *State) readSchedule() {
	needs := s.PlanReview.Verdict.AgreedNeeds(s.Plan, s.Config)
	if len(needs) == 0 {
		return
	}
	s.Schedule.ID = s.PlanReview.Orders[len(s.PlanReview.Orders)-1].ID
	for _, order := range s.record.OrdersWhere(func(o *ledger.Order) bool { return o.Digest == s.Revision.Digest }) {
		for _, lane := range order.Lanes {
			if lane.Cause == ledger.TooEarly {
				// The reviewers were wrong about it, so it goes back to its place.
				delete(needs, lane.ID)
			}
		}
	}
	reordered := rules.Reorder(s.Plan, s.Config, needs)
	if s.approvesSchedule() || len(s.Approvals.OfRevision) < s.Config.Approve.Count {
		s.Plan = reordered
	} else {
		s.Schedule.Unapproved = reordered
	}
}

func (s *State) approvesSchedule() bool {
	count := 0
	for _, login := range s.Approvals.OfRevision {
		if slices.ContainsFunc(s.Approvals.Standing, func(c *ledger.Command) bool {
			counts := c.Revision == s.Revision.Number && !s.DismissedReviews[c.Event]
			return counts && c.Actor == login && c.Schedule == s.Schedule.ID
		}) {
			count++
		}
	}
	return count >= s.Config.Approve.Count
}

// Reordered reports whether the plan runs in its reviewers' order.
func (s *State) Reordered() bool { return s.Plan != nil && s.Plan.Reordering != nil }

// Eager reports whether run starts each job as soon as it can, and not wave by wave.
func (s *State) Eager() bool {
	return s.Config.Schedule == config.ScheduleEager || s.Config.Schedule == config.ScheduleAuto && s.Reordered()
}

// Pace returns how long a lane has taken on average, and how long a wave has taken beyond its lanes: its queues, set-up and verification.
// Both are zero until a wave of one job has ended.
func (s *State) Pace() (lane, overhead time.Duration) {
	lanes, waves := 0, 0
	for _, order := range s.Ended {
		if !order.Is(ledger.KindWave) || len(order.Matrix()) != 1 || len(order.Lanes) == 0 {
			continue
		}
		var work time.Duration
		for _, record := range order.Lanes {
			work += time.Duration(record.Seconds) * time.Second
		}
		lanes += len(order.ToRun(order.Matrix()[0]))
		waves++
		lane += work
		overhead += max(order.EndedAt.Sub(order.CreatedAt)-work, 0)
	}
	if lane == 0 {
		return 0, 0
	}
	return lane / time.Duration(lanes), overhead / time.Duration(waves)
}
