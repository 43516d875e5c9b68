package gate

import (
	"slices"

	"planlane/catalog/config"
	"planlane/engine/command"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/rules"
)

// Progress is where each lane of the chosen plan stands, given its ticks and what maintainers have said of it.
type Progress struct {
	// Report is the plan's, with the Allowed paths in its lanes' scopes.
	Report  *plan.Report
	Lanes   map[string]*plan.Lane
	Allowed map[string][]string
	// Skipped and ByHand hold the skip and done commands that stand, and Retried each lane's or finding's last retry.
	Skipped, ByHand, Retried map[string]*ledger.Command
	// Ticks are the lanes of ByHand that Planlane has yet to tick.
	Ticks []string
	// Blocked maps a lane to the skipped one that it cannot do without.
	Blocked map[string]string
	// Running maps a lane to its open order.
	Running map[string]*ledger.Order

	f       *Facts
	request *Ask
	// named holds the lanes of the last request, if it named any.
	named map[string]bool
	// landed maps the lanes whose work Planlane put on the branch to whether the plan still has them.
	landed map[string]bool
	// asked is set when dispatch was asked for, and not stopped.
	asked bool
}

// NewProgress needs a chosen plan.
func NewProgress(f *Facts) *Progress {
	report := f.Plan()
	p := &Progress{
		f: f, request: Request(f), Lanes: report.Plan.LanesByID(), Allowed: map[string][]string{},
		Skipped: map[string]*ledger.Command{}, ByHand: map[string]*ledger.Command{}, Retried: map[string]*ledger.Command{},
		Blocked: map[string]string{}, Running: map[string]*ledger.Order{}, named: map[string]bool{}, landed: map[string]bool{},
	}
	if c := asked(f); c != nil {
		p.asked = true
		for _, id := range c.Names {
			if f.onThisPlan(c) {
				p.named[id] = true
			}
		}
	}
	p.readCommands(p.readOrders())
	p.Report = rules.Widen(report, p.Allowed)
	p.findBlocked()
	if p.request != nil && p.request.hadWave(f.Record, p.leftToPeople) {
		p.request.Served = true
	}
	return p
}

// leftToPeople reports whether skips and ticks have left an order's wave with no lane to run.
func (p *Progress) leftToPeople(order *ledger.Order) bool {
	return !slices.ContainsFunc(slices.Concat(order.Jobs...), func(id string) bool { return p.ToDo(id) && p.Blocked[id] == "" })
}

// readOrders returns, for each lane that Planlane ticked for a person, how many commands it had heard by then.
func (p *Progress) readOrders() (ticked map[string]int) {
	ticked, rev := map[string]int{}, p.f.Record.Current()
	for i := range p.f.Record.Orders {
		order := &p.f.Record.Orders[i]
		for _, id := range order.Ticks {
			if order.Outcome == ledger.Passed {
				ticked[id] = order.Heard
			}
		}
		if order.Kind != ledger.KindLanes {
			continue
		}
		for _, id := range slices.Concat(order.Jobs...) {
			lane := p.Lanes[id]
			if order.Plan != rev.Plan && order.Digest != rev.Digest {
				id, lane = id+" of "+order.Plan, nil
			}
			// A rebase may replace a landing before Planlane has seen it arrive; its ticks still tell.
			if order.Outcome == ledger.Passed || order.Landing != "" && lane != nil && lane.Done {
				p.landed[id] = lane != nil
			}
			if order.Open() {
				p.Running[id] = order
			}
		}
	}
	return ticked
}

func (p *Progress) readCommands(ticked map[string]int) {
	unticked := map[string]bool{}
	for i := range p.f.Record.Commands {
		c := &p.f.Record.Commands[i]
		if c.Effect != ledger.Accepted || !p.f.onThisPlan(c) {
			continue
		}
		switch c.Verb {
		case command.Allow:
			p.Allowed[c.Target] = append(p.Allowed[c.Target], c.Names...)
		case command.Skip:
			p.Skipped[c.Target] = c
			delete(p.ByHand, c.Target)
		case command.Done:
			p.ByHand[c.Target], unticked[c.Target] = c, i >= ticked[c.Target]
			delete(p.Skipped, c.Target)
		case command.Retry:
			p.Retried[c.Target] = c
			delete(p.Skipped, c.Target)
		case command.Run:
			for _, id := range c.Names {
				delete(p.Skipped, id)
			}
		}
	}
	for _, lane := range p.f.Plan().Plan.Lanes {
		switch {
		case lane.Done:
			delete(p.Skipped, lane.ID)
		case p.ByHand[lane.ID] != nil && unticked[lane.ID]:
			p.Ticks = append(p.Ticks, lane.ID)
		default:
			// Someone took the tick back.
			delete(p.ByHand, lane.ID)
		}
	}
}

// findBlocked follows what the plan states, not its waves. Naming a lane to run overrides a skip before it.
func (p *Progress) findBlocked() {
	if len(p.Skipped) == 0 {
		return
	}
	for _, wave := range p.Report.Waves {
		for _, job := range wave.Jobs {
			cause := ""
			for _, other := range p.Companions(job) {
				if p.Skipped[other] != nil {
					cause = other
				} else if p.Blocked[other] != "" {
					cause = p.Blocked[other]
				}
			}
			for _, id := range job {
				if cause != "" && p.Skipped[id] == nil && p.ByHand[id] == nil && !p.named[id] {
					p.Blocked[id] = cause
				}
			}
		}
	}
}

// Companions returns the lanes without which a job cannot land and be verified: its own, those it depends on, and the ends of its chains.
func (p *Progress) Companions(job []string) []string {
	ids := slices.Clone(job)
	for _, id := range job {
		ids = append(append(ids, p.Report.Needs[id]...), p.Report.Proofs[id].After)
	}
	return ids
}

// ToDo reports whether the lane is neither done nor skipped.
func (p *Progress) ToDo(id string) bool {
	lane := p.Lanes[id]
	return lane != nil && !lane.Done && p.Skipped[id] == nil
}

// Wanted reports whether the last request covers the lane.
func (p *Progress) Wanted(id string) bool { return len(p.named) == 0 || p.named[id] }

// Owed reports whether the merge waits for the lane.
func (p *Progress) Owed(id string) bool {
	return p.Skipped[id] == nil && (p.f.Config.Merge == config.MergeExecuted || p.asked && p.Wanted(id) || p.landed[id] || p.Running[id] != nil)
}

// Any keeps every lane.
func Any(string) bool { return true }

// Left returns the plan's waves with only the lanes that are still to do and that keep passes.
func (p *Progress) Left(keep func(id string) bool) []plan.Wave {
	var waves []plan.Wave
	for _, wave := range p.Report.Waves {
		var jobs [][]string
		for _, job := range wave.Jobs {
			if job = slices.DeleteFunc(slices.Clone(job), func(id string) bool { return !p.ToDo(id) || !keep(id) }); len(job) > 0 {
				jobs = append(jobs, job)
			}
		}
		if len(jobs) > 0 {
			waves = append(waves, plan.Wave{Jobs: jobs})
		}
	}
	return waves
}

// Open returns the waves that the last request would run.
func (p *Progress) Open() []plan.Wave {
	// A named lane can come to need one that was not named, when somebody takes a tick back.
	leftOut := map[string]bool{}
	return p.Left(func(id string) bool {
		leftOut[id] = !p.Wanted(id) || len(p.named) > 0 && slices.ContainsFunc(p.Report.Needs[id], func(need string) bool { return leftOut[need] })
		return !leftOut[id] && p.Blocked[id] == ""
	})
}

// Manual reports whether a lane of the job asks for a person.
func (p *Progress) Manual(job []string) bool {
	return slices.ContainsFunc(job, func(id string) bool { return p.Lanes[id].Manual })
}

// Done returns, in the plan's order, the finished lanes that the merge waits for.
func (p *Progress) Done() []string {
	var ids []string
	for _, lane := range p.Report.Plan.Lanes {
		if lane.Done && p.Owed(lane.ID) {
			ids = append(ids, lane.ID)
		}
	}
	return ids
}

// Finished reports whether no lane that the merge waits for is left to do.
func (p *Progress) Finished() bool {
	return !slices.ContainsFunc(p.Report.Plan.Lanes, func(lane plan.Lane) bool { return !lane.Done && p.Owed(lane.ID) })
}
