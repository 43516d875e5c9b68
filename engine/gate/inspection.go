package gate

import (
	"fmt"
	"slices"

	"planlane/engine/command"
	"planlane/engine/ledger"
	"planlane/engine/wording"
)

// maxFixes is how many fixes of one diff are tried before a person decides.
const maxFixes = 2

// Step is where the inspection of a diff stands.
type Step int

// An unanswered or undecided inspection waits for a person.
const (
	Clean Step = iota
	ToReview
	ToFix
	AtWork
	Unanswered
	Undecided
)

// Inspection is the reviews and fixes of one wave's diff, or of the whole pull request's.
type Inspection struct {
	// Wave is zero for the final review.
	Wave int
	Step Step
	// Round is the latest review's, or that of the one to come.
	Round ledger.Round
	// Questions are that review's, once it is ordered, and Verdict weighs its answers so far.
	Questions []ledger.Question
	Verdict   ReviewVerdict
	// Fixes counts those tried, and Retry is the command that asked for one more, if any did.
	Fixes int
	Retry *ledger.Command
	// Orders are its reviews and fixes, less those that were cancelled.
	Orders []*ledger.Order

	// answers are those of the latest review, whichever reviewers the config now selects.
	answers []ledger.Answer
}

// Name says which review it is.
func (x *Inspection) Name() string {
	if x.Round.Final {
		return "the final review"
	}
	return fmt.Sprintf("the review of wave %d", x.Wave)
}

// Inspections returns those that the merge waits for: one for each wave that landed on this revision and,
// once no lane is left, the final one. The final review stands for that of the last wave.
func (p *Progress) Inspections() []*Inspection {
	f := p.f
	if !p.asked && len(p.landed) == 0 || !Reviewing(f) {
		return nil
	}
	rounds := map[string][]*ledger.Order{}
	var landed []*ledger.Order
	// written counts the landings of work or ticks that no round of a review made. Each calls for a new final review.
	written, covered := 0, 0
	for _, order := range f.Record.OrdersWhere(func(o *ledger.Order) bool { return o.Outcome != ledger.Cancelled }) {
		switch {
		case order.Round() != nil:
			if rounds[order.Round().Subject] = append(rounds[order.Round().Subject], order); order.Round().Final {
				covered = len(landed)
			}
		case order.Outcome == ledger.Passed && (order.Writes() || p.ticksGraded(order)):
			if written++; order.Kind() == ledger.KindWave && order.Revision == f.Record.Current().Number && p.hasDiff(order) {
				landed = append(landed, order)
			}
		}
	}
	var all []*Inspection
	finished, waivers := p.needsFinalReview(covered > 0), Waivers(f)
	for i, order := range landed {
		if len(rounds[order.ID]) > 0 || !finished && i >= covered {
			round := ledger.Round{Subject: order.ID, From: order.Parent(), To: order.Landing, Lanes: order.LaneIDs()}
			all = append(all, p.follow(&Inspection{Wave: order.WaveNumber(), Round: round, Orders: rounds[order.ID]}, waivers))
			delete(rounds, order.ID)
		}
	}
	if done := p.Done(); finished && len(done) > 0 {
		rev := f.Record.Current()
		round := ledger.Round{Subject: fmt.Sprintf("final-%d-%d", rev.Number, written), Final: true, From: rev.Tip().MergeBase, To: rev.Tip().Commit, Lanes: done}
		round.Partial = len(done) < len(p.Lanes) && len(p.Left(Any))+len(p.Skipped) > 0
		final := &Inspection{Round: round, Orders: rounds[round.Subject]}
		delete(rounds, round.Subject)
		final.Round.Findings = p.leftOpen(rounds, waivers)
		all = append(all, p.follow(final, waivers))
	}
	return all
}

// needsFinalReview reports whether the whole diff is to be read now. After a stop, the waves'
// own reviews will do if they cover all that landed, and no final review has taken their place.
func (p *Progress) needsFinalReview(begun bool) bool {
	if p.stopped() {
		return p.landedEarlier || begun || len(p.Left(Any)) == 0
	}
	return p.Finished()
}

// ReviewsWanted reports whether reviews of diffs may run. After a stop, someone must ask for them.
func (p *Progress) ReviewsWanted() bool { return p.asked || ReviewRequest(p.f) != nil }

// ticksGraded reports whether the order ticked a lane that the final review is to grade, or has. So the answer
// never turns back once a review rests on it, whichever lanes a later request names.
func (p *Progress) ticksGraded(order *ledger.Order) bool {
	return slices.ContainsFunc(order.MarksDone(), func(id string) bool {
		return p.Owed(id) || p.f.Record.LastOrder(func(o *ledger.Order) bool {
			return o.Round() != nil && o.Round().Final && slices.Contains(o.Round().Lanes, id)
		}) != nil
	})
}

// hasDiff is false for a wave of lanes that write nothing. It leaves nothing to review, unless it corrected a command.
func (p *Progress) hasDiff(order *ledger.Order) bool {
	return len(order.Allowed())+len(order.Corrections()) > 0 || slices.ContainsFunc(order.LaneIDs(), func(id string) bool { return p.Lanes[id] == nil || !p.Lanes[id].ReadOnly })
}

// Awaits reports whether the round of an order on this revision belongs to one of the Inspections.
func (p *Progress) Awaits(round *ledger.Round) bool {
	if !p.ReviewsWanted() || !Reviewing(p.f) {
		return false
	}
	if !round.Final {
		// A wave's review that has started is never superseded.
		return true
	}
	return slices.ContainsFunc(p.Inspections(), func(x *Inspection) bool { return x.Round.Subject == round.Subject })
}

// leftOpen returns the findings of the inspections that a push or a later wave cut short.
func (p *Progress) leftOpen(rounds map[string][]*ledger.Order, waivers map[string]string) []ledger.ReviewFinding {
	var findings []ledger.ReviewFinding
	for i := range p.f.Record.Orders {
		order := &p.f.Record.Orders[i]
		if order.Round() == nil || len(rounds[order.Round().Subject]) == 0 || rounds[order.Round().Subject][0] != order {
			continue
		}
		x := p.follow(&Inspection{Round: *order.Round(), Orders: rounds[order.Round().Subject]}, waivers)
		if x.Round.Final {
			// It took over those that it was given, and not those of a wave's review that went on beside it.
			findings = slices.DeleteFunc(findings, func(finding ledger.ReviewFinding) bool { return slices.Contains(order.Round().Findings, finding) })
		}
		if !x.Verdict.Complete {
			findings = append(findings, x.Round.Findings...)
		}
		for _, finding := range MergeFindings(x.answers) {
			if finding.IsOpen(waivers) {
				findings = append(findings, finding.Reported())
			}
		}
	}
	return findings
}

// follow replays an inspection's orders to find its step.
func (p *Progress) follow(x *Inspection, waivers map[string]string) *Inspection {
	var answers []ledger.Answer
	var last *ledger.Order
	for _, last = range x.Orders {
		switch {
		case last.Kind() == ledger.KindDiffReview:
			x.Round, answers = *last.Round(), append(answers, last.Answers...)
			x.Questions = last.Panel().Questions
		case last.Outcome == ledger.Passed:
			x.Fixes++
			x.Round, answers = *last.Round(), nil
			x.Round.From, x.Round.To = last.Parent(), last.Head()
			if fix := last.Lane(ledger.FixLane); fix != nil {
				x.Round.Rebuttal = fix.Rebuttal
			}
		case !last.Open() && !last.Collided():
			x.Fixes++
		}
	}
	x.answers = answers
	x.Verdict = JudgeReview(p.f.Config, answers, waivers)
	switch {
	case last != nil && last.Open():
		x.Step = AtWork
	case len(answers) == 0:
		x.Step = ToReview
	case !x.Verdict.Complete:
		if x.Step = Unanswered; len(x.Verdict.Unanswered) > 0 && slices.ContainsFunc(p.f.Record.Since(last), asksAgain) {
			x.Step = ToReview
		}
	case len(x.Verdict.Open) > 0:
		for _, c := range p.f.Record.Since(last) {
			if c.Verb == command.Retry && x.Concerns(c.Target) {
				x.Retry = c
			}
		}
		if x.Step = ToFix; x.Fixes >= maxFixes && x.Retry == nil {
			x.Step = Undecided
		}
	}
	return x
}

func asksAgain(c *ledger.Command) bool {
	return slices.Contains([]command.Verb{command.Review, command.Wave, command.Run, command.Verify}, c.Verb)
}

// Concerns reports whether the name is one of the inspection's lanes or open findings.
func (x *Inspection) Concerns(name string) bool {
	return slices.Contains(x.Round.Lanes, name) || slices.ContainsFunc(x.Verdict.Open, func(open Finding) bool { return open.ID == name })
}

// Open returns the findings to fix, as a job is told them.
func (x *Inspection) Open() []ledger.ReviewFinding {
	var findings []ledger.ReviewFinding
	for _, open := range x.Verdict.Open {
		findings = append(findings, open.Reported())
	}
	return findings
}

// Judge is the verdict on an inspection.
func (p *Progress) Judge(x *Inspection) Verdict {
	f, open := p.f, wording.Count(len(x.Verdict.Open), "finding")
	switch x.Step {
	case Clean:
		return verdict(Passed, "%s", x.Verdict.Reason)
	case Unanswered:
		return verdict(Failed, "Too few models answered in %s. %s", x.Name(), x.Verdict.Reason).thenGetAnswers(x.Verdict)
	case Undecided:
		v := verdict(Failed, "After %d tries at a fix, %s still has %s open.", x.Fixes, x.Name(), open)
		if !Resumable(f) {
			return v.then("Push a fix, or "+f.Maintainer()+" can comment", command.Waive.With(x.Verdict.Open[0].ID, "REASON"))
		}
		return v.then("Push a fix, or "+f.Maintainer()+" can waive each with a reason or comment", command.Retry.With(x.Verdict.Open[0].ID, "GUIDANCE"))
	case ToFix:
		if gate := Mend(f); !gate.OK() {
			return verdict(Failed, "In %s, %s must be fixed or waived. %s", x.Name(), open, gate.Reason).then(gate.Next, gate.Command)
		}
	case ToReview:
		if gate := Verify(f); !gate.OK() {
			return gate
		}
		if !p.ReviewsWanted() {
			return verdict(Waiting, "The run was stopped, but what landed still needs %s.", x.Name()).
				then("Someone with write access can comment", command.Review.With())
		}
	}
	if len(x.Verdict.Open) > 0 && x.Verdict.Complete {
		return verdict(Waiting, "Waiting for a fix of %s from %s.", open, x.Name())
	}
	return verdict(Waiting, "Waiting for %s.", x.Name())
}

// SummaryDue returns the final review if all is done and its summary has yet to land in the plan, or else nil.
// Planlane commits it only under a request and an approval of this revision, not after every push.
func (p *Progress) SummaryDue() *Inspection {
	all := p.Inspections()
	if len(all) == 0 || !all[len(all)-1].Round.Final || slices.ContainsFunc(all, func(x *Inspection) bool { return x.Step != Clean }) ||
		p.request == nil || !first(p.f, Tick, Approval).OK() || p.NeedsVerifying() {
		return nil
	}
	final := all[len(all)-1]
	if p.f.Record.LastOrder(func(o *ledger.Order) bool {
		summary, is := o.Work.(ledger.Summary)
		return is && summary.Subject == final.Round.Subject && !o.Open() && o.Outcome != ledger.Cancelled
	}) != nil {
		return nil
	}
	return final
}
