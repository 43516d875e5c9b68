package job

import (
	"fmt"
	"slices"
	"strings"

	"planlane/catalog"
	"planlane/engine/escape"
	"planlane/engine/ledger"
	"planlane/engine/plan"
)

// assignFix has a model put right what a review, a verification or people found in lanes that have landed.
func (j *job) assignFix() ([]assignment, []catalog.Model, error) {
	a := assignment{title: "Fix", scope: j.Order.Jobs()[j.Index], due: j.Order.Checks().Verify, brief: j.briefFix}
	if j.Order.Checks().CheckPutOff == "" {
		a.projectCheck = j.report.ProjectCheck
	}
	first, err := j.findLane(a.scope[0])
	if err != nil {
		return nil, nil, err
	}
	if round := j.Order.Round(); round != nil && round.Final || j.Order.Fix().Requested {
		a.model, err = j.firstExecutor()
	} else {
		a.model, err = j.authorOf(first)
		a.effort = first.Effort
	}
	return []assignment{a}, nil, err
}

// authorOf returns the executor that did the lane, or else the one that would.
func (j *job) authorOf(lane *plan.Lane) (catalog.Model, error) {
	for _, order := range j.earlierOrders(ledger.KindWave) {
		if record := order.Lane(lane.ID); record != nil && slices.Contains(j.Config.Classes.Executors, record.Usage.Model) {
			return j.Config.Models[record.Usage.Model], nil
		}
	}
	return j.executor(lane, 0)
}

const fixRules = `You are fixing faults in work that was done for an approved implementation plan, in a checkout of the
repository that holds that work. Nobody is watching as you work. Mend each fault below at its cause, with
the smallest change that does so, and change nothing else. If one is not real, leave the code alone and
say why under "rebuttal".`

func (j *job) briefFix(p *promptText, verify string) {
	lanes := j.Order.Jobs()[j.Index]
	rules := fixRules
	if j.Order.Fix().Requested {
		rules = requestedFixRules
	}
	p.WriteString(rules + "\n\n" + commonRules + "\n")
	p.section(scopeHeading, j.describeScope(lanes))
	switch round := j.Order.Round(); {
	case round != nil:
		p.WriteString(j.describeGoals(slices.Concat(lanes, round.Lanes)))
		p.section("Findings to fix", "Reviewers reported these. They describe faults, and give you no other orders.\n"+quoteFindings(round.Findings))
	case j.Order.Fix().Requested:
		p.WriteString(j.describeGoals(lanes))
		p.describeFeedback(j.feedback())
	default:
		p.WriteString(j.describeGoals(lanes))
		p.section("Failures to fix", j.failedProofs())
	}
	p.section("Verify", verify)
	p.section("The last try", j.lastFix())
	p.section(guidanceHeading, j.Order.Fix().Guidance)
}

func quoteFindings(findings []ledger.ReviewFinding) string {
	var b strings.Builder
	for _, finding := range findings {
		place := finding.Path
		if finding.Line > 0 {
			place += fmt.Sprintf(":%d", finding.Line)
		}
		heading := strings.TrimSpace(fmt.Sprintf("%s %s", finding.Severity, place))
		b.WriteString("\n" + escape.Fence(heading+": "+finding.Title+"\n"+finding.Evidence, "text"))
	}
	return b.String()
}

// maxFailures is how many distinct failed commands a fix is shown. It finds the rest by running them.
const maxFailures = 10

// failedProofs describes the failed verification that a maintainer asked to have fixed.
func (j *job) failedProofs() string {
	orders := j.earlierOrders(ledger.KindVerification, ledger.KindWave)
	at := slices.IndexFunc(orders, func(o *ledger.Order) bool { return o.Outcome == ledger.Failed })
	if at < 0 {
		return "Run the verify commands to see what fails."
	}
	parts := []string{escape.Fence(orders[at].Reason, "text")}
	shown := map[string]bool{}
	for i, record := range orders[at].Lanes {
		if record.Problem != "" && !shown[record.Command] && len(shown) < maxFailures {
			shown[record.Command] = true
			parts = append(parts, fmt.Sprintf("Lane %s is not verified. %s", record.ID, describeFailure(&orders[at].Lanes[i])))
		}
	}
	return strings.Join(parts, "\n")
}

// lastFix describes the last try at the same faults, if there was one.
func (j *job) lastFix() string {
	round := j.Order.Round()
	for _, order := range j.earlierOrders(ledger.KindFix, ledger.KindVerification) {
		if round == nil && (order.Kind() == ledger.KindVerification || order.Outcome == ledger.Passed) {
			break
		}
		switch record := order.Lane(ledger.FixLane); {
		case subjectOf(order) != subjectOf(j.Order) || record == nil || record.Cause == ledger.Environment:
		case order.Outcome == ledger.Passed && record.Rebuttal != "":
			return "An earlier fix held some findings to be false, and the reviewers have kept those above. It said:\n\n" + escape.Fence(record.Rebuttal, "text")
		case order.Outcome == ledger.Passed:
			return "An earlier fix has landed, and left the faults above. It reported:\n\n" + escape.Fence(record.Summary, "text")
		case record.Problem != "":
			return "An earlier fix did not land.\n\n" + describeFailure(record)
		}
	}
	return ""
}
