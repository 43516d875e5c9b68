package state

import (
	"fmt"
	"slices"
	"strings"

	"planlane/catalog/config"
	"planlane/engine/command"
	"planlane/engine/ledger"
	"planlane/engine/wording"
)

// Approvals says whose approval counts.
type Approvals struct {
	// OfRevision approved the current revision. OfPlan approved the same plan on any commit, which lets people write its code themselves.
	OfRevision, OfPlan []string
	// Standing holds the approvals, of any revision, that were not revoked. Not all of them count.
	Standing []*ledger.Command
	// Voided is the revision of the last of those, if that is not the current one.
	Voided *ledger.Revision
}

func (s *State) readApprovals() {
	a := &s.Approvals
	a.Standing = standingApprovals(s.record)
	for _, c := range a.Standing {
		approved := s.record.Revision(c.Revision)
		a.Voided = approved
		if approved == s.Revision {
			a.Voided = nil
		}
		if s.DismissedReviews[c.Event] || s.WhyMayNotApprove(c.Actor) != "" {
			continue
		}
		if approved == s.Revision && !slices.Contains(a.OfRevision, c.Actor) {
			a.OfRevision = append(a.OfRevision, c.Actor)
		}
		if approved.SamePlan(s.Revision) && !slices.Contains(a.OfPlan, c.Actor) {
			a.OfPlan = append(a.OfPlan, c.Actor)
		}
	}
}

// A revoke with a target withdraws that person's approvals, and one without withdraws all.
func standingApprovals(record *ledger.Record) []*ledger.Command {
	var standing []*ledger.Command
	for _, c := range record.Accepted(0) {
		switch c.Verb {
		case command.Approve:
			standing = append(standing, c)
		case command.Revoke:
			standing = slices.DeleteFunc(standing, func(a *ledger.Command) bool { return c.Target == "" || a.Actor == c.Target })
		}
	}
	return standing
}

// WhyMayNotApprove returns why this person's approval does not count, or "" if it does.
func (f *Facts) WhyMayNotApprove(login string) string {
	person := f.People[login]
	rule := f.Config.Approve
	named := slices.Concat(rule.Users, rule.Teams)
	isNamed := person.InApproverTeam || slices.ContainsFunc(rule.Users, func(user string) bool { return strings.EqualFold(user, login) })
	mayApproveOwn := rule.Author != config.AuthorNever && (rule.Author != config.AuthorAdmins || person.Role >= config.RoleAdmin)
	switch {
	case len(named) == 0 && person.Role < config.RoleWrite:
		return "Approving needs write access to this repository. Ask someone who has it."
	case len(named) > 0 && !isNamed:
		why := fmt.Sprintf("Only these may approve here: %s. Ask one of them.", wording.List(named))
		if len(rule.Teams) > 0 {
			why += " Planlane can see a team's members only through the App."
		}
		return why
	case strings.EqualFold(login, f.Pull.Author) && !mayApproveOwn:
		return "The author of a pull request may not approve it here. Ask another reviewer."
	}
	return ""
}
