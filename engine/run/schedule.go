package run

import (
	"slices"

	"planlane/engine/command"
	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/plan"
)

// maxChain is the most lanes that a job takes on to reach a proof, whatever the config packs.
const maxChain = 8

// scheduler gathers the orders that may start on an approved plan.
type scheduler struct {
	*gate.Progress
	f           *gate.Facts
	inspections []*gate.Inspection
	setbacks    []gate.Setback
	corrections []ledger.Correction
	// tries holds each lane's last order that did not land.
	tries map[string]*ledger.Order
	// writers are the lanes whose files an order that is open, or about to be, may write.
	writers []string
	orders  []ledger.Order
}

func newScheduler(f *gate.Facts, p *gate.Progress) *scheduler {
	s := &scheduler{Progress: p, f: f, inspections: p.Inspections(), setbacks: p.Setbacks(), corrections: StandingCorrections(f), tries: lastTries(f)}
	for _, order := range f.Record.OpenOrders() {
		s.writers = append(s.writers, order.LaneIDs()...)
	}
	return s
}

// inspect orders the reviews and fixes that are due.
func (s *scheduler) inspect() {
	for _, x := range s.inspections {
		round := x.Round
		switch {
		case x.Step == gate.ToReview && s.worthReviewing(x):
			questions := s.questionsFor(x)
			round.Findings = s.notAsked(round.Findings, questions)
			s.orders = append(s.orders, ledger.Order{
				Work: ledger.DiffReview{Wave: x.Wave, Round: round, Panel: ledger.Panel{Questions: questions, ReviewPolicy: s.f.Config.ReviewPolicy(), Reviewers: x.Verdict.Unanswered}},
			})
		case x.Step == gate.ToFix:
			round = ledger.Round{
				Subject: round.Subject, Final: round.Final, Partial: round.Partial, Lanes: round.Lanes,
				Number: x.Fixes + 1, Findings: x.Open(),
			}
			s.fix(round.Lanes, x.Retry, ledger.Fix{Wave: x.Wave, Round: &round})
		}
	}
	if ids := s.Repair(); len(ids) > 0 && !isOpen(s.f, ledger.KindFix) {
		s.fix(ids, s.Retried[ids[0]], ledger.Fix{})
	}
}

// worthReviewing spares a final review of what people wrote until it verifies. Planlane's own landings have, if only apart.
func (s *scheduler) worthReviewing(x *gate.Inspection) bool {
	if x.Round.Final && len(s.writers)+len(s.Repair()) > 0 {
		// A fix is about to change what it would read.
		return false
	}
	if !s.ReviewsWanted() || !gate.Verify(s.f).OK() {
		return false
	}
	justLanded := s.f.Record.Landings()[s.f.Pull.Head] != nil && len(s.setbacks) == 0
	return !x.Round.Final || !s.NeedsVerifying() || justLanded
}

func (s *scheduler) fix(lanes []string, retry *ledger.Command, order ledger.Fix) {
	if !gate.Mend(s.f).OK() {
		return
	}
	// A fix that must wait still holds its files, so that new lanes cannot keep it waiting for ever.
	free := len(s.writers) == 0 || !s.newScopes(s.writers).taken(lanes)
	if s.writers = append(s.writers, lanes...); !free {
		return
	}
	order.Lanes = lanes
	order.Allowed = s.allowedToFix(lanes)
	order.Verify = s.provedBy(lanes, s.Finished())
	order.Corrections = s.corrections
	if !s.Finished() {
		order.CheckPutOff = CheckPutOff(s.Report, nil)
	}
	if retry != nil && retry.Reason != "" {
		order.Guidance = retry.Reason
	}
	s.orders = append(s.orders, ledger.Order{Work: order})
}

func (s *scheduler) verify() {
	// What is about to land would only have to be verified again.
	if len(s.writers) == 0 && !isOpen(s.f, ledger.KindVerification, ledger.KindMarkDone, ledger.KindSummary) && len(s.Repair()) == 0 && s.VerifyDue() {
		s.orders = append(s.orders, ledger.Order{Work: ledger.Verification{Checks: ledger.Checks{Verify: s.Unverified(), Corrections: s.corrections}, MarkDone: s.ByPeople()}})
	}
}

func (s *scheduler) startLanes() {
	if !gate.Dispatch(s.f).OK() || slices.ContainsFunc(s.inspections, func(x *gate.Inspection) bool { return x.Step >= gate.Unanswered }) {
		return
	}
	if isEager(s.f) {
		s.startEagerly()
		return
	}
	waves := s.Unhindered()
	if len(waves) == 0 || len(s.setbacks)+len(s.writers)+len(s.f.Record.OpenOrders()) > 0 ||
		slices.ContainsFunc(s.inspections, func(x *gate.Inspection) bool { return x.Step != gate.Clean }) {
		return
	}
	jobs, _ := nextWave(s.Progress, waves, packing(s.f, s.Progress))
	s.lanes(s.apart(jobs))
}

func packing(f *gate.Facts, p *gate.Progress) int {
	if p.Serving() == command.Wave {
		return 1
	}
	return f.Config.Pack
}

// nextWave returns the jobs of the first wave, and how many waves they use up.
func nextWave(p *gate.Progress, waves []plan.Wave, pack int) (jobs [][]string, used int) {
	if len(waves[0].Jobs) > 1 {
		return waves[0].Jobs, 1
	}
	job, used := packed(p, waves[0].Jobs[0], pack, func(_ []string, taken int) []string {
		if taken == len(waves) || len(waves[taken].Jobs) > 1 {
			return nil
		}
		return waves[taken].Jobs[0]
	})
	return [][]string{job}, used
}

// packed extends a job over those that next yields, up to pack lanes. It ends where every lane's
// proof can pass, going past pack for that if it must, so that work which is red by design does not land by itself.
func packed(p *gate.Progress, job []string, pack int, next func(job []string, taken int) []string) (_ []string, used int) {
	var best []string
	for taken := 1; ; taken++ {
		if !slices.ContainsFunc(job, func(id string) bool {
			after := p.Report.Proofs[id].After
			return p.ToDo(after) && !slices.Contains(job, after)
		}) {
			best, used = job, taken
		}
		more := next(job, taken)
		switch {
		case best != nil && (more == nil || len(job)+len(more) > pack):
			return best, used
		case more == nil || len(job) >= max(pack, maxChain):
			return job, taken
		}
		job = slices.Concat(job, more)
	}
}

func (s *scheduler) lanes(jobs [][]string) {
	ids := slices.Concat(jobs...)
	order := ledger.Wave{Number: gate.NextWave(s.f), Jobs: jobs, Allowed: s.allowed(ids)}
	for _, earlier := range s.orders {
		if earlier.Kind() == ledger.KindWave {
			order.Number++
		}
	}
	last := !slices.ContainsFunc(s.Report.Plan.Lanes, func(lane plan.Lane) bool {
		return s.ToDo(lane.ID) && s.Owed(lane.ID) && !slices.Contains(ids, lane.ID)
	})
	// Under eager, many other lanes are sooner proved by a verify order, beside the final review.
	order.Verify = s.provedBy(ids, last && (!isEager(s.f) || len(s.Done()) <= len(ids)))
	for index, job := range jobs {
		if kept, found := s.kept(job); found {
			kept.Job = index
			order.Reused = append(order.Reused, kept)
		}
	}
	order.Advice = s.advice(ids)
	order.Corrections = s.correctionsWithKept(order)
	order.CheckFirst = s.needsFirstCheck()
	if !last {
		order.CheckPutOff = CheckPutOff(s.Report, ids)
	}
	for _, id := range ids {
		if retry := s.Retried[id]; retry != nil && retry.Reason != "" {
			if order.Guidance == nil {
				order.Guidance = map[string]string{}
			}
			order.Guidance[id] = retry.Reason
		}
	}
	s.writers, s.orders = append(s.writers, ids...), append(s.orders, ledger.Order{Work: order})
}

// provedBy lists the lanes whose proofs should pass once these are written. The
// last order proves every lane, so that the merge needs no further run.
func (s *scheduler) provedBy(written []string, last bool) []string {
	running := map[string]bool{}
	for _, id := range written {
		running[id] = true
	}
	done := func(id string) bool { return running[id] || s.Lanes[id] != nil && s.Lanes[id].Done }
	var ids []string
	for _, lane := range s.Report.Plan.Lanes {
		proof := s.Report.Proofs[lane.ID]
		due := last && s.Owed(lane.ID) || running[lane.ID] || running[proof.After]
		// A lane that runs again is verified again, whatever was waived.
		waived := s.Waived[lane.ID] != nil && lane.Done
		if len(proof.Commands) > 0 && done(lane.ID) && done(proof.After) && due && !waived {
			ids = append(ids, lane.ID)
		}
	}
	return ids
}
