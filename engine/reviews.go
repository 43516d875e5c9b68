package engine

import (
	"slices"
	"strings"

	"planlane/catalog/config"
	"planlane/engine/gate"
	"planlane/engine/ledger"
)

func (p *pass) review(entry *ledger.Command) {
	orders := gate.Reviews(p.facts)
	switch {
	case !gate.Reviewing(p.facts):
		refuse(entry, "The config selects no reviewers. Set classes in %s on the default branch.", config.Path)
	case len(orders) > 0 && orders[len(orders)-1].Open():
		refuse(entry, "The review is already running.")
	case slices.ContainsFunc(p.inspections(), func(x *gate.Inspection) bool { return x.Step == gate.Unanswered }):
	case len(gate.Judged(p.facts).Unanswered) == 0:
		refuse(entry, "The reviewers have answered for this plan, and a review is not paid for twice. Change the plan to get a new one.")
	}
}

func (p *pass) waive(entry *ledger.Command) {
	entry.Target = strings.ToLower(entry.Target)
	var open []string
	findings := gate.Judged(p.facts).Open
	for _, x := range p.inspections() {
		findings = append(findings, x.Verdict.Open...)
	}
	for _, finding := range findings {
		open = append(open, finding.ID)
	}
	if len(open) == 0 {
		refuse(entry, "No blocker or major finding is open, so there is nothing to waive.")
	} else if !slices.Contains(open, entry.Target) {
		refuse(entry, "%s is not one of the open findings: %s.", entry.Target, gate.List(open))
	}
}

func (p *pass) inspections() []*gate.Inspection {
	if p.Plan() == nil {
		return nil
	}
	return gate.NewProgress(p.facts).Inspections()
}
