package ledger

import "slices"

// storedOrder is an order as JSON holds it: one object, with the fields of its work beside its own.
type storedOrder struct {
	Kind Kind `json:"kind"`
	Order
	Panel
	Checks
	Wave       int                        `json:"wave,omitempty"`
	Jobs       [][]string                 `json:"jobs,omitempty"`
	Reused     []Reused                   `json:"kept,omitempty"`
	Tasks      map[string]string          `json:"tasks,omitempty"`
	Allowed    map[string][]string        `json:"allowed,omitempty"`
	Guidance   map[string]string          `json:"guidance,omitempty"`
	Advice     map[string][]ReviewFinding `json:"advice,omitempty"`
	Early      map[string][]string        `json:"early,omitempty"`
	CheckFirst bool                       `json:"check_first,omitempty"`
	Requested  bool                       `json:"requested,omitempty"`
	MarkDone   []string                   `json:"ticks,omitempty"`
	Round      *Round                     `json:"round,omitempty"`
	Planning   *Planning                  `json:"planning,omitempty"`
	Summary    string                     `json:"summary,omitempty"`
}

func storeOrder(o *Order) storedOrder {
	s := storedOrder{
		Kind: o.Kind(), Order: *o, Panel: o.Panel(), Checks: o.Checks(),
		Wave: o.WaveNumber(), Jobs: o.Jobs(), Allowed: o.Allowed(), MarkDone: o.MarksDone(), Round: o.Round(),
	}
	switch work := o.Work.(type) {
	case PlanReview:
		s.Summary = work.ForeignSummary
	case Wave:
		s.Reused = work.Reused
		s.Tasks = work.TaskDigests
		s.Guidance = work.Guidance
		s.Advice = work.Advice
		s.Early = work.Early
		s.CheckFirst = work.CheckFirst
	case Fix:
		s.Requested = work.Requested
		if work.Guidance != "" {
			s.Guidance = map[string]string{FixLane: work.Guidance}
		}
	case Planning:
		s.Planning = &work
	case Summary:
		// The stored format has one kind for both edits of the plan, and tells them apart by the round.
		s.Kind = KindMarkDone
		s.Round = &Round{Subject: work.Subject, Final: true}
		s.Summary = work.Hash
	}
	return s
}

// work returns the stored order's work, or nil if a part that its kind needs is missing.
func (s *storedOrder) work() Work {
	switch {
	case s.Kind == KindPlanReview:
		return PlanReview{Panel: s.Panel, ForeignSummary: s.Summary}
	case s.Kind == KindDiffReview && s.Round != nil:
		return DiffReview{Panel: s.Panel, Wave: s.Wave, Round: *s.Round}
	case s.Kind == KindWave && !slices.ContainsFunc(s.Reused, s.outOfRange):
		return Wave{
			Number: s.Wave, Jobs: s.Jobs, Reused: s.Reused, TaskDigests: s.Tasks, Allowed: s.Allowed,
			Guidance: s.Guidance, Advice: s.Advice, Early: s.Early, CheckFirst: s.CheckFirst, Checks: s.Checks,
		}
	case s.Kind == KindFix && len(s.Jobs) == 1:
		return Fix{Lanes: s.Jobs[0], Allowed: s.Allowed, Guidance: s.Guidance[FixLane], Requested: s.Requested, Wave: s.Wave, Round: s.Round, Checks: s.Checks}
	case s.Kind == KindVerification:
		return Verification{Checks: s.Checks, MarkDone: s.MarkDone}
	case s.Kind == KindPlanning && s.Planning != nil:
		return *s.Planning
	case s.Kind == KindMarkDone && s.Round != nil:
		return Summary{Subject: s.Round.Subject, Hash: s.Summary}
	case s.Kind == KindMarkDone:
		return MarkDone{Lanes: s.MarkDone}
	}
	return nil
}

func (s *storedOrder) outOfRange(r Reused) bool {
	if r.Job < 0 || r.Job >= len(s.Jobs) {
		return true
	}
	return r.Lanes < 1 || r.Lanes > len(s.Jobs[r.Job])
}
