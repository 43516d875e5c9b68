// Package rules checks a plan: it finds the plan's faults, schedules its
// lanes, and says what each may write.
package rules

import (
	"cmp"
	"slices"

	"planlane/catalog/config"
	"planlane/engine/dialect"
	"planlane/engine/plan"
	"planlane/engine/plan/schedule"
	"planlane/engine/plan/scope"
)

// Check reads the plan at path and applies every rule to it.
func Check(tree *plan.Tree, path string, cfg *config.Config) *plan.Report {
	return newRepository(tree).check(dialect.Read(tree, path), cfg)
}

func (r *repository) check(p *plan.Plan, cfg *config.Config) *plan.Report {
	if p.Dialect == "" {
		return &plan.Report{Plan: p, Status: plan.NotAPlan, Findings: p.Findings}
	}
	if finding, found := longID(p); found {
		return &plan.Report{Plan: p, Status: plan.Invalid, Findings: append([]plan.Finding{finding}, p.Findings...)}
	}
	report := r.newSubject(p, cfg).check()
	report.Findings = foldRepeats(report.Findings)
	return report
}

// subject is a plan with what the rules need to know about it.
type subject struct {
	*schedule.Graph
	plan *plan.Plan
	cfg  *config.Config
	*scopes
	submodules map[scope.Pattern]string
	lfs        *lfsPaths
	writes     *schedule.Writes
	findings   []plan.Finding
}

func newSubject(tree *plan.Tree, p *plan.Plan, cfg *config.Config) *subject {
	return newRepository(tree).newSubject(p, cfg)
}

func (r *repository) newSubject(p *plan.Plan, cfg *config.Config) *subject {
	s := &subject{
		Graph: schedule.NewGraph(p.Lanes), plan: p, cfg: cfg,
		scopes:     r.resolveScopes(p, cfg),
		submodules: r.submodules, lfs: r.lfs,
	}
	s.writes = s.link()
	return s
}

func (s *subject) check() *plan.Report {
	report := &plan.Report{Plan: s.plan, Access: s.access(s.Lanes), Needs: map[string][]string{}, ProjectCheck: s.cfg.Verify}
	report.Access.Open = s.isOpen()
	for i, needs := range s.Needs {
		report.Needs[s.Lanes[i].ID] = s.IDs(needs)
	}

	s.duplicateID()
	s.cycle()
	s.dependsOnLaterWave()
	s.tooComplex()
	// Each of these leaves the plan without an order that could be run.
	ordered := len(s.findings) == 0

	s.unknownDependency()
	s.dependsOnSameWave()
	s.maxLayers()
	if s.writes != nil {
		s.frozenPath()
		s.unmatchedFrozen()
		// The rules below ask less of a lane that this leaves to a person.
		s.closedPaths()
	}
	s.unscoped()
	s.unknownModel()
	s.staleContract()
	report.Proofs = s.noVerify()
	if ordered {
		s.overlap()
		s.missingFile()
		report.Waves, report.CriticalPath = scheduleOf(s.Graph, s.writes, s.cfg)
	}

	report.Findings = slices.Concat(s.plan.Findings, s.findings)
	slices.SortStableFunc(report.Findings, func(a, b plan.Finding) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line))
	})
	report.Status = status(report.Findings)
	return report
}

// isOpen reports whether the lanes' files are a forecast, and not a limit.
func (s *subject) isOpen() bool { return s.cfg.Scope == config.ScopeOpen && !s.plan.Traits.Strict }

func scheduleOf(g *schedule.Graph, writes *schedule.Writes, cfg *config.Config) (waves []plan.Wave, criticalPath []string) {
	scheduled := g.Waves(writes, cfg.MaxParallel)
	waves = make([]plan.Wave, len(scheduled))
	for i, jobs := range scheduled {
		for _, job := range jobs {
			waves[i].Jobs = append(waves[i].Jobs, g.IDs(job))
		}
	}
	return waves, g.IDs(g.CriticalPath(scheduled, writes))
}

func status(findings []plan.Finding) plan.Status {
	result := plan.Ready
	for _, finding := range findings {
		if finding.Severity == plan.Error {
			return plan.Invalid
		}
		if finding.Blocks {
			result = plan.Blocked
		}
	}
	return result
}
