// Package summary writes a plan's Completion Summary, which lands in the plan and which the comment shows.
package summary

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/state"
	"planlane/engine/wording"
)

// Summary is the account of a plan's run. Its text is plain and may hold users' and models' words.
type Summary struct {
	// Shortfalls say why the work is only partly complete. There are none if it is complete.
	Shortfalls []string
	// Date is when the final review last spoke, and Commit is what it read.
	Date   time.Time
	Commit string
	// Base is the commit on which the first wave landed or, if people wrote it all, the merge base.
	Base string

	Criteria []Criterion
	Findings
	// Undone are the lanes that were skipped or never asked for.
	Undone []*state.Lane
	// DoneOnBase are the lanes that were ticked before this pull request.
	DoneOnBase []string
	Notes      []Note
	Work       Work
	// Waived are the commands that excuse lanes from their verification, in the plan's order.
	Waived []*ledger.Command

	Spend    Spend
	Timeline []*ledger.Order
	Time     Time
}

// Criterion is one of the plan's review criteria, with the worst grade that a reviewer gave it.
type Criterion struct {
	Text string
	// Grade is empty if a reviewer left it ungraded or too few answered, and none found fault with it.
	Grade ledger.Grade
	// Model gave that grade, on this Evidence.
	Model, Evidence string
}

// Note is what a lane whose work landed had to add.
type Note struct {
	// Lane is empty for a fix.
	Lane string
	// Deviation is set where it departed from the plan, and not for a discovery.
	Deviation bool
	Text      string
}

// Of returns the summary of the chosen plan, or nil until its final review has had an answer.
func Of(s *state.State) *Summary {
	final := lastFinalRound(s)
	if final == nil {
		return nil
	}
	summary := &Summary{
		Date: final.EndedAt, Commit: final.Round.To, Base: cmp.Or(s.Landed.Base, s.Revision.Tip().MergeBase),
		Criteria: grade(Criteria(s.Plan.Plan, &final.Round), final.Verdict),
		Findings: trace(s), Notes: notes(s), Work: WorkOf(s),
		Spend: spend(s.Spend), Timeline: timeline(s), Time: laneTime(s),
	}
	summary.DoneOnBase = s.IDs(func(l *state.Lane) bool { return l.DoneOnBase })
	for _, lane := range s.Lanes {
		if !lane.Done {
			summary.Undone = append(summary.Undone, lane)
		}
		if lane.Waiver != nil {
			summary.Waived = append(summary.Waived, lane.Waiver)
		}
	}
	summary.findShortfalls(s)
	return summary
}

func lastFinalRound(s *state.State) *state.ReviewRound {
	final := s.FinalReview()
	if final == nil {
		return nil
	}
	for _, round := range slices.Backward(s.ReviewRounds()) {
		if round.Round.Subject == final.Round.Subject {
			return round
		}
	}
	return nil
}

func (s *Summary) findShortfalls(now *state.State) {
	short := func(format string, arguments ...any) {
		s.Shortfalls = append(s.Shortfalls, fmt.Sprintf(format, arguments...))
	}
	if review := now.UncleanReview(); review != nil {
		short("%s has not passed", review.Name())
	}
	if len(s.Undone) > 0 {
		short("%s not done", wording.Count(len(s.Undone), "lane"))
	}
	if unverified := len(now.IDs((*state.Lane).Unverified)) + len(s.Waived); unverified > 0 {
		short("%s not verified", wording.Count(unverified, "lane"))
	} else if now.NeedsVerifying() {
		short("the project's own check has not passed")
	}
	passed := 0
	for _, criterion := range s.Criteria {
		if criterion.Grade == ledger.Pass {
			passed++
		}
	}
	if passed < len(s.Criteria) {
		short("%d of %s passed", passed, wording.Count(len(s.Criteria), "criterion"))
	}
}

// Criteria returns what a final review grades. The plan's own criteria speak of all its lanes, so a review of some has each one's acceptance.
func Criteria(p *plan.Plan, round *ledger.Round) []string {
	graded := *p
	if round.Partial {
		graded.Criteria = nil
		graded.Unassigned = nil
	}
	return graded.ReviewCriteria(round.Lanes)
}

// worstFirst has the empty grade below a pass: it takes every reviewer to pass a criterion.
var worstFirst = []ledger.Grade{ledger.Fail, ledger.Partial, "", ledger.Pass}

func grade(texts []string, review state.ReviewVerdict) []Criterion {
	isWorse := func(a, b Criterion) bool {
		return b.Model == "" || slices.Index(worstFirst, a.Grade) < slices.Index(worstFirst, b.Grade)
	}
	criteria := make([]Criterion, len(texts))
	for _, answer := range review.Answers {
		if answer.Problem != "" {
			continue
		}
		given := map[int]Criterion{}
		for _, c := range answer.Criteria {
			if said := (Criterion{Grade: c.Grade, Model: answer.Usage.Model, Evidence: c.Evidence}); slices.Contains(worstFirst, c.Grade) && isWorse(said, given[c.Index]) {
				given[c.Index] = said
			}
		}
		for i := range criteria {
			said := given[i]
			said.Model = answer.Usage.Model
			if isWorse(said, criteria[i]) {
				criteria[i] = said
			}
		}
	}
	for i, text := range texts {
		if criteria[i].Grade == ledger.Pass && !review.Complete {
			criteria[i] = Criterion{}
		}
		criteria[i].Text = text
	}
	return criteria
}

func notes(s *state.State) (all []Note) {
	for _, order := range s.Ended {
		if order.Outcome != ledger.Passed {
			continue
		}
		for _, lane := range order.Lanes {
			if order.Kind() == ledger.KindFix {
				lane.ID = ""
			}
			for _, text := range lane.Deviations {
				all = append(all, Note{lane.ID, true, text})
			}
			for _, text := range lane.Discoveries {
				all = append(all, Note{lane.ID, false, text})
			}
		}
	}
	return all
}
