package state

import (
	"time"

	"planlane/engine/ledger"
)

// ReviewRound is one reading of a diff, by all the reviewers that it took.
type ReviewRound struct {
	// Wave is zero for the final review.
	Wave      int
	Round     ledger.Round
	Questions []ledger.Question
	Verdict   ReviewVerdict
	// StartedAt is when its first order was given, and EndedAt when its last ended.
	StartedAt, EndedAt time.Time
}

// readReviewRounds returns the chosen plan's rounds that have had an answer, oldest first.
func (s *State) readReviewRounds() []*ReviewRound {
	type key struct {
		subject string
		number  int
	}
	var rounds []*ReviewRound
	byKey := map[key]*ReviewRound{}
	answers := map[*ReviewRound][]ledger.Answer{}
	for _, order := range s.Ended {
		review, isReview := order.Work.(ledger.DiffReview)
		if !isReview || order.Outcome == ledger.Cancelled {
			continue
		}
		at := key{review.Round.Subject, review.Round.Number}
		round := byKey[at]
		if round == nil {
			round = &ReviewRound{Wave: review.Wave, Questions: review.Questions, StartedAt: order.CreatedAt}
			byKey[at] = round
			rounds = append(rounds, round)
		}
		round.Round = review.Round
		round.EndedAt = order.EndedAt
		answers[round] = append(answers[round], order.Answers...)
	}
	for _, round := range rounds {
		round.Verdict = JudgeReview(s.Config, answers[round], s.Waivers)
	}
	return rounds
}
