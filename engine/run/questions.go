package run

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/wording"
)

// earlierFindings asks the plan's reviewers about each serious finding on its earlier versions that no review
// has found gone, so that an edit drops none of them, nor their waivers.
func earlierFindings(f *gate.Facts) []ledger.Question {
	var findings []ledger.ReviewFinding
	for _, orders := range earlierReviews(f) {
		answers := gate.AnswersOf(orders)
		for _, gone := range gate.JudgeReview(f.Config, answers, nil).Cleared(orders[0].Panel().Questions) {
			findings = slices.DeleteFunc(findings, func(x ledger.ReviewFinding) bool { return x.ID == gone.Finding.ID })
		}
		for _, finding := range gate.MergeFindings(answers) {
			if finding.Serious() {
				reported := finding.Reported()
				reported.ID = finding.ID
				findings = append(findings, reported)
			}
		}
	}

	var questions []ledger.Question
	asked, waivers, lanes := map[string]bool{}, gate.Waivers(f), f.Plan().Plan.LanesByID()
	// The latest report of a finding has its place in the latest text.
	for _, finding := range slices.Backward(findings) {
		if lane := lanes[finding.Lane]; lane == nil || lane.Manual {
			// No agent is left to tell.
			finding.Lane = ""
		}
		if !asked[finding.ID] {
			asked[finding.ID] = true
			questions = append(questions, ledger.Question{Topic: ledger.EarlierFinding, Lane: finding.Lane, Finding: finding, Waiver: waivers[finding.ID]})
		}
	}
	slices.Reverse(questions)
	return questions
}

// earlierReviews returns the plan's reviews that no longer count, version by version, in the order that each version was last seen.
func earlierReviews(f *gate.Facts) (versions [][]*ledger.Order) {
	current, byDigest := gate.Reviews(f), map[string][]*ledger.Order{}
	for _, order := range f.Record.OrdersWhere(func(o *ledger.Order) bool { return o.Kind() == ledger.KindPlanReview && len(o.Answers) > 0 }) {
		// A plan that is gone may have been renamed.
		samePlan := order.Plan == f.Record.Current().Plan || f.PlanAt(order.Plan) == nil
		if samePlan && !slices.Contains(current, order) {
			byDigest[order.Digest] = append(byDigest[order.Digest], order)
		}
	}
	for _, rev := range slices.Backward(f.Record.Revisions) {
		if orders := byDigest[rev.Digest]; len(orders) > 0 {
			versions = append(versions, orders)
			delete(byDigest, rev.Digest)
		}
	}
	slices.Reverse(versions)
	return versions
}

// questionsFor returns what the reviewers of a diff must rule on: all that its work raises, until a review has cleared it.
func (s *scheduler) questionsFor(x *gate.Inspection) []ledger.Question {
	for _, order := range x.Orders {
		// Reviewers who answer late are asked what the others were.
		if order.Kind() == ledger.KindDiffReview && order.Round().Number == x.Round.Number {
			return order.Panel().Questions
		}
	}
	var questions []ledger.Question
	for _, order := range s.f.Record.OrdersWhere(func(o *ledger.Order) bool { return o.Outcome == ledger.Passed && o.Writes() }) {
		if x.Round.Final || order.ID == x.Round.Subject || slices.Contains(x.Orders, order) {
			for _, lane := range order.Lanes {
				questions = append(questions, questionsOnWork(order, lane)...)
			}
		}
	}
	for _, replaced := range Replacements(s.f) {
		evidence := fmt.Sprintf("The plan's command: %s\nWhat runs in its place: %s\nThe agent's reason: %s", replaced.Was, replaced.Now, replaced.Why)
		if x.Round.Final || madeIn(s.f.Record, x, replaced.Now) {
			title := "The corrected command of lane " + wording.List(replaced.Lanes) + " is not accepted"
			questions = append(questions, newQuestion(ledger.CorrectedCommand, replaced.Lanes[0], ledger.Major, title, evidence))
		}
	}
	advice := gate.Advice(s.f)
	for _, id := range x.Round.Lanes {
		for _, finding := range advice[id] {
			if finding.Severity != ledger.Nit {
				title := fmt.Sprintf("Advice to lane %s is not dealt with: %s", id, finding.Title)
				questions = append(questions, newQuestion(ledger.AdviceTaken, id, finding.Severity, title, finding.Reported().Evidence))
			}
		}
	}

	settled := settledQuestions(s.f)
	return slices.DeleteFunc(questions, func(q ledger.Question) bool {
		asked := settled[q.Finding.ID]
		settled[q.Finding.ID] = true
		return asked
	})
}

// notAsked leaves out of the findings to look for again those that come back as questions, or are settled.
func (s *scheduler) notAsked(findings []ledger.ReviewFinding, questions []ledger.Question) []ledger.ReviewFinding {
	asked := settledQuestions(s.f)
	for _, question := range questions {
		asked[question.Finding.ID] = true
	}
	return slices.DeleteFunc(slices.Clone(findings), func(x ledger.ReviewFinding) bool { return asked[x.ID] })
}

// madeIn reports whether the inspection's wave, or one of its fixes, was verified with this corrected command.
func madeIn(record *ledger.Record, x *gate.Inspection, command string) bool {
	for _, order := range append([]*ledger.Order{record.Order(x.Round.Subject)}, x.Orders...) {
		if slices.ContainsFunc(order.Corrections(), func(c ledger.Correction) bool { return c.Now == command }) {
			return true
		}
	}
	return false
}

// questionsOnWork returns those that one lane or fix raises.
func questionsOnWork(order *ledger.Order, lane ledger.LaneRecord) (questions []ledger.Question) {
	who, id := "lane "+lane.ID, lane.ID
	if order.Kind() == ledger.KindFix {
		who, id = "a fix", ""
	}
	ask := func(topic ledger.Topic, title, evidence string) {
		// Work that is done again is judged again, even if it reads the same.
		questions = append(questions, newQuestion(topic, id, ledger.Major, title, evidence, order.ID))
	}
	if len(lane.Unlisted) > 0 {
		ask(ledger.UnlistedFiles, "The unlisted files of "+who+" are not accepted", "It also wrote: "+strings.Join(lane.Unlisted, ", "))
	}
	if tests := lane.ChangedTests; tests != nil {
		ask(ledger.TestsChanged, "The changes that "+who+" made to existing tests are not accepted", fmt.Sprintf(
			"It changed: %s\nWith their earlier version, this fails: %s\n%s", strings.Join(tests.Paths, ", "), tests.Command, tests.Output))
	}
	switch {
	case order.Kind() == ledger.KindFix:
	case lane.Unchanged:
		ask(ledger.WorkLeftOut, "Lane "+id+" changed nothing, and its reason is not accepted", "Its reason: "+lane.Excuse)
	case len(lane.Missing) > 0:
		ask(ledger.WorkLeftOut, "Lane "+id+" did not create all its files, and its reason is not accepted",
			"It did not create: "+strings.Join(lane.Missing, ", ")+"\nIts reason: "+lane.Excuse)
	}
	return questions
}

// newQuestion gives its finding an id that follows from all that is asked, so that a waiver covers nothing else.
func newQuestion(topic ledger.Topic, lane string, severity ledger.ReviewSeverity, title, evidence string, more ...string) ledger.Question {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", title, evidence, more))
	finding := ledger.ReviewFinding{ID: fmt.Sprintf("f-%x", sum[:4]), Severity: severity, Title: title, Evidence: evidence}
	return ledger.Question{Topic: topic, Lane: lane, Finding: finding}
}

// settledQuestions holds the ids of those that were waived, or that every reviewer of a diff has cleared.
func settledQuestions(f *gate.Facts) map[string]bool {
	settled := map[string]bool{}
	for id := range gate.Waivers(f) {
		settled[id] = true
	}
	reviews, refusedAt := gate.DiffReviews(f), map[string]time.Time{}
	for _, review := range reviews {
		for _, finding := range review.Verdict.Findings {
			if review.EndedAt.After(refusedAt[finding.ID]) {
				refusedAt[finding.ID] = review.EndedAt
			}
		}
	}
	for _, review := range reviews {
		for _, question := range review.Cleared() {
			// Of two reviews that ran side by side, the one that refused has the last word.
			if id := question.Finding.ID; !review.StartedAt.Before(refusedAt[id]) {
				settled[id] = true
			}
		}
	}
	return settled
}

// takeRulings turns each question that the reviewer did not clear into its finding. An answer that leaves one out does not count.
func takeRulings(answer *ledger.Answer, questions []ledger.Question) {
	given := map[int]ledger.Ruling{}
	for _, ruling := range answer.Rulings {
		if earlier, twice := given[ruling.Index]; !twice || earlier.Cleared {
			given[ruling.Index] = ruling
		}
	}
	answer.Rulings = nil
	for i, question := range questions {
		ruling, ruled := given[i]
		if answer.Problem == "" && !ruled {
			answer.Problem = fmt.Sprintf("it did not rule on question %d", i+1)
		}
		if answer.Problem != "" {
			return
		}
		ruling.Why = keptLine(ruling.Why)
		answer.Rulings = append(answer.Rulings, ruling)
		if ruling.Cleared {
			continue
		}
		finding := question.Finding
		if question.Topic != ledger.EarlierFinding {
			finding.Evidence = ruling.Why + "\n" + finding.Evidence
		}
		if ruling.Line > 0 && finding.Path != "" {
			finding.Line = ruling.Line
		}
		answer.Findings = append(answer.Findings, finding)
	}
}
