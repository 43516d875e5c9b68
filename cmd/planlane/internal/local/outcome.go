package local

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"planlane/checks"
	"planlane/engine/command"
	"planlane/engine/escape"
	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/state"
	"planlane/engine/summary"
	"planlane/engine/wording"
)

// Outcome is where a run came to rest.
type Outcome struct {
	Done bool
	// Choices are the ways to go on, if a person can answer what stopped it.
	Choices []Choice

	host    *Host
	state   *state.State
	verdict gate.Verdict
}

// Run carries out the proposal until it is done, needs a person, or ctx ends.
func (p *Proposal) Run(ctx context.Context, display Display) *Outcome {
	if p.Finished {
		p.host.board.show(p.state)
		return &Outcome{Done: true, host: p.host, state: p.state, verdict: gate.Verdict{Reason: "Every lane was done already."}}
	}
	return p.host.run(ctx, display, p.state, p.commands)
}

// GoOn gives the commands of a choice, and carries on as Run does.
func (o *Outcome) GoOn(ctx context.Context, display Display, commands []command.Command) *Outcome {
	return o.host.run(ctx, display, o.state, commands)
}

func (h *Host) run(ctx context.Context, display Display, before *state.State, commands []command.Command) *Outcome {
	ctx, interrupt := context.WithCancel(ctx)
	defer interrupt()
	detach := display.attach(h.board, interrupt)
	last, err := h.work(ctx, commands)
	detach()

	o := &Outcome{host: h, state: before}
	if last != nil {
		o.state = last.State
	}
	switch {
	case err != nil && ctx.Err() != nil:
		o.verdict = gate.Verdict{Reason: "The run was interrupted.", Next: "The same command resumes it."}
	case err != nil:
		reason, next, _ := strings.Cut(err.Error(), "\n  ")
		o.verdict = gate.Verdict{Reason: wording.Sentence("It could not go on: " + reason), Next: wording.Sentence(wording.Capital(cmp.Or(next, "the same command resumes it")))}
	default:
		o.Done = isDone(last)
		o.verdict = last.Status
		o.Choices = h.choices(ctx, last)
		if o.state.Unfunded != "" {
			o.verdict.Reason = strings.Replace(o.verdict.Reason, "pull request", "run", 1)
		}
		if o.verdict.Command != "" {
			// It speaks of comments on a pull request.
			o.verdict.Next = ""
		}
	}
	return o
}

// Text shows the lanes in a table of this width, and says what was proven or what stopped the run.
func (o *Outcome) Text(width int, colour bool) string {
	var t text
	rows, spent := o.rows()
	t.WriteString(strings.Join(table(rows, width, colour), "\n") + "\n\n")
	if o.Done {
		t.line("Done. %s", o.verdict.Reason)
	} else {
		o.describeTrouble(&t)
		t.line("Stopped. %s", o.verdict.Reason)
	}
	if slices.ContainsFunc(o.Choices, func(c Choice) bool { return c.Verb == command.Done }) {
		t.line("If that changes files, stop here and commit them on %s first.", o.host.branch)
	}
	if o.state.Landed.Any && !o.state.Reviewing() {
		t.line("Nothing was reviewed, as the config selects no reviewers.")
	}
	if amounts := summary.Amounts(spent.Tokens(), spent.USD); len(amounts) > 0 {
		t.line("Spent in all: %s.", strings.Join(amounts, ", "))
	}
	if h := o.host; o.state.Landed.Any {
		t.line("The work is on the branch %s. See it with: git diff %s..%[1]s", h.branch, wording.Short(h.start.Base))
	}
	if !o.Done && o.host.record != nil {
		t.line("The jobs' logs are in %s.", o.host.files.path("runs"))
	}
	return t.String()
}

// rows are the lanes'. No job is at work any more.
func (o *Outcome) rows() ([]row, ledger.Usage) {
	rows, spent := o.host.board.read()
	rows = rows[:min(len(rows), len(o.state.Lanes))]
	for i := range rows {
		if r := &rows[i]; slices.Contains([]string{queued, preparing, running, verifying}, r.phase) {
			r.end(stopped)
		}
	}
	return rows, spent
}

// describeTrouble shows the end of each failed command's output, and the findings of a review that did not pass.
func (o *Outcome) describeTrouble(t *text) {
	const shownLines = 20
	for _, lane := range o.troubles() {
		t.line("%s: %s", gate.Trouble(lane), wording.Sentence(lane.Problem))
		t.block("  $ ", lane.Command)
		lines := slices.Collect(strings.Lines(lane.Output))
		for _, line := range lines[max(len(lines)-shownLines, 0):] {
			t.block("  | ", line)
		}
		t.line("")
	}
	if review := o.failedReview(); review != nil {
		t.WriteString(escape.Plain(checks.ReviewText(*review)) + "\n")
	}
}

// troubles returns the failed lanes that nobody has answered.
// A cause that is no lane's own, as when the project's check failed before any work, is there once.
func (o *Outcome) troubles() (lanes []*ledger.LaneRecord) {
	for _, failure := range o.state.Failures {
		atFault := state.AtFault(failure.Order)
		for i := range failure.Order.Lanes {
			lane := &failure.Order.Lanes[i]
			answered := slices.Contains(atFault, lane) && !slices.Contains(failure.Lanes, lane)
			repeats := len(atFault) == 0 && slices.ContainsFunc(lanes, func(shown *ledger.LaneRecord) bool {
				return shown.Problem == lane.Problem && shown.Command == lane.Command
			})
			if lane.Problem != "" && !lane.Cause.FollowsAnother() && !answered && !repeats {
				lanes = append(lanes, lane)
			}
		}
	}
	return lanes
}

// failedReview returns nil if no review has answers that hold the run back.
func (o *Outcome) failedReview() *state.ReviewVerdict {
	verdict := o.state.PlanReview.Verdict
	if review := o.state.UncleanReview(); review != nil && verdict.Passed {
		verdict = review.Verdict
	}
	if verdict.Passed || len(verdict.Answers) == 0 {
		return nil
	}
	return &verdict
}

// NextStep says how to go on with no terminal. It is "" for a run that is done.
func (o *Outcome) NextStep() string {
	var t text
	switch {
	case o.verdict.Next != "":
		t.line("%s", o.verdict.Next)
	case o.state.Paused() && len(o.Choices) > 0 && o.Choices[0].Target == "":
		t.line("The same command goes on.")
	case len(o.Choices) > 0 && o.Choices[0].Target == "":
		t.line("Once the cause is fixed, the same command tries again.")
	case len(o.Choices) > 0:
		t.line("To go on, run the same command with one of:")
		for _, choice := range o.Choices {
			t.line("  %s", choice.Flag())
		}
	}
	return t.String()
}
