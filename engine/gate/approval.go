package gate

import (
	"fmt"
	"slices"
	"strings"

	"planlane/catalog/config"
	"planlane/engine/command"
	"planlane/engine/ledger"
	"planlane/engine/wording"
)

// Approval passes when enough people have approved the current revision.
func Approval(f *Facts) Verdict { return judgeApprovals(f, Approvers(f)) }

// planApproval passes when enough people have approved this plan, on any
// commit. It lets people write an approved plan's code themselves.
func planApproval(f *Facts) Verdict {
	return judgeApprovals(f, approvers(f, f.Record.Current().SamePlan))
}

// Approvers lists those whose approval of the current revision counts.
func Approvers(f *Facts) []string {
	current := f.Record.Current().Number
	return approvers(f, func(rev *ledger.Revision) bool { return rev.Number == current })
}

func approvers(f *Facts, counts func(*ledger.Revision) bool) []string {
	var logins []string
	for _, c := range StandingApprovals(f.Record) {
		if counts(f.Record.Revision(c.Revision)) && !f.DismissedReviews[c.Event] &&
			MayApprove(f, c.Actor) == "" && !slices.Contains(logins, c.Actor) {
			logins = append(logins, c.Actor)
		}
	}
	return logins
}

// StandingApprovals returns the accepted approvals, of any revision, that were not revoked.
// A revoke with a target withdraws that person's; one without withdraws all.
func StandingApprovals(record *ledger.Record) []ledger.Command {
	var standing []ledger.Command
	for _, c := range record.Commands {
		switch {
		case c.Effect != ledger.Accepted:
		case c.Verb == command.Approve:
			standing = append(standing, c)
		case c.Verb == command.Revoke:
			standing = slices.DeleteFunc(standing, func(a ledger.Command) bool { return c.Target == "" || a.Actor == c.Target })
		}
	}
	return standing
}

// MayApprove returns why this person's approval does not count, or "" if it does.
func MayApprove(f *Facts, login string) string {
	person, rule := f.People[login], f.Config.Approve
	if len(rule.Users)+len(rule.Teams) == 0 {
		if person.Role < config.RoleWrite {
			return "Approving needs write access to this repository. Ask someone who has it."
		}
	} else if !person.InApproverTeam && !slices.ContainsFunc(rule.Users, func(u string) bool { return strings.EqualFold(u, login) }) {
		why := fmt.Sprintf("Only these may approve here: %s. Ask one of them.", wording.List(slices.Concat(rule.Users, rule.Teams)))
		if len(rule.Teams) > 0 {
			why += " Planlane can see a team's members only through the App."
		}
		return why
	}
	if f.isAuthor(login) && (rule.Author == config.AuthorNever || rule.Author == config.AuthorAdmins && person.Role < config.RoleAdmin) {
		return "The author of a pull request may not approve it here. Ask another reviewer."
	}
	return ""
}

func judgeApprovals(f *Facts, logins []string) Verdict {
	rule := f.Config.Approve
	missing := rule.Count - len(logins)
	if missing <= 0 {
		return verdict(Passed, "Approved by %s.", wording.List(logins))
	}
	who := "someone with write access"
	if named := slices.Concat(rule.Users, rule.Teams); len(named) > 0 {
		who = "one of " + wording.List(named)
	}
	what := "approval"
	if rule.Count > 1 {
		what = fmt.Sprintf("%d of %d approvals, each", missing, rule.Count)
	}
	return verdict(Waiting, "Waiting for %s from %s.", what, who).then("Comment", command.Approve.With(f.Pull.Head))
}

// Voided says whose approval was last given on an earlier revision, and what has changed since. It is "" if none was.
func Voided(f *Facts) string {
	standing := StandingApprovals(f.Record)
	if len(standing) == 0 {
		return ""
	}
	last, current := standing[len(standing)-1], f.Record.Current()
	if last.Revision == current.Number {
		return ""
	}
	approved := f.Record.Revision(last.Revision)
	return fmt.Sprintf("The approval of %s by %s no longer lets lanes run: %s.", wording.Short(approved.Commit()), last.Actor, Changes(approved, current))
}

// Changes says what differs between two revisions.
func Changes(from, to *ledger.Revision) string {
	var changes []string
	if from.Digest != to.Digest {
		changes = append(changes, "the plan changed")
	}
	if from.Base != to.Base {
		changes = append(changes, fmt.Sprintf("the base branch changed from %s to %s", from.Base, to.Base))
	}
	if from.Policy != to.Policy {
		changes = append(changes, "Planlane's config changed")
	}
	if was, is := from.Tip().Commit, to.Commit(); was != is {
		changes = append(changes, fmt.Sprintf("a push moved the head from %s to %s", wording.Short(was), wording.Short(is)))
	}
	if len(changes) == 0 {
		return "the pull request changed and changed back"
	}
	return strings.Join(changes, ", and ")
}
