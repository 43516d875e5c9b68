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
)

// fewSymlinks cost less to load than it costs to work out which of them matter.
const fewSymlinks = 32

// Wants returns the paths whose content must still be loaded before Check: the
// plan's files, then the symlinks that its scopes meet. Pass it to plan.Load.
func Wants(tree *plan.Tree, path string, cfg *config.Config) []string {
	if wanted := dialect.Wants(tree, path); len(wanted) > 0 {
		return wanted
	}
	var unread []string
	for name, kind := range tree.Kinds {
		if kind != plan.Symlink {
			continue
		}
		if _, loaded := tree.Content[name]; !loaded {
			unread = append(unread, name)
		}
	}
	if len(unread) <= fewSymlinks {
		slices.Sort(unread)
		return unread
	}
	return resolveScopes(tree, dialect.Read(tree, path), cfg).layout.Unread()
}

// Check reads the plan at path and applies every rule to it.
func Check(tree *plan.Tree, path string, cfg *config.Config) *plan.Report {
	p := dialect.Read(tree, path)
	if p.Dialect == "" && len(p.Findings) == 0 {
		return &plan.Report{Plan: p, Status: plan.NotAPlan}
	}
	if finding, found := longID(p); found {
		return &plan.Report{Plan: p, Status: plan.Invalid, Findings: append([]plan.Finding{finding}, p.Findings...)}
	}
	return newSubject(tree, p, cfg).check()
}

// subject is a plan with what the rules need to know about it.
type subject struct {
	*schedule.Graph
	plan *plan.Plan
	cfg  *config.Config
	// strict is set for a format that promises a complete, exact plan.
	strict bool
	*scopes
	writes   *schedule.Writes
	findings []plan.Finding
}

func newSubject(tree *plan.Tree, p *plan.Plan, cfg *config.Config) *subject {
	s := &subject{
		Graph: schedule.NewGraph(p.Lanes), plan: p, cfg: cfg,
		strict: p.Dialect == dialect.Thunderkit, scopes: resolveScopes(tree, p, cfg),
	}
	s.writes = s.link()
	return s
}

func (s *subject) check() *plan.Report {
	report := &plan.Report{Plan: s.plan, Access: s.access(s.Lanes), Needs: map[string][]string{}, ProjectCheck: s.cfg.Verify}
	report.Access.Open = s.cfg.Scope == config.ScopeOpen && !s.strict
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
	s.pathEscape()
	s.unscoped()
	s.unknownModel()
	report.Proofs = s.noVerify()
	if s.writes != nil {
		s.frozenPath()
		s.protectedPath()
	}
	if ordered {
		s.overlap()
		s.missingFile()
		report.Waves, report.CriticalPath = s.schedule()
	}

	report.Findings = slices.Concat(s.plan.Findings, s.findings)
	slices.SortStableFunc(report.Findings, func(a, b plan.Finding) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line))
	})
	report.Status = status(report.Findings)
	return report
}

func (s *subject) schedule() (waves []plan.Wave, criticalPath []string) {
	scheduled := s.Waves(s.writes, s.cfg.MaxParallel)
	waves = make([]plan.Wave, len(scheduled))
	for i, jobs := range scheduled {
		for _, job := range jobs {
			waves[i].Jobs = append(waves[i].Jobs, s.IDs(job))
		}
	}
	return waves, s.IDs(s.CriticalPath(scheduled, s.writes))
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
