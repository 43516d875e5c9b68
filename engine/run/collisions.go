package run

import (
	"slices"

	"planlane/engine/ledger"
	"planlane/engine/state"
)

// keepApart leaves to a later wave each job that would meet another in a file: one that
// collided, or that a maintainer's allow or its own last try takes beyond its files.
func (s *scheduler) keepApart(jobs [][]string) [][]string {
	// What a job collided with goes first, and alone, so that its work can be reused and land.
	goesFirst := map[*ledger.Order]bool{}
	for _, job := range jobs {
		if first := s.Lane(job[0]); first.LastCause() != ledger.Collided {
			goesFirst[first.LastFailure] = true
		}
	}
	jobs = slices.DeleteFunc(slices.Clone(jobs), func(job []string) bool {
		first := s.Lane(job[0])
		return first.LastCause() == ledger.Collided && goesFirst[first.LastFailure]
	})
	if !slices.ContainsFunc(jobs, s.goesBeyond) {
		return jobs
	}

	within := slices.DeleteFunc(slices.Clone(jobs), s.goesBeyond)
	locks := newFileLocks(s.State, slices.Concat(within...))
	var apart [][]string
	for _, job := range jobs {
		if !s.goesBeyond(job) {
			apart = append(apart, job)
		} else if !locks.taken(job) {
			apart = append(apart, job)
			locks.take(job)
		}
	}
	return apart
}

func (s *scheduler) goesBeyond(job []string) bool {
	return s.AnyLane(job, func(l *state.Lane) bool { return len(l.Allowed)+len(l.StrayedTo()) > 0 })
}
