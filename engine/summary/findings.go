package summary

import (
	"slices"
	"strings"

	"planlane/engine/ledger"
	"planlane/engine/state"
)

// Findings sorts all that reviewers reported by what became of it.
type Findings struct {
	// Open ones are serious, and Fixed ones were until a later review no longer found them.
	Open, Fixed []Finding
	// Deferred ones are the waived, then the minor.
	Deferred []Finding
	// Filtered ones were refuted by a review's second pass.
	Filtered []ledger.DroppedFinding
}

// Finding is a finding as it was last reported.
type Finding struct {
	state.Finding
	// Review first reported it. It is nil for the review of the plan.
	Review *state.ReviewRound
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

func trace(s *state.State) (sorted Findings) {
	h := &history{known: map[identity]*traced{}, dropped: map[identity]bool{}}
	// Advice to a lane comes back as a question to the reviewers of its diff.
	h.report(nil, slices.DeleteFunc(slices.Clone(s.PlanReview.Verdict.Findings), func(x state.Finding) bool { return x.Lane != "" }))
	for _, review := range s.ReviewRounds() {
		h.read(review)
	}
	var minor []Finding
	for _, t := range h.all {
		t.Waiver = s.Waivers[t.ID]
		switch {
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
	sorted.Deferred = append(sorted.Deferred, minor...)
	sorted.Filtered = h.filtered
	return sorted
}

func (h *history) read(review *state.ReviewRound) {
	refuted := map[identity]bool{}
	for _, answer := range review.Verdict.Answers {
		if answer.Problem != "" {
			continue
		}
		for _, dropped := range answer.Dropped {
			id := identify(dropped.Path, dropped.Line, dropped.Title)
			refuted[id] = true
			if !h.dropped[id] {
				h.dropped[id] = true
				h.filtered = append(h.filtered, dropped)
			}
		}
	}
	earlier := slices.Clone(review.Round.Findings)
	for _, question := range review.Questions {
		earlier = append(earlier, question.Finding)
	}
	for _, asked := range earlier {
		id := identify(asked.Path, asked.Line, asked.Title)
		if t := h.known[id]; t != nil && review.Verdict.Complete {
			t.gone = true
			t.refuted = refuted[id]
		}
	}
	h.report(review, review.Verdict.Findings)
}

func (h *history) report(review *state.ReviewRound, findings []state.Finding) {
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
		t.Finding.Finding = finding
		t.gone = false
		t.refuted = false
		h.known[identify(finding.Path, finding.Line, finding.Title)] = t
	}
}
