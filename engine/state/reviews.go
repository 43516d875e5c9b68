package state

import (
	"fmt"
	"slices"

	"planlane/engine/command"
	"planlane/engine/ledger"
)

// maxFixes is how many fixes of one diff are tried before a person decides.
const maxFixes = 2

// Step is where the review of a diff stands.
type Step string

// The steps of a review.
const (
	ToReview Step = "to review"
	ToFix    Step = "to fix"
	// AtWork means that its reviewers, or its fix, are.
	AtWork Step = "at work"
	Clean  Step = "clean"
	// Unanswered reviews had too few answers, and Undecided ones have used up their fixes. Both wait for a person.
	Unanswered Step = "unanswered"
	Undecided  Step = "undecided"
)

// Review is the review of one wave's diff, or of the whole pull request's, with all its fixes.
type Review struct {
	// Wave is zero for the final review.
	Wave int
	Step Step
	// Round is the latest, or the one to come.
	Round ledger.Round
	// Questions are that round's, once it is ordered, and Verdict weighs its answers so far.
	Questions []ledger.Question
	Verdict   ReviewVerdict
	// Fixes counts those tried, and Retry is the command that asked for one more, if any did.
	Fixes int
	Retry *ledger.Command
	// Orders are its rounds and fixes, less those that were cancelled.
	Orders []*ledger.Order
	// Summarized is set on a final review once its summary has landed in the plan, or has failed to.
	Summarized bool

	// answers are those of the latest round, whichever reviewers the config now selects.
	answers []ledger.Answer
}

// ReviewName says which review of a diff is meant.
func ReviewName(wave int, round ledger.Round) string {
	if round.Final {
		return "the final review"
	}
	return fmt.Sprintf("the review of wave %d", wave)
}

// Name says which review it is.
func (r *Review) Name() string { return ReviewName(r.Wave, r.Round) }

// NeedsPerson reports whether the review cannot go on by itself.
func (r *Review) NeedsPerson() bool { return r.Step == Unanswered || r.Step == Undecided }

// Concerns reports whether the name is one of the review's lanes or open findings.
func (r *Review) Concerns(name string) bool {
	return slices.Contains(r.Round.Lanes, name) || slices.ContainsFunc(r.Verdict.Open, func(open Finding) bool { return open.ID == name })
}

// FinalReview returns the review of the whole pull request, or nil while none is due.
func (s *State) FinalReview() *Review {
	if last := len(s.Reviews) - 1; last >= 0 && s.Reviews[last].Round.Final {
		return s.Reviews[last]
	}
	return nil
}

// UncleanReview returns the first review that has not passed, or nil.
func (s *State) UncleanReview() *Review {
	for _, review := range s.Reviews {
		if review.Step != Clean {
			return review
		}
	}
	return nil
}

// ReviewsWanted reports whether reviews of diffs may run. After a stop, someone must ask for them.
func (s *State) ReviewsWanted() bool {
	return s.Run.Requested() || s.PlanReview.Request != nil || s.Fix != nil
}

// reviewHistory is what the orders that were not cancelled say of diffs.
type reviewHistory struct {
	// rounds holds the reviews and fixes of each diff, by its subject.
	rounds map[string][]*ledger.Order
	// waves are those of this revision that landed something to review. A final review has begun on the first covered of them.
	waves   []*ledger.Order
	covered int
	// landings counts those of work or ticks that no round of a review made. Each calls for a new final review.
	landings   int
	summarized map[string]bool
}

func (s *State) readReviewHistory() reviewHistory {
	h := reviewHistory{rounds: map[string][]*ledger.Order{}, summarized: map[string]bool{}}
	// inFinal holds the lanes of this revision's last final review so far. A tick gives it nothing more to grade in those.
	var inFinal []string
	addsToFinal := func(id string) bool { return s.isGraded(id) && !slices.Contains(inFinal, id) }
	for _, order := range s.record.OrdersWhere(func(o *ledger.Order) bool { return o.Outcome != ledger.Cancelled }) {
		round := order.Round()
		summary, isSummary := order.Work.(ledger.Summary)
		switch {
		case isSummary && !order.Open():
			h.summarized[summary.Subject] = true
		case round != nil:
			h.rounds[round.Subject] = append(h.rounds[round.Subject], order)
			if round.Final {
				h.covered = len(h.waves)
			}
			if round.Final && order.Revision == s.Revision.Number {
				inFinal = round.Lanes
			}
		case order.Is(ledger.KindFix) && order.Landing == "" && len(order.NewCorrections) == 0:
			// It left all as it was reviewed.
		case order.Outcome == ledger.Passed && (order.Writes() || slices.ContainsFunc(order.MarksDone(), addsToFinal)):
			h.landings++
			if order.Is(ledger.KindWave) && order.Revision == s.Revision.Number && s.hasDiff(order) {
				h.waves = append(h.waves, order)
			}
		}
	}
	return h
}

// readReviews finds a review for each wave that landed on this revision and, once no
// lane is left, the final one. The final review stands for that of the last wave.
func (s *State) readReviews() {
	if !s.Reviewing() || !s.Run.Requested() && !s.Landed.Any {
		return
	}
	h := s.readReviewHistory()
	finalIsDue := s.Finished()
	if s.OwesOnlyLandedWork() {
		// After a stop, the waves' own reviews will do if they cover all that landed, and no final review has taken their place.
		finalIsDue = s.Landed.beyondWaves || h.covered > 0 || len(s.Remaining) == 0
	}
	for i, wave := range h.waves {
		begun := len(h.rounds[wave.ID]) > 0
		leftToFinal := finalIsDue || i < h.covered
		if begun || !leftToFinal {
			round := ledger.Round{Subject: wave.ID, From: wave.Parent(), To: wave.Landing, Lanes: wave.LaneIDs()}
			s.Reviews = append(s.Reviews, s.replay(&Review{Wave: wave.WaveNumber(), Round: round, Orders: h.rounds[wave.ID]}))
			delete(h.rounds, wave.ID)
		}
	}
	written := s.Written()
	if !finalIsDue || len(written) == 0 {
		return
	}
	subject := fmt.Sprintf("final-%d-%d", s.Revision.Number, h.landings)
	final := &Review{Orders: h.rounds[subject], Summarized: h.summarized[subject]}
	delete(h.rounds, subject)
	tip := s.Revision.Tip()
	someLeftOut := len(s.Remaining) > 0 || s.AnySkipped()
	final.Round = ledger.Round{
		Subject: subject, Final: true, From: tip.MergeBase, To: tip.Commit,
		Lanes: written, Partial: len(written) < len(s.Lanes) && someLeftOut, Findings: s.leftOpen(h.rounds),
	}
	s.Reviews = append(s.Reviews, s.replay(final))
}

// isGraded reports whether the final review is to grade the lane, or has. So the answer
// never turns back once a review rests on it, whichever lanes a later request names.
func (s *State) isGraded(id string) bool {
	return s.Lane(id).Owed || s.record.LastOrder(func(o *ledger.Order) bool {
		round := o.Round()
		return round != nil && round.Final && slices.Contains(round.Lanes, id)
	}) != nil
}

// hasDiff is false for a wave of lanes that write nothing. It leaves nothing to review, unless there is something to rule on.
func (s *State) hasDiff(wave *ledger.Order) bool {
	raisesQuestion := slices.ContainsFunc(wave.Lanes, func(lane ledger.LaneRecord) bool { return len(questionsOnWork(wave, lane)) > 0 })
	return raisesQuestion || len(wave.Allowed())+len(wave.Corrections()) > 0 || s.AnyLane(wave.LaneIDs(), func(l *Lane) bool { return !l.ReadOnly })
}

// leftOpen returns the findings of the reviews that a push or a later wave cut short.
func (s *State) leftOpen(rounds map[string][]*ledger.Order) []ledger.ReviewFinding {
	var findings []ledger.ReviewFinding
	for i := range s.record.Orders {
		first := &s.record.Orders[i]
		round := first.Round()
		if round == nil || len(rounds[round.Subject]) == 0 || rounds[round.Subject][0] != first {
			continue
		}
		review := s.replay(&Review{Round: *round, Orders: rounds[round.Subject]})
		if round.Final {
			// It took over those that it was given, and not those of a wave's review that went on beside it.
			findings = slices.DeleteFunc(findings, func(finding ledger.ReviewFinding) bool { return slices.Contains(round.Findings, finding) })
		}
		if !review.Verdict.Complete {
			findings = slices.Concat(findings, review.Round.Findings, s.refusedBefore(review.Questions))
		}
		for _, finding := range MergeFindings(review.answers) {
			if finding.IsOpen(s.Waivers) {
				findings = append(findings, finding.Reported())
			}
		}
	}
	return findings
}

// refusedBefore returns the findings that a round was given as questions. Its work may never raise them again, as when advice has lapsed.
func (s *State) refusedBefore(questions []ledger.Question) (findings []ledger.ReviewFinding) {
	for _, question := range questions {
		refused := slices.ContainsFunc(s.ReviewRounds(), func(round *ReviewRound) bool {
			return slices.ContainsFunc(round.Verdict.Open, func(open Finding) bool { return open.ID == question.Finding.ID })
		})
		if refused {
			findings = append(findings, question.Finding)
		}
	}
	return findings
}

// replay fills in a review from its Orders.
func (s *State) replay(r *Review) *Review {
	for _, order := range r.Orders {
		switch {
		case order.Is(ledger.KindDiffReview):
			r.Round = *order.Round()
			r.Questions = order.Panel().Questions
			r.answers = append(r.answers, order.Answers...)
		case order.Outcome == ledger.Passed:
			// The next round reads the fix.
			r.Fixes++
			r.answers = nil
			r.Round = *order.Round()
			r.Round.From = order.Parent()
			r.Round.To = order.Head()
			if fix := order.Lane(ledger.FixLane); fix != nil {
				r.Round.Rebuttal = fix.Rebuttal
			}
		case !order.Open() && !order.GoesOn():
			r.Fixes++
		}
	}
	r.Verdict = JudgeReview(s.Config, r.answers, s.Waivers)
	if len(r.Orders) == 0 {
		r.Step = ToReview
		return r
	}
	last := r.Orders[len(r.Orders)-1]
	askedAgain := false
	if !r.Verdict.Passed {
		for _, c := range s.commandsAfter(last) {
			askedAgain = askedAgain || c.Verb == command.Review || c.Verb.Effect() == command.Starts
			if c.Verb == command.Retry && r.Concerns(c.Target) {
				r.Retry = c
			}
		}
	}
	r.Step = r.stepAfter(last, askedAgain)
	return r
}

func (r *Review) stepAfter(last *ledger.Order, askedAgain bool) Step {
	switch {
	case last.Open():
		return AtWork
	case len(r.answers) == 0 || len(r.Verdict.Unanswered) > 0 && askedAgain:
		return ToReview
	case !r.Verdict.Complete:
		return Unanswered
	case len(r.Verdict.Open) == 0:
		return Clean
	case r.Fixes >= maxFixes && r.Retry == nil:
		return Undecided
	}
	return ToFix
}
