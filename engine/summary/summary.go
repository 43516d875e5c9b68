// Package summary derives the facts of a plan's Completion Summary from the ledger.
package summary

import (
	"fmt"
	"slices"
	"time"

	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/plan"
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
	Undone []Undone
	Notes  []Note
	Work   Work
	// Waived are the commands that excuse lanes from their verification, in the plan's order.
	Waived []*ledger.Command

	Spend    Spend
	Timeline []Event
	Time     Time
}

// Criterion is one of the plan's yardsticks, with the worst grade that a reviewer gave it.
type Criterion struct {
	Text string
	// Grade is empty if a reviewer left it ungraded or too few answered, and none found fault with it.
	Grade ledger.Grade
	// Model gave that grade, on this Evidence.
	Model, Evidence string
}

// Undone is a lane that is not done.
type Undone struct {
	Lane string
	// Skip is the command that skipped it, or nil.
	Skip *ledger.Command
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
func Of(f *gate.Facts, p *gate.Progress) *Summary {
	inspections := p.Inspections()
	if len(inspections) == 0 || !inspections[len(inspections)-1].Round.Final {
		return nil
	}
	reviews := gate.DiffReviews(f)
	var final *gate.DiffReview
	for _, review := range reviews {
		if review.Round.Subject == inspections[len(inspections)-1].Round.Subject {
			final = review
		}
	}
	if final == nil {
		return nil
	}
	s := &Summary{
		Date: final.EndedAt, Commit: final.Round.To, Base: gate.Base(f),
		Criteria: grade(Criteria(p.Report.Plan, &final.Round), final.Verdict),
		Findings: trace(f, reviews), Notes: notes(f), Work: WorkOf(f),
		Spend: spend(f.Record), Timeline: timeline(f), Time: laneTime(f),
	}
	if s.Base == "" {
		s.Base = f.Record.Current().Tip().MergeBase
	}
	for _, lane := range p.Report.Plan.Lanes {
		if !lane.Done {
			s.Undone = append(s.Undone, Undone{lane.ID, p.Skipped[lane.ID]})
		}
		if waiver := p.Waived[lane.ID]; waiver != nil {
			s.Waived = append(s.Waived, waiver)
		}
	}
	s.findShortfalls(p, inspections)
	return s
}

func (s *Summary) findShortfalls(p *gate.Progress, inspections []*gate.Inspection) {
	short := func(format string, arguments ...any) {
		s.Shortfalls = append(s.Shortfalls, fmt.Sprintf(format, arguments...))
	}
	if i := slices.IndexFunc(inspections, func(x *gate.Inspection) bool { return x.Step != gate.Clean }); i >= 0 {
		short("%s has not passed", inspections[i].Name())
	}
	if len(s.Undone) > 0 {
		short("%s not done", wording.Count(len(s.Undone), "lane"))
	}
	if unverified := len(p.Unverified()) + len(s.Waived); unverified > 0 {
		short("%s not verified", wording.Count(unverified, "lane"))
	} else if p.NeedsVerifying() {
		short("the project's own check has not passed")
	}
	passed := 0
	for _, criterion := range s.Criteria {
		if criterion.Grade == ledger.Pass {
			passed++
		}
	}
	if passed < len(s.Criteria) {
		short("%d of %d criteria passed", passed, len(s.Criteria))
	}
}

// Criteria returns what a final review grades. The plan's own criteria speak of all its lanes, so a review of some has each one's acceptance.
func Criteria(p *plan.Plan, round *ledger.Round) []string {
	graded := *p
	if round.Partial {
		graded.Criteria = nil
	}
	return graded.ReviewCriteria(round.Lanes)
}

// worstFirst has the empty grade below a pass: it takes every reviewer to pass a criterion.
var worstFirst = []ledger.Grade{ledger.Fail, ledger.Partial, "", ledger.Pass}

func grade(yardsticks []string, review gate.ReviewVerdict) []Criterion {
	isWorse := func(a, b Criterion) bool {
		return b.Model == "" || slices.Index(worstFirst, a.Grade) < slices.Index(worstFirst, b.Grade)
	}
	criteria := make([]Criterion, len(yardsticks))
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
			if said.Model = answer.Usage.Model; isWorse(said, criteria[i]) {
				criteria[i] = said
			}
		}
	}
	for i, text := range yardsticks {
		if criteria[i].Grade == ledger.Pass && !review.Complete {
			criteria[i] = Criterion{}
		}
		criteria[i].Text = text
	}
	return criteria
}

func notes(f *gate.Facts) (all []Note) {
	for _, order := range gate.EndedOrders(f) {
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
