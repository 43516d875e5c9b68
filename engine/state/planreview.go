package state

import (
	"slices"

	"planlane/engine/command"
	"planlane/engine/ledger"
)

// PlanReview is the review of the plan as it is now, under the reviewer settings as they are now.
type PlanReview struct {
	// Orders leaves out those that were cancelled. Running is set while the last is open.
	Orders  []*ledger.Order
	Running bool
	Verdict ReviewVerdict
	// Answered is set once any of the orders has an answer, even one that does not count.
	Answered bool
	// Request is the review command that stands on this revision, or nil. Stopped is set if a stop came after any such.
	Request *ledger.Command
	Stopped bool
	// ForeignSummary hashes the plan's Completion Summary if Planlane did not write it for this pull request.
	// A summary is outside the digest, but models can read it, so such a one needs a review that saw it.
	ForeignSummary string
}

// Reviewing reports whether the config selects reviewers.
func (f *Facts) Reviewing() bool { return len(f.Config.Classes.Reviewers) > 0 }

func (s *State) readPlanReview() {
	review := &s.PlanReview
	policy := s.Config.ReviewPolicy()
	review.Orders = s.record.OrdersWhere(func(o *ledger.Order) bool {
		sameQuestion := o.Digest == s.Revision.Digest && o.Panel().ReviewPolicy == policy
		return o.Is(ledger.KindPlanReview) && o.Outcome != ledger.Cancelled && sameQuestion
	})
	review.Verdict = JudgeReview(s.Config, answersOf(review.Orders), s.Waivers)
	review.ForeignSummary = s.foreignSummary()
	// While a finding is open all the orders stand, so that adding a summary cannot shake it off.
	if review.ForeignSummary != "" && len(review.Verdict.Open) == 0 {
		review.Orders = slices.DeleteFunc(review.Orders, func(o *ledger.Order) bool {
			return o.Work.(ledger.PlanReview).ForeignSummary != review.ForeignSummary
		})
		review.Verdict = JudgeReview(s.Config, answersOf(review.Orders), s.Waivers)
	}
	for _, order := range review.Orders {
		review.Running = order.Open()
		review.Answered = review.Answered || len(order.Answers) > 0
	}
}

func (s *State) foreignSummary() string {
	if s.Plan == nil {
		return ""
	}
	hash := s.Plan.Plan.Summary
	for _, order := range s.record.Orders {
		if own, ok := order.Work.(ledger.Summary); ok && own.Hash == hash {
			return ""
		}
	}
	return hash
}

func answersOf(orders []*ledger.Order) []ledger.Answer {
	var answers []ledger.Answer
	for _, order := range orders {
		answers = append(answers, order.Answers...)
	}
	return answers
}

// EarlierFindings asks the plan's reviewers about each serious finding on its earlier versions that no review
// has found gone, so that an edit drops none of them, nor their waivers.
func (s *State) EarlierFindings() []ledger.Question {
	var findings []ledger.ReviewFinding
	for _, orders := range s.earlierPlanReviews() {
		answers := answersOf(orders)
		for _, gone := range JudgeReview(s.Config, answers, nil).Cleared(orders[0].Panel().Questions) {
			findings = slices.DeleteFunc(findings, func(x ledger.ReviewFinding) bool { return x.ID == gone.Finding.ID })
		}
		for _, finding := range MergeFindings(answers) {
			if finding.Serious() {
				reported := finding.Reported()
				reported.ID = finding.ID
				findings = append(findings, reported)
			}
		}
	}

	var questions []ledger.Question
	asked := map[string]bool{}
	// The latest report of a finding has its place in the latest text.
	for _, finding := range slices.Backward(findings) {
		if lane := s.Lane(finding.Lane); lane.Absent || lane.Manual {
			// No agent is left to tell.
			finding.Lane = ""
		}
		if !asked[finding.ID] {
			asked[finding.ID] = true
			questions = append(questions, ledger.Question{Topic: ledger.EarlierFinding, Lane: finding.Lane, Finding: finding, Waiver: s.Waivers[finding.ID]})
		}
	}
	slices.Reverse(questions)
	return questions
}

// earlierPlanReviews returns the reviews that no longer count, version by version, in the order that each version was last seen.
func (s *State) earlierPlanReviews() (versions [][]*ledger.Order) {
	byDigest := map[string][]*ledger.Order{}
	for _, order := range s.record.OrdersWhere(func(o *ledger.Order) bool { return o.Is(ledger.KindPlanReview) && len(o.Answers) > 0 }) {
		// A plan that is gone may have been renamed.
		samePlan := order.Plan == s.Revision.Plan || PlanAt(s.Plans, order.Plan) == nil
		if samePlan && !slices.Contains(s.PlanReview.Orders, order) {
			byDigest[order.Digest] = append(byDigest[order.Digest], order)
		}
	}
	for _, rev := range slices.Backward(s.record.Revisions) {
		if orders := byDigest[rev.Digest]; len(orders) > 0 {
			versions = append(versions, orders)
			delete(byDigest, rev.Digest)
		}
	}
	slices.Reverse(versions)
	return versions
}

// Waiver is a waive command with its finding. It has none if it waives a lane's verification.
type Waiver struct {
	*ledger.Command
	Finding *Finding
}

// StandingWaivers leaves out the waivers of lanes that have run again since.
func (s *State) StandingWaivers() (waivers []Waiver) {
	if len(s.Waivers) == 0 {
		return nil
	}
	findings := map[string]*Finding{}
	for _, order := range slices.Backward(s.record.Orders) {
		for _, finding := range MergeFindings(order.Answers) {
			findings[finding.ID] = &finding
		}
	}
	for _, c := range s.record.Accepted(0) {
		lane := s.Lane(c.Target)
		if c.Verb == command.Waive && (lane.Absent || lane.Waiver == c) {
			waivers = append(waivers, Waiver{c, findings[c.Target]})
		}
	}
	return waivers
}
