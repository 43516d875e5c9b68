package local

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"planlane/engine"
	"planlane/engine/command"
	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/state"
)

// person is the one who has every right in a local run, as the ledger and the commits name them.
const person = "local"

// Request is what a person asks of a run.
type Request struct {
	// Lanes are those to run, or none for all that remain.
	Lanes []string
	// Answers say how to go on from a failure: a retry, a skip and the like.
	Answers []command.Command
}

// Proposal is a request that would be accepted, with where the run would then stand.
type Proposal struct {
	host     *Host
	state    *state.State
	commands []command.Command
	// Finished is set if the run was carried to its end before, and the request adds nothing.
	Finished bool
}

// Propose checks a request, and changes nothing.
func (h *Host) Propose(ctx context.Context, request Request) (*Proposal, error) {
	found, err := h.decide(ctx, nil)
	if err != nil {
		return nil, err
	}
	if found.State == nil {
		return nil, fmt.Errorf("%s is not a plan on %s", h.plan.Plan.Path, h.branch)
	}
	h.revision = found.Record.Key()
	p := &Proposal{host: h, state: found.State}
	// To name a skipped lane is to take its skip back.
	addsWork := len(request.Answers) > 0 || len(request.Lanes) > 0 && found.State.AnySkipped()
	nothingLeft := len(found.State.Remaining) == 0 && !addsWork
	if nothingLeft && (h.record == nil || isDone(found)) {
		p.Finished = true
		return p, nil
	}

	p.commands = startAgain(found.State, request.Lanes)
	for _, answer := range request.Answers {
		// The same command line resumes a run, though what it answered may be over by now.
		if _, refusal := h.try(ctx, append(slices.Clip(p.commands), answer)); refusal == nil || !h.hasAccepted(answer) {
			p.commands = append(p.commands, answer)
		}
	}
	proposed, err := h.try(ctx, p.commands)
	if err != nil {
		return nil, err
	}
	p.state = proposed.State
	return p, nil
}

// startAgain returns the commands that start a run, or have it try again all that failed.
func startAgain(s *state.State, lanes []string) []command.Command {
	commands := []command.Command{{Verb: command.Run, Names: lanes}}
	review := s.PlanReview
	if len(review.Orders) > 0 && !review.Running && len(review.Verdict.Unanswered) > 0 {
		commands = append(commands, command.Command{Verb: command.Review})
	}
	return commands
}

func (h *Host) hasAccepted(c command.Command) bool {
	return h.record != nil && slices.ContainsFunc(h.record.Commands, func(given ledger.Command) bool {
		return given.Effect == ledger.Accepted && given.Verb == c.Verb && given.Target == c.Target && given.Reason == c.Reason
	})
}

// try decides as if the commands were given. Its error is the reply to the first that would be refused.
func (h *Host) try(ctx context.Context, commands []command.Command) (*engine.Decision, error) {
	d, err := h.decide(ctx, commands)
	if err != nil {
		return nil, err
	}
	for _, given := range d.Record.Commands[len(d.Record.Commands)-len(commands):] {
		if given.Effect != ledger.Accepted {
			return nil, errors.New(given.Reply)
		}
	}
	return d, nil
}

// work gives the commands, and then makes pass after pass until nothing is left that needs no person.
// No job is at work when it returns. The decision is the last that was stored, or nil.
func (h *Host) work(ctx context.Context, commands []command.Command) (last *engine.Decision, err error) {
	defer h.stopRuns()
	if err := h.storeStart(); err != nil {
		return nil, err
	}
	for ctx.Err() == nil {
		d, err := h.pass(ctx, commands)
		if err != nil {
			return last, err
		}
		last = d
		commands = nil
		switch {
		case d.Record.Key() != h.revision:
			return last, fmt.Errorf("something else moved %s during the run\n  look the branch over, and run this again", h.branch)
		case awaitsApproval(d.State):
			commands = []command.Command{{Verb: command.Approve}}
		case d.Again || d.Commit != nil || d.Advance != nil:
		case len(d.State.Open) == 0:
			return last, nil
		default:
			select {
			case <-h.runEnded:
			case <-ctx.Done():
			}
		}
	}
	return last, ctx.Err()
}

// awaitsApproval reports whether the person's consent should go on record now. It waits for the plan's review, so that it covers the reviewers' order.
func awaitsApproval(s *state.State) bool {
	return !gate.Approval(s).OK() && gate.Chosen(s).OK() && (!s.Reviewing() || gate.PlanReview(s).OK())
}

func isDone(d *engine.Decision) bool {
	return d.Status.OK() && d.State.Run.Requested() && len(d.State.Open) == 0
}

// pass decides and applies. As on GitHub, an order is stored before its jobs start, and a landing before the branch moves.
func (h *Host) pass(ctx context.Context, commands []command.Command) (*engine.Decision, error) {
	branch, err := h.repository.Branch(h.branch)
	if err != nil {
		return nil, err
	}
	if branch.Tip == "" {
		return nil, fmt.Errorf("%s was deleted during the run; it was at %s", h.branch, h.head.id)
	}
	if err := h.setHead(ctx, branch.Tip); err != nil {
		return nil, err
	}
	d, err := h.decide(ctx, commands)
	if err != nil {
		return nil, err
	}
	if d.Commit != nil {
		d.Lander.Landing, err = h.store.Commit(ctx, d.Commit.Parent, h.committer, d.Commit.Message, d.Commit.WithModes(h.head.Mode))
		if err != nil {
			return nil, err
		}
	}
	if d.Changed {
		if err := h.files.writeRecord(d.Record); err != nil {
			return nil, err
		}
	}
	h.record = d.Record
	h.board.show(d.State)
	h.tendRuns(ctx, d.Record.Key() == h.revision)
	if order := d.Advance; order != nil {
		return d, h.moveBranch(order.Parent(), order.Landing)
	}
	return d, nil
}
