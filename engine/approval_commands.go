package engine

import (
	"slices"
	"strings"

	"planlane/engine/command"
	"planlane/engine/ledger"
)

// approve accepts an approval only where it is certain which content the person meant.
func (p *pass) approve(entry *ledger.Command, event command.Event) {
	onRevision := p.givenOnRevision(event)
	switch {
	case len(p.Plans) == 0:
		refuse(entry, "There is no plan to approve.")
		return
	case p.state().Plan == nil:
		refuse(entry, "This pull request has several plans. First %s must choose one.", p.Maintainer())
		entry.Retry = command.Use.With(p.Plans[0].Plan.Path)
		return
	case event.OnEarlierBase:
		refuse(entry, "Since this was given, the base branch changed to %s. To approve that, comment:", p.Pull.Base)
	case entry.Target != "":
		p.approveCommit(entry, onRevision)
	case event.Commit != "":
		if !onRevision {
			refuse(entry, "This is not on the current revision.%s", p.whatChanged())
		}
	case !onRevision || p.hadEarlierPlan() && !p.wasQuestioned(entry.Actor):
		refuse(entry, "This does not count yet, as it may be meant for an earlier revision.%s To approve the head as it is now, repeat the command, or comment:", p.whatChanged())
		entry.Effect = ledger.Questioned
	}
	if entry.Effect != ledger.Accepted {
		entry.Retry = command.Approve.With(p.Pull.Head)
	} else if onRevision {
		entry.Schedule = p.scheduleInSight(event)
	}
}

// scheduleInSight returns the id of the reviewers' order if the comment showed it when the person acted, or else "".
func (p *pass) scheduleInSight(event command.Event) string {
	id := p.state().Schedule.ID
	written := p.snapshot.CommentWrittenAt
	if id == "" || written.IsZero() || event.At.Before(written) {
		return ""
	}
	if review := p.snapshot.Record.Order(id); review == nil || review.Open() {
		// Its answers came in with this pass.
		return ""
	}
	return id
}

func (p *pass) approveCommit(entry *ledger.Command, onRevision bool) {
	const fullSHA = 40
	current := p.Record.Current()
	named := map[string]bool{}
	before := p.Record.Revision(max(current.Number-1, 1))
	var isCurrent, earlier bool
	for _, rev := range p.Record.Revisions {
		for _, head := range rev.Heads {
			if strings.HasPrefix(head.Commit, entry.Target) {
				named[head.Commit] = true
				isCurrent = isCurrent || rev.Number == current.Number
				earlier = earlier || rev.Number != current.Number
			}
		}
	}
	switch {
	case p.Pull.Fork && len(entry.Target) < fullSHA:
		refuse(entry, "A fork's author could make another commit with the same short SHA, so give all of it.")
	case len(named) > 1:
		refuse(entry, "%s matches more than one revision, so give the full SHA.", entry.Target)
	case !isCurrent:
		refuse(entry, "%s is not the current revision.%s", entry.Target, p.whatChanged())
	case !onRevision && (earlier || before.Policy != current.Policy):
		// The SHA alone does not say which config or plan the person saw.
		refuse(entry, "This was given before Planlane showed the current revision.%s", p.whatChanged())
	}
}

// hadEarlierPlan is false if the only earlier revisions are those that waited for a plan to be written.
func (p *pass) hadEarlierPlan() bool {
	earlier := p.Record.Revisions[:len(p.Record.Revisions)-1]
	return slices.ContainsFunc(earlier, func(rev ledger.Revision) bool { return rev.Digest != "" })
}

// wasQuestioned reports whether an earlier pass told this person what changed in the current revision.
func (p *pass) wasQuestioned(actor string) bool {
	return slices.ContainsFunc(p.Record.Commands[:p.storedCommands], func(c ledger.Command) bool {
		return c.Effect == ledger.Questioned && c.Actor == actor && c.Revision == p.Record.Current().Number
	})
}

func (p *pass) whatChanged() string {
	current := p.Record.Current()
	if current.Number == 1 {
		return ""
	}
	return " Since the revision before, " + current.ChangesSince(p.Record.Revision(current.Number-1)) + "."
}

// revoke withdraws the actor's own approvals. Someone who has not approved this
// revision withdraws everyone's, unless all they did was to request changes in a review.
func (p *pass) revoke(entry *ledger.Command, _ command.Event) {
	approved := slices.ContainsFunc(p.state().Approvals.Standing, func(c *ledger.Command) bool {
		return c.Actor == entry.Actor && c.Revision == entry.Revision
	})
	if approved || entry.Via == command.ViaReview {
		entry.Target = entry.Actor
	}
}
