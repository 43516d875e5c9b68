package state

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"planlane/engine/ledger"
	"planlane/engine/wording"
)

// NextRound returns the round of a review that is to be ordered, and what its reviewers must rule on.
func (s *State) NextRound(review *Review) (ledger.Round, []ledger.Question) {
	asked := s.settledQuestions()
	questions, lateRound := review.questionsOfRound()
	if !lateRound {
		for _, question := range s.questionsOn(review) {
			if !asked[question.Finding.ID] {
				asked[question.Finding.ID] = true
				questions = append(questions, question)
			}
		}
	}
	for _, question := range questions {
		asked[question.Finding.ID] = true
	}
	// A finding that is settled, or comes back as a question, need not be looked for again.
	round := review.Round
	round.Findings = slices.DeleteFunc(slices.Clone(round.Findings), func(x ledger.ReviewFinding) bool { return asked[x.ID] })
	return round, questions
}

// questionsOfRound finds what this round has already been asked, as reviewers who answer late are asked the same.
func (r *Review) questionsOfRound() (_ []ledger.Question, found bool) {
	for _, order := range r.Orders {
		if order.Is(ledger.KindDiffReview) && order.Round().Number == r.Round.Number {
			return order.Panel().Questions, true
		}
	}
	return nil, false
}

// questionsOn returns every question that the work under review raises.
func (s *State) questionsOn(review *Review) (questions []ledger.Question) {
	final := review.Round.Final
	isReviewed := func(o *ledger.Order) bool {
		return final || o.ID == review.Round.Subject || slices.Contains(review.Orders, o)
	}
	usesCommand := map[string]bool{}
	for _, order := range s.record.OrdersWhere(isReviewed) {
		for _, correction := range order.Corrections() {
			usesCommand[correction.Now] = true
		}
		if order.Outcome == ledger.Passed && order.Writes() {
			for _, lane := range order.Lanes {
				questions = append(questions, questionsOnWork(order, lane)...)
			}
		}
	}
	for _, replaced := range s.Replacements() {
		if usesCommand[replaced.Now] {
			title := "The corrected command of " + wording.Lanes(replaced.Lanes) + " is not accepted"
			evidence := fmt.Sprintf("The plan's command: %s\nWhat runs in its place: %s\nThe agent's reason: %s", replaced.Was, replaced.Now, replaced.Why)
			questions = append(questions, newQuestion(ledger.CorrectedCommand, replaced.Lanes[0], ledger.Major, title, evidence))
		}
	}
	for _, id := range review.Round.Lanes {
		for _, finding := range s.Lane(id).Advice {
			if finding.Severity != ledger.Nit {
				title := fmt.Sprintf("Advice to lane %s is not dealt with: %s", id, finding.Title)
				questions = append(questions, newQuestion(ledger.AdviceTaken, id, finding.Severity, title, finding.Reported().Evidence))
			}
		}
	}
	return questions
}

// questionsOnWork returns those that one lane or fix raises.
func questionsOnWork(order *ledger.Order, lane ledger.LaneRecord) (questions []ledger.Question) {
	id := lane.ID
	who := "lane " + id
	if order.Is(ledger.KindFix) {
		id = ""
		who = "a fix"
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
func (s *State) settledQuestions() map[string]bool {
	settled := map[string]bool{}
	for id := range s.Waivers {
		settled[id] = true
	}
	refusedAt := map[string]time.Time{}
	for _, round := range s.ReviewRounds() {
		for _, finding := range round.Verdict.Findings {
			if round.EndedAt.After(refusedAt[finding.ID]) {
				refusedAt[finding.ID] = round.EndedAt
			}
		}
	}
	for _, round := range s.ReviewRounds() {
		for _, question := range round.Verdict.Cleared(round.Questions) {
			// Of two reviews that ran side by side, the one that refused has the last word.
			if id := question.Finding.ID; !round.StartedAt.Before(refusedAt[id]) {
				settled[id] = true
			}
		}
	}
	return settled
}
