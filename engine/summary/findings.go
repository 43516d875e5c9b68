package summary

import (
	"strings"
	"time"

	"planlane/engine/gate"
	"planlane/engine/ledger"
)

// Review is one reading of a diff, by all the reviewers that it took.
type Review struct {
	// Wave is zero for the final review.
	Wave    int
	Round   ledger.Round
	Verdict gate.ReviewVerdict
	EndedAt time.Time
}

// Reviews returns the chosen plan's reviews of diffs that have had an answer, oldest first.
func Reviews(f *gate.Facts) []*Review {
	type key struct {
		subject string
		number  int
	}
	var reviews []*Review
	byKey, answers := map[key]*Review{}, map[*Review][]ledger.Answer{}
	for _, order := range ordersOfPlan(f) {
		if order.Kind != ledger.KindInspect || order.Outcome == ledger.Cancelled {
			continue
		}
		at := key{order.Round.Subject, order.Round.Number}
		review := byKey[at]
		if review == nil {
			review = &Review{Wave: order.Wave}
			byKey[at], reviews = review, append(reviews, review)
		}
		review.Round, review.EndedAt, answers[review] = *order.Round, order.EndedAt, append(answers[review], order.Answers...)
	}
	waivers := gate.Waivers(f)
	for _, review := range reviews {
		review.Verdict = gate.JudgeReview(f.Config, answers[review], waivers)
	}
	return reviews
}

// Findings sorts all that reviewers reported by what became of it.
type Findings struct {
	// Open ones are serious, and Fixed ones were until a later review no longer found them.
	Open, Fixed []Finding
	// Deferred ones are the waived, then the minor.
	Deferred []Finding
	// Filtered ones were refuted by the final review's second pass.
	Filtered []ledger.DroppedFinding
}

// Finding is a finding as it was last reported.
type Finding struct {
	gate.Finding
	// Review first reported it. It is nil for the review of the plan.
	Review *Review
	// Waiver says who waived it and why, if anyone did.
	Waiver string
}

// identity is what a review is told of an earlier finding, and what it repeats.
type identity struct {
	path  string
	line  int
	title string
}

func identify(path string, line int, title string) identity {
	return identity{path, line, strings.ToLower(title)}
}

// history follows findings from review to review.
type history struct {
	all      []*traced
	known    map[identity]*traced
	filtered []ledger.DroppedFinding
	dropped  map[identity]bool
}

type traced struct {
	Finding
	// gone is set once a review that was asked about it no longer reports it, and refuted if its second pass was why.
	gone, refuted bool
}

func trace(f *gate.Facts, reviews []*Review) (sorted Findings) {
	h := &history{known: map[identity]*traced{}, dropped: map[identity]bool{}}
	h.report(nil, gate.Judged(f).Findings)
	for _, review := range reviews {
		h.read(review)
	}
	var minor []Finding
	waivers := gate.Waivers(f)
	for _, t := range h.all {
		switch t.Waiver = waivers[t.ID]; {
		case t.refuted:
		case t.gone:
			sorted.Fixed = append(sorted.Fixed, t.Finding)
		case !t.Blocks():
			minor = append(minor, t.Finding)
		case t.Waiver == "":
			sorted.Open = append(sorted.Open, t.Finding)
		default:
			sorted.Deferred = append(sorted.Deferred, t.Finding)
		}
	}
	sorted.Deferred, sorted.Filtered = append(sorted.Deferred, minor...), h.filtered
	return sorted
}

func (h *history) read(review *Review) {
	refuted := map[identity]bool{}
	for _, answer := range review.Verdict.Answers {
		if answer.Problem != "" {
			continue
		}
		for _, dropped := range answer.Dropped {
			id := identify(dropped.Path, dropped.Line, dropped.Title)
			if refuted[id] = true; !h.dropped[id] {
				h.dropped[id], h.filtered = true, append(h.filtered, dropped)
			}
		}
	}
	for _, asked := range review.Round.Findings {
		id := identify(asked.Path, asked.Line, asked.Title)
		if t := h.known[id]; t != nil && review.Verdict.Complete {
			t.gone, t.refuted = true, refuted[id]
		}
	}
	h.report(review, review.Verdict.Findings)
}

func (h *history) report(review *Review, findings []gate.Finding) {
	for _, finding := range findings {
		// Another reviewer may have been first to report it this time, in other words.
		var t *traced
		for _, said := range finding.Said {
			if t == nil {
				t = h.known[identify(finding.Path, finding.Line, said.Title)]
			}
		}
		if t == nil {
			t = &traced{Finding: Finding{Review: review}}
			h.all = append(h.all, t)
		}
		t.Finding.Finding, t.gone, t.refuted = finding, false, false
		h.known[identify(finding.Path, finding.Line, finding.Title)] = t
	}
}
