package scenario

import (
	"fmt"
	"maps"
	"slices"

	"planlane/engine/ledger"
	"planlane/engine/state"
)

// These are what a model spends, if its budget lets it. Dollars count only under a cap in dollars.
const (
	jobTokens = 1500
	jobUSD    = 7.5
)

// runOrder plays the jobs of an order that is paid for, and tells the oracle what they did.
func (h *history) runOrder(order *ledger.Order, made results) {
	o := h.oracle
	o.mu.Lock()
	defer o.mu.Unlock()
	h.note("%s order %s runs %v", order.Kind(), order.ID, order.Jobs())
	clear(made)
	o.takeReviewsAhead()
	if len(order.Panel().Reviewers) > 0 {
		o.checkNotWasted(order)
		h.runReview(order, made)
		return
	}
	if order.Is(ledger.KindPlanning) {
		h.runPlanner(order, made)
		return
	}
	if order.Fix().Requested {
		o.payRequestedFix(order)
	} else if order.Kind() == ledger.KindFix {
		o.payFix(order)
	}
	var changes []ledger.Change
	var met []string
	writers := map[string][]string{}
	verify := &ledger.Result{Order: order.ID}
	for job := range order.Jobs() {
		result := h.runLaneJob(order, job)
		if result == nil || slices.ContainsFunc(result.Lanes, func(lane ledger.LaneRecord) bool { return lane.Problem != "" }) {
			verify.Problem = "a lane's result is missing, expired or failed"
		}
		if result != nil {
			for _, change := range result.Changes {
				if other := writers[change.Path]; other != nil {
					verify.Problem = "two jobs changed " + change.Path
					o.reached["lanes met in a file"]++
					met = slices.Concat(met, other, order.Jobs()[job])
				}
				writers[change.Path] = order.Jobs()[job]
			}
			changes = append(changes, result.Changes...)
			if len(result.Lanes) > 0 {
				made[ledger.LaneArtifact(job)] = result
			}
		}
	}
	o.spoil(met)
	for _, job := range order.Jobs() {
		if slices.Contains(o.unsound[order.ID], job[0]) {
			o.spoil(job)
		}
	}
	if h.happens(3, "a verify job's artifact lost") {
		return
	}
	if made[ledger.VerifyArtifact] = verify; verify.Problem == "" {
		h.runProofs(order, changes, verify)
	}
}

// happens decides on a mishap, given its odds in a hundred in a history of middling luck.
func (h *history) happens(odds int, what string) bool {
	if h.random.IntN(200) >= odds*h.mishaps {
		return false
	}
	h.note("%s", what)
	h.oracle.reached[what]++
	return true
}

func jobUsage(order *ledger.Order, model string) ledger.Usage {
	spent := usage(model)
	spent.InputTokens, spent.OutputTokens = min(jobTokens, order.Budget.Tokens), 0
	spent.USD = min(jobUSD, order.Budget.USD)
	return spent
}

// runLaneJob returns nil for a job that leaves no artifact, and only the files of one that is wholly kept.
func (h *history) runLaneJob(order *ledger.Order, job int) *ledger.Result {
	o, lanes, result := h.oracle, order.Jobs()[job], &ledger.Result{Order: order.ID}
	toRun, kept := order.Records(job), order.ReusedFor(job)
	if kept != nil {
		if o.w.record(o.w.pull).Order(kept.Order).Revision != order.Revision {
			o.reached["work is verified again after a push"]++
		}
		if h.expired[kept.RunID] {
			o.reached["a kept result expired"]++
			if len(toRun) == 0 {
				return nil
			}
			result.Lanes = []ledger.LaneRecord{{ID: toRun[0], Problem: "the kept result has expired", Cause: ledger.Environment}}
			return result
		}
		o.reached[map[bool]string{false: "a passing lane kept", true: "a held lane kept"}[kept.Held]]++
		result.Changes = h.keptChanges(kept)
	}
	if len(toRun) > 0 && h.happens(4, "a lane's artifact lost") {
		return nil
	}
	for i, id := range toRun {
		if i > 0 && result.Lanes[i-1].Problem != "" {
			result.Lanes = append(result.Lanes, ledger.LaneRecord{ID: id, Problem: "a lane before it failed", Cause: ledger.Unreached})
			continue
		}
		o.payLane(order, lanes, id)
		o.checkRerun(order, id)
		record := h.runLane(order, lanes, id, result)
		if record.Problem != "" {
			o.noteStop(order, lanes, id)
		}
		record.ID, record.Usage, record.Seconds = id, jobUsage(order, "writer-model"), h.laneSeconds
		result.Lanes = append(result.Lanes, record)
		o.spent[order.ID] += record.Usage.Tokens()
	}
	if len(toRun) > 0 && h.happens(3, "a job hands back a stray file") {
		// It goes with the last lane that passed, if one did.
		passed := slices.DeleteFunc(slices.Clone(result.Lanes), func(lane ledger.LaneRecord) bool { return lane.Problem != "" })
		if len(passed) > 0 {
			result.Changes = h.write(order, result.Changes, jobWork{lane: passed[len(passed)-1].ID, job: lanes, passed: true}, "shop.txt")
		}
		o.spoil(lanes)
	}
	return result
}

// runLane adds the lane's files to the job's result.
func (h *history) runLane(order *ledger.Order, job []string, id string, result *ledger.Result) ledger.LaneRecord {
	o, work, paths := h.oracle, jobWork{lane: id, job: job}, h.oracle.lanes.scope(job, order.Allowed())
	what, extra := "a fix", pick(h.random, "extra.txt", "tax.txt")
	lacks := id != ledger.FixLane && !slices.Contains(paths, extra)
	if id != ledger.FixLane {
		what, paths = "a lane", o.lanes.scope([]string{id}, order.Allowed())
	}
	switch {
	case h.missesWork(order, job, id):
		h.note("%s", lacksWork)
		o.reached[lacksWork]++
		return ledger.LaneRecord{Problem: lacksWork, Cause: pick(h.random, "", ledger.Asked, ledger.Blocked)}
	case h.happens(map[bool]int{false: 6, true: 20}[id == ledger.FixLane], what+" fails"):
		return ledger.LaneRecord{Problem: "its verify command failed", Command: "test", Output: "the total is off by one"}
	case h.happens(3, "a question"):
		return ledger.LaneRecord{Problem: "Which currency?", Cause: ledger.Asked}
	case h.happens(2, "a missing tool"):
		return ledger.LaneRecord{Problem: "make was not found", Cause: ledger.Environment}
	case order.Fix().Requested && h.happens(25, "a requested fix changes nothing"):
		return ledger.LaneRecord{Rebuttal: "It is right as it is."}
	case lacks && h.happens(3, "a request for scope"):
		return ledger.LaneRecord{Problem: "it needs " + extra, Cause: ledger.NeedsScope, Wants: []string{extra}}
	}
	work.passed = true
	pass := lanePass{order: order, lanes: job[:slices.Index(job, id)+1]}
	if id != ledger.FixLane && len(paths) > 0 && h.happens(8, "an agent does nothing") {
		return h.idle(order, id, pass, result)
	}
	record := ledger.LaneRecord{Summary: "Wrote it."}
	if lacks && len(paths) > 0 && o.scope == "open" && h.happens(20, "a lane writes an unlisted file") {
		paths, record.Unlisted = append(paths, extra), []string{extra}
	} else if lacks && h.happens(8, "a lane held") {
		result.Held = h.write(order, result.Changes, work, append(paths, extra)...)
		pass.changes, pass.wants = result.Held, extra
		o.passes[id] = pass
		return ledger.LaneRecord{Problem: "it wrote " + extra, Cause: ledger.Held, Wants: []string{extra}}
	}
	result.Changes = h.write(order, result.Changes, work, paths...)
	if pass.changes = result.Changes; id != ledger.FixLane {
		o.passes[id] = pass
	}
	return record
}

// idle is a lane whose job calls it done although it changed nothing. Only some say why.
func (h *history) idle(order *ledger.Order, id string, pass lanePass, result *ledger.Result) ledger.LaneRecord {
	record := ledger.LaneRecord{Summary: "Done.", Unchanged: true, Excuse: pick(h.random, "", "It was there.", "It was there.")}
	h.oracle.excused[id] = record.Excuse != ""
	if record.Excuse == "" {
		h.oracle.unsound[order.ID] = append(h.oracle.unsound[order.ID], pass.lanes[0])
		return record
	}
	pass.changes = result.Changes
	h.oracle.passes[id] = pass
	return record
}

// write adds to each file a line that no other work has.
func (h *history) write(order *ledger.Order, before []ledger.Change, work jobWork, paths ...string) (changes []ledger.Change) {
	o, files := h.oracle, simTree{}.with(before)
	line := fmt.Sprintf("lane %s, work %d\n", work.lane, len(o.works))
	work.commit, work.forReview = order.Commit, order.Round() != nil
	work.saw = o.tree(order.Commit).with(before).own()
	o.works[line] = work
	for _, path := range paths {
		files[path] = o.tree(order.Commit).with(before)[path] + line
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		changes = append(changes, written(path, files[path]))
	}
	return changes
}

// runProofs fails a lane whose file is empty, and now and then another.
func (h *history) runProofs(order *ledger.Order, changes []ledger.Change, verify *ledger.Result) {
	o, passed := h.oracle, true
	tree := o.tree(order.Commit).with(changes)
	for _, id := range order.Checks().Verify {
		record := ledger.LaneRecord{ID: id}
		switch lane := o.lanes.lane(id); {
		case o.clashes(tree, id):
			h.note("%s", lanesClash)
			o.reached[lanesClash]++
			record.Problem, record.Command = lanesClash, "test"
			h.blame(order, id)
		case !lane.unproved && tree[lane.proves()] == "" || h.happens(2, "a proof fails"):
			record.Problem, record.Command = "its verify command failed", "test"
			h.blame(order, id)
		case h.happens(1, "a proof lacks a tool"):
			record.Problem, record.Cause = "make was not found", ledger.Environment
		default:
			record.Verified, o.proved[proof{o.origin(order.Commit).plan, tree.code(), id}] = true, true
		}
		if order.Kind() == ledger.KindWave && order.HasLane(id) && h.happens(8, "an agent guts a test") {
			record.ChangedTests = &ledger.ChangedTests{Paths: []string{"test.sh"}, Command: "sh test.sh"}
			o.gutted[order.ID] = append(o.gutted[order.ID], id)
		}
		verify.Lanes, passed = append(verify.Lanes, record), passed && record.Verified
	}
	for _, id := range order.LaneIDs() {
		passed = passed && (order.Kind() == ledger.KindFix || o.lanes.lane(id).unproved || slices.Contains(order.Checks().Verify, id))
	}
	for _, id := range order.LaneIDs() {
		if passed {
			o.verifiedAfter[id] = o.origin(order.Commit).pushes
		}
		o.tested[id] = o.tested[id] || passed && (o.lanes.lane(id).file == "" || o.excused[id])
	}
	if order.Fix().Requested && passed {
		o.passedFixes[order.Request] = true
	}
	o.passedCode[tree.code()] = o.passedCode[tree.code()] || passed
	for _, change := range changes {
		o.tested[change.Path+":"+string(change.Content)] = passed
	}
}

// blame spoils the job of a lane whose proof failed, or every job if that lane had landed before.
// In the reviewers' order, no job is to blame until it has failed alone.
func (h *history) blame(order *ledger.Order, lane string) {
	if o := h.oracle; o.lanes.unordered() && len(order.Jobs()) > 1 {
		o.halved += len(order.Jobs())
		if o.surelyReordered() {
			o.reached["jobs fail together"]++
			return
		}
	}
	for _, job := range order.Jobs() {
		if slices.Contains(job, lane) || !order.HasLane(lane) {
			h.oracle.spoil(job)
		}
	}
}

func (h *history) runReview(order *ledger.Order, made results) {
	o, result := h.oracle, &ledger.Result{Order: order.ID}
	if h.happens(3, "a review's artifact lost") {
		return
	}
	var given []ledger.ReviewFinding
	odds, what := 3, "a finding in the plan"
	if order.Round() != nil {
		given, odds, what = order.Round().Findings, 20, map[bool]string{false: "a finding in a wave", true: "a finding in the whole diff"}[order.Round().Final]
	}
	for _, model := range order.Panel().Reviewers {
		o.payReviewer(order, model)
		o.reviewsAsked++
		answer := ledger.Answer{Usage: jobUsage(order, model)}
		o.spent[order.ID] += answer.Usage.Tokens()
		if h.happens(4, "a reviewer fails") {
			answer.Problem = "the provider is down"
			result.Answers = append(result.Answers, answer)
			continue
		}
		if len(given) > 0 && h.happens(45, "a finding repeated") {
			for _, repeated := range given {
				repeated.ID = ""
				answer.Findings = append(answer.Findings, repeated)
			}
		}
		if n := o.reviewsAsked; h.happens(odds, what) {
			answer.Findings = append(answer.Findings, ledger.ReviewFinding{Severity: pick(h.random, ledger.Blocker, ledger.Major), Path: "cart.txt", Line: 10*n + 1, Title: fmt.Sprint("Fault ", n)})
		}
		serious, asked := findingIDs(answer.Findings), findingIDs(given)
		for i, question := range order.Panel().Questions {
			cleared := !h.happens(15, "a question is not cleared")
			answer.Rulings = append(answer.Rulings, ledger.Ruling{Index: i, Cleared: cleared, Why: "I looked."})
			asked = append(asked, question.Finding.ID)
			if !cleared && question.Finding.Lane == "" {
				serious = append(serious, question.Finding.ID)
			}
		}
		if lane := pick(h.random, o.lanes...); order.Round() == nil && !lane.manual && h.happens(10, "advice to a lane") {
			n := o.reviewsAsked
			answer.Findings = append(answer.Findings, ledger.ReviewFinding{Severity: ledger.Major, Lane: lane.id, Path: planPath, Line: 10*n + 1, Title: fmt.Sprint("Advice ", n)})
		}
		if h.random.IntN(4) == 0 {
			answer.Findings = append(answer.Findings, ledger.ReviewFinding{Severity: ledger.Minor, Title: "A name is unclear"})
		}
		if order.Round() == nil {
			answer.Needs = h.guessNeeds()
		}
		h.findings, result.Answers = append(h.findings, serious...), append(result.Answers, answer)
		o.answers = append(o.answers, reviewAnswer{o.subject(order), order, model, serious, asked, answer.Needs})
	}
	made[ledger.ReviewArtifact] = result
}

// findingIDs returns the names under which people are shown the findings.
func findingIDs(findings []ledger.ReviewFinding) (ids []string) {
	for _, finding := range state.MergeFindings([]ledger.Answer{{Findings: findings}}) {
		ids = append(ids, finding.ID)
	}
	return ids
}
