package gate

import (
	"cmp"
	"slices"
	"strings"

	"planlane/engine/command"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/rules"
	"planlane/engine/wording"
)

// Setback is a failed order that waits for a person.
type Setback struct {
	Order *ledger.Order
	// Lanes are those at fault of which nobody has said what to do. There are none if the order failed as a whole.
	Lanes []*ledger.LaneRecord
}

// Setbacks returns what has failed on this revision and holds the run back, oldest first.
func (p *Progress) Setbacks() []Setback {
	var setbacks []Setback
	for _, order := range p.f.Record.OrdersWhere(p.failedHere) {
		if setback, stands := p.setback(order); stands {
			setbacks = append(setbacks, setback)
		}
	}
	return setbacks
}

func (p *Progress) failedHere(o *ledger.Order) bool {
	if o.Outcome != ledger.Failed || o.Revision != p.f.Record.Current().Number {
		return false
	}
	switch o.Kind() {
	case ledger.KindWave:
		return p.asked
	case ledger.KindVerification:
		return o.Commit == p.f.Pull.Head
	case ledger.KindFix:
		// A review's fix that fails only uses up a round.
		return o.Round() == nil && o.Commit == p.f.Pull.Head
	case ledger.KindMarkDone:
		return len(o.MarksDone()) > 0
	}
	return false
}

func (p *Progress) setback(order *ledger.Order) (_ Setback, stands bool) {
	since, faulty := p.f.Record.Since(order), atFault(order)
	// One fix answers for all the landed lanes that failed on the same command.
	named, toMend, resumed := map[string]bool{}, map[string]bool{}, false
	for _, c := range since {
		switch c.Verb {
		case command.Wave, command.Run, command.Verify:
			if len(c.Names) == 0 {
				return Setback{}, false
			}
			for _, id := range c.Names {
				named[id] = true
			}
			resumed = true
		case command.Waive:
			resumed = resumed || p.Lanes[c.Target] != nil
		case command.Retry, command.Skip, command.Done:
			named[c.Target], resumed = true, true
			if lane := order.Lane(c.Target); c.Verb == command.Retry && order.Kind() == ledger.KindVerification && lane != nil && lane.Command != "" {
				toMend[lane.Command] = true
			}
		}
	}
	setback := Setback{Order: order}
	for _, lane := range faulty {
		excused := p.Skipped[lane.ID] != nil && !p.landed[lane.ID] || p.waivedSince(order, lane.ID)
		settled := named[lane.ID] || toMend[lane.Command] || excused || order.Kind() == ledger.KindWave && !p.Wanted(lane.ID)
		if !settled && (len(lane.Wants) == 0 || len(p.StillWanted(lane)) > 0) {
			setback.Lanes = append(setback.Lanes, lane)
		}
	}
	return setback, len(setback.Lanes) > 0 || len(faulty) == 0 && !resumed && !order.Collided()
}

// waivedSince reports whether a maintainer has excused a lane that the order failed to verify.
func (p *Progress) waivedSince(order *ledger.Order, id string) bool {
	return order.Kind() == ledger.KindVerification && p.Waived[id] != nil
}

// atFault returns the lanes whose own work failed the order.
func atFault(order *ledger.Order) []*ledger.LaneRecord {
	own := map[string]bool{}
	for _, id := range order.LaneIDs() {
		own[id] = true
	}
	var lanes []*ledger.LaneRecord
	for i := range order.Lanes {
		lane := &order.Lanes[i]
		blameless := slices.Contains([]ledger.Cause{ledger.Unreached, ledger.Untested, ledger.Collided, ledger.FailedBefore}, lane.Cause)
		if lane.Problem != "" && !blameless && (order.Kind() == ledger.KindVerification || order.Kind() == ledger.KindWave && own[lane.ID]) {
			lanes = append(lanes, lane)
		}
	}
	return lanes
}

// StillWanted returns the paths that the lane wrote or asked for, and may not yet write.
func (p *Progress) StillWanted(lane *ledger.LaneRecord) []string {
	return slices.DeleteFunc(slices.Clone(lane.Wants), func(path string) bool { return rules.MayWriteIn(p.Report, lane.ID, path) == nil })
}

// verdict says what failed, and the likeliest way on.
func (s Setback) verdict(p *Progress) Verdict {
	if len(s.Lanes) == 1 {
		lane := s.Lanes[0]
		if len(atFault(s.Order)) == 1 {
			return p.Recovery(s.Order, lane, s.Order.Reason)
		}
		return p.Recovery(s.Order, lane, Trouble(lane)+": "+wording.Sentence(lane.Problem))
	}
	// Running them all again would not answer these.
	if i := slices.IndexFunc(s.Lanes, func(l *ledger.LaneRecord) bool { return len(l.Wants) > 0 || l.Cause == ledger.Asked }); i >= 0 {
		return Setback{s.Order, s.Lanes[i : i+1]}.verdict(p)
	}
	return p.Recovery(s.Order, nil, s.Order.Reason)
}

// Trouble says in a few words how a lane stopped.
func Trouble(lane *ledger.LaneRecord) string {
	switch lane.Cause {
	case ledger.Asked:
		return "Lane " + lane.ID + " has a question"
	case ledger.Blocked:
		return "Lane " + lane.ID + " is blocked"
	}
	return "Lane " + lane.ID + " failed"
}

// maxPathsOffered keeps a command short enough to read. The next ones are offered once these are allowed.
const maxPathsOffered = 5

// pathsToOffer covers a list too long to allow a few at a time by its folders, the deepest that will fit.
func pathsToOffer(wants []string) []string {
	const deepest = 6
	if len(wants) <= 4*maxPathsOffered {
		return wants[:min(len(wants), maxPathsOffered)]
	}
	var folders []string
	for depth := deepest; depth > 0; depth-- {
		folders = make([]string, len(wants))
		for i, name := range wants {
			segments := strings.SplitAfter(name, "/")
			folders[i] = cmp.Or(strings.Join(segments[:min(depth, len(segments)-1)], ""), name)
		}
		folders = plan.Distinct(folders)
		if len(folders) <= maxPathsOffered {
			break
		}
	}
	return folders[:min(len(folders), 2*maxPathsOffered)]
}

// Recovery is the verdict on a lane that failed in an order, or with a nil lane on the order, with the way to go on.
func (p *Progress) Recovery(order *ledger.Order, lane *ledger.LaneRecord, reason string) Verdict {
	v, can := verdict(Failed, "%s", reason), p.f.Maintainer()+" can comment"
	if order.FailedBefore() {
		return v.then("Push a fix or, if the first wave will make it pass, "+can, again(p.f))
	}
	if lane == nil || !Resumable(p.f) || !Runnable(p.f).OK() || !slices.Contains(atFault(order), lane) ||
		order.Kind() == ledger.KindVerification && p.ToDo(lane.ID) {
		return v.then("Push a fix or, to try again, "+can, again(p.f))
	}
	id := command.Quote(lane.ID)
	switch wants := p.StillWanted(lane); {
	case order.Kind() == ledger.KindVerification:
		return v.then("Push a fix, waive it or, to have a model mend it, "+can, command.Retry.With(id))
	case len(wants) > 0:
		what := "To run it again with those files, "
		if lane.Cause == ledger.Held {
			what = "To land its work as it is, "
		}
		return v.then(what+can, command.Allow.With(id, command.Quote(pathsToOffer(wants)...)))
	case lane.Cause == ledger.Asked:
		return v.then("To answer, "+can, command.Retry.With(id, "ANSWER"))
	case lane.Cause == ledger.Environment || lane.Cause == ledger.Blocked:
		return v.then("Once that is mended, "+can, command.Retry.With(id))
	}
	return v.then("To try again, with any guidance after it, "+can, command.Retry.With(id))
}
