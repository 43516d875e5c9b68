package local

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"planlane/checks"
	"planlane/engine/escape"
	"planlane/engine/ledger"
	"planlane/engine/state"
	"planlane/engine/summary"
	"planlane/engine/wording"
	"planlane/internal/agent/activity"
	"planlane/internal/job"
)

// What a lane is doing within the engine's phase "running", which only its job can tell.
const (
	queued    = "queued"
	preparing = "preparing"
	running   = "running"
	passed    = "passed"
	stopped   = "stopped"
	verifying = "verifying"
	reviewing = "reviewing"
)

// row is a lane, a fix or a reviewer, as a person sees it. Its texts are untrusted.
type row struct {
	id, title, phase, action string
	// took is the time that is over, and since is when the rest began, or zero.
	took  time.Duration
	since time.Time
	usage ledger.Usage
	// order is the open one that it is part of, or "", and record its id there.
	order, record string
}

func (r row) elapsed() time.Duration {
	if r.since.IsZero() {
		return r.took
	}
	return r.took + time.Since(r.since)
}

// part is the work on one record of an open order.
type part struct{ order, record string }

// board joins what the engine says of the run with what the jobs say of their work. It is safe for concurrent use.
type board struct {
	mu sync.Mutex
	// announce is told of each order that starts or ends, and detail of each step of a job. Their lines are safe to print.
	announce, detail func(line string)

	// rows are as of the last pass. parts holds what has happened to them since their orders began.
	rows  []row
	parts map[part]*row
	// checking holds, by order, the last action of the verify job.
	checking map[string]string
	// open holds the ids of the orders that were open in the last pass.
	open  []string
	spent ledger.Usage
}

func newBoard() *board {
	quiet := func(string) {}
	return &board{announce: quiet, detail: quiet, parts: map[part]*row{}, checking: map[string]string{}}
}

// show takes in a pass.
func (b *board) show(s *state.State) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.announceOrders(s)
	b.rows = laneRows(s)
	for _, order := range s.Open {
		name := summary.OrderName(order)
		for _, key := range order.Panel().Reviewers {
			b.rows = append(b.rows, row{title: key + ": " + name, phase: queued, order: order.ID, record: key})
		}
		if order.Is(ledger.KindFix) {
			b.rows = append(b.rows, row{title: wording.Capital(name), phase: queued, order: order.ID, record: ledger.FixLane})
		}
	}
	b.spent = ledger.Usage{}
	for _, usage := range s.Spend.Metered {
		b.spent.Add(usage)
	}
}

func (b *board) announceOrders(s *state.State) {
	for _, order := range s.Ended {
		if slices.Contains(b.open, order.ID) {
			b.announce(escape.LogLine(fmt.Sprintf("%s: %s", wording.Capital(summary.OrderName(order)), summary.OrderOutcome(order))))
		}
	}
	var open []string
	for _, order := range s.Open {
		open = append(open, order.ID)
		if order.NeedsRun() && !slices.Contains(b.open, order.ID) {
			b.detail(escape.LogLine(wording.Capital(summary.OrderName(order)) + ": started"))
		}
	}
	b.open = open
}

// laneRows gives each lane the time and the cost of all its tries that are over.
func laneRows(s *state.State) []row {
	rows := make([]row, len(s.Lanes))
	byID := map[string]*row{}
	for i, lane := range s.Lanes {
		r := &rows[i]
		*r = row{id: lane.ID, record: lane.ID, title: lane.Title, phase: string(lane.Phase), action: checks.LaneWords(s, lane)}
		byID[lane.ID] = r
		switch {
		case lane.Running != nil && lane.Reused:
			r.phase = passed
			r.order = lane.Running.ID
		case lane.Running != nil:
			r.phase = queued
			r.action = ""
			r.order = lane.Running.ID
		case lane.Phase == state.Verifying:
			r.order = lane.Try.ID
		case lane.Done && lane.Work != nil && (lane.Phase == state.Landed || lane.Phase == state.Verified):
			r.action = lane.Work.Summary
		}
	}
	for _, order := range s.Ended {
		for _, record := range order.Lanes {
			if r := byID[record.ID]; r != nil && order.Is(ledger.KindWave) {
				r.took += time.Duration(record.Seconds) * time.Second
				r.usage.Add(record.Usage)
			}
		}
	}
	return rows
}

// part returns the row of a record's work in an order so far.
func (b *board) part(order *ledger.Order, record string) *row {
	key := part{order.ID, record}
	if b.parts[key] == nil {
		b.parts[key] = &row{phase: queued}
	}
	return b.parts[key]
}

func (r *row) begin(phase string) {
	r.phase = phase
	if r.since.IsZero() {
		r.since = time.Now()
	}
}

func (r *row) end(phase string) {
	r.phase = phase
	r.action = ""
	r.took = r.elapsed()
	r.since = time.Time{}
}

func (b *board) jobBegan(spec job.Spec) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch spec.Kind {
	case job.Lane:
		b.part(spec.Order, spec.Order.Records(spec.Index)[0]).begin(preparing)
	case job.Review:
		for _, key := range spec.Order.Panel().Reviewers {
			b.part(spec.Order, key).begin(reviewing)
		}
	case job.Verify:
		b.checking[spec.Order.ID] = ""
	}
}

// hear takes in one step of a job.
func (b *board) hear(spec job.Spec, e activity.Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	isAction := e.Kind == activity.Began || e.Kind == activity.Called || e.Kind == activity.Ran
	who := "check"
	r := &row{}
	switch {
	case spec.Kind == job.Review:
		who = "reviewer " + e.Model
		r = b.part(spec.Order, e.Model)
	case spec.Kind == job.Lane:
		records := spec.Order.Records(spec.Index)
		// What comes before any lane is the first one's.
		at := max(slices.Index(records, e.Lane), 0)
		who = "lane " + records[at]
		if spec.Order.Is(ledger.KindFix) {
			who = "fix"
		}
		r = b.part(spec.Order, records[at])
		if e.Kind == activity.Began {
			for _, earlier := range records[:at] {
				b.part(spec.Order, earlier).end(passed)
			}
			r.begin(running)
		}
	case isAction:
		b.checking[spec.Order.ID] = e.Headline()
	}
	if e.Kind == activity.Spent {
		r.usage = e.Usage
	}
	if isAction {
		r.action = e.Headline()
		b.detail(escape.LogLine("  " + who + ": " + r.action))
	}
}

func (b *board) jobEnded(spec job.Spec, result ledger.Result) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if spec.Kind != job.Lane {
		return
	}
	for _, record := range result.Lanes {
		r := b.part(spec.Order, record.ID)
		r.usage = record.Usage
		r.end(passed)
		if record.Problem != "" {
			r.phase = stopped
			r.action = record.Problem
		}
	}
}

// read returns the rows as they are now, and all that was spent.
func (b *board) read() (rows []row, spent ledger.Usage) {
	b.mu.Lock()
	defer b.mu.Unlock()
	rows = slices.Clone(b.rows)
	spent = b.spent
	for i := range rows {
		r := &rows[i]
		if live := b.parts[part{r.order, r.record}]; live != nil {
			r.phase = live.phase
			r.action = live.action
			r.took += live.took
			r.since = live.since
			r.usage.Add(live.usage)
			spent.Add(live.usage)
		}
		if action, checking := b.checking[r.order]; checking && r.phase != stopped {
			r.phase = verifying
			r.action = action
		}
	}
	return rows, spent
}

// tell sets where the lines go.
func (b *board) tell(announce, detail func(line string)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.announce = announce
	b.detail = detail
}
