package state_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"planlane/catalog/config"
	"planlane/engine/command"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/rules"
	"planlane/engine/state"
)

// history is a pull request whose plan has lanes 1 and 2 side by side, and lane 3 after lane 1.
type history struct {
	record ledger.Record
	facts  state.Facts
	done   []string
	now    time.Time
}

// An event adds to a history.
type event func(*history)

func build(events ...event) *state.State {
	cfg := config.Default()
	cfg.Classes.Reviewers = []string{"opus48", "sol"}
	h := &history{facts: state.Facts{Config: cfg, People: map[string]state.Person{"maintainer": {Role: config.RoleAdmin}}}}
	h.revise("plan 1")
	for _, add := range events {
		h.now = h.now.Add(time.Minute)
		add(h)
	}
	var text strings.Builder
	for i, needs := range []string{"none", "none", "Task 1"} {
		box := " "
		if slices.Contains(h.done, fmt.Sprint(i+1)) {
			box = "x"
		}
		fmt.Fprintf(&text, "### Task %d: Part\n\n**Depends on:** %s\n\n**Files:** Create: `%[1]d.txt`\n\n- [%[3]s] Write it\n\nRun: `test -s %[1]d.txt`\n\n", i+1, needs, box)
	}
	tree := &plan.Tree{Kinds: map[string]plan.Kind{"PLAN.md": plan.File}, Content: map[string][]byte{"PLAN.md": []byte(text.String())}}
	h.facts.Plans = []*plan.Report{rules.Check(tree, "PLAN.md", cfg)}
	return state.Build(&h.record, h.facts)
}

func (h *history) revise(digest string) {
	number := len(h.record.Revisions) + 1
	h.facts.Pull.Head = fmt.Sprint("push ", number)
	h.record.Revisions = append(h.record.Revisions, ledger.Revision{Number: number, Plan: "PLAN.md", Digest: digest, Heads: []ledger.Head{{Commit: h.facts.Pull.Head}}})
}

func push(h *history)     { h.revise(h.record.Current().Digest) }
func editPlan(h *history) { h.revise("plan 2") }
func demote(h *history)   { h.facts.People["maintainer"] = state.Person{Role: config.RoleWrite} }

// say records a maintainer's command as accepted.
func say(line string) event {
	return func(h *history) {
		c := command.ParseComment("/planlane " + line)[0]
		h.record.Commands = append(h.record.Commands, ledger.Command{
			Event: fmt.Sprint("comment ", len(h.record.Commands)), Actor: "maintainer", At: h.now, Revision: h.record.Current().Number,
			Verb: c.Verb, Target: c.Target, Names: c.Names, Reason: c.Reason, Effect: ledger.Accepted,
		})
	}
}

func (h *history) give(work ledger.Work, outcome ledger.Outcome, lanes []ledger.LaneRecord) *ledger.Order {
	rev := h.record.Current()
	h.record.Orders = append(h.record.Orders, ledger.Order{
		ID: fmt.Sprint("order ", len(h.record.Orders)), Work: work, Outcome: outcome, Lanes: lanes, EndedAt: h.now,
		Revision: rev.Number, Plan: rev.Plan, Digest: rev.Digest, Commit: h.facts.Pull.Head,
		CommandCount: len(h.record.Commands), Request: h.record.Last(command.Wave, command.Run, command.Verify).Event,
	})
	return &h.record.Orders[len(h.record.Orders)-1]
}

func (h *history) land(order *ledger.Order) {
	order.Landing = "landing of " + order.ID
	h.facts.Pull.Head = order.Landing
	h.record.Current().Heads = append(h.record.Current().Heads, ledger.Head{Commit: order.Landing})
}

const open = ledger.Outcome("")

// wave has a job for each of the records' lanes, and lands if it passes.
func wave(outcome ledger.Outcome, lanes ...ledger.LaneRecord) event {
	return func(h *history) {
		work := ledger.Wave{Number: 1}
		for _, lane := range lanes {
			if !slices.Contains(h.done, lane.ID) {
				work.Jobs = append(work.Jobs, []string{lane.ID})
			}
		}
		if outcome == open || outcome == ledger.Cancelled {
			lanes = nil
		}
		if order := h.give(work, outcome, lanes); outcome == ledger.Passed {
			h.land(order)
			h.done = append(h.done, order.LaneIDs()...)
		}
	}
}

func verification(outcome ledger.Outcome, lanes ...ledger.LaneRecord) event {
	return func(h *history) {
		h.give(ledger.Verification{Checks: ledger.Checks{Verify: h.done}}, outcome, lanes)
	}
}

func repair(id string) event {
	return func(h *history) { h.give(ledger.Fix{Lanes: []string{id}}, open, nil) }
}

// reviewed answers the review of the first wave, after so many fixes.
func reviewed(fixes int, answers ...ledger.Answer) event {
	return func(h *history) {
		h.give(ledger.DiffReview{Wave: 1, Round: ledger.Round{Subject: "order 0", Number: fixes, Lanes: []string{"1"}}}, ledger.Passed, nil).Answers = answers
	}
}

func fixed(number int) event {
	return func(h *history) {
		h.land(h.give(ledger.Fix{Lanes: []string{"1"}, Wave: 1, Round: &ledger.Round{Subject: "order 0", Number: number}}, ledger.Passed, nil))
	}
}

func ran(id string) ledger.LaneRecord      { return ledger.LaneRecord{ID: id} }
func verified(id string) ledger.LaneRecord { return ledger.LaneRecord{ID: id, Verified: true} }

func stopped(id string, cause ledger.Cause, wants ...string) ledger.LaneRecord {
	return ledger.LaneRecord{ID: id, Problem: "it stopped", Cause: cause, Wants: wants}
}
