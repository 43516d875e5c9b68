package engine

import (
	"slices"

	"planlane/engine/command"
	"planlane/engine/ledger"
	"planlane/engine/state"
)

// UsedPaths lists the paths for which Facts.Named needs an entry if they are plans. The snapshot must have its People.
func UsedPaths(s *Snapshot) (paths []string) {
	handled := map[string]bool{}
	if s.Record != nil {
		handled = s.Record.Handled()
		if use := s.Record.Last(command.Use); use != nil {
			paths = append(paths, use.Target)
		}
	}
	for _, event := range s.Events {
		if handled[event.ID] || !s.IsMaintainer(event.Actor) {
			continue
		}
		for _, c := range event.Commands {
			if c.Verb == command.Use && c.Problem == "" {
				paths = append(paths, c.Target)
			}
		}
	}
	return paths
}

// use chooses one of the pull request's plans, or one that its base branch has.
func (p *pass) use(entry *ledger.Command, event command.Event) {
	own := p.snapshot.Plans
	named := p.Named[entry.Target]
	switch {
	case p.isStale(event):
		refuse(entry, "%s", staleCommand)
		return
	case named.Report == nil || named.OnBase == nil && state.PlanAt(own, named.Report.Plan.Path) == nil:
		refuse(entry, "%s is no plan of this pull request, nor one that its branch has from %s. Check the path, or update the branch.", entry.Target, p.Pull.Base)
		if len(own) > 0 {
			entry.Reply += " Its own plans: " + p.snapshot.PlanPaths() + "."
		}
		return
	}
	entry.Target = named.Report.Plan.Path
	entry.Among = []string{entry.Target}
	for _, report := range own {
		if !slices.Contains(entry.Among, report.Plan.Path) {
			entry.Among = append(entry.Among, report.Plan.Path)
		}
	}
}
