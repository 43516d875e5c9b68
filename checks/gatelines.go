package checks

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"planlane/engine/escape"
	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/run"
	"planlane/engine/state"
	"planlane/engine/summary"
	"planlane/engine/wording"
)

func outcomeIcon(outcome gate.Outcome) string {
	return [...]string{"✅", "⏳", "❌", "❌"}[outcome]
}

func gateLine(icon, name, markdown string) string {
	return fmt.Sprintf("- %s **%s:** %s", icon, name, markdown)
}

// gateLines lists the gates in the order that a pull request passes them.
func (p Pull) gateLines(forecast run.Forecast) []string {
	lines := wording.Each(p.Plans, func(r *plan.Report) string {
		icon := map[plan.Status]string{plan.Ready: "✅", plan.Blocked: "⚠️", plan.Invalid: "❌"}[r.Status]
		verdict := escape.Code(escape.Label(r.Plan.Path, escape.MaxPhrase)) + " is " + planVerdict(r)
		return gateLine(icon, "Plan", withLinks(verdict, p.Links.check("details", PlanCheck)))
	})
	lines = append(lines, p.planningLines()...)
	if p.Plan != nil && gate.PlanCheck(p.State).OK() {
		lines = append(lines, p.chosenPlanLines()...)
	}
	if p.hasLanes() {
		lines = slices.Concat(lines, p.carriedLines(), p.orderLines(), p.putOffLines(), p.fixLines(), p.diffLines())
	}
	lines = append(lines, p.costLines(forecast)...)
	merge := gateLine(outcomeIcon(p.Status.Outcome), "Merge", "blocked")
	if !p.Pull.Gated(p.Config) {
		merge = gateLine("➖", "Merge", "not gated, as "+escape.Code(p.Pull.Base)+" is not a gated branch")
	} else if other := p.Shared.DecidedBy; other != 0 {
		merge = gateLine("➖", "Merge", "decided by pull request "+strconv.Itoa(other)+", which merges the same commit into the same branch")
	} else if other := p.Shared.BlockedBy; other != 0 && p.Status.OK() {
		merge = gateLine(outcomeIcon(gate.Waiting), "Merge", "blocked by pull request "+strconv.Itoa(other)+", which has the same commit or is lower in the stack. Settle that one, or close it")
	} else if p.Status.OK() {
		merge = gateLine("✅", "Merge", "not blocked"+p.whyMergeIsOpen())
	}
	return append(lines, merge)
}

// whyMergeIsOpen explains a merge that does not wait for the comment's next step. It is "" if there is none.
func (p Pull) whyMergeIsOpen() string {
	setting := " (" + escape.Code("merge: "+string(p.Config.Merge)) + ")"
	switch {
	case gate.Next(p.State).OK():
		return ""
	case p.Plan == nil:
		return ", as there is no plan yet"
	case !gate.Approval(p.State).OK():
		return ". An approval is needed only to run the lanes" + setting
	}
	return ", as running the lanes is optional" + setting
}

func (p Pull) chosenPlanLines() (lines []string) {
	commit := wording.Short(p.Revision.Commit())
	if p.Reviewing() {
		outcome := "not yet"
		switch review := p.PlanReview; {
		case review.Answered && review.Verdict.Passed:
			outcome = "passed by " + escape.Phrase(strings.Join(review.Verdict.Families, " and "))
		case review.Answered:
			outcome = escape.Phrase(review.Verdict.Reason)
		case review.Running:
			outcome = "at work"
		}
		lines = append(lines, gateLine(outcomeIcon(gate.PlanReview(p.State).Outcome), "Review", withLinks(outcome, p.planReviewLink())))
		lines = append(lines, openFindingLines(p.PlanReview.Verdict.Open, 3_000, ReviewCheck)...)
	}
	if approvers := p.Approvals.OfRevision; len(approvers) > 0 {
		lines = append(lines, gateLine(outcomeIcon(gate.Approval(p.State).Outcome), "Approval", "by "+escape.Phrase(wording.List(approvers))+", for "+commit))
	} else if !gate.Next(p.State).OK() {
		lines = append(lines, gateLine("⏳", "Approval", "none yet for "+commit))
	}
	switch runnable := gate.Runnable(p.State); {
	case len(p.Plan.Waves) == 0:
	case !runnable.OK():
		lines = append(lines, "- ➖ "+escape.Phrase(runnable.Reason+" "+runnable.Next))
	case !gate.Approval(p.State).OK() && p.Dismissal == nil:
		lines = append(lines, "  - "+p.scopeNote())
	}
	return lines
}

// planReviewLink leads to the review's log while it is at work, and then to its check.
func (p Pull) planReviewLink() string {
	if at := slices.IndexFunc(p.Open, func(o *ledger.Order) bool { return o.Is(ledger.KindPlanReview) }); at >= 0 {
		return p.Links.liveLog(p.Open[at])
	}
	return p.Links.check("details", ReviewCheck)
}

// scopeNote tells an approver what lanes will be let write.
func (p Pull) scopeNote() string {
	if p.Plan.Access.Open {
		return "If you approve, agents may also write files that the plan does not list (`scope: open`)."
	}
	return "If you approve, a lane that lists files may write only those (`scope: listed`)."
}

// putOffLines say why the project's own check has not run on the head.
func (p Pull) putOffLines() []string {
	landing := p.Head.Landing
	if landing == nil || landing.Checks().CheckPutOff == "" || p.Head.ProjectChecked {
		return nil
	}
	red := landing.Checks().CheckPutOff
	return []string{gateLine("⏳", "The project's own check", fmt.Sprintf(
		"put off until lane %s is done, as the plan says that the tests of lane %s are meant to fail until then", escape.Name(p.Plan.Proofs[red].After), escape.Name(red)))}
}

// inheritedLines lists the unsettled work that the pull request holds of others. A dismissed one stays in the list.
func (p Pull) inheritedLines() []string {
	return wording.Each(p.Debts, func(debt state.Debt) string {
		icon := "❌"
		text := escape.Phrase(wording.Sentence(debt.Reason))
		if debt.Dismissal != nil {
			icon = "⚠️"
			text += " " + escape.Phrase("Dismissed by "+summary.SaidBy(debt.Dismissal))
		}
		return gateLine(icon, fmt.Sprintf("Unsettled work of #%d", debt.Pull), text)
	})
}
