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
	// Waived holds the commands that excuse a finished lane from its verification.
	Waived map[string]*ledger.Command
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
	// ran holds those of them that a model carried out, and did not only fix.
	ran map[string]bool
	// planPaths holds the paths that the plan has had.
	planPaths map[string]bool
	// landedEarlier is set if some of that work is not a wave of this revision, or its fix.
	landedEarlier bool
	// reruns is set once a wave command has had its wave but for these lanes, which collided.
	reruns map[string]bool
	// asked is set when dispatch was asked for, and not stopped.
	asked bool
}

// NewProgress needs a chosen plan.
func NewProgress(f *Facts) *Progress {
	report := f.Plan()
	p := &Progress{
		f: f, request: Request(f), Lanes: report.Plan.LanesByID(), Allowed: map[string][]string{},
		Skipped: map[string]*ledger.Command{}, ByHand: map[string]*ledger.Command{}, Retried: map[string]*ledger.Command{},
		Waived: map[string]*ledger.Command{}, Blocked: map[string]string{}, Running: map[string]*ledger.Order{}, named: map[string]bool{}, landed: map[string]bool{},
		ran: map[string]bool{}, planPaths: planPaths(f.Record),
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
	p.serveWave()
	return p
}

// serveWave ends a request for one wave once that wave is over, with the lanes of it that had to run again.
func (p *Progress) serveWave() {
	if p.request == nil || p.request.Verb != command.Wave {
		return
	}
	orders := p.f.Record.OrdersWhere(func(o *ledger.Order) bool { return o.Kind() == ledger.KindWave && o.Request == p.request.Event })
	if !slices.ContainsFunc(orders, p.isOver) {
		return
	}
	p.reruns = map[string]bool{}
	for _, order := range orders {
		for _, lane := range order.Lanes {
			if lane.Cause == ledger.Collided && p.canRun(lane.ID) {
				p.reruns[lane.ID] = true
			}
		}
	}
	p.request.Served = len(p.reruns) == 0
}

// isOver reports whether an order of lanes has landed, or skips and ticks have left it with no lane to run.
func (p *Progress) isOver(order *ledger.Order) bool {
	return order.Outcome == ledger.Passed || !slices.ContainsFunc(order.LaneIDs(), p.canRun)
}

func (p *Progress) canRun(id string) bool { return p.ToDo(id) && p.Blocked[id] == "" }

// Serving returns the verb of the request under which lanes may start, or "".
func (p *Progress) Serving() command.Verb {
	if !p.request.Serves() {
		return ""
	}
	return p.request.Verb
}

// readOrders returns, for each lane that Planlane ticked for a person, how many commands it had heard by then.
func (p *Progress) readOrders() (ticked map[string]int) {
	ticked = map[string]int{}
	for i := range p.f.Record.Orders {
		order := &p.f.Record.Orders[i]
		for _, id := range order.MarksDone() {
			if order.Outcome == ledger.Passed {
				ticked[id] = order.CommandCount
			}
		}
		if order.Kind() == ledger.KindWave || order.Kind() == ledger.KindFix {
			p.readWork(order)
		}
	}
	return ticked
}

// readWork notes the lanes that an order of lanes or a fix is at work on, or has landed work for.
func (p *Progress) readWork(order *ledger.Order) {
	rev, isWave := p.f.Record.Current(), order.Kind() == ledger.KindWave
	for _, id := range order.LaneIDs() {
		lane := p.Lanes[id]
		if !p.planPaths[order.Plan] && order.Digest != rev.Digest {
			id += " of " + order.Plan
			lane = nil
		}
		// A rebase may replace a landing before Planlane has seen it arrive; its ticks still tell.
		ticksTell := isWave && lane != nil && lane.Done
		// A fix that only corrects a command lands no commit, and needs its review all the same.
		changedSomething := order.Landing != "" || len(order.Corrections()) > 0
		if changedSomething && order.Outcome == ledger.Passed || order.Landing != "" && ticksTell {
			p.landed[id] = lane != nil
			p.ran[id] = p.ran[id] || isWave
			ofWave := isWave || order.Round() != nil && !order.Round().Final
			p.landedEarlier = p.landedEarlier || !ofWave || order.Revision != rev.Number
		}
		if isWave && order.Open() {
			p.Running[id] = order
		}
	}
}

// HasLanded reports whether an agent's work for the lane is on the branch.
func (p *Progress) HasLanded(id string) bool { return p.landed[id] }

// Missing returns, in order, the lanes that have landed and that the plan no longer has, unless a maintainer has waived them.
func (p *Progress) Missing() (ids []string) {
	var waivers map[string]string
	for id, inPlan := range p.landed {
		if !inPlan && waivers == nil {
			waivers = Waivers(p.f)
		}
		if !inPlan && waivers[id] == "" {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

// ranSince reports whether a model has been given the lane since the command at this index.
func (p *Progress) ranSince(id string, index int) bool {
	return p.f.Record.LastOrder(func(o *ledger.Order) bool {
		return o.Kind() == ledger.KindWave && o.CommandCount > index && o.HasLane(id)
	}) != nil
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
			delete(p.Waived, c.Target)
		case command.Waive:
			if p.Lanes[c.Target] != nil && !p.ranSince(c.Target, i) {
				p.Waived[c.Target] = c
			}
		case command.Run:
			for _, id := range c.Names {
				delete(p.Skipped, id)
			}
		}
	}
	for _, lane := range p.f.Plan().Plan.Lanes {
		if !lane.Done && !p.landed[lane.ID] {
			delete(p.Waived, lane.ID)
		}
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

// Owed reports whether the merge waits for the lane. Nothing excuses one whose work has landed.
func (p *Progress) Owed(id string) bool {
	wanted := p.f.Config.Merge == config.MergeExecuted || p.asked && p.Wanted(id) || p.Running[id] != nil
	return p.landed[id] || wanted && p.Skipped[id] == nil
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
		return !leftOut[id] && p.Blocked[id] == "" && (len(p.reruns) == 0 || p.reruns[id])
	})
}

// Manual reports whether a lane of the job asks for a person.
func (p *Progress) Manual(job []string) bool {
	return slices.ContainsFunc(job, func(id string) bool { return p.Lanes[id].Manual })
}

// Done returns, in the plan's order, the lanes that the merge waits for and whose work is there: ticked, or landed.
func (p *Progress) Done() []string {
	var ids []string
	for _, lane := range p.Report.Plan.Lanes {
		if lane.Done && p.Owed(lane.ID) || p.landed[lane.ID] {
			ids = append(ids, lane.ID)
		}
	}
	return ids
}

// Finished reports whether no lane that the merge waits for is left to do.
func (p *Progress) Finished() bool {
	return !slices.ContainsFunc(p.Report.Plan.Lanes, func(lane plan.Lane) bool { return p.ToDo(lane.ID) && p.Owed(lane.ID) })
}
