// Package run decides what to dispatch next, checks what jobs hand back, and
// says what a landing holds.
package run

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"planlane/engine/command"
	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/plan"
)

const (
	// maxChain is the most lanes that one job takes on to reach a proof.
	maxChain = 8
	// GitHub's smallest plan runs this many jobs at once, each for this long at most.
	parallelJobs = 20
	longestJob   = 6 * time.Hour
	// queueTime allows for waiting on a runner, and for set-up.
	queueTime = time.Hour
)

// Next returns the order to dispatch now, or nil. No order may be open.
func Next(f *gate.Facts, now time.Time) *ledger.Order {
	var order *ledger.Order
	switch {
	case gate.ReviewDue(f):
		order = &ledger.Order{Kind: ledger.KindReview, ReviewPolicy: f.Config.ReviewPolicy(), Reviewers: gate.Judged(f).Unanswered, Request: eventOf(gate.ReviewRequest(f))}
	case gate.VerifyDue(f):
		order = &ledger.Order{Kind: ledger.KindVerify, Verify: gate.Unverified(f), Request: eventOf(gate.Request(f))}
	case gate.Dispatch(f).OK():
		order = nextWave(f)
	}
	if order == nil {
		return nil
	}
	rev, budget := f.Record.Current(), f.Config.Budget
	order.Revision, order.Commit = rev.Number, f.Pull.Head
	order.Plan, order.Digest, order.Policy = rev.Plan, rev.Digest, rev.Policy
	order.Budget = ledger.Budget{Requests: budget.Requests, Tokens: budget.Tokens, USD: budget.USD, Seconds: int(budget.Timeout.Seconds())}
	rounds := (len(order.Jobs)+parallelJobs-1)/parallelJobs + 1
	order.CreatedAt, order.Deadline = now, now.Add(queueTime+time.Duration(rounds)*cmp.Or(budget.Timeout, longestJob))
	// The nonce keeps a run from before a restored ledger from owning a new order.
	nonce := sha256.Sum256(fmt.Appendf(nil, "%s %s %d", f.Record.Key(), order.Commit, now.Unix()))
	order.ID = fmt.Sprintf("%d-%d-%x", f.Pull.Number, len(f.Record.Orders)+1, nonce[:4])
	return order
}

func eventOf(c *ledger.Command) string {
	if c == nil {
		return ""
	}
	return c.Event
}

func nextWave(f *gate.Facts) *ledger.Order {
	report := f.Plan()
	if len(report.Waves) == 0 {
		return nil
	}
	jobs := gate.MachineJobs(report, report.Waves[0])
	if len(jobs) == 0 {
		return nil
	}
	if len(report.Waves[0].Jobs) == 1 {
		jobs[0] = withChain(report, jobs[0])
	}
	return &ledger.Order{Kind: ledger.KindLanes, Wave: gate.NextWave(f), Jobs: jobs, Verify: provedBy(report, jobs), Request: gate.Request(f).Event}
}

// withChain extends a lone job over the lone jobs that follow until its proofs
// can pass, so that work which is red by design does not land by itself.
func withChain(report *plan.Report, job []string) []string {
	unproved := func(id string) bool { return !slices.Contains(job, report.Proofs[id].After) }
	for _, wave := range report.Waves[1:] {
		if !slices.ContainsFunc(job, unproved) || len(job) >= maxChain || len(wave.Jobs) != 1 || len(gate.MachineJobs(report, wave)) != 1 {
			break
		}
		job = slices.Concat(job, wave.Jobs[0])
	}
	return job
}

// provedBy lists the lanes whose proofs should pass once the jobs are done. The
// last wave proves every lane, so that the merge needs no further run.
func provedBy(report *plan.Report, jobs [][]string) []string {
	running := map[string]bool{}
	for _, id := range slices.Concat(jobs...) {
		running[id] = true
	}
	done := map[string]bool{}
	for _, lane := range report.Plan.Lanes {
		if lane.Done || running[lane.ID] {
			done[lane.ID] = true
		}
	}
	last := len(done) == len(report.Plan.Lanes)
	var ids []string
	for _, lane := range report.Plan.Lanes {
		proof := report.Proofs[lane.ID]
		if len(proof.Commands) > 0 && done[lane.ID] && done[proof.After] && (last || running[lane.ID] || running[proof.After]) {
			ids = append(ids, lane.ID)
		}
	}
	return ids
}

// Overtaken says why an open order must be cancelled, or "" if it may go on.
func Overtaken(f *gate.Facts, order *ledger.Order) string {
	rev := f.Record.Current()
	var v gate.Verdict
	switch {
	case f.Pull.Closed:
		return "The pull request was closed."
	case order.Kind == ledger.KindReview:
		if order.Digest != rev.Digest || order.ReviewPolicy != f.Config.ReviewPolicy() {
			return "The plan or the reviewers changed."
		}
		if stop := f.Record.Last(command.Stop, command.Review); stop != nil && stop.Verb == command.Stop && stop.Revision == rev.Number {
			return "It was stopped."
		}
	case order.Revision != rev.Number || order.Commit != f.Pull.Head:
		return "The pull request changed."
	case order.Kind == ledger.KindLanes:
		v = gate.Dispatch(f)
	case !gate.VerifyDue(f):
		return "There is nothing to verify for now."
	}
	if !v.OK() {
		return "A gate closed. " + v.Reason
	}
	return ""
}
