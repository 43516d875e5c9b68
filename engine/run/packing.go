package run

import (
	"slices"

	"planlane/engine/command"
	"planlane/engine/plan"
	"planlane/engine/state"
)

// maxChain is the most lanes that a job takes on to reach a proof, whatever the config packs.
const maxChain = 8

// firstWave returns the jobs of the first wave, and how many waves they use up. Waves of one job are packed into one.
func firstWave(s *state.State, waves []plan.Wave) (jobs [][]string, used int) {
	if len(waves[0].Jobs) > 1 {
		return waves[0].Jobs, 1
	}
	limit := s.Config.Pack
	if s.Run.StartsLanes() && s.Run.Mode == command.Wave {
		limit = 1
	}
	job, used := pack(s, waves[0].Jobs[0], limit, func(_ []string, taken int) []string {
		if taken == len(waves) || len(waves[taken].Jobs) > 1 {
			return nil
		}
		return waves[taken].Jobs[0]
	})
	return [][]string{job}, used
}

// pack extends a job over those that next yields, up to limit lanes. It ends where every lane's commands
// can pass, and goes past the limit for that if it must, so that a failing test never lands by itself.
func pack(s *state.State, job []string, limit int, next func(job []string, taken int) []string) (_ []string, used int) {
	var best []string
	for taken := 1; ; taken++ {
		provedLater := s.AnyLane(job, func(l *state.Lane) bool {
			after := s.Plan.Proofs[l.ID].After
			return s.Lane(after).ToDo() && !slices.Contains(job, after)
		})
		if !provedLater {
			best = job
			used = taken
		}
		more := next(job, taken)
		switch {
		case best != nil && (more == nil || len(job)+len(more) > limit):
			return best, used
		case more == nil || len(job) >= max(limit, maxChain):
			return job, taken
		}
		job = slices.Concat(job, more)
	}
}
