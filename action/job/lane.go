package job

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"planlane/catalog"
	"planlane/checks"
	"planlane/engine/ledger"
	"planlane/engine/plan"
)

// runLanes runs the lanes of one matrix job that no kept result covers, one after another.
func (j *job) runLanes(ctx context.Context) error {
	return j.carryOut(ctx, j.assignLanes)
}

// assignLanes also returns the models of the order's other jobs.
func (j *job) assignLanes() (own []assignment, others []catalog.Model, err error) {
	if j.report.Status != plan.Ready {
		return nil, nil, fmt.Errorf("%s is %s in the checkout; run `planlane check` on it", j.Order.Plan, j.report.Status)
	}
	for index, ids := range j.Order.Jobs {
		for i := len(ids) - len(j.Order.ToRun(index)); i < len(ids); i++ {
			lane, err := j.findLane(ids[i])
			if err != nil {
				return nil, nil, err
			}
			model, err := j.executor(lane, index)
			if err != nil {
				return nil, nil, err
			}
			if index == j.Index {
				own = append(own, j.assignLane(lane, model, ids[:i]))
			} else {
				others = append(others, model)
			}
		}
	}
	return own, others, nil
}

// assignLane takes the job's lanes that come before this one.
func (j *job) assignLane(lane *plan.Lane, model catalog.Model, before []string) assignment {
	// To share a job is not to share files. But lanes that are proved together, or must land together, may mend each other's.
	var partners, due []string
	for _, id := range before {
		provedNow := j.report.Proofs[id].After == lane.ID
		if provedNow {
			due = append(due, id)
		}
		if provedNow || slices.Contains(lane.Together, id) {
			partners = append(partners, id)
		}
	}
	if after := j.report.Proofs[lane.ID].After; after == lane.ID || slices.Contains(before, after) {
		due = append(due, lane.ID)
	}

	a := assignment{
		title: fmt.Sprintf("Lane %s: %s", lane.ID, lane.Title), model: model, effort: lane.Effort, skill: lane.Skill,
		scope: append([]string{lane.ID}, partners...), commands: j.commandsOf(due),
	}
	if len(lane.Files) > 0 {
		a.idle = "the model changed none of the lane's files; if the work is already there, tick the lane in the plan"
	}
	a.brief = func(p *page) { j.briefLane(p, lane, partners, before, a.commands) }
	return a
}

// commandsOf returns the lanes' proofs, each command once.
func (j *job) commandsOf(ids []string) []string {
	var commands []string
	for _, id := range ids {
		commands = append(commands, j.report.Proofs[id].Commands...)
	}
	return plan.Distinct(commands)
}

// executor follows a lane's tag, or else its hint. Without either, the first
// executor takes the critical path and the others share the remaining jobs.
func (j *job) executor(lane *plan.Lane, job int) (catalog.Model, error) {
	first, err := j.firstExecutor()
	if err != nil {
		return first, err
	}
	keys := j.Config.Classes.Executors
	if lane.Model != "" {
		model, ok := j.Config.Executor(lane.Model)
		if !ok {
			return model, fmt.Errorf("lane %s asks for the model %q; use one of the executors: %s", lane.ID, lane.Model, strings.Join(keys, ", "))
		}
		return model, nil
	}
	if model, ok := j.Config.Executor(lane.ModelHint); ok && lane.ModelHint != "" {
		return model, nil
	}
	if others := keys[1:]; len(others) > 0 && !slices.Contains(j.report.CriticalPath, lane.ID) {
		return j.Config.Models[others[job%len(others)]], nil
	}
	return first, nil
}

// firstExecutor is taken to be the strongest.
func (j *job) firstExecutor() (catalog.Model, error) {
	keys := j.Config.Classes.Executors
	if len(keys) == 0 {
		return catalog.Model{}, errors.New("no model may run lanes; list some under `classes.executors` in .github/planlane.yml")
	}
	return j.Config.Models[keys[0]], nil
}

const laneRules = `You are carrying out one lane of an approved implementation plan, in a checkout of the repository.
Other lanes run elsewhere at the same time, and nobody is watching as you work. Do this lane's work,
all of it, and nothing else.`

// briefLane is called when the lane's turn comes, so that it has the accounts of those before it.
func (j *job) briefLane(p *page, lane *plan.Lane, partners, before, commands []string) {
	p.WriteString(laneRules + "\n\n" + commonRules + "\n")
	scope := describeScope([]*plan.Lane{lane}, j.Order.Allowed[lane.ID])
	if len(partners) > 0 {
		scope += fmt.Sprintf("\nWhere the work needs it, you may also mend the files of lane %s, which land with yours.", strings.Join(partners, " and lane "))
	}
	p.section(scopeHeading, scope)
	p.describePlan(j.report.Plan)
	p.section("Work that is already in the checkout", j.predecessors(lane, before))
	p.section("Your lane", fmt.Sprintf("From line %d of %s, where you can read the rest of the plan:\n\n%s", lane.Line, lane.Source, lane.Text))
	p.section("Acceptance", lane.Acceptance)
	proof := describeCommands(commands)
	if after := j.report.Proofs[lane.ID].After; proof == "" && after != lane.ID && after != "" {
		proof = fmt.Sprintf("This lane is verified once lane %s is done, so its tests may still fail when you finish.", after)
	}
	p.section("Verify", proof)
	p.section("The last try", j.lastTry(lane.ID))
	p.section("Earlier guidance from a maintainer", j.earlierGuidance(lane.ID))
	p.section(guidanceHeading, j.Order.Guidance[lane.ID])
}

// lastTry says why a model's latest work on the lane did not land, or is "".
func (j *job) lastTry(id string) string {
	const lead = "An earlier try at this lane did not land, and its changes are gone.\n\n"
	for _, order := range j.earlierOrders(ledger.KindLanes) {
		record := order.Lane(id)
		if !reachedModel(record) {
			continue
		}
		if record.Problem != "" {
			return lead + describeFailure(record)
		}
		own := slices.Concat(order.Jobs...)
		for i, landed := range order.Lanes {
			if landed.Cause == ledger.Rejected && !slices.Contains(own, landed.ID) {
				return lead + fmt.Sprintf("With its wave's work, lane %s, which was done before, did not verify. %s", landed.ID, describeFailure(&order.Lanes[i]))
			}
		}
		break
	}
	return ""
}

func reachedModel(record *ledger.LaneRecord) bool {
	return record != nil && record.Cause != ledger.Unreached && record.Cause != ledger.Environment
}

// earlierGuidance is what the lane's earlier tries at this digest were told, oldest first. An answer comes with its question.
func (j *job) earlierGuidance(id string) string {
	var parts []string
	question := ""
	for _, order := range slices.Backward(j.earlierOrders(ledger.KindLanes)) {
		if text := order.Guidance[id]; order.Digest == j.Order.Digest && text != "" && (question != "" || text != j.Order.Guidance[id]) {
			parts = append(parts, question+text)
		}
		if record := order.Lane(id); reachedModel(record) {
			if question = ""; record.Cause == ledger.Asked {
				question = "In answer to:\n\n" + checks.Fence(record.Problem, "text") + "\n"
			}
		}
	}
	return strings.Join(plan.Distinct(parts), "\n\n")
}
