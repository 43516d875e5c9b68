package run

import (
	"slices"

	"planlane/engine/gate"
	"planlane/engine/ledger"
)

// lastTries maps each lane to the latest order on this revision that ran it and did not land.
func lastTries(f *gate.Facts) map[string]*ledger.Order {
	tries := map[string]*ledger.Order{}
	for _, order := range f.Record.OrdersWhere(func(o *ledger.Order) bool {
		return o.Kind() == ledger.KindWave && o.Outcome == ledger.Failed && o.Revision == f.Record.Current().Number
	}) {
		for _, lane := range order.Lanes {
			tries[lane.ID] = order
		}
	}
	return tries
}

// apart leaves to a later wave each job that would meet another in a file: one that
// collided, or that a maintainer's leave or its own last try takes beyond its files.
func (s *scheduler) apart(jobs [][]string) [][]string {
	if len(s.Allowed)+len(s.tries) == 0 {
		return jobs
	}
	// What a job collided with goes first, and alone, so that its kept work can land.
	goesFirst := map[*ledger.Order]bool{}
	for _, job := range jobs {
		if try := s.tries[job[0]]; try != nil && !s.collided(job) {
			goesFirst[try] = true
		}
	}
	jobs = slices.DeleteFunc(slices.Clone(jobs), func(job []string) bool { return s.collided(job) && goesFirst[s.tries[job[0]]] })

	scopes := s.newScopes(slices.Concat(slices.DeleteFunc(slices.Clone(jobs), s.goesBeyond)...))
	var apart [][]string
	for _, job := range jobs {
		if !s.goesBeyond(job) {
			apart = append(apart, job)
		} else if !scopes.taken(job) {
			apart = append(apart, job)
			scopes.take(job)
		}
	}
	return apart
}

func (s *scheduler) collided(job []string) bool {
	try := s.tries[job[0]]
	return try != nil && try.Lane(job[0]).Cause == ledger.Collided
}

func (s *scheduler) goesBeyond(job []string) bool {
	return slices.ContainsFunc(job, func(id string) bool { return len(s.Allowed[id])+len(s.strayedTo(id)) > 0 })
}

// strayedTo returns the unlisted files that the lane wrote on its last try. It is likely to write them again.
func (s *scheduler) strayedTo(id string) []string {
	try := s.tries[id]
	if try == nil || !s.ToDo(id) {
		return nil
	}
	return try.Lane(id).Unlisted
}
